package lease

import (
	"slices"
	"strings"
	"time"

	"acop/internal/text"
)

// Item is a work item as the board stores it: the core records, and beside
// them the facts for which the protocol has no field.
type Item struct {
	ProtocolVersion string   `json:"protocol_version"`
	WorkItem        WorkItem `json:"work_item"`
	// Blockers holds the unresolved blockers only.
	Blockers     []Blocker     `json:"blockers,omitempty"`
	Operations   []Operation   `json:"operations,omitempty"`
	Artifacts    []Artifact    `json:"artifacts,omitempty"`
	Requirements []Requirement `json:"validation_requirements,omitempty"`
	Facts        `json:"acop,omitzero"`
}

// Facts is what acop knows about an item beyond the core records.
type Facts struct {
	// After lists every upstream item, delivered or not.
	After []string `json:"after,omitempty"`
	// Ahead is set if this round was started before some of those were accepted.
	Ahead *Ahead `json:"ahead,omitempty"`
	// StartsOn lists the unlanded work that its claim took on as upstream, for touching the same files. That sets no
	// blocker, and may name earlier rounds.
	StartsOn []string `json:"starts_on,omitempty"`
	// Lane is the lane of a flow that the item is in.
	Lane string `json:"lane_id,omitempty"`
	// Parent is the epic that the item is part of, and FoundIn the item during which it was discovered.
	// Either may be an earlier round.
	Parent  string   `json:"parent,omitempty"`
	FoundIn string   `json:"found_in,omitempty"`
	Labels  []string `json:"labels,omitempty"`
	// Reverts is the landed item that this one takes back.
	Reverts string `json:"reverts,omitempty"`
	// Task is set for work that came from a plan.
	Task *Task `json:"task,omitempty"`
	// Children makes the item an epic. It lists the items that named it as their parent while it was open.
	Children []string `json:"children,omitempty"`
	// Position orders the items that one import created in the same instant.
	Position int `json:"position,omitempty"`
	// ReviewAtAcceptance marks review_required as a blocker that accept resolves.
	ReviewAtAcceptance bool `json:"review_at_acceptance,omitempty"`
	// Resolved keeps a repeated create from raising a cleared blocker again.
	Resolved []Blocker `json:"resolved_blockers,omitempty"`

	ClaimID      string `json:"claim_id,omitempty"`
	FencingToken int64  `json:"fencing_token,omitempty"`
	// PastClaims holds the last ended claim of each recent holder.
	PastClaims []PastClaim `json:"past_claims,omitempty"`

	// Checkpoint is the newest unfinished work that a holder published. It counts until the item is completed.
	Checkpoint *Checkpoint `json:"checkpoint,omitempty"`
	Completion *Completion `json:"completion,omitempty"`
	// Review is held only while the item is completed.
	Review     *Review     `json:"review,omitempty"`
	Acceptance *Acceptance `json:"acceptance,omitempty"`
	// LandedIn is the commit with which a consumed item's change reached its branch, if that is known.
	LandedIn string `json:"landed_in,omitempty"`
	// PullRequest is set once the item is to reach its branch through the host.
	PullRequest *PullRequest `json:"pull_request,omitempty"`
	// LandingChecks is on the item with which a landing ended.
	LandingChecks *LandingChecks `json:"landing_checks,omitempty"`
	// Attempts are the newest runs on this round, oldest first. DroppedFailures and DroppedCost stand for those
	// that made room.
	Attempts        []Attempt `json:"attempts,omitempty"`
	DroppedFailures int       `json:"dropped_failures,omitempty"`
	DroppedCost     Cost      `json:"dropped_usage,omitzero"`
	// Unpaid is the budget of the runs on this round that have not reported: one that is live, and any that vanished.
	Unpaid  Budget   `json:"unpaid,omitzero"`
	Hold    *Hold    `json:"hold,omitempty"`
	Pause   *Pause   `json:"pause,omitempty"`
	Discard *Discard `json:"discard,omitempty"`

	Supersedes   string `json:"supersedes,omitempty"`
	SupersededBy string `json:"superseded_by,omitempty"`
	// Reason says why the item was cancelled or superseded.
	Reason string `json:"reason,omitempty"`
	// Imported marks work that arrived already done. No gate honours it.
	Imported bool `json:"imported,omitempty"`
}

// PastClaim lets a former holder learn how its lease ended.
type PastClaim struct {
	ClaimID string      `json:"claim_id"`
	Worker  string      `json:"worker_agent_uid"`
	Status  ClaimStatus `json:"claim_status"`
	EndedAt time.Time   `json:"ended_at_utc"`
}

// ID returns the item's ID.
func (it *Item) ID() string { return it.WorkItem.ID }

// Status returns the item's status.
func (it *Item) Status() Status { return it.WorkItem.Status }

// Upstream lists the work that the item is directly built on: what it comes after, and what its claim took on.
func (it *Item) Upstream() []string { return slices.Concat(it.After, it.StartsOn) }

