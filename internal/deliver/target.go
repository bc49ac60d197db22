package deliver

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"acop/internal/checkout"
	"acop/internal/checkout/publish"
	"acop/internal/git"
	"acop/internal/settings"
	"acop/internal/text"
	"acop/lease"
	"acop/verbs"
)

// target is a branch that a batch lands on.
type target struct {
	name string
	// old is the branch's tip, or "" if it is new. tip is where the batch starts, and main the main branch's tip.
	old, tip, main string
	// tree and settings are those of tip.
	tree     string
	settings *settings.File
	// moved says that this batch has pushed to it.
	moved bool
	// branches are all of them, as they were when this one was read.
	branches *checkout.Branches
}

func (t *target) start() *step { return &step{head: t.tip, tree: t.tree, settings: t.settings} }

func (p *pass) readBranches(ctx context.Context) (*checkout.Branches, error) {
	if p.Into != "" && !p.canHoldCode(p.Into) {
		return nil, lease.Errorf(lease.CodeUsage, "--into %q cannot be a branch of code", p.Into).
			Hint("give a name such as integration")
	}
	return checkout.ReadBranches(ctx, p.repo, p.board.Location().Remote)
}

// usualBranch is where an item lands that names no branch.
func (p *pass) usualBranch(b *checkout.Branches) string { return b.Target(&lease.WorkItem{}, p.Into) }

func (p *pass) canHoldCode(name string) bool {
	isBoard := "refs/heads/"+name == p.board.Location().Ref
	return git.ValidBranchName(name) && !strings.HasPrefix(name, "refs/") && !isBoard
}

// sortByTarget fetches the work, and sorts the items by the branch that they land on.
func (p *pass) sortByTarget(
	ctx context.Context, b *checkout.Branches, work *acceptedWork,
) (map[string][]*lease.Item, error) {
	unfetched, err := p.fetch(ctx, b, work.asked)
	if err != nil {
		return nil, err
	}
	byTarget := map[string][]*lease.Item{}
	for _, item := range work.asked {
		id := item.ID()
		if commit := unfetched[id]; commit != "" {
			p.result.stuck(id, "its commit %.12s cannot be fetched; have its worker push it", commit)
			continue
		}
		if unmet := work.all[id].Unmet; len(unmet) > 0 {
			p.result.Waiting = append(p.result.Waiting, Setback{
				ID: id, Reason: unmet[0].Message, Stuck: unmet[0].Code == verbs.ReasonUpstreamCancelled,
			})
			continue
		}
		name, err := p.targetOf(ctx, b, item)
		if err != nil {
			return nil, err
		}
		if name != p.usualBranch(b) && !p.canHoldCode(name) {
			p.result.stuck(id, "its target %q cannot be a branch of code; name the item with --into", name)
			continue
		}
		byTarget[name] = append(byTarget[name], item)
	}
	return byTarget, nil
}

// fetch gets the items' commits and their branches. It returns the commits that the remote lacks, by item.
func (p *pass) fetch(ctx context.Context, b *checkout.Branches, items []*lease.Item) (map[string]string, error) {
	var works []publish.Work
	var names []string
	for _, item := range items {
		if changeOf(item) != nil {
			works = append(works, publish.Completed(item)...)
		}
		names = appendNew(names, b.Main, p.usualBranch(b), b.Target(&item.WorkItem, p.Into))
	}
	for _, name := range names {
		if tip := b.Tips[name]; tip != "" {
			works = append(works, publish.Work{Commit: tip, Ref: "refs/heads/" + name})
		}
	}
	// The merger has to look these up anyway, and mostly finds them all here.
	var ids []string
	for _, work := range works {
		ids = append(ids, work.Commit, cmp.Or(work.Base, work.Commit))
	}
	trees, err := p.merger.Trees(ctx, ids...)
	if err != nil || !slices.Contains(trees, "") {
		return nil, err
	}
	missing, err := publish.Fetch(ctx, p.board, p.repo, works...)
	if err != nil && !lease.HasCode(err, lease.CodeRecordNotFound) {
		return nil, err
	}
	unfetched := map[string]string{}
	for _, work := range missing {
		if work.ID == "" {
			return nil, err
		}
		unfetched[work.ID] = work.Commit
	}
	if _, err := p.merger.Trees(ctx, ids...); err != nil {
		return nil, err
	}
	return unfetched, nil
}

// targetOf returns the branch that an item lands on.
func (p *pass) targetOf(ctx context.Context, b *checkout.Branches, item *lease.Item) (string, error) {
	name, usual, change := b.Target(&item.WorkItem, p.Into), p.usualBranch(b), changeOf(item)
	if name == usual || change == nil || (p.Into != "" && len(p.IDs) > 0) {
		return usual, nil
	}
	if name != change.Branch {
		return name, nil
	}
	// The item names the branch on which the work was done by hand. That is not where it goes.
	if b.Tips[name] == "" {
		return usual, nil
	}
	doneThere, err := p.inHistory(ctx, b.Tips[name], change.Commit)
	if doneThere[change.Commit] {
		return usual, err
	}
	return name, err
}

// openTarget reads a branch's settings. A branch that is missing starts from the main one.
func (p *pass) openTarget(ctx context.Context, b *checkout.Branches, name string) (*target, error) {
	t := &target{name: name, old: b.Tips[name], main: b.Tips[b.Main], branches: b}
	t.tip = cmp.Or(t.old, t.main)
	if t.tip == "" {
		return nil, lease.Errorf(lease.CodeUsage, "%s has no main branch to land on",
			cmp.Or(p.board.Location().Remote, "this repository")).
			Hint("push one there, or name it as gate.base in %s", settings.FileName)
	}
	trees, err := p.merger.Trees(ctx, t.tip)
	if err != nil {
		return nil, err
	}
	t.tree = trees[0]
	t.settings, err = settings.At(ctx, p.repo, t.tip)
	if isInvalid(err) {
		return nil, lease.Errorf(lease.CodeUsage, "the settings of %s cannot be read: %v", name, err).
			Hint("repair them on %s", text.Line(name))
	}
	if err != nil {
		return nil, err
	}
	// A checkout that could not follow is refused before any check runs.
	return t, p.moveWithCheckout(ctx, t, "", func() error { return nil })
}
