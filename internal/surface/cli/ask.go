package cli

import (
	"context"

	"acop/internal/engine"
	"acop/internal/git"
	"acop/internal/work/code"
	"acop/internal/work/worktree"
)

func (a *app) refineAsk() {
	cmd, req := refine(a, engine.Ask)
	cmd.RunE = shows(a, func(ctx context.Context) (*engine.QuestionResult, error) {
		w, err := a.workspace(ctx, "", a.idempotencyKey)
		if err != nil {
			return nil, err
		}
		return saveAndAsk(ctx, w.Board, w.Keeper, w.Repo, *req)
	})
}

// saveAndAsk publishes the holder's work first, since a checkpoint needs the claim. keeper is the board without an idempotency key.
func saveAndAsk(ctx context.Context, board, keeper engine.Service, repo *git.Repo, req engine.AskRequest) (*engine.QuestionResult, error) {
	var unsaved error
	ref := engine.ClaimRef{Ref: req.ID, Inherited: req.Inherited}
	if _, err := engine.Held.Call(ctx, keeper, engine.HeldRequest{ClaimRef: ref, Cached: true}); err == nil && repo != nil {
		unsaved = worktree.Trees{Board: keeper, Repo: code.Repo{Repo: repo}}.Checkpoint(ctx, engine.RenewRequest{ClaimRef: ref}, true)
	}
	result, err := engine.Ask.Call(ctx, board, req)
	if err == nil && unsaved != nil {
		result.Warnings = append(result.Warnings, "the work is only in this checkout, since no checkpoint was published: "+unsaved.Error())
	}
	return result, err
}