// Validate checks the records against the schema, and the status against the
// facts, so that a hand-edited status is not believed.
func (it *Item) Validate() error {
	if err := firstError(
		CheckVersion(it.ProtocolVersion),
		it.WorkItem.validate(),
		checkEach("blockers", it.Blockers, checkBlocker),
		checkEach("artifacts", it.Artifacts, checkArtifact),
		checkEach("operations", it.Operations, func(field string, o Operation) error {
			return CheckID(field+".operation_id", o.ID)
		}),
		checkEach("validation_requirements", it.Requirements, func(field string, r Requirement) error {
			return CheckID(field+".requirement_id", r.ID)
		}),
		checkEach("after", it.After, CheckID),
		it.Ahead.validate(),
		checkEach("starts_on", it.StartsOn, CheckID),
		it.validatePlace(),
		it.Checkpoint.validate(),
		it.Review.validate(),
		it.Hold.validate(),
		it.validateCost(),
		it.Pause.validate(),
		it.PullRequest.validate(),
	); err != nil {
		return err
	}
	if it.Completion != nil {
		if err := it.Completion.Change.validate(); err != nil {
			return err
		}
	}
	if it.LandedIn != "" && !IsObjectID(it.LandedIn) {
		return Invalid("landed_in", "%q is not a full git object ID", it.LandedIn)
	}
	const field = "work_item.status"
	switch status := it.Status(); {
	case status.Held() != (it.ClaimID != ""):
		return Invalid(field, "%s does not agree with the item's claim", status)
	case status == Ready && len(it.Blocking()) > 0:
		return Invalid(field, "is ready, but the item has unresolved blockers")
	case it.Imported && it.Lane != "":
		return Invalid("lane_id", "work that is imported as done cannot be in a lane")
	case it.Imported:
		return nil
	case (status == Completed || status.Delivered()) && it.Completion == nil:
		return Invalid(field, "is %s, but no completion is recorded", status)
	case status.Delivered() && it.Acceptance == nil:
		return Invalid(field, "is %s, but no acceptance is recorded", status)
	}
	return nil
}

// move takes the item through the given statuses, or refuses and leaves it as it was.
func (it *Item) move(action string, steps ...Status) error {
	at := it.Status()
	for _, step := range steps {
		if !CanMove(at, step) {
			return it.Refuse(action)
		}
		at = step
	}
	it.WorkItem.Status = at
	it.Hold = nil
	return nil
}

// Refuse explains why the item, as it stands, cannot be the object of an
// action such as "claimed".
func (it *Item) Refuse(action string) *Error {
	id, arg := it.ID(), text.ShellWord(it.ID())
	err := Errorf(CodeNotActionable, "%s is %s, so it cannot be %s", id, it.Status(), action).Hint("acop show %s", arg)
	switch it.Status() {
	case Cancelled:
		err.Code = CodeCancelled
	case Superseded:
		err.Code = CodeSuperseded
		if it.SupersededBy != "" {
			err.Message = id + " was superseded by " + it.SupersededBy
			err.Details.SupersededBy = it.SupersededBy
			err.Details.Hint = "acop show " + text.ShellWord(it.SupersededBy)
		}
	case RequiresAttention:
		err.Details.Hint = "acop unblock " + arg
	}
	if blocking := it.Blocking(); len(blocking) > 0 && !it.Status().Finished() {
		summaries := make([]string, len(blocking))
		for i, blocker := range blocking {
			summaries[i] = blocker.Summary
		}
		err.Message = id + " cannot be " + action + " while blocked: " + strings.Join(summaries, "; ")
		err.Details.Blockers = blocking
		if it.Lane != "" && blocking[0].OfFlow() {
			err.Details.Hint = "acop flow show"
		}
	}
	err.Details.Status = it.Status()
	return err.About(id)
}

// Cancel abandons the item. Its claim must have been ended first.
func (it *Item) Cancel(reason string) error {
	if err := it.move("cancelled", Cancelled); err != nil {
		return err
	}
	it.Reason = reason
	return nil
}

// Supersede retires the item in favour of another. Its claim must have been ended first.
func (it *Item) Supersede(successorID, reason string) error {
	if err := it.move("superseded", Superseded); err != nil {
		return err
	}
	it.SupersededBy, it.Reason = successorID, reason
	return nil
}

// Successor returns a fresh item that takes over the work: the same scope,
// requirements and open blockers, and none of the progress.
func (it *Item) Successor(id, producer string, now time.Time) *Item {
	next := &Item{
		ProtocolVersion: Version,
		WorkItem:        it.WorkItem,
		Blockers:        slices.Clone(it.Blockers),
		Operations:      it.Operations,
		Artifacts:       it.Artifacts,
		Requirements:    it.Requirements,
		Facts: Facts{
			After: slices.Clone(it.After), Lane: it.Lane, ReviewAtAcceptance: it.ReviewAtAcceptance,
			Supersedes: it.ID(), Pause: it.Pause, Discard: it.inheritedDiscard(), PullRequest: it.PullRequest,
			Task: it.Task, Reverts: it.Reverts,
		},
	}
	next.Parent, next.FoundIn, next.Labels, next.Children = it.Parent, it.FoundIn, it.Labels, slices.Clone(it.Children)
	w := &next.WorkItem
	w.ID, w.Producer, w.CreatedAt, w.Status = id, producer, now, Ready
	next.UpdateStatus()
	return next
}
