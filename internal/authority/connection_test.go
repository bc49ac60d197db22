package authority

import (
	"context"
	"testing"

	"acop/internal/engine"
	"acop/lease"
	"acop/verbs"
)

// permissive is a board that grants the claim on api, and refuses nothing.
type permissive struct{}

func (permissive) Do(_ context.Context, verb *engine.Row, _ any) (engine.Result, error) {
	if verb == verbs.Claim.Row {
		return &verbs.ClaimResult{Claim: lease.Claim{WorkItemID: "api"}}, nil
	}
	return &engine.Reply{}, nil
}

func TestAConnectionCannotJudgeWhatItClaimed(t *testing.T) {
	var connection Connection
	ctx := t.Context()
	if _, err := verbs.Claim.Call(
		ctx,
		connection.Board(permissive{}, "ann"),
		verbs.ClaimRequest{Next: true},
	); err != nil {
		t.Fatal(err)
	}
	renamed := connection.Board(permissive{}, "rita")
	for id, refused := range map[string]bool{"api": true, "other": false} {
		_, accepting := verbs.Accept.Call(ctx, renamed, verbs.AcceptRequest{ID: id})
		_, rejecting := verbs.Reject.Call(ctx, renamed, verbs.RejectRequest{ID: id, Reason: "No"})
		for _, err := range []error{accepting, rejecting} {
			if lease.HasCode(err, lease.CodeForbidden) != refused {
				t.Errorf("a verdict on %s gave %v, want refused = %v", id, err, refused)
			}
		}
	}
}
