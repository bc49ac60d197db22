package verbs

import (
	"context"
	"fmt"
	"strings"

	"acop/gitstore"
	"acop/internal/board"
	"acop/internal/engine"
	"acop/internal/set"
	"acop/lease"
)

// LandRequest moves a branch of the board's owner, and consumes the items that this puts on it.
type LandRequest struct {
	Branch string
	// From is the branch's expected tip, or "" if it is new. An empty To leaves the branch alone.
	From, To string
	// Items come after those that they depend on.
	Items []Landed
	// Checks are those that passed on the tree of To. It may be nil.
	Checks *lease.LandingChecks
	// KeepRefs leaves the work refs to a push of their own, for a host that refuses to delete them.
	KeepRefs bool
}

// Landed is an item and the commit with which it reaches its branch. One without code has none.
type Landed struct{ ID, Commit string }

// land is all or nothing: if one item is no longer fit, the branch stays where it is.
func land(ctx context.Context, b *engine.Board, req LandRequest) (*engine.Reply, error) {
	return engine.Write(ctx, b, "land", req, func(tx *engine.Tx) (*engine.Reply, error) {
		resumed := set.Set[string]{}
		for _, landed := range req.Items {
			item, err := tx.Get(landed.ID)
			if err != nil {
				return nil, err
			}
			if err := tx.CheckUnpaused(tx.Peek, item, "landed"); err != nil {
				return nil, err
			}
			if rejected, err := rejectedUpstream(tx.View, item); err != nil {
				return nil, err
			} else if len(rejected) > 0 {
				return nil, lease.Errorf(lease.CodeNotActionable, "%s", rejected[0].Message).About(item.ID())
			}
			tx.Save(item)
			if err := consumeItem(tx, item, resumed); err != nil {
				return nil, err
			}
			item.LandedIn = landed.Commit
			if req.To != "" && landed.Commit == req.To && tx.ListsAttempts() {
				item.LandingChecks = req.Checks
			}
			if done := item.Completion; done != nil && !req.KeepRefs &&
				strings.HasPrefix(done.Ref, board.WorkRefPrefix) {
				tx.MoveRef(gitstore.RefUpdate{Ref: done.Ref, AnyOld: true})
			}
			tx.Describe(item, "on "+req.Branch)
			if len(req.Items) > 1 {
				tx.Record.Subject = fmt.Sprintf("land %d items on %s", len(req.Items), req.Branch)
			}
		}
		if req.To != "" {
			tx.MoveRef(
				gitstore.RefUpdate{
					Ref: "refs/heads/" + req.Branch,
					Old: gitstore.Hash(req.From),
					New: gitstore.Hash(req.To),
				},
			)
		}
		return &engine.Reply{}, nil
	})
}
