package deliver

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"acop/internal/board"
	"acop/internal/checkout/publish"
	"acop/internal/engine"
	"acop/internal/git"
	"acop/internal/host"
	"acop/internal/settings"
	"acop/internal/text"
	"acop/lease"
	"acop/verbs"
)

// readBase finds what a round's request is to be based on, puts the change there, and holds the head against that.
func (l *look) readBase(ctx context.Context, p *pull) error {
	if p.unit == nil || p.waits != "" || p.landed || p.paused != "" || !p.isDue() || p.is(host.Merged) {
		return nil
	}
	p.base = p.target
	if len(p.unit.needs) > 0 {
		below := l.topOfStack(p)
		if below == nil || !p.hasCode {
			p.waits = strings.Join(p.unit.needs, " and ") + " to be merged"
			return nil
		}
		if err := l.fetchCommits(ctx, below.record.Head); err != nil {
			return err
		}
		trees, err := l.merger.Trees(ctx, below.record.Head)
		if err != nil {
			return err
		}
		stacked := *p.onto
		stacked.name, stacked.old, stacked.tip = below.record.Branch, below.record.Head, below.record.Head
		stacked.tree = trees[0]
		p.onto, p.base, p.below = &stacked, stacked.name, below.item.ID()
	}
	if !p.hasCode {
		return nil
	}
	if p.onto.old == "" {
		p.waits, p.stuck = "a person to create the branch "+p.target, true
		return nil
	}
	steps, err := l.mergeAlone(ctx, p, p.onto.start())
	if err != nil {
		return err
	}
	p.change = steps[0]
	p.faulty = p.change.fault != "" || (p.below != "" && !p.change.changesTree())
	if p.faulty || !p.holdsRound() || p.tip != p.record.Head {
		return nil
	}
	return l.readFit(ctx, p)
}

// topOfStack returns the open request that holds all which an item is built on, or nil. A request has only one base.
func (l *look) topOfStack(p *pull) *pull {
	for _, id := range p.unit.needs {
		top := l.byID[id]
		if top == nil || top.left == nil || !top.is(host.Open) || !top.holdsRound() || !top.fits {
			continue
		}
		rest := slices.Clone(p.unit.needs)
		for at := top; at != nil; at = l.byID[at.below] {
			rest = slices.DeleteFunc(rest, func(id string) bool { return id == at.item.ID() })
		}
		if len(rest) == 0 {
			return top
		}
	}
	return nil
}

// mergeAlone puts a unit on its base, in commits that hold nothing but its change, whichever way the host merges them.
func (l *look) mergeAlone(ctx context.Context, p *pull, from *step) ([]*step, error) {
	alone, onto, file := *p.unit, *p.onto, *p.onto.settings
	alone.needs = nil
	if file.Land.Method == settings.MethodMerge {
		file.Land.Method = settings.MethodRebase // The host makes the merge.
	}
	onto.settings = &file
	quiet := *l.pass
	quiet.Progress = func(string) {} // Every look does this, for every request.
	return quiet.merge(ctx, &onto, from, []*unit{&alone})
}

// readFit finds whether merging the head would give just the base with the change.
func (l *look) readFit(ctx context.Context, p *pull) error {
	if err := l.fetchCommits(ctx, p.record.Head); err != nil {
		return err
	}
	onBase, err := l.repo.IsAncestor(ctx, p.record.On, p.onto.tip)
	if err != nil || !onBase {
		return err
	}
	merged, err := l.merger.Merge(ctx, p.record.Head, p.onto.tip)
	if err != nil {
		return err
	}
	p.fits = len(merged.Conflicts) == 0 && merged.Tree == p.change.tree
	p.level = p.record.On == p.onto.tip
	return nil
}

func (l *look) fetchCommits(ctx context.Context, commits ...string) error {
	commits = slices.DeleteFunc(commits, func(id string) bool { return id == "" })
	for _, id := range commits {
		if !lease.IsObjectID(id) {
			return fmt.Errorf("the host names %q as a commit", id)
		}
	}
	here, err := l.repo.HasCommits(ctx, commits...)
	if here || err != nil {
		return err
	}
	return git.Unreachable(l.repo.FetchCommits(ctx, l.board.Location().Remote, commits...))
}

// push gives the branch the round's change on the tip of its base.
func (l *look) push(ctx context.Context, p *pull) (err error) {
	record := p.record
	record.Branch = cmp.Or(record.Branch, l.freeBranch(p.item))
	record.Head, record.On = p.change.head, p.onto.tip
	if record.Theirs != "" {
		if record.Head, err = l.above(ctx, p.record.Head, p); err != nil {
			return err
		}
	}
	if p.holdsRound() {
		record.SameChange = append(slices.Clone(record.SameChange), p.record.Head)
		record.SameChange = record.SameChange[max(0, len(record.SameChange)-mostSameChange):]
	} else {
		startRound(&record, p.request)
	}
	record.Round, record.Taking = p.item.ID(), false
	if err := l.track(ctx, p, verbs.Tracked{Is: &record, Moves: true, From: p.tip}); err != nil {
		return err
	}
	p.fits, p.level = true, true
	l.did(p.item.ID(), "pushed to %s", record.Branch)
	return nil
}

