package verbs

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"acop/internal/board"
	"acop/internal/engine"
	"acop/internal/text"
	"acop/lease"
)

// ReviewRequest takes the lease on a review, or renews or releases it.
type ReviewRequest struct {
	ID         string `json:"work_item_id,omitempty" arg:"ID"`
	Next       bool   `json:"next,omitempty" flag:"next" help:"take the best review that waits for you"`
	TTLSeconds int64  `json:"requested_ttl_seconds,omitempty" flag:"ttl" help:"hold it for <DURATION> (default: the board's TTL)"`
	Renew      bool   `json:"renew,omitempty" flag:"renew" help:"extend your lease on the review"`
	Release    bool   `json:"release,omitempty" flag:"release" help:"give the review back; a lead can end anybody's"`
	// ReviewID, if set, is the lease that must be the one to renew or release.
	ReviewID string `json:"review_id,omitempty" env:"ACOP_REVIEW"`
	// Undecided says, with Release, why a run gave no verdict. It becomes a note, and counts towards setting the review
	// aside.
	Undecided string `json:"no_verdict_reason,omitempty"`
	// IntentID is kept with a new lease.
	IntentID string `json:"review_intent_id,omitempty"`
	// Label and Parent narrow Next.
	Label  string `json:"label,omitempty"`
	Parent string `json:"parent,omitempty"`
	// Except lists items that Next passes over.
	Except []string `json:"except,omitempty"`
	// Attempt is the run that Release ends. It does not identify the request.
	Attempt *lease.Attempt `json:"attempt,omitempty" tool:"-"`
	// ForRun says that a new lease is for a run of an agent, and reserves its budget.
	ForRun bool `json:"for_run,omitempty" tool:"-"`
	// Activity, with Renew, is what the agent last did.
	Activity *lease.Activity `json:"activity,omitempty" tool:"-"`
}

// ReviewResult is a lease on a review, with all that a reviewer has to know.
type ReviewResult struct {
	engine.Reply
	WorkItem lease.WorkItem `json:"work_item"`
	// Verdict is empty, since a lease decides nothing.
	Verdict      string              `json:"verdict"`
	ReviewID     string              `json:"review_id"`
	Review       lease.Review        `json:"review"`
	Completion   *lease.Completion   `json:"completion"`
	Requirements []lease.Requirement `json:"validation_requirements"`
	// Ahead is set if the work was started before its upstream work was accepted.
	Ahead *lease.Ahead `json:"ahead,omitempty"`
	// Entries are the newest notes, newest first.
	Entries []lease.Entry `json:"blackboard_entries"`
	// Artifacts has the documents of the item's plan, among others.
	Artifacts []lease.Artifact `json:"artifacts,omitempty"`
	// Earlier lists the rounds that were sent back, newest first.
	Earlier []Round `json:"earlier_rounds"`
	// Epics are the item's parent, that one's parent, and so on.
	Epics []engine.Epic `json:"epics,omitempty"`
	// Told has what people have told the agents of this and earlier rounds, oldest first.
	Told []lease.Entry `json:"told,omitempty"`
	// Budget is what was reserved for the run.
	Budget lease.Budget `json:"budget,omitzero"`
}

// Round is an earlier attempt at an item's work, and why it was replaced.
type Round struct {
	ID     string `json:"work_item_id"`
	Reason string `json:"reason"`
}

var reviewCommandLine = &engine.Command{
	Usage: "review [ID]", Group: "Review", Items: engine.ItemsIn(lease.Completed),
	Short: "Take the lease on a review, so that nobody else does the same one",
	Example: `  acop review --next
  acop review api --release`,
}

func review(ctx context.Context, b *engine.Board, req ReviewRequest) (*ReviewResult, error) {
	switch {
	case req.Next == (req.ID != ""):
		return nil, lease.Invalid("work_item_id", "name one item, or ask for the next")
	case (req.Renew || req.Release) && (req.Next || req.Renew == req.Release):
		return nil, lease.Invalid("work_item_id", "name the item, and either renew or release its review")
	case req.Attempt != nil && !req.Release:
		return nil, lease.Invalid("attempt", "only the release of a review ends an attempt")
	case req.Renew || req.Release:
		asked := req
		asked.Attempt = nil
		return engine.Write(
			ctx,
			b,
			"review",
			asked,
			func(tx *engine.Tx) (*ReviewResult, error) { return keepReview(tx, req) },
		)
	}
	return takeReview(ctx, b, req)
}

