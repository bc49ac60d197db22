package verbs

import (
	"cmp"
	"context"
	"slices"

	"acop/internal/engine"
	"acop/internal/text"
	"acop/lease"
)

// AcceptRequest accepts completed work.
type AcceptRequest struct {
	ID    string `json:"work_item_id" arg:"ID"`
	Notes string `json:"acceptance_notes,omitempty" flag:"notes" help:"<TEXT> to keep with the acceptance"`
	// Unseen is the caller's word that it accepts code which acop cannot show it.
	Unseen bool `json:"unseen,omitempty" flag:"unseen" help:"accept even if the code cannot be fetched"`
	// Overrule takes ID for a rejected round, and accepts its work after all.
	Overrule bool `json:"overrule,omitempty" flag:"overrule" help:"ID was rejected: give its commit to the live round, and accept that"`
	// ClaimID, if set, is the claim under which the work must have been completed.
	ClaimID string `json:"implementation_claim_id,omitempty"`
	// ReviewID, if set, is the lease on the review that must not have been taken over.
	ReviewID string `json:"review_id,omitempty" env:"ACOP_REVIEW"`
	// Attempt is the run that this ends. It does not identify the request.
	Attempt *lease.Attempt `json:"attempt,omitempty" tool:"-"`
	// Heard is as in [CompleteRequest].
	Heard *int `json:"tells_heard,omitempty" tool:"-"`
}

// AcceptResult is the accepted item and what that released.
type AcceptResult struct {
	engine.Reply
	WorkItem lease.WorkItem `json:"work_item"`
	// Released lists the items that became ready.
	Released []string `json:"released"`
}

var acceptCommand = &engine.Command{
	Usage: "accept ID", Group: "Review", Items: engine.ItemsIn(lease.Completed),
	Short: "Accept somebody else's completed work, and release what waits for it",
	Example: `  acop accept api --notes "Read the diff and ran the tests"
  acop accept api --overrule`,
}

// accept accepts somebody else's completed work, and releases what waited for it in the same commit.
func accept(ctx context.Context, b *engine.Board, req AcceptRequest) (*AcceptResult, error) {
	if req.Overrule {
		return overrule(ctx, b, req)
	}
	seen, err := lookBeforeAccepting(ctx, b, req.ID, lease.Completed)
	if err != nil {
		return nil, err
	}
	asked := req
	asked.Attempt, asked.Heard = nil, nil
	return engine.Write(ctx, b, "accept", asked, func(tx *engine.Tx) (*AcceptResult, error) {
		item, err := tx.Get(req.ID)
		if err != nil {
			return nil, err
		}
		if err := checkCompletedUnder(item, req.ClaimID); err != nil {
			return nil, err
		}
		policy, err := tx.PolicyInForce()
		if err != nil {
			return nil, err
		}
		if err := tx.CheckAcceptor(tx.Agent, item); err != nil {
			return nil, err
		}
		if err := checkHeard(tx.View, item, req.Heard); err != nil {
			return nil, err
		}
		if item.Status() == lease.Completed {
			if err := checkStack(tx.View, item); err != nil {
				return nil, err
			}
		}
		overruled, err := endReview(tx, item, req.ReviewID)
		if err != nil {
			return nil, err
		}
		if err := item.Accept(&lease.Acceptance{Agent: tx.Agent, At: tx.Now, Notes: req.Notes}, policy); err != nil {
			return nil, err
		}
		if _, err := recordAttempt(tx, item, lease.StageReview, req.Attempt); err != nil {
			return nil, err
		}
		result, err := seen.finishAccepting(tx, item, lease.Completed, req.Unseen)
		if err == nil {
			result.Warnings = append(result.Warnings, overruled...)
		}
		return result, err
	})
}

func checkCompletedUnder(item *lease.Item, claimID string) error {
	done := item.Completion
	if done == nil || claimID == "" || claimID == done.ClaimID {
		return nil
	}
	return lease.Errorf(lease.CodeNotActionable, "%s was completed under claim %s, not %s", item.ID(), done.ClaimID, claimID).
		Hint("acop show %s", text.ShellWord(item.ID())).
		About(item.ID())
}

// sight is what git showed of an item's change before the write that accepts it.
type sight struct {
	looked       *lease.Item
	inspection   *engine.Inspection
	baseReviewed bool
}

func lookBeforeAccepting(ctx context.Context, b *engine.Board, id string, status lease.Status) (s sight, err error) {
	s.looked, err = b.WithCode(ctx, id, status)
	if s.looked != nil {
		s.inspection, err = b.Code().Look(ctx, b, s.looked)
	}
	if err == nil {
		s.baseReviewed, err = checksStand(ctx, b, s.looked, s.inspection)
	}
	return s, engine.Explain(err)
}

