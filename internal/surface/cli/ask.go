package cli

import (
	"context"

	"acop/internal/checkout"
	"acop/internal/engine"
	"acop/verbs"
)

func (a *app) refineAsk() {
	cmd, req := refine(a, verbs.Ask)
	cmd.RunE = shows(a, func(ctx context.Context) (*verbs.QuestionResult, error) {
		w, err := a.workspace(ctx, "", a.idempotencyKey)
		if err != nil {
			return nil, err
		}
		return saveAndAsk(ctx, w, *req)
	})
}

// saveAndAsk publishes the holder's work first, since a checkpoint needs the claim.
func saveAndAsk(ctx context.Context, w checkout.Workspace, req verbs.AskRequest) (*verbs.QuestionResult, error) {
	var unsaved error
	var warnings []string
	ref := engine.ClaimRef{Ref: req.ID, Inherited: req.Inherited}
	if _, err := verbs.Held.Call(ctx, w.Keeper, verbs.HeldRequest{ClaimRef: ref, Cached: true}); err == nil {
		warnings, unsaved = w.Checkpoint(ctx, verbs.RenewRequest{ClaimRef: ref}, true)
	}
	result, err := verbs.Ask.Call(ctx, w.Board, req)
	if err != nil {
		return nil, err
	}
	result.Warnings = append(result.Warnings, warnings...)
	if unsaved != nil {
		result.Warnings = append(
			result.Warnings,
			"the work is only in this checkout, since no checkpoint was published: "+unsaved.Error(),
		)
	}
	return result, err
}
