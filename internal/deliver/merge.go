package deliver

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"acop/internal/checkout"
	"acop/internal/git"
	"acop/internal/settings"
	"acop/internal/text"
)

// step is the branch after one unit's turn. One that does not land leaves the branch as it was.
type step struct {
	// previous and unit are nil at the start of a batch.
	previous   *step
	unit       *unit
	head, tree string
	settings   *settings.File
	// added lists the commits that the step puts on the branch, newest first.
	added []git.Commit
	// landedIn is the commit that has the unit's change, if it has any.
	landedIn string
	// changed lists the files that differ from the branch's tip, if any check has paths.
	changed []string
	// checked is the last outcome of the checks here, if they were due.
	checked *checkResult
	// suspect is set on a step that is proved again to see whether that later one is to blame for its failure.
	suspect *step
	// fault is why the unit is to be returned. held says that something which it needs did not land.
	fault string
	held  bool
	// conflicts lists the files, if the fault is a merge conflict.
	conflicts []string
}

// next returns the step in which a unit adds nothing.
func (s *step) next(u *unit) *step {
	return &step{previous: s, unit: u, head: s.head, tree: s.tree, settings: s.settings}
}

// failedByPaths reports whether a check with paths has failed here.
func (s *step) failedByPaths() bool { return s.checked != nil && len(s.checked.failed.Paths) > 0 }

// doubts reports whether an earlier pass of a check says nothing now, because the check or its set-up has since failed
// on the suspect. A service may have gone down, or a date passed.
func (s *step) doubts(c command) bool {
	if s.suspect == nil || s.suspect.checked == nil || s.suspect.checked.failure == "" {
		return false
	}
	failed := s.suspect.checked.failed.Run
	return failed == "" || failed == c.Run
}

func (s *step) lands() bool { return s.fault == "" && !s.held }

func (s *step) isReturned() bool { return s.fault != "" && !s.held }

func (s *step) changesTree() bool { return s.previous != nil && s.tree != s.previous.tree }

// path returns the steps from the start of the batch to this one.
func (s *step) path() []*step {
	var steps []*step
	for ; s.previous != nil; s = s.previous {
		steps = append(steps, s)
	}
	slices.Reverse(steps)
	return steps
}

// merge applies the units one on top of the other, with a step for each.
func (p *pass) merge(ctx context.Context, t *target, from *step, units []*unit) ([]*step, error) {
	landed := map[string]*step{}
	record := func(s *step) {
		if s.lands() {
			for _, id := range s.unit.ids() {
				landed[id] = s
			}
		}
	}
	for _, s := range from.path() {
		record(s)
	}
	var steps []*step
	for _, u := range units {
		s := from.next(u)
		s.fault = u.fault
		s.held = slices.ContainsFunc(u.needs, func(id string) bool { return landed[id] == nil })
		// What takes something out of upstream work only seems to be on a branch that gets that work now.
		landsNow := func(id string) bool { return landed[id].changesTree() }
		upstreamIsNew := !s.held && slices.ContainsFunc(u.needs, landsNow)
		switch {
		case !s.lands() || u.change == nil:
		case u.onBranch.State == checkout.Present && !upstreamIsNew:
			s.landedIn = u.onBranch.Commit
		default:
			p.live.add(u.id)
			p.Progress("merging " + text.Line(u.id))
			if err := p.apply(ctx, t, s); err != nil {
				return nil, err
			}
		}
		record(s)
		steps = append(steps, s)
		from = s
	}
	return steps, nil
}

// apply moves a step up by its unit's own change, or gives it a fault.
func (p *pass) apply(ctx context.Context, t *target, s *step) error {
	u := s.unit
	merged, err := p.merger.Apply(ctx, u.change.Base, u.change.Commit, s.tree)
	switch {
	case err != nil:
		return err
	case len(merged.Conflicts) > 0 && u.onBranch.State == checkout.Present:
		s.landedIn = u.onBranch.Commit
		return nil
	case len(merged.Conflicts) > 0:
		paths := text.Shorten(strings.Join(merged.Conflicts, ", "), 2000)
		s.fault = fmt.Sprintf("it conflicts with %s in: %s", t.name, paths)
		s.conflicts = merged.Conflicts
		return nil
	case merged.Tree == s.tree:
		s.landedIn = s.head
		return nil
	}
	if mayChangeSettings(u.change) {
		file, err := p.readSettings(ctx, merged.Tree)
		// Settings that cannot be read would stop every later landing, with the one that repairs them.
		if isInvalid(err) {
			s.fault = "it leaves settings that cannot be read: " + err.Error()
			return nil
		}
		if err != nil {
			return err
		}
		s.settings = file
	}
	if s.added, err = p.writeHistory(ctx, t, s.previous, u, merged.Tree); err != nil {
		return err
	}
	s.head, s.tree = s.added[0].ID, merged.Tree
	s.landedIn = s.head
	return nil
}
