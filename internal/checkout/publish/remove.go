package publish

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"acop/internal/board"
	"acop/internal/engine"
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
		if err := remove(ctx, b, works, claims...); err != nil {
			return fmt.Errorf("%s could not be deleted, which does no harm: %w", works[0].Ref, err)
		}
		return nil
	}, nil
}

// remove deletes refs in a push of their own. A branch that is no longer at its work's commit stays, since somebody has added to it.
// What a killed process sent ahead under one of the claims goes too.
func remove(ctx context.Context, b *engine.Board, works []Work, claims ...string) error {
	ctx, cancel := context.WithTimeout(ctx, b.Options().Timeout)
	defer cancel()
	var leases, refs []string
	for _, work := range works {
		if refs = append(refs, work.Ref); work.Commit != "" && strings.HasPrefix(work.Ref, board.WorkBranchPrefix) {
			leases = append(leases, "--force-with-lease="+work.Ref+":"+work.Commit)
		}
	}
	remote := b.Location().Remote
	if remote == "" {
		_, err := b.Repo().Pipe(ctx, lines(prefixed("delete ", refs)), append(b.Repo().NoHookOptions(), "update-ref", "--stdin")...)
		return err
	}
	// Pruning by pattern asks the host to delete only refs that it has.
	var sent []string
	for _, claim := range claims {
		if name := board.FileName(claim) + "*"; claim != "" {
			sent = append(sent, sentRefPrefix+name+":"+sentRefPrefix+name, sentBranchPrefix+name+":"+sentBranchPrefix+name)
		}
	}
	flags := []string{"--no-verify", "--porcelain", "--recurse-submodules=no", "--prune"}
	out, err := push(ctx, b.Repo(), slices.Concat(flags, leases, []string{"--", remote}, prefixed(":", refs), sent)...)
	for line := range strings.Lines(out) {
		if fields := strings.Split(strings.TrimSpace(line), "\t"); len(fields) == 3 && fields[0] == "!" {
			if err = nil; fields[2] != "[rejected] (stale info)" {
				return errors.New(fields[2])
			}
		}
	}
	return err
}
