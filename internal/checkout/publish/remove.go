package publish

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"acop/internal/board"
	"acop/internal/engine"
	"acop/internal/git"
	"acop/lease"
)

// retire deletes the work refs of an item, and of its earlier rounds, once it is consumed or cancelled.
func retire(tx *engine.Tx, b *engine.Board) (func(context.Context) error, error) {
	var works []Work
	var claims []string
	for _, id := range tx.Saved() {
		item, err := tx.Get(id)
		if err != nil {
			return nil, err
		}
		if item.Status() != lease.Consumed && item.Status() != lease.Cancelled {
			continue
		}
		for item != nil {
			claims = append(claims, item.ClaimID)
			for _, past := range item.PastClaims {
				claims = append(claims, past.ClaimID)
			}
			for _, work := range Recorded(item) {
				listed := slices.ContainsFunc(works, func(w Work) bool { return w.Ref == work.Ref })
				if board.IsWorkRef(work.Ref, work.ID) && !listed && !tx.MovesRef(work.Ref) {
					works = append(works, work)
				}
			}
			later := item
			if later.Supersedes == "" {
				break
			}
			if item, err = tx.Find(later.Supersedes); err != nil {
				return nil, err
			}
			if item != nil && item.SupersededBy != later.ID() {
				break
			}
		}
	}
	if len(works) == 0 {
		return nil, nil
	}
	return func(ctx context.Context) error {
		err := errors.Join(remove(ctx, b, works, claims...), forgetUploads(ctx, b.Repo(), works))
		if err != nil {
			return fmt.Errorf("%s could not be deleted, which does no harm: %w", works[0].Ref, err)
		}
		return nil
	}, nil
}

// remove deletes refs in a push of their own. A branch that is no longer at its work's commit stays, since somebody
// has added to it.
// What a killed process sent ahead under one of the claims goes too.
func remove(ctx context.Context, b *engine.Board, works []Work, claims ...string) error {
	ctx, cancel := context.WithTimeout(ctx, b.Options().Timeout)
	defer cancel()
	remote := b.Location().Remote
	if remote == "" {
		var updates []git.RefUpdate
		for _, work := range works {
			updates = append(updates, git.RefUpdate{Ref: work.Ref})
		}
		return b.Repo().UpdateRefs(ctx, updates...)
	}
	var deletions []git.Deletion
	for _, work := range works {
		deletion := git.Deletion{Ref: work.Ref}
		if strings.HasPrefix(work.Ref, board.WorkBranchPrefix) {
			deletion.At = work.Commit
		}
		deletions = append(deletions, deletion)
	}
	var sent []string
	for _, claim := range claims {
		if claim != "" {
			sent = append(sent, sentRefPrefix+board.FileName(claim), sentBranchPrefix+board.FileName(claim))
		}
	}
	return b.Repo().DeleteRemoteRefs(ctx, remote, deletions, sent)
}
