package land

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"acop/internal/checkout/publish"
	"acop/internal/engine"
	"acop/internal/settings"
	"acop/internal/text"
	"acop/internal/work/code"
	"acop/lease"
)

// branches is those of the board's owner, at one moment.
type branches struct {
	tips map[string]string
	// usual is the main branch, or what stands in for it.
	main, usual string
}

// target is a branch that a batch lands on.
type target struct {
	name string
	// old is the branch's tip, or "" if it is new. tip is where the batch starts, and main the main branch's tip.
	old, tip, tree, main string
	settings             *settings.File
	// moved says that this batch has pushed to it.
	moved bool
}

func (t *target) start() step { return step{head: t.tip, tree: t.tree} }

func (p *pass) branches(ctx context.Context) (*branches, error) {
	file, err := settings.Load(ctx, p.repo.Repo)
	if err != nil {
		return nil, err
	}
	remote := p.board.Location().Remote
	listed, err := p.repo.Git(ctx, "ls-remote", "--symref", "--", cmp.Or(remote, p.repo.CommonDir), "HEAD", "refs/heads/*")
	if err != nil {
		return nil, lease.Errorf(lease.CodeUnavailable, "cannot list the branches: %v", err).Hint("acop doctor")
	}
	b, head := &branches{tips: map[string]string{}}, ""
	for line := range strings.Lines(listed) {
		value, ref, _ := strings.Cut(strings.TrimSpace(line), "\t")
		if name, ok := strings.CutPrefix(value, "ref: refs/heads/"); ok && ref == "HEAD" {
			head = name
		} else if name, ok := strings.CutPrefix(ref, "refs/heads/"); ok && lease.IsObjectID(value) && ref != p.board.Location().Ref {
			b.tips[name] = value
		}
	}
	names := []string{head, "main", "master", "trunk"}
	if file.Gate.Base != "" {
		names = []string{file.Gate.Base}
	} else if remote == "" {
		names = append(names[1:], head) // HEAD is only what the person has checked out.
	}
	if at := slices.IndexFunc(names, func(name string) bool { return b.tips[name] != "" }); at >= 0 {
		b.main = names[at]
	}
	if b.usual = cmp.Or(p.Into, b.main); p.Into != "" && !p.isBranchName(ctx, p.Into) {
		return nil, lease.Errorf(lease.CodeUsage, "--into %q cannot be a branch of code", p.Into).Hint("give a name such as integration")
	}
	return b, nil
}

func (p *pass) isBranchName(ctx context.Context, name string) bool {
	_, err := p.repo.Git(ctx, "check-ref-format", "refs/heads/"+name)
	return err == nil && name != "HEAD" && !strings.HasPrefix(name, "-") && !strings.HasPrefix(name, "refs/") &&
		"refs/heads/"+name != p.board.Location().Ref
}

// byTarget fetches the work, and sorts the items by the branch that they land on.
func (p *pass) byTarget(ctx context.Context, b *branches, asked []*lease.Item, accepted map[string]*engine.Traced) (map[string][]*lease.Item, error) {
	var works []publish.Work
	for _, item := range asked {
		if changeOf(item) != nil {
			works = append(works, publish.Completed(item)...)
		}
		for _, name := range []string{b.main, b.usual, item.WorkItem.Branch} {
			if tip := (publish.Work{Commit: b.tips[name], Ref: "refs/heads/" + name}); tip.Commit != "" && !slices.Contains(works, tip) {
				works = append(works, tip)
			}
		}
	}
	missing, err := publish.Fetch(ctx, p.board, p.repo.Repo, works...)
	if err != nil && (!lease.HasCode(err, lease.CodeRecordNotFound) || slices.ContainsFunc(missing, func(w publish.Work) bool { return w.ID == "" })) {
		return nil, err
	}
	targets := map[string][]*lease.Item{}
	for _, item := range asked {
		name := p.targetOf(ctx, b, item)
		if at := slices.IndexFunc(missing, func(w publish.Work) bool { return w.ID == item.ID() }); at >= 0 {
			p.wait(item.ID(), true, "its commit %.12s cannot be fetched; have its worker push it", missing[at].Commit)
		} else if unmet := accepted[item.ID()].Unmet; len(unmet) > 0 {
			p.wait(item.ID(), false, "%s", unmet[0].Message)
		} else if name != b.usual && b.tips[name] == "" && !p.isBranchName(ctx, name) {
			p.wait(item.ID(), true, "its target %q cannot be a branch of code; name the item with --into", name)
		} else {
			targets[name] = append(targets[name], item)
		}
	}
	return targets, nil
}