// finishAccepting saves an item that has just got its acceptance, if its code and the gates allow the move from a
// status, and releases what waited for it.
func (s sight) finishAccepting(tx *engine.Tx, item *lease.Item, from lease.Status, unseen bool) (*AcceptResult, error) {
	policy, err := tx.PolicyInForce()
	if err != nil {
		return nil, err
	}
	warnings, err := recordInspection(tx, s.looked, item, s.inspection, policy)
	if err != nil {
		return nil, err
	}
	if tx.Replaying == nil && item.Acceptance.Unseen && !unseen {
		return nil, refuseUnseen(item, s.inspection)
	}
	if tx.Replaying == nil && !s.baseReviewed {
		return nil, refuseHiddenBase(item)
	}
	if err := tx.MayMove(item, from, item.Status()); err != nil {
		return nil, err
	}
	tx.Save(item)
	tx.Describe(item, "")
	released, err := tx.RelinkDependents(item.ID())
	if err != nil {
		return nil, err
	}
	inEpics, err := tx.UpdateEpics()
	if err != nil {
		return nil, err
	}
	released = append(
		slices.DeleteFunc(released, func(id string) bool { return tx.Loaded(id).Status() != lease.Ready }),
		inEpics...)
	inLanes, err := tx.FollowLanes()
	return &AcceptResult{
		Reply:    engine.Reply{Warnings: warnings},
		WorkItem: item.WorkItem,
		Released: append(released, inLanes...),
	}, err
}

// recordInspection adds to an item's new acceptance what git showed of the change, and returns a warning if that was
// nothing.
func recordInspection(
	tx *engine.Tx,
	looked, item *lease.Item,
	inspection *engine.Inspection,
	policy lease.Policy,
) (warnings []string, err error) {
	acceptance, change, arg := item.Acceptance, engine.ChangeOf(item), text.ShellWord(item.ID())
	if tx.Replaying != nil {
		stored, err := tx.ReplayedItem(item.ID())
		if err == nil && stored.Acceptance != nil {
			acceptance.Digest, acceptance.Unseen = stored.Acceptance.Digest, stored.Acceptance.Unseen
		}
		return nil, err
	}
	if item.Completion.ChangeUnknown {
		acceptance.Unseen = true
		return []string{"accepted " + item.ID() + " without seeing its code: no commit was recorded"}, nil
	}
	if err := tx.CheckLookedAt(looked, item); err != nil || inspection == nil || change == nil {
		return nil, err
	}
	acceptance.Digest, acceptance.Unseen = inspection.Digest, inspection.Unseen != nil
	switch {
	case inspection.Unseen != nil:
		return []string{
			"accepted " + item.ID() + " without seeing its code: " + lease.AsError(inspection.Unseen).Message,
		}, nil
	case !inspection.Listed:
		return nil, lease.Errorf(lease.CodeNotActionable, "the files recorded for %s are not what commit %.12s changes", item.ID(), change.Commit).
			Hint("acop reject %s --reason 'The record does not match the commit'", arg).
			About(item.ID())
	case policy.SelfAcceptance:
		return nil, nil
	}
	return nil, checkCommits(tx.View, item, inspection)
}

func refuseUnseen(item *lease.Item, inspection *engine.Inspection) error {
	cause := "it was completed out of sight of its checkout, so no commit was recorded"
	fix := "reject it, and have it completed from its checkout with: acop complete --push"
	if inspection != nil {
		why := lease.AsError(inspection.Unseen)
		cause, fix = why.Message, cmp.Or(why.Details.Hint, "try again once the commit can be fetched")
	}
	return lease.Errorf(lease.CodeNotActionable, "the code of %s cannot be seen: %s", item.ID(), cause).
		Hint("%s; or, to accept without it: acop accept %s --unseen", fix, text.ShellWord(item.ID())).About(item.ID())
}

// checksStand is false if a gate would rest on checks that ran above code which nobody has reviewed.
// Those gates read the board alone, so the acceptance is where git is asked.
func checksStand(ctx context.Context, b *engine.Board, item *lease.Item, found *engine.Inspection) (bool, error) {
	isCheck := func(e lease.Evidence) bool { return e.Check != nil }
	if found == nil || found.Unseen != nil || !slices.ContainsFunc(item.Completion.Evidence, isCheck) {
		return true, nil
	}
	counts := false
	_, err := engine.ReadCached(ctx, b, func(v *engine.View) (_ *engine.Reply, err error) {
		counts, err = b.CountsChecks(v, item)
		return &engine.Reply{}, err
	})
	if err != nil || !counts {
		return true, err
	}
	return b.Code().BaseReviewed(ctx, b, item)
}

// ReasonHiddenBase refuses to accept work whose checks a gate rests on, and that ran above unreviewed code.
const ReasonHiddenBase = "hidden_base"

func refuseHiddenBase(item *lease.Item) error {
	refusal := lease.Errorf(lease.CodeNotActionable,
		"the checks of %s ran above %.12s, which is neither on the branch nor accepted, and a gate rests on them",
		item.ID(), item.Completion.Change.Base).
		Hint("accept or merge the work below it first, or: acop reject %s --reason 'Built on unreviewed code'",
			text.ShellWord(item.ID())).About(item.ID())
	refusal.Details.Reasons = []lease.Reason{{Code: ReasonHiddenBase, Message: refusal.Message}}
	return refusal
}

// checkCommits refuses a caller whose work is among a change's commits. The list of included items is only the worker's
// word.
func checkCommits(v *engine.View, item *lease.Item, inspection *engine.Inspection) error {
	included := slices.Clone(inspection.Named)
	for _, commit := range inspection.Commits {
		ids, err := v.CompletedAt(commit)
		if err != nil {
			return err
		}
		included = append(included, ids...)
	}
	return v.CheckIncluded(v.Agent, item, included)
}
