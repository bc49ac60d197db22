package run

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"acop/internal/host"
	"acop/internal/issues"
	"acop/internal/run/survey"
	"acop/internal/ui"
	"acop/lease"
)

// issuesInterval is how often a run that waits for new work asks the host for it.
const issuesInterval = 30 * time.Second

// issueStage is the stage of ship --issues. It looks at the host after each landing and before each claim.
type issueStage struct {
	tracker issues.Tracker
	view    View
	forever bool

	// turn is held for a whole look. began is when the last good one began, and last what it found.
	turn  sync.Mutex
	began time.Time
	last  *issues.Outcome
	// failure is the last one that the view has heard of.
	failure string

	mu sync.Mutex
	// landed and taken are the count of landed items and the time when the last task was taken. seen is the newest
	// count.
	landed, seen int
	taken        time.Time
}

// takeIssues makes the first look, and adds the stage.
func (r *shipRun) takeIssues(ctx context.Context, runner *Runner) error {
	if r.Issues == "" {
		return nil
	}
	isOnMain := func(ctx context.Context, id string) bool {
		return len(r.land.Lander.Elsewhere(ctx, "", []string{id})) == 0
	}
	s := &issueStage{
		tracker: issues.Tracker{Host: r.Host, Board: r.planner, Label: r.Issues, IsOnMain: isOnMain},
		view:    r.view, forever: r.Forever, last: &issues.Outcome{}, taken: time.Now(),
	}
	_, err := s.look(ctx)
	switch _, unavailable := errors.AsType[*host.UnavailableError](err); {
	case unavailable && r.Forever:
		s.warn(err)
	case err != nil:
		return explainHost(err)
	case s.last.Listed+s.last.Known == 0 && !r.Forever:
		return lease.Errorf(lease.CodeNotFound, "no open issue has the label %q", r.Issues).
			Hint("check its spelling on the host, or add --forever to wait for such issues")
	case len(s.last.Open)+s.last.Known == 0 && !r.Forever:
		return lease.Errorf(lease.CodeNotActionable, "none of the issues with the label %q can be taken", r.Issues).
			Hint("have somebody with write access read them, and label them anew")
	}
	r.issues, r.work.beforeClaim = s, s.beforeClaim
	runner.Stages = append(runner.Stages, s)
	return nil
}

// endIssues closes what has just landed, and reports the issues that were left out.
func (r *shipRun) endIssues(ctx context.Context) error {
	if r.issues == nil {
		return nil
	}
	for _, id := range slices.Sorted(maps.Keys(r.issues.last.LeftOut)) {
		r.result.Warnings = append(r.result.Warnings, id+" is left out: "+r.issues.last.LeftOut[id])
	}
	return explainHost(r.issues.tracker.CloseLanded(ctx))
}

// Name is part of [Stage].
func (s *issueStage) Name() string { return "reading" }

// Jobs is part of [Stage].
func (s *issueStage) Jobs() int { return 1 }

// Offers is part of [Stage].
func (s *issueStage) Offers(board *survey.Snapshot) Offers {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.seen = board.Counts.Landed
	if s.seen == s.landed && (!s.forever || time.Since(s.taken) < issuesInterval) {
		return Offers{}
	}
	return Offers{More: 1, Version: s.taken.String()}
}

// Take is part of [Stage]. A look needs no lease, since two of them do no more than one.
func (s *issueStage) Take(context.Context, Offers) (Task, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.landed, s.taken = s.seen, time.Now()
	return s, nil
}

// ID is part of [Task].
func (s *issueStage) ID() string { return "issues" }

// Run is part of [Task]. A host that fails stops no work.
func (s *issueStage) Run(ctx context.Context) error {
	changed, err := s.look(ctx)
	if err != nil && ctx.Err() == nil {
		s.warn(err)
	}
	if !changed {
		return ErrNothingDone
	}
	return nil
}

// beforeClaim keeps a run from being spent on an issue that has been closed meanwhile.
func (s *issueStage) beforeClaim(ctx context.Context) {
	if _, err := s.look(ctx); err != nil && ctx.Err() == nil {
		s.warn(err)
	}
}

func (s *issueStage) warn(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err.Error() != s.failure {
		s.failure = err.Error()
		s.view.Event(ui.ToneWarning, "", "going on with the issues as they were: "+s.failure)
	}
}

// look brings the board level with the host. Jobs that ask at once share a look.
func (s *issueStage) look(ctx context.Context) (changed bool, err error) {
	asked := time.Now()
	s.turn.Lock()
	defer s.turn.Unlock()
	if s.began.After(asked) {
		return false, nil
	}
	began := time.Now()
	outcome, err := s.tracker.Look(ctx)
	if err != nil {
		return false, err
	}
	for _, id := range slices.Sorted(maps.Keys(outcome.LeftOut)) {
		if why := outcome.LeftOut[id]; why != s.last.LeftOut[id] {
			s.view.Event(ui.ToneWarning, id, "is left out: "+why)
		}
	}
	s.began, s.last = began, outcome
	changed = outcome.Created+outcome.Changed > 0
	if changed {
		s.view.Event(ui.ToneFaint, "", fmt.Sprintf("issues: %d new, %d changed", outcome.Created, outcome.Changed))
	}
	return changed, nil
}