const mostSameChange = 20

// startRound keeps the approvals of earlier code from counting for a new head.
func startRound(record *lease.PullRequest, request *host.Request) {
	record.SameChange, record.Outdated = nil, nil
	if request == nil {
		return
	}
	for _, review := range request.Reviews {
		if review.Approves && review.Commit == "" {
			record.Outdated = append(record.Outdated, review.ID)
		}
	}
}

// above writes the change as a child of a head, so that a person's commits stay on the branch.
func (l *look) above(ctx context.Context, head string, p *pull) (string, error) {
	if err := l.fetchCommits(ctx, head); err != nil {
		return "", err
	}
	parents := []string{head}
	level, err := l.repo.IsAncestor(ctx, p.onto.tip, head)
	if err != nil {
		return "", err
	}
	if !level {
		parents = append(parents, p.onto.tip)
	}
	message, err := l.squashMessage(ctx, p.onto, p.unit)
	if err != nil {
		return "", err
	}
	commit, err := l.write(ctx, git.Commit{Tree: p.change.tree, Parents: parents, Message: message})
	return commit.ID, err
}

// freeBranch names a branch for an item that nobody else has.
func (l *look) freeBranch(item *lease.Item) string {
	stem := lease.PullBranchPrefix + strings.ReplaceAll(board.FileName(item.ID()), "+", "-")
	name := stem
	for n := 2; l.branches.Tips[name] != ""; n++ {
		name = fmt.Sprintf("%s-%d", stem, n)
	}
	return name
}

// takePush makes the next round of what a person has pushed, or has merged.
func (l *look) takePush(ctx context.Context, p *pull) error {
	theirs, reason := p.tip, "a person pushed to its pull request"
	others := []string{p.record.On, l.branches.Tips[p.request.Base]}
	if p.is(host.Merged) {
		theirs, reason = p.request.Head, "its pull request was merged with other code than this round's"
		others[1] = p.request.MergeCommit
	}
	if err := l.fetchCommits(ctx, theirs, p.record.Head, others[1]); err != nil {
		return err
	}
	if p.is(host.Merged) && others[1] != "" {
		// The merge itself may have the head in its history, and its first parent has not.
		parents, err := l.repo.Parents(ctx, others[1])
		if err != nil {
			return err
		}
		others[1] = append(parents, "")[0]
	}
	base, err := l.repo.MergeBase(ctx, theirs, slices.DeleteFunc(others, func(id string) bool { return id == "" })...)
	if err != nil {
		return err
	}
	if base == "" {
		return fmt.Errorf("%s shares no history with %s; push a commit that does", p.record.Branch, p.request.Base)
	}
	record := p.record
	record.Head, record.On, record.Round, record.Taking = theirs, base, p.item.ID(), true
	record.WaitsFor, record.Queued = "its next round", true
	startRound(&record, p.request)
	if theirs != p.record.Head {
		record.Theirs = theirs
	}
	tracked := verbs.Tracked{Is: &record, From: theirs}
	if p.is(host.Open) && !p.holdsRound() && changeOf(p.item) != nil {
		if record.Head, err = l.withUnpushedRound(ctx, p, theirs, base); err != nil {
			return err
		}
		tracked.Moves = record.Head != theirs
	}
	if p.item.Status().CanHold() {
		tracked.Reject = rejection(p.item, lease.CausePush, reason)
	}
	if err := l.track(ctx, p, tracked); err != nil {
		return err
	}
	l.did(p.item.ID(), "%s, and commit %.12s is its next round", reason, theirs)
	return nil
}

// withUnpushedRound adds to a person's commit what an agent has done since the last push. In a conflict the person
// wins.
func (l *look) withUnpushedRound(ctx context.Context, p *pull, theirs, base string) (string, error) {
	change := changeOf(p.item)
	pushed, err := l.merger.Apply(ctx, p.record.On, p.record.Head, base)
	if err != nil {
		return "", err
	}
	reworked, err := l.merger.Apply(ctx, change.Base, change.Commit, base)
	if err != nil {
		return "", err
	}
	both, err := l.merger.Apply(ctx, pushed.Tree, reworked.Tree, theirs)
	if err != nil || len(pushed.Conflicts)+len(reworked.Conflicts)+len(both.Conflicts) > 0 {
		return theirs, err
	}
	message := "Add the work of " + text.Line(p.item.ID()) + "\n"
	commit, err := l.write(ctx, git.Commit{Tree: both.Tree, Parents: []string{theirs}, Message: message})
	return commit.ID, err
}

// sendAhead lets a pre-push hook see a commit that a write to the board is about to put on a branch.
func (l *look) sendAhead(ctx context.Context, branch, commit string) (cleanUp func(), err error) {
	return publish.SendAhead(ctx, l.board, publish.Outgoing{
		Commit: commit, Ref: "refs/heads/" + branch, Name: "land-" + engine.NewOperationID(),
	})
}
