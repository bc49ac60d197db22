package deliver

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"acop/internal/checkout"
	"acop/internal/gate"
	"acop/internal/git"
	"acop/internal/set"
	"acop/internal/text"
)

// prove is a [proveFunc]: the three conditions of a push, cheapest first.
func (p *pass) prove(ctx context.Context, t *target, s *step, again bool) (string, error) {
	failure, err := p.proveContents(ctx, s.path())
	if failure != "" || err != nil {
		return failure, err
	}
	required, failure, err := p.proveGate(ctx, t, s)
	if failure != "" || err != nil {
		return failure, err
	}
	failure, err = p.proveChecks(ctx, t, s, suitesFor(t.settings, s.settings, p.Unpushed, required), again)
	if failure != "" {
		p.checkFailures.Add(failure)
	}
	return failure, err
}

// proveContents shows that the last tree has the change of every unit that lands. Each had it at its own step, by a
// clean merge or by [checkout.Find], so what is left to show is that no later step took it out again.
func (p *pass) proveContents(ctx context.Context, steps []*step) (string, error) {
	for at, s := range steps {
		if !s.lands() || s.unit.change == nil {
			continue
		}
		undoer, err := p.findUndoer(ctx, s, steps[at+1:])
		if err != nil {
			return "", err
		}
		if undoer != nil {
			return fmt.Sprintf("it would undo the change of %s, which it was not built on", s.unit.id), nil
		}
	}
	return "", nil
}

// findUndoer returns the later step that takes out some of what a step brought, without being built on it.
func (p *pass) findUndoer(ctx context.Context, s *step, later []*step) (*step, error) {
	change := s.unit.change
	paths, builtOn := set.Of(change.Paths()), set.Of(s.unit.ids())
	var strangers []*step
	for _, l := range later {
		u := l.unit
		if slices.ContainsFunc(u.needs, func(id string) bool { return builtOn[id] }) {
			for _, id := range u.ids() {
				builtOn.Add(id)
			}
			continue
		}
		if !l.changesTree() {
			continue
		}
		overlaps := slices.ContainsFunc(u.change.Paths(), func(path string) bool { return paths[path] })
		if overlaps || change.Omitted+u.change.Omitted > 0 {
			strangers = append(strangers, l)
		}
	}
	if len(strangers) == 0 {
		return nil, nil
	}
	from, to := s.previous.tree, s.tree
	if !s.changesTree() {
		from, to = change.Base, change.Commit
	}
	// has is true where merging the change once more adds nothing.
	has := func(tree string) (bool, error) {
		merged, err := p.merger.Apply(ctx, from, to, tree)
		return len(merged.Conflicts) == 0 && merged.Tree == tree, err
	}
	kept, err := has(strangers[len(strangers)-1].tree)
	if kept || err != nil {
		return nil, err
	}
	for _, l := range strangers {
		had, err := has(l.previous.tree)
		if err != nil {
			return nil, err
		}
		again, err := p.merger.Apply(ctx, from, to, l.tree)
		if err != nil {
			return nil, err
		}
		// A conflict shows an edit beside the change, which git has merged cleanly.
		if !had || len(again.Conflicts) > 0 || again.Tree == l.tree {
			continue
		}
		if s.changesTree() || l.unit.change.Base == "" {
			return l, nil
		}
		// The branch had the change already, and the later unit may have started from there.
		found, err := checkout.Find(ctx, p.repo, p.merger, change, l.unit.change.Base)
		if err != nil || found.State != checkout.Present {
			return l, err
		}
	}
	return nil, nil
}

// proveGate asks the gate about the range from the old tip to the step.
// It returns the checks that items require and that nobody has run as the branch has them.
func (p *pass) proveGate(ctx context.Context, t *target, s *step) (required []string, failure string, err error) {
	var commits []git.Commit
	var ids []string
	for _, earlier := range slices.Backward(s.path()) {
		if earlier.changesTree() {
			commits = append(commits, earlier.added...)
			ids = append(ids, earlier.unit.ids()...)
		}
	}
	if len(commits) == 0 {
		return nil, "", nil
	}
	verdict, err := gate.JudgePush(ctx, gate.Push{
		Board: p.board, Repo: p.repo, Merger: p.merger, Settings: t.settings,
		Base: t.tip, Tree: s.tree, Commits: commits, IDs: ids, Running: t.settings.LandChecks(),
	})
	if err != nil || len(verdict.Reasons) == 0 {
		return verdict.Unchecked, "", err
	}
	// No item is to blame for a board that has changed since the batch was made.
	withdrawn, err := p.anyWithdrawn(ctx, ids)
	if err != nil {
		return nil, "", err
	}
	if withdrawn {
		return nil, "", errOvertaken
	}
	var messages []string
	for _, reason := range verdict.Reasons {
		messages = append(messages, reason.Message)
	}
	return nil, "the gate refuses it: " + text.Shorten(strings.Join(messages, "\n"), 2000), nil
}
