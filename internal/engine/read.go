package engine

import (
	"context"
	"time"

	"acop/gitstore"
	"acop/internal/board"
	"acop/internal/deadline"
	"acop/lease"
)

// view is the board at one commit, as it stands at one instant: a lapsed claim
// reads as expired whether or not a write has recorded that.
type view struct {
	*board.View
	now   time.Time
	agent string
	// roles is nil where the caller may do everything.
	roles []lease.Role
	// tokenID is set for the holder of a token, and roster on a signed board.
	tokenID string
	roster  *lease.Roster
	items   map[string]*lease.Item
	// lapsed holds, by item, the expiries that are not stored yet.
	lapsed      map[string]*lapse
	loadedFlows *flows
}

func (b *Board) view(ctx context.Context, tree *gitstore.Tree, now time.Time) (*view, error) {
	if tree.Commit() == "" {
		return nil, lease.Errorf(lease.CodeNoBoard, "there is no board at %s yet", b.location).Hint("acop init")
	}
	files, err := b.files.At(tree)
	if err != nil {
		return nil, err
	}
	files.Context = ctx
	roster, err := files.Roster()
	if err != nil {
		return nil, err
	}
	return &view{
		View: files, roster: roster, now: now, agent: b.caller.Agent,
		items: map[string]*lease.Item{}, lapsed: map[string]*lapse{},
	}, nil
}

// read answers from the owner's state or, marked stale, from the last one seen.
func read[R any, P resultOf[R]](ctx context.Context, b *Board, answer func(*view) (P, error)) (P, error) {
	var unreachable error
	if !b.options.Offline || b.location.Remote == "" {
		result, err := readFresh(ctx, b, answer)
		if !outOfReach(err) {
			return result, err
		}
		unreachable = err
	}
	tree, seenAt, err := b.store.LastSeen()
	switch {
	case err != nil:
		return nil, explain(err)
	case tree.Commit() == "" && unreachable != nil:
		return nil, unreachable
	case tree.Commit() == "":
		return nil, lease.Errorf(lease.CodeNoBoard, "this clone has not seen the board yet").Hint("run the command without --offline")
	}
	ctx, cancel := context.WithTimeout(ctx, b.options.Timeout)
	defer cancel()
	result, err := answerAt(ctx, b, tree, answer)
	if err != nil {
		if refusal := lease.AsError(err); refusal.Code == lease.CodeNotFound {
			refusal.Message += " in the last state seen, which may be stale"
			refusal.Details.Stale = true
		}
		return nil, err
	}
	header, age := result.Header(), int64(max(0, time.Since(seenAt)).Seconds())
	header.Stale, header.StaleAgeSeconds = true, &age
	if unreachable != nil {
		header.Warnings = append(header.Warnings, unreachable.Error())
	}
	return result, nil
}

// readFresh answers from the owner's state, or not at all.
func readFresh[R any, P resultOf[R]](ctx context.Context, b *Board, answer func(*view) (P, error)) (P, error) {
	ctx, cancel := deadline.After(ctx, b.options.Timeout)
	defer cancel()
	tree, err := b.store.Read(ctx)
	if err != nil {
		return nil, explain(err)
	}
	return answerAt(ctx, b, tree, answer)
}

func answerAt[R any, P resultOf[R]](ctx context.Context, b *Board, tree *gitstore.Tree, answer func(*view) (P, error)) (P, error) {
	v, err := b.view(ctx, tree, b.now())
	if err != nil {
		return nil, explain(err)
	}
	defer v.Close()
	if err := b.identify(v); err != nil {
		return nil, explain(err)
	}
	result, err := answer(v)
	if err != nil {
		return nil, explain(err)
	}
	result.Header().ProtocolVersion = lease.Version
	return result, nil
}