// takeReview asks git whose work a change holds before it writes, and so starts again if the write would choose another
// item.
func takeReview(ctx context.Context, b *engine.Board, req ReviewRequest) (*ReviewResult, error) {
	inspections := map[string]*engine.Inspection{}
	// A read would not see a completion that shares the push.
	chosen := engine.ComingCompletion(ctx)
	choose := func(v *engine.View) (_ *engine.Reply, err error) {
		chosen, err = chooseReview(v, req, inspections)
		return &engine.Reply{}, err
	}
	if chosen == nil {
		// A repeated request gets its first reply from the write, whatever has become of the review.
		if _, err := engine.ReadCached(ctx, b, choose); err != nil && !b.HasIdempotencyKey() {
			return nil, err
		}
	}
	for {
		if chosen != nil {
			inspections[changeKey(chosen)] = &engine.Inspection{}
		}
		if engine.ChangeOf(chosen) != nil && b.Code() != nil {
			inspection, err := b.Code().Look(ctx, b, chosen)
			if err != nil {
				return nil, engine.Explain(err)
			}
			inspections[changeKey(chosen)] = inspection
		}
		result, err := engine.Write(ctx, b, "review", req, func(tx *engine.Tx) (*ReviewResult, error) {
			if _, err := choose(tx.View); err != nil {
				return nil, err
			}
			if engine.ChangeOf(chosen) != nil && inspections[changeKey(chosen)] == nil && tx.Replaying == nil {
				return &ReviewResult{}, nil
			}
			ttl, err := reviewTTL(tx, req.TTLSeconds, 0)
			if err != nil {
				return nil, err
			}
			chosen.Review = board.NextReview(chosen.Review, tx.Agent, ttl, tx.Now)
			chosen.Review.IntentID = req.IntentID
			var budget lease.Budget
			if req.ForRun {
				if budget, err = reserve(tx, chosen, ReviewID(chosen), chosen.Review.ExpiresAt, nil); err != nil {
					return nil, err
				}
			}
			result, err := saveReview(tx, chosen, "")
			if err != nil {
				return nil, err
			}
			result.Budget = budget
			return result, nil
		})
		if err != nil || result.ReviewID != "" {
			return result, err
		}
	}
}

// changeKey names what an inspection is about. It has the commits, since an item may be completed with others than
// were foreseen.
func changeKey(item *lease.Item) string {
	change := engine.ChangeOf(item)
	if change == nil {
		return item.ID()
	}
	return item.ID() + " " + change.Base + ".." + change.Commit
}

func chooseReview(v *engine.View, req ReviewRequest, inspections map[string]*engine.Inspection) (*lease.Item, error) {
	if !req.Next {
		item, err := v.Get(req.ID)
		switch {
		case err != nil:
			return nil, err
		case item.Status() != lease.Completed:
			return nil, item.Refuse("reviewed")
		case item.ReviewedElsewhere():
			return nil, lease.Errorf(lease.CodeNotActionable, "%s %s", item.ID(), InReviewElsewhere).
				Hint("to have it built here: acop reject %s --reason TEXT", text.ShellWord(item.ID()))
		}
		if err := v.CheckUnpaused(v.Peek, item, "reviewed"); err != nil {
			return nil, err
		}
		if err := checkReviewer(v, item, inspections[changeKey(item)]); err != nil {
			return nil, err
		}
		if req.ForRun {
			if err := checkStack(v, item); err != nil {
				return nil, err
			}
		}
		switch {
		case !item.Review.Live(v.Now):
		case item.Review.Reviewer == v.Agent:
			return nil, board.ReviewHeld(item).
				Hint("if no other process is at it: acop review %s --release", text.ShellWord(item.ID()))
		default:
			return nil, board.ReviewHeld(item)
		}
		return item, nil
	}
	if err := checkBoardRuns(v); err != nil {
		return nil, err
	}
	selected, err := v.Selector(engine.Narrowed(req.Label, req.Parent))
	if err != nil {
		return nil, err
	}
	budgets, err := newAffordable(v, req.ForRun, nil)
	if err != nil {
		return nil, err
	}
	var chosen *lease.Item
	err = eachCompleted(v, func(item *lease.Item) (more bool, err error) {
		if slices.Contains(req.Except, item.ID()) || !selected(board.RowOf(item)) {
			return true, nil
		}
		waits, err := waitsForCaller(v, item, inspections[changeKey(item)])
		if waits {
			waits, err = budgets.allows(item.ID())
		}
		if waits {
			chosen = item
		}
		return !waits, err
	})
	if chosen == nil && err == nil && budgets.refusal != nil {
		return nil, budgets.refusal
	}
	if chosen == nil && err == nil {
		err = lease.Errorf(lease.CodeNoWork, "no review waits for %s", v.Agent).Hint("acop status")
	}
	return chosen, err
}

// checkReviewer refuses a caller whose own work is in the item's change, by the record or by what git showed, if
// anything.
func checkReviewer(v *engine.View, item *lease.Item, inspection *engine.Inspection) error {
	if err := v.CheckAcceptor(v.Agent, item); err != nil || inspection == nil {
		return err
	}
	policy, err := v.PolicyInForce()
	if err != nil || policy.SelfAcceptance {
		return err
	}
	return checkCommits(v, item, inspection)
}

func reviewTTL(tx *engine.Tx, requested, earlier int64) (int64, error) {
	policy, err := tx.Policy()
	if err != nil {
		return 0, err
	}
	return policy.TTL(cmp.Or(requested, min(earlier, policy.MaxTTLSeconds)))
}

