package engine

import (
	"context"
	"fmt"
	"time"

	"acop/gitstore"
	"acop/internal/board"
	"acop/internal/deadline"
	"acop/lease"
)

// suggestTipOnly tells how to avoid a long first fetch, if the verb has just waited for one.
func (b *Board) suggestTipOnly(result Result) {
	took := b.store.LongFirstFetch()
	if took == 0 || b.ByToken() {
		return
	}
	tree, _, err := b.store.LastSeen()
	if err != nil {
		return
	}
	if roster, _ := tree.Lookup(board.RosterFile); roster == "" {
		header := result.Header()
		header.Warnings = append(header.Warnings, fmt.Sprintf(
			"fetching the board's history took %s; new clones can fetch only its tip: git config --global acop.history tip",
			took.Round(time.Second),
		))
	}
}

// HistoryWarnings is for an answer that goes back only as far as this clone's commits do.
func (b *Board) HistoryWarnings(v *View) []string {
	if err := b.NeedHistory(v.Context, v.Commit()); err != nil {
		return []string{"older events are left out: " + err.Error()}
	}
	return nil
}

// NeedHistory fails if the commits below tip are not all in this clone.
func (b *Board) NeedHistory(ctx context.Context, tip gitstore.Hash) error {
	if whole, err := b.store.HasHistory(ctx, tip); whole || err != nil {
		return err
	}
	return lease.Errorf(lease.CodeUnavailable, "this clone has only the newest part of the board's history").
		Hint("run the command without --offline, where the remote can be reached")
}

// Deepen fetches all of the board's history.
func (b *Board) Deepen(ctx context.Context) error {
	ctx, cancel := deadline.After(ctx, b.options.Timeout)
	defer cancel()
	if patienceOf(ctx) != nil && b.store.MayLackHistory() {
		if _, err := b.ownersFiles(ctx, true); err != nil {
			return Explain(err)
		}
		return Promptly(ctx, func(ctx context.Context) error { return b.Deepen(unbounded(ctx)) })
	}
	return Explain(b.store.Deepen(ctx))
}
