package engine

import (
	"context"

	"acop/lease"
)

// Code answers questions about a completed item's commits. It may fetch, so it is asked before a write and never inside
// the decision.
type Code interface {
	// Look gets the change, and says what git finds in it.
	Look(ctx context.Context, b *Board, item *lease.Item) (*Inspection, error)
	// Landing returns a commit of the branch that holds the change, or "" if it cannot tell.
	// It refuses, with not_actionable, a change that the branch is known to lack.
	Landing(ctx context.Context, b *Board, item *lease.Item) (string, error)
	// BaseReviewed reports whether all below the change is on its branch, or accepted.
	BaseReviewed(ctx context.Context, b *Board, item *lease.Item) (bool, error)
	// Reverse makes the commit that takes back a landed change. It refuses one that the branch no longer has.
	Reverse(ctx context.Context, b *Board, asked Reversal) (*Reverse, error)
}

// Reversal asks for the reverse of a landed item, as the work of a new one.
type Reversal struct {
	// Earlier is a revert of Landed that has landed too, if there is one.
	Landed, Earlier *lease.Item
	Item            lease.WorkItem
}

// Reverse is a commit that is ready to be published at Ref.
type Reverse struct {
	// Change is nil if git cannot do it. Obstacle then says why.
	Change        *lease.Change
	Ref, Obstacle string
	// Branch is where the work landed, unless that is the main branch.
	Branch string
	// CleanUp follows the write.
	CleanUp func()
}

// Inspection is what git found in a change.
type Inspection struct {
	// Unseen says why the commit could not be had. Nothing else is set then.
	Unseen error
	Digest string
	// Listed says that the stored list of files agrees with the commit.
	Listed bool
	// Commits are those of the change, and Named the items in their trailers.
	Commits, Named []string
}

// Code returns the reader of code that an extension provides.
func (b *Board) Code() Code {
	for _, e := range b.extensions {
		if e.Code != nil {
			return e.Code
		}
	}
	return nil
}

// WithCode returns the item if it has this status and a commit, and otherwise nil: the write then says what is wrong.
// A completion never changes, so the last state seen serves once the item has got that far.
func (b *Board) WithCode(ctx context.Context, id string, status lease.Status) (*lease.Item, error) {
	if b.Code() == nil {
		return nil, nil
	}
	var last *lease.Item
	_, err := ReadCachedIf(ctx, b, true, func(v *View) (_ *Reply, err error) {
		if last, err = v.Get(id); err == nil && last.Status() != status && !last.Status().Terminal() {
			err = last.Refuse("looked at")
		}
		return &Reply{}, err
	})
	switch {
	case OutOfReach(err) || ctx.Err() != nil:
		return nil, err
	case err != nil || last.Status() != status || ChangeOf(last) == nil:
		return nil, nil
	}
	return last, nil
}

// ChangeOf returns the change that an item was completed with, or nil.
func ChangeOf(item *lease.Item) *lease.Change {
	if item == nil || item.Completion == nil {
		return nil
	}
	return item.Completion.Change
}

// CheckLookedAt refuses an item that got its commit, or its status, after the look.
func (tx *Tx) CheckLookedAt(looked, item *lease.Item) error {
	was, is := ChangeOf(looked), ChangeOf(item)
	if is == nil || tx.Board.Code() == nil || (was != nil && was.Commit == is.Commit && was.Base == is.Base) {
		return nil
	}
	return lease.Errorf(lease.CodeNotActionable, "%s changed while this command ran, so its code was not looked at", item.ID()).
		Hint("run the command again").
		About(item.ID())
}

// CountsChecks reports whether a gate of some extension rests on the checks that an item was completed with.
func (b *Board) CountsChecks(v *View, item *lease.Item) (bool, error) {
	for _, e := range b.extensions {
		if e.CountsChecks == nil {
			continue
		}
		counts, err := e.CountsChecks(v, item)
		if counts || err != nil {
			return counts, err
		}
	}
	return false, nil
}

// NeedFeature lists the writer feature that a record needs. On a signed board that takes a lead's upgrade.
func (tx *Tx) NeedFeature(record string) error {
	if tx.ListsAttempts() {
		return nil
	}
	roster, err := tx.Roster()
	if err != nil {
		return err
	}
	if roster != nil {
		return lease.Errorf(lease.CodeUsage, "this signed board cannot record %s until a lead upgrades it", record).
			Hint("acop upgrade")
	}
	return tx.ListAttempts()
}

// ReplayedItem returns an item as the commit that is being decided again left it.
func (tx *Tx) ReplayedItem(id string) (*lease.Item, error) {
	item, err := tx.Replayed.Item(id)
	if item == nil && err == nil {
		err = KeyReused(tx.Record.Verb)
	}
	return item, err
}

// ReadCached answers from the last state seen, and asks the owner when that gives no answer.
func ReadCached[R any, P resultOf[R]](ctx context.Context, b *Board, answer func(*View) (P, error)) (P, error) {
	if patienceOf(ctx) != nil && b.ByToken() {
		return Read(ctx, b, answer) // A page's further reads go on in an outage, as its first did.
	}
	return ReadCachedIf(ctx, b, true, answer)
}

// ReadCachedIf tries the last state seen, if allowed, and asks the owner when that gives no answer.
func ReadCachedIf[R any, P resultOf[R]](
	ctx context.Context,
	b *Board,
	allowed bool,
	answer func(*View) (P, error),
) (P, error) {
	if allowed && b.caller.TokenHash == "" {
		if tree, _, err := b.store.LastSeen(); err == nil {
			if result, err := AnswerAt(ctx, b, tree, answer); err == nil {
				return result, nil
			}
		}
	}
	return ReadFresh(ctx, b, answer)
}
