package audit

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"acop/gitstore"
	"acop/internal/board"
	"acop/lease"
)

// Report is what a walk through history found.
type Report struct {
	Commits int
	// Problems still stand. Repaired ones have had their files put back.
	Problems, Repaired []lease.Reason
	// Restore gives, for each file that a bad commit left and no verb has built
	// on since, its last good version. An empty hash means that it did not exist.
	Restore map[string]gitstore.Hash
}

// offence is a bad commit, and which of its files have not been put back.
type offence struct {
	findings []lease.Reason
	left     map[string]bool
}

// History checks the commits after since, up to tip. An empty since means all.
func (t Trust) History(ctx context.Context, store *gitstore.Store, since, tip gitstore.Hash) (*Report, error) {
	commits, descends, err := store.Between(ctx, since, tip)
	if err != nil {
		return nil, err
	}
	if !descends {
		return nil, lease.Errorf(lease.CodeUsage, "%s is not in the board's history", since).Hint("acop log")
	}
	defer t.Progress("")
	report := &Report{Restore: map[string]gitstore.Hash{}}
	var offences []offence
	for _, id := range slices.Backward(commits) {
		report.Commits++
		if report.Commits%1000 == 0 {
			t.Progress(fmt.Sprintf("checking history: %d of %d commits", report.Commits, len(commits)))
		}
		s, err := t.load(ctx, store, t.files, id)
		if err != nil {
			return nil, err
		}
		s.Changes = slices.DeleteFunc(s.Changes, func(change gitstore.Change) bool {
			good, tainted := report.Restore[change.Path]
			if !tainted || good != change.New {
				return false
			}
			delete(report.Restore, change.Path)
			for _, o := range offences {
				delete(o.left, change.Path)
			}
			return true
		})
		if bad := report.note(s); bad != nil {
			offences = append(offences, *bad)
		}
	}
	for _, o := range offences {
		if len(o.left) == 0 {
			report.Repaired = append(report.Repaired, o.findings...)
			continue
		}
		hint := "it cannot be undone; to check only what came after: acop verify --since " + o.findings[0].Commit[:12]
		if slices.ContainsFunc(slices.Collect(maps.Keys(o.left)), func(path string) bool {
			_, ok := report.Restore[path]
			return ok
		}) {
			hint = "acop recover"
		}
		for _, finding := range o.findings {
			finding.Hint = hint
			report.Problems = append(report.Problems, finding)
		}
	}
	return report, nil
}

func (t Trust) load(ctx context.Context, store *gitstore.Store, files *board.Files, id gitstore.Hash) (*Step, error) {
	if len(t.rules.extensions) == 0 {
		return nil, ErrNoExtensions
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	commit, err := store.Commit(id)
	if err != nil {
		return nil, err
	}
	return t.newStep(store, files, commit)
}

// note checks a commit, keeps track of the files that can be restored, and returns the commit's offence, if any.
func (r *Report) note(s *Step) *offence {
	findings := s.check()
	if len(findings) == 0 {
		for _, change := range s.Changes {
			delete(r.Restore, change.Path)
		}
		return nil
	}
	bad := &offence{left: map[string]bool{}}
	for _, f := range findings {
		bad.findings = append(bad.findings, s.reason(f))
	}
	if len(s.commit.Merged) > 0 {
		bad.left[""] = true
	}
	for _, change := range s.Changes {
		bad.left[change.Path] = true
		if _, tainted := r.Restore[change.Path]; !tainted && s.commit.Parent != "" {
			r.Restore[change.Path] = change.Old
		}
	}
	return bad
}
