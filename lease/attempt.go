package lease

import (
	"reflect"
	"slices"
	"time"
)

// Outcome is how an attempt ended.
type Outcome string

// The outcomes. Only a failure counts against an item.
const (
	OutcomeDone        Outcome = "done"
	OutcomeFailed      Outcome = "failed"
	OutcomeAsked       Outcome = "asked"
	OutcomeInterrupted Outcome = "interrupted"
	OutcomeUnavailable Outcome = "unavailable"
)

// Outcomes lists the outcomes.
func Outcomes() []Outcome {
	return []Outcome{OutcomeDone, OutcomeFailed, OutcomeAsked, OutcomeInterrupted, OutcomeUnavailable}
}

// The stages that an item passes through.
const (
	StageWork   = "work"
	StageReview = "review"
	StageLand   = "land"
)

// The further stages that an [Activity] can be in. They are part of an attempt at work or review.
const (
	StageSetup  = "setup"
	StageChecks = "checks"
)

// The causes that a later attempt acts on.
const (
	// CauseRedStart is a check that already failed where the work began.
	CauseRedStart = "red_start"
	// CauseBrokenCheck is a check that fails where the work began, and that no work is meant to make pass.
	CauseBrokenCheck = "broken_check"
	// CauseCheck is a check that failed once the work was merged.
	CauseCheck = "check"
	// CauseConflict is work that did not merge.
	CauseConflict = "conflict"
	// CausePush is work that gave way to what a person pushed to its pull request.
	CausePush = "push"
)

// attemptsKept bounds an item's record.
const attemptsKept = 32

// Attempt is one run of one stage on an item.
type Attempt struct {
	Stage     string    `json:"stage"`
	Agent     string    `json:"agent,omitempty"`
	StartedAt time.Time `json:"started_at_utc,omitzero"`
	EndedAt   time.Time `json:"ended_at_utc,omitzero"`
	Outcome   Outcome   `json:"outcome"`
	Cause     string    `json:"cause,omitempty"`
	Usage     Usages    `json:"usage,omitempty"`
	// LeaseID is the claim or review under which it ran. Retried says that another attempt followed under that claim.
	LeaseID string `json:"lease_id,omitempty"`
	Retried bool   `json:"retried,omitempty"`
	// NoCommand says that it ended before any agent was started, so it is no run of unknown cost.
	NoCommand bool `json:"no_command,omitempty"`
	// Pending marks a failure that may be the command's and not the item's. It does not count yet.
	Pending bool `json:"pending,omitempty"`
	// SetAside marks the attempt after which the item went to a person. The count starts again from there.
	SetAside bool `json:"set_aside,omitempty"`
	// Rest is set if the run starts this attempt's command no more for a while.
	Rest *Rest `json:"rest,omitempty"`
}

// Rest is a time in which a run leaves an agent alone.
type Rest struct {
	// Preset names the agent, unless it is a plain command.
	Preset string    `json:"preset,omitempty"`
	Until  time.Time `json:"until_utc"`
	// Outage says that its model fails. Otherwise it is at a limit.
	Outage bool `json:"outage,omitempty"`
}

// Bounded returns the rest as a record keeps it.
func (r *Rest) Bounded() *Rest {
	if r == nil {
		return nil
	}
	return &Rest{Preset: shortName(r.Preset), Until: r.Until.UTC().Truncate(time.Millisecond), Outage: r.Outage}
}

// Equal reports whether two attempts say the same.
func (a Attempt) Equal(b Attempt) bool {
	if !a.StartedAt.Equal(b.StartedAt) || !a.EndedAt.Equal(b.EndedAt) {
		return false
	}
	b.StartedAt = a.StartedAt
	b.EndedAt = a.EndedAt
	return reflect.DeepEqual(a, b)
}

// Validate checks an attempt that is about to be recorded.
func (a Attempt) Validate() error {
	if err := OneOf("attempt.outcome", a.Outcome, Outcomes()); err != nil {
		return err
	}
	if a.Pending && a.Outcome != OutcomeFailed {
		return Invalid("attempt.pending", "only a failure can be pending")
	}
	if err := a.Usage.Validate(); err != nil {
		return err
	}
	if a.Cause == "" {
		return nil
	}
	return CheckID("attempt.cause", a.Cause)
}

// AddAttempt appends an attempt. The oldest makes room, and its failure and its cost still count.
func (it *Item) AddAttempt(attempt Attempt) {
	attempts := append(slices.Clone(it.Attempts), attempt)
	dropped := max(0, len(attempts)-attemptsKept)
	it.DroppedFailures = countFailures(it.DroppedFailures, attempts[:dropped])
	it.DroppedCost = addCosts(it.DroppedCost, attempts[:dropped])
	it.Attempts = attempts[dropped:]
}

// Failures returns how many runs of the work have failed since the item was last set aside.
func (it *Item) Failures() int { return countFailures(it.DroppedFailures, it.Attempts) }

func countFailures(count int, attempts []Attempt) int {
	for _, attempt := range attempts {
		switch {
		case attempt.SetAside:
			count = 0
		case attempt.Stage == StageWork && attempt.Outcome == OutcomeFailed && !attempt.Pending:
			count++
		}
	}
	return count
}

// CountPending makes an agent's latest pending failure at a stage count, and reports whether there was one.
// What happened before the item was last set aside is settled.
func (it *Item) CountPending(agent, stage string) bool {
	for i, attempt := range slices.Backward(it.Attempts) {
		if attempt.SetAside {
			break
		}
		if attempt.Pending && attempt.Agent == agent && attempt.Stage == stage {
			it.Attempts = slices.Clone(it.Attempts)
			it.Attempts[i].Pending = false
			return true
		}
	}
	return false
}

// MarkSetAside marks the latest attempt, if there is one, as that after which the item went to a person.
func (it *Item) MarkSetAside() {
	if len(it.Attempts) > 0 {
		it.Attempts = slices.Clone(it.Attempts)
		it.Attempts[len(it.Attempts)-1].SetAside = true
	}
}

// HasAttempt reports whether the attempt that started at a time under a lease is recorded.
func (it *Item) HasAttempt(leaseID string, startedAt time.Time) bool {
	return slices.ContainsFunc(it.Attempts, func(a Attempt) bool {
		return a.LeaseID == leaseID && a.StartedAt.Equal(startedAt)
	})
}

// LastAttempt returns the latest attempt at a stage, or nil.
func (it *Item) LastAttempt(stage string) *Attempt {
	for _, attempt := range slices.Backward(it.Attempts) {
		if attempt.Stage == stage {
			return &attempt
		}
	}
	return nil
}

// AwaitsRepair reports whether a ready item has had all the runs that it gets on a branch that fails its checks.
func (it *Item) AwaitsRepair() bool {
	last := it.LastAttempt(StageWork)
	if it.Status() != Ready || last == nil {
		return false
	}
	if last.Cause != CauseRedStart {
		return last.Cause == CauseBrokenCheck
	}
	redStarts := 0
	for _, attempt := range it.Attempts {
		if attempt.Cause == CauseRedStart {
			redStarts++
		}
	}
	return redStarts > 1
}

// Conflicted reports whether landing sent this round back because it did not merge.
func (it *Item) Conflicted() bool {
	landing := it.LastAttempt(StageLand)
	return it.Completion != nil && landing != nil && landing.Cause == CauseConflict
}

// Overtaken reports whether this round gave way to what a person pushed to its pull request.
func (it *Item) Overtaken() bool {
	landing := it.LastAttempt(StageLand)
	return landing != nil && landing.Cause == CausePush
}