func (p *pass) targetOf(ctx context.Context, b *branches, item *lease.Item) string {
	own, change := strings.TrimPrefix(item.WorkItem.Branch, "refs/heads/"), changeOf(item)
	if own == "" || own == b.main || change == nil || (p.Into != "" && len(p.IDs) > 0) {
		return b.usual
	}
	// An item may name the branch on which the work was done. That is not where it goes.
	if own == change.Branch && (b.tips[own] == "" || p.repo.IsAncestor(ctx, change.Commit, b.tips[own])) {
		return b.usual
	}
	return own
}

// open reads a branch's settings. A branch that is missing starts from the main one.
func (p *pass) open(ctx context.Context, b *branches, name string) (t *target, err error) {
	t = &target{name: name, old: b.tips[name], tip: cmp.Or(b.tips[name], b.tips[b.main]), main: b.tips[b.main]}
	if t.tip == "" {
		return nil, lease.Errorf(lease.CodeUsage, "%s has no main branch to land on", cmp.Or(p.board.Location().Remote, "this repository")).
			Hint("push one there, or name it as gate.base in %s", settings.FileName)
	}
	trees, err := p.merger.Trees(ctx, t.tip)
	if err != nil {
		return nil, err
	}
	t.tree = trees[0]
	if t.settings, err = settings.At(ctx, p.repo.Repo, t.tip); err != nil {
		return nil, lease.Errorf(lease.CodeUsage, "the settings of %s cannot be read: %v", name, err).Hint("repair them on %s", text.Line(name))
	}
	return t, p.withCheckout(ctx, t, "", func() error { return nil })
}

// found marks the units that are on the branch already, as after a push that moved the branch and not the board.
// A trailer only says where to look.
func (p *pass) found(ctx context.Context, t *target, units []*unit) error {
	bases := []string{t.tip}
	for _, u := range units {
		if u.change != nil && u.change.Base != "" && !slices.Contains(bases, u.change.Base) {
			bases = append(bases, u.change.Base)
		}
	}
	floor, _ := p.repo.Git(ctx, append([]string{"merge-base", "--octopus"}, bases...)...) // Without one, all history counts.
	log, err := p.repo.Log(ctx, t.tip, strings.Fields(floor)...)
	if err != nil {
		return err
	}
	naming, present := map[string][]code.Commit{}, map[string]bool{}
	for _, c := range log {
		present[c.ID] = true
		for _, id := range c.Items {
			naming[id] = append(naming[id], c)
		}
	}
	for _, u := range units {
		if u.change == nil {
			continue
		}
		named := naming[u.id]
		for _, c := range named {
			before := slices.Concat(c.Parents[:min(1, len(c.Parents))], named[len(named)-1].Parents)
			if held, err := p.merger.Holds(ctx, c.ID, u.change, before...); err != nil {
				return err
			} else if held {
				u.landedIn = c.ID
				break
			}
		}
		if u.landedIn == "" && present[u.change.Commit] {
			u.landedIn = t.tip
		}
	}
	return nil
}

// has reports whether consumed work is on this branch. It may have landed on another.
func (p *pass) has(ctx context.Context, t *target, item *lease.Item) bool {
	if changeOf(item) == nil || item.LandedIn == "" || p.repo.IsAncestor(ctx, item.LandedIn, t.tip) {
		return true
	}
	if named, _ := p.repo.Git(ctx, "rev-list", "-1", "--fixed-strings", "--grep="+trailer(item.ID()), t.tip, "--"); named != "" {
		if log, _ := p.repo.Log(ctx, named, p.repo.Parents(ctx, named)...); len(log) == 1 && slices.Contains(log[0].Items, item.ID()) {
			return true
		}
	}
	held, _ := p.merger.Holds(ctx, t.tip, changeOf(item)) // What cannot be established waits.
	return held
}

func (p *pass) neverHad(ctx context.Context, t *target, item *lease.Item) bool {
	files, err := p.repo.Tree(ctx, t.tip)
	return err == nil && p.repo.NeverHad(ctx, changeOf(item), t.tip, p.repo.Sight(ctx, changeOf(item), t.tip, files))
}
