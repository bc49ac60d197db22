package web

import (
	"context"
	"slices"

	"acop/internal/engine"
	"acop/lease"
	"acop/verbs"
)

// action is all that the pages know about one thing that a person can do to an item.
type action struct {
	Name, Button string
	// Label asks for a text. Without one the action takes none.
	Label    string
	Required bool
	// Decides marks an answer to what the item waits for. Its form stands open, and the others are buttons.
	Decides bool
	// Confirm is what the person must tick before an action that cannot be taken back.
	Confirm string

	verb    *engine.Row
	applies func(*lease.Item) bool
	// refusal, if set, is the verb's own rule beyond the caller's roles.
	refusal func(*engine.View, *lease.Item) error
	// subject, if set, is what must still be as the page showed it.
	subject subject
	call    func(context.Context, *engine.Board, order) error
}

// order is a form as it was sent.
type order struct {
	id, text      string
	claim, commit string
	unseen        bool
}

// actions are in the order in which a page shows them.
var actions = []action{
	{
		Name: "accept", Button: "Accept", Label: "Notes (optional)", Decides: true,
		verb: verbs.Accept.Row, applies: statusIn(lease.Completed), refusal: verbs.MayAccept, call: acceptShown,
	},
	{
		Name: "reject", Button: "Reject", Label: "What must the next worker change?", Required: true, Decides: true,
		verb: verbs.Reject.Row, applies: statusIn(lease.Completed, lease.Accepted), refusal: verbs.MayJudge,
		subject: workSeen("your rejection was not sent"),
		call: calling(verbs.Reject, func(o order) verbs.RejectRequest {
			return verbs.RejectRequest{ID: o.id, Reason: o.text}
		}),
	},
	{
		Name: "answer", Button: "Answer", Label: "Your answer", Required: true, Decides: true,
		verb: verbs.Answer.Row, applies: isAsked, subject: questionsSeen,
		call: calling(verbs.Answer, func(o order) verbs.AnswerRequest {
			return verbs.AnswerRequest{ID: o.id, Answer: o.text}
		}),
	},
	{
		Name: "unblock", Button: "Unblock", Label: "A note for the next worker (optional)", Decides: true,
		verb: verbs.Unblock.Row, applies: isStuck, subject: blockersSeen,
		call: calling(verbs.Unblock, func(o order) verbs.UnblockRequest {
			return verbs.UnblockRequest{ItemRequest: o.onItem()}
		}),
	},
	{
		Name: "tell", Button: "Tell", Label: "What should its agent know?", Required: true,
		verb: verbs.Tell.Row, applies: (*lease.Item).CanPause, refusal: verbs.MayTell,
		subject: roundSeen("nobody was told"),
		call: calling(verbs.Tell, func(o order) verbs.TellRequest {
			return verbs.TellRequest{ID: o.id, Text: o.text}
		}),
	},
	{
		Name: "pause", Button: "Pause",
		verb: verbs.Pause.Row, refusal: mayOrder, subject: roundSeen("nothing was paused"),
		applies: func(item *lease.Item) bool { return item.CanPause() && !item.IsPaused() },
		call: calling(verbs.Pause, func(o order) verbs.PauseRequest {
			return verbs.PauseRequest{IDs: []string{o.id}}
		}),
	},
	{
		Name: "resume", Button: "Resume",
		verb: verbs.Resume.Row, applies: (*lease.Item).IsPaused, subject: pauseSeen,
		call: calling(verbs.Resume, func(o order) verbs.ResumeRequest {
			return verbs.ResumeRequest{IDs: []string{o.id}}
		}),
	},
	{
		Name: "discard", Button: "Pause and start clean",
		Confirm: "Drop the work done so far. Once it is resumed, the next run starts without it.",
		verb:    verbs.Pause.Row, applies: mayHaveWork, refusal: mayOrder, subject: runSeen("no work was dropped"),
		call: calling(verbs.Pause, func(o order) verbs.PauseRequest {
			return verbs.PauseRequest{IDs: []string{o.id}, Discard: true}
		}),
	},
	{
		Name: "revoke", Button: "Revoke the claim", Label: "A reason for its holder (optional)",
		verb: verbs.Revoke.Row, applies: statusIn(lease.Claimed, lease.InProgress), subject: claimSeen,
		call: calling(verbs.Revoke, func(o order) verbs.RevokeRequest {
			return verbs.RevokeRequest{Ref: o.id, Reason: o.text}
		}),
	},
	{
		Name: "cancel", Button: "Cancel the item", Label: "Why? (optional)",
		Confirm: "Abandon this item for good. What waits for it stays blocked.",
		verb:    verbs.Cancel.Row, subject: runSeen("it was not cancelled"),
		applies: func(item *lease.Item) bool { return !item.Status().Terminal() && item.Clone().Cancel("") == nil },
		call:    calling(verbs.Cancel, order.onItem),
	},
	{
		Name:    "overrule",
		Button:  "Overrule the rejection",
		Label:   "Notes (optional)",
		Confirm: "Accept this round's work after all. Work on the next round is dropped.",
		verb:    verbs.Accept.Row,
		applies: (*lease.Item).WasSentBack,
		refusal: verbs.MayOverrule,
		subject: lastRoundSeen,
		call: calling(verbs.Accept, func(o order) verbs.AcceptRequest {
			return verbs.AcceptRequest{ID: o.id, Notes: o.text, ClaimID: o.claim, Overrule: true}
		}),
	},
	{
		Name: "revert", Button: "Revert", Label: "Why? (optional)",
		Confirm: "Make an item that takes this change back, and hold what comes after it.",
		verb:    verbs.Revert.Row, applies: statusIn(lease.Consumed), refusal: verbs.MayRevert,
		subject: workSeen("it was not reverted"),
		call: calling(verbs.Revert, func(o order) verbs.RevertRequest {
			return verbs.RevertRequest{ID: o.id, Reason: o.text}
		}),
	},
}