// keepReview renews or releases. A lease that has lapsed still serves until somebody takes it over.
func keepReview(tx *engine.Tx, req ReviewRequest) (*ReviewResult, error) {
	item, err := tx.Get(req.ID)
	if err != nil {
		return nil, err
	}
	if item.Status() != lease.Completed {
		return nil, item.Refuse("reviewed")
	}
	if err := checkReviewID(item, req.ReviewID); err != nil {
		return nil, err
	}
	overrules := req.Release && lease.CheckStandsFor(tx.Agent, tx.Roles, "lead") == nil
	if item.Review == nil || item.Review.ExpiresAt.IsZero() || (item.Review.Reviewer != tx.Agent && !overrules) {
		return nil, lease.Errorf(lease.CodeLeaseExpired, "%s does not hold the review of %s", tx.Agent, item.ID()).
			Hint("acop review %s", text.ShellWord(item.ID())).About(item.ID())
	}
	held := new(*item.Review)
	if item.Review = held; req.Renew {
		if held.TTLSeconds, err = reviewTTL(tx, req.TTLSeconds, held.TTLSeconds); err != nil {
			return nil, err
		}
		held.ExpiresAt = tx.Now.Add(time.Duration(held.TTLSeconds) * time.Second)
		if err := keepReserved(tx, ReviewID(item), held.ExpiresAt); err != nil {
			return nil, err
		}
		if req.Activity != nil {
			if held.Activity, err = activityToStore(tx, req.Activity); err != nil {
				return nil, err
			}
		}
		return saveReview(tx, item, "renewed")
	}
	held.ExpiresAt, held.Activity = time.Time{}, nil
	pending := false
	if held.Reviewer == tx.Agent {
		recorded, err := recordAttempt(tx, item, lease.StageReview, req.Attempt)
		if err != nil {
			return nil, err
		}
		pending = recorded && req.Attempt.Pending
	}
	if req.Undecided != "" {
		if !pending {
			held.Undecided++
		}
		summary, details, _ := strings.Cut(req.Undecided, "\n")
		note := lease.Entry{
			WorkItemID: item.ID(),
			Summary:    "A review gave no verdict: " + text.Shorten(summary, 500),
			Details:    details,
		}
		if _, err := postEntry(tx, &note); err != nil {
			return nil, err
		}
	}
	return saveReview(tx, item, "released")
}

func saveReview(tx *engine.Tx, item *lease.Item, detail string) (*ReviewResult, error) {
	tx.Save(item)
	tx.Describe(item, detail)
	rounds, err := board.Rounds(tx.Item, item)
	if err != nil {
		return nil, err
	}
	instructions, err := told(tx.View, rounds)
	if err != nil {
		return nil, err
	}
	entries, _, err := tx.Entries(item.ID(), 0, notesShown)
	entries, _ = lease.WithoutDocuments(entries, 0)
	result := &ReviewResult{
		Artifacts: item.Artifacts,
		WorkItem:  item.WorkItem, ReviewID: ReviewID(item), Review: *item.Review, Completion: item.Completion,
		Requirements: engine.OrEmpty(item.Requirements), Entries: engine.OrEmpty(entries), Earlier: []Round{},
	}
	result.Epics, result.Told, result.Ahead = tx.EpicsAbove(item), instructions, item.Ahead
	for _, round := range rounds[1:] {
		result.Earlier = append(result.Earlier, Round{round.ID(), round.Reason})
	}
	return result, err
}

// ReviewID names the lease on an item's review. It names the item too, so that an inherited one has no bearing on
// another item.
func ReviewID(item *lease.Item) string { return fmt.Sprintf("%s#%d", item.ID(), item.Review.Number) }

func checkReviewID(item *lease.Item, id string) error {
	if at := strings.LastIndexByte(id, '#'); at < 0 || id[:at] != item.ID() {
		return nil
	}
	if item.Status() != lease.Completed || item.Review == nil || item.Review.ExpiresAt.IsZero() ||
		id != ReviewID(item) {
		return board.ReviewLost(item)
	}
	return nil
}

// endReview ends an item's review for a verdict, and returns a warning if that overrules its holder.
func endReview(tx *engine.Tx, item *lease.Item, id string) (warnings []string, err error) {
	if err := checkReviewID(item, id); err != nil {
		return nil, err
	}
	if err := board.CheckVerdict(item, tx.Agent, tx.Roles, tx.Now); err != nil {
		return nil, err
	}
	if item.Status() == lease.Completed && item.Review.Live(tx.Now) && item.Review.Reviewer != tx.Agent {
		warnings = []string{item.Review.Reviewer + " was reviewing " + item.ID() + "; your verdict ends that review"}
	}
	// A lease that was taken over stays, so that a late rejection cannot undo its acceptance.
	if item.Review != nil && len(item.Review.Lost) == 0 {
		item.Review = nil
	}
	return warnings, nil
}
