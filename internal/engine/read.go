package engine

import (
	"context"
	"time"

	"acop/gitstore"
	"acop/internal/board"
	"acop/internal/deadline"
	"acop/internal/git"
	"acop/internal/settings"
	"acop/lease"
)

// View is the board at one commit, as it stands at one instant: a lapsed claim
// reads as expired whether or not a write has recorded that.
type View struct {
	*board.View
	Now   time.Time
	Agent string
	// Roles is nil where the caller may do everything.
	Roles []lease.Role
	// TokenID is set for the holder of a token, and roster on a signed board.
	TokenID string
	Members *lease.Roster
	items   map[string]*lease.Item
	// lapsed holds, by item, the expiries that are not stored yet.
	lapsed map[string]*lapse
	Board  *Board
}

// Stored is the board's records as they are in the tree.
func (v *View) Stored() *board.View { return v.View }

// Repo is the clone, for rules about its code.
func (v *View) Repo() *git.Repo { return v.Board.repo }

// ViewAt is the board in one tree at one instant, for the caller. Close it after use.
func (b *Board) ViewAt(ctx context.Context, tree *gitstore.Tree, now time.Time) (*View, error) {
	if tree.Commit() == "" {
		return nil, lease.Errorf(lease.CodeNoBoard, "there is no board at %s yet", b.location).
			Hint("%s", settings.NoBoardHint())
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
	return &View{
		View: files, Members: roster, Now: now, Agent: b.caller.Agent,
		items: map[string]*lease.Item{}, lapsed: map[string]*lapse{}, Board: b,
	}, nil
}

// Read answers from the owner's state or, marked stale, from the last one seen.
// That may be from before a token was revoked. So a token gets it only while a [Patience] waits for the owner, and only
// if the token is live in it, which shows nothing that the token was not allowed to read.
func Read[R any, P resultOf[R]](ctx context.Context, b *Board, answer func(*View) (P, error)) (P, error) {
	var unreachable error
	if !b.options.Offline || b.location.Remote == "" || b.ByToken() {
		result, err := readOwners(ctx, b, true, answer)
		if !OutOfReach(err) || (b.ByToken() && !isOverdue(err)) {
			return result, err
		}
		unreachable = err
	}
	tree, seenAt, err := b.store.LastSeen()
	switch {
	case err != nil:
		return nil, Explain(err)
	case tree.Commit() == "" && unreachable != nil:
		return nil, unreachable
	case tree.Commit() == "":
		return nil, lease.Errorf(lease.CodeNoBoard, "this clone has not seen the board yet").
			Hint("run the command without --offline")
	}
	ctx, cancel := context.WithTimeout(ctx, b.options.Timeout)
	defer cancel()
	result, err := AnswerAt(ctx, b, tree, answer)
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

// ReadFresh answers from the owner's state, or not at all.
func ReadFresh[R any, P resultOf[R]](ctx context.Context, b *Board, answer func(*View) (P, error)) (P, error) {
	return readOwners(ctx, b, false, answer)
}

func readOwners[R any, P resultOf[R]](
	ctx context.Context, b *Board, canDoWithout bool, answer func(*View) (P, error),
) (P, error) {
	ctx, cancel := deadline.After(ctx, b.options.Timeout)
	defer cancel()
	tree, err := b.ownersFiles(ctx, canDoWithout)
	if isOverdue(err) {
		return nil, err
	}
	if err != nil {
		return nil, Explain(err)
	}
	return AnswerAt(ctx, b, tree, answer)
}

// AnswerAt answers from one tree, and does not ask the owner.
func AnswerAt[R any, P resultOf[R]](
	ctx context.Context,
	b *Board,
	tree *gitstore.Tree,
	answer func(*View) (P, error),
) (P, error) {
	v, err := b.ViewAt(ctx, tree, b.Now())
	if err != nil {
		return nil, Explain(err)
	}
	defer v.Close()
	if err := b.identify(v); err != nil {
		return nil, Explain(err)
	}
	result, err := answer(v)
	if err != nil {
		return nil, Explain(err)
	}
	result.Header().ProtocolVersion = lease.Version
	return result, nil
}

// History finds the commits up to the view's by item or by time. Call [Board.Deepen] first to have them all.
func (v *View) History() *board.History { return v.Board.files.History(v.Board.store, v.Commit()) }

// Loaded returns an item that this view has already read or staged, or nil.
func (v *View) Loaded(id string) *lease.Item { return v.items[id] }

// Stage makes the view answer with this item from now on. It does not save it.
func (v *View) Stage(item *lease.Item) { v.items[item.ID()] = item }