// boardActions apply to no item.
var boardActions = []action{
	{
		Name: "pause-board", Button: "Pause the board", verb: verbs.Pause.Row,
		call: calling(verbs.Pause, func(order) verbs.PauseRequest { return verbs.PauseRequest{} }),
	},
	{
		Name: "resume-board", Button: "Resume the board", verb: verbs.Resume.Row,
		call: calling(verbs.Resume, func(order) verbs.ResumeRequest { return verbs.ResumeRequest{} }),
	},
}

func calling[Q any, R engine.Result](
	verb engine.Verb[Q, R], request func(order) Q,
) func(context.Context, *engine.Board, order) error {
	return func(ctx context.Context, board *engine.Board, o order) error {
		_, err := verb.Call(ctx, board, request(o))
		return err
	}
}

func (o order) onItem() verbs.ItemRequest { return verbs.ItemRequest{ID: o.id, Reason: o.text} }

func statusIn(statuses ...lease.Status) func(*lease.Item) bool {
	return func(item *lease.Item) bool { return slices.Contains(statuses, item.Status()) }
}

func isAsked(item *lease.Item) bool {
	return item.Status().Open() && slices.ContainsFunc(item.Blockers, verbs.IsQuestion)
}

func isStuck(item *lease.Item) bool {
	raised := func(b lease.Blocker) bool { return !item.Derives(b) && !verbs.IsQuestion(b) }
	return item.Status() == lease.RequiresAttention ||
		item.Status().Open() && slices.ContainsFunc(item.Blockers, raised)
}

// mayHaveWork reports whether a run may have left something that the next one would start from.
func mayHaveWork(item *lease.Item) bool {
	return item.Status().Open() && (item.FencingToken > 0 || item.Supersedes != "" || len(item.Children) > 0)
}

func mayOrder(v *engine.View, _ *lease.Item) error { return verbs.MayOrder(v) }

// acceptShown accepts only the commit that was on the screen. A claim completes once, with one commit, so this
// ties the commit to its claim, and the write refuses work that was completed under any other.
func acceptShown(ctx context.Context, board *engine.Board, o order) error {
	changed := lease.Errorf(lease.CodeNotActionable,
		"The work has changed since you opened this page, so it was not accepted.").
		Hint("review it as it is now")
	shown, err := verbs.Show.Call(ctx, board, verbs.ItemRequest{ID: o.id})
	if err != nil {
		return err
	}
	if done := shown.Completion; done == nil || done.ClaimID != o.claim || commitOf(done) != o.commit {
		return changed
	}
	_, err = verbs.Accept.Call(ctx, board,
		verbs.AcceptRequest{ID: o.id, Notes: o.text, ClaimID: o.claim, Unseen: o.unseen})
	if lease.HasCode(err, lease.CodeSuperseded) {
		return changed
	}
	return err
}

func commitOf(done *lease.Completion) string {
	if done == nil || done.Change == nil {
		return ""
	}
	return done.Change.Commit
}
