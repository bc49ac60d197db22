package web

import (
	"context"
	"slices"
	"strings"

	"acop/internal/engine"
	"acop/lease"
	"acop/verbs"
)

// action is a form that calls one verb on an item.
type action struct {
	Name, Button, Label string
	Required            bool
	// Typed is what a refused form held.
	Typed string
	// Seen is the digest of what the action applies to, as the page shows it.
	Seen string
}

// offers is what the caller can do with an item. The verbs decide again when they are called.
type offers struct {
	Actions []action
	Edit    bool
	// Blind says that the page cannot show the code, so an acceptance must say that it goes without.
	Blind bool
	// NoAccept says why a reviewer cannot accept this item.
	NoAccept string
}

func offersFor(ctx context.Context, b *engine.Board, who *session, id string) (offered offers, err error) {
	_, err = engine.ReadCached(ctx, b, func(v *engine.View) (*engine.Reply, error) {
		item, err := v.Get(id)
		if err != nil {
			return nil, err
		}
		status := item.Status()
		offered = offers{Edit: !status.Terminal() && who.may(verbs.Edit.Name)}
		offer := func(verb *engine.Row, applies bool, form action) {
			form.Name = verb.Name
			if applies && who.may(verb.Name) {
				offered.Actions = append(offered.Actions, form)
			}
		}
		if status == lease.Completed && who.may(verbs.Accept.Name) {
			if err := v.CheckAcceptor(v.Agent, item); err != nil {
				offered.NoAccept = lease.AsError(err).Message
			}
		}
		asked := slices.ContainsFunc(item.Blockers, verbs.IsQuestion)
		stuck := status == lease.RequiresAttention ||
			slices.ContainsFunc(item.Blockers, func(b lease.Blocker) bool {
				return !item.Derives(b) && !verbs.IsQuestion(b)
			})
		offer(verbs.Accept.Row, status == lease.Completed && offered.NoAccept == "", action{
			Button: "Accept", Label: "Notes (optional)",
		})
		offer(verbs.Reject.Row, status == lease.Completed || status == lease.Accepted,
			action{Button: "Reject", Label: "What must the next worker change?", Required: true})
		offer(verbs.Answer.Row, status.Open() && asked, action{Button: "Answer", Label: "Your answer", Required: true})
		offer(verbs.Unblock.Row, status.Open() && stuck, action{
			Button: "Unblock", Label: "A note for the next worker (optional)",
		})
		offer(verbs.Revoke.Row, status.Held(), action{
			Button: "Revoke the claim", Label: "A reason for its holder (optional)",
		})
		return &engine.Reply{}, nil
	})
	return offered, err
}

// keep puts what was typed back into its form, if that is still on offer.
func (o *offers) keep(v *visit) {
	if i := slices.IndexFunc(o.Actions, func(a action) bool { return a.Name == v.typed("action") }); i >= 0 {
		o.Actions[i].Typed = v.typed("text")
		v.refilled = true
	}
}

// unsent is what was typed into a refused form that the page cannot show again, as after a sign-in has ended.
func (v *visit) unsent() (texts []string) {
	if v.refilled {
		return nil
	}
	for _, field := range append([]formField{{Name: "text"}}, itemFields...) {
		if typed := v.typed(field.Name); strings.TrimSpace(typed) != "" {
			texts = append(texts, typed)
		}
	}
	return texts
}

// typed returns a field of the form. Browsers send every line break as CRLF.
func (v *visit) typed(field string) string {
	return strings.ReplaceAll(v.r.PostForm.Get(field), "\r\n", "\n")
}

// acting serves the forms of a page. After a refusal, again shows that page with the reason.
func (s *Site) acting(again func(*visit, *lease.Error) error) func(*visit) error {
	return func(v *visit) error {
		id := v.r.URL.Query().Get("id")
		refusal := s.act(v, id)
		if refusal == nil {
			v.goTo(itemPlace(id))
			return nil
		}
		if lease.HasCode(refusal, lease.CodeUnauthenticated) || again(v, lease.AsError(refusal)) != nil {
			return refusal
		}
		return nil
	}
}

func (s *Site) act(v *visit, id string) (err error) {
	ctx, board, said := v.r.Context(), s.board.As(v.session.caller), v.typed("text")
	name := v.typed("action")
	board = ifStillAsSeen(board, id, name, v.typed("seen"))
	switch {
	case name == "accept":
		req := verbs.AcceptRequest{ID: id, Notes: said, ClaimID: v.typed("claim"), Unseen: v.typed("unseen") != ""}
		err = acceptShown(ctx, board, req, v.typed("commit"))
	case (name == "reject" || name == "answer") && strings.TrimSpace(said) == "":
		err = lease.Errorf(lease.CodeSchemaViolation, "Write something first: the next worker will read it.")
	case name == "reject":
		_, err = verbs.Reject.Call(ctx, board, verbs.RejectRequest{ID: id, Reason: said})
	case name == "answer":
		_, err = verbs.Answer.Call(ctx, board, verbs.AnswerRequest{ID: id, Answer: said})
	case name == "unblock":
		_, err = verbs.Unblock.Call(ctx, board, verbs.UnblockRequest{
			ItemRequest: verbs.ItemRequest{ID: id, Reason: said},
		})
	case name == "revoke":
		_, err = verbs.Revoke.Call(ctx, board, verbs.RevokeRequest{Ref: id, Reason: said})
	default:
		err = lease.Errorf(lease.CodeSchemaViolation, "The form names no action, so nothing was done.").
			Hint("reload the page")
	}
	return err
}

// acceptShown accepts only the commit that was on the screen. A claim completes once, with one commit, so this
// ties the commit to its claim, and the write refuses work that was completed under any other.
func acceptShown(ctx context.Context, board *engine.Board, req verbs.AcceptRequest, commit string) error {
	changed := lease.Errorf(lease.CodeNotActionable,
		"The work has changed since you opened this page, so it was not accepted.").
		Hint("review it as it is now")
	shown, err := verbs.Show.Call(ctx, board, verbs.ItemRequest{ID: req.ID})
	if err != nil {
		return err
	}
	if done := shown.Completion; done == nil || done.ClaimID != req.ClaimID || commitOf(done) != commit {
		return changed
	}
	_, err = verbs.Accept.Call(ctx, board, req)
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
