package look

import (
	"context"

	"acop/internal/checkout/publish"
	"acop/internal/engine"
	"acop/internal/git"
	"acop/lease"
	"acop/verbs"
)

// Reviewed is the work that the last review saw, carried onto the base of a later round. What differs between Tree and
// that round's commit has changed since the review. What others have landed meanwhile is no part of it.
type Reviewed struct {
	Round verbs.PastRound
	Tree  string
	// Conflicted says that Tree has conflict markers, so the difference shows how the conflict was resolved.
	Conflicted bool
}

// LastReviewed looks among the earlier rounds of an item, newest first. It returns nil if either has no code to
// compare. It fails with [lease.CodeRecordNotFound] if the earlier round's commit is gone.
func LastReviewed(ctx context.Context, b engine.Service, repo *git.Repo, id string) (*Reviewed, error) {
	later, err := verbs.ShowSeen(ctx, b, id)
	if err != nil || later.Completion == nil || !later.Completion.Change.HasCode() {
		return nil, err
	}
	for _, round := range later.Earlier {
		shown, err := verbs.ShowSeen(ctx, b, round.ID)
		if err != nil {
			return nil, err
		}
		done := shown.Completion
		// A round that only gave way to a push may never have been looked at.
		if done == nil || !done.Change.HasCode() || (round.Overtaken && shown.Acceptance == nil) {
			continue
		}
		if err := fetchShown(ctx, b, repo, shown, later); err != nil {
			return nil, err
		}
		return carry(ctx, repo, round, done.Change, later.Completion.Change.Base)
	}
	return nil, nil
}

func fetchShown(ctx context.Context, b engine.Service, repo *git.Repo, rounds ...*verbs.ShowResult) error {
	for _, shown := range rounds {
		item := &lease.Item{WorkItem: shown.WorkItem, Facts: lease.Facts{Completion: shown.Completion}}
		err := obtain(ctx, repo, item, func(ctx context.Context) error {
			_, err := publish.Fetch(ctx, b, repo, publish.Completed(item)...)
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func carry(
	ctx context.Context, repo *git.Repo, round verbs.PastRound, seen *lease.Change, onto string,
) (*Reviewed, error) {
	merger := repo.Merger()
	defer merger.Close()
	carried, err := merger.Apply(ctx, seen.Base, seen.Commit, onto)
	if err != nil {
		return nil, err
	}
	return &Reviewed{Round: round, Tree: carried.Tree, Conflicted: len(carried.Conflicts) > 0}, nil
}
