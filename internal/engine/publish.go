package engine

import (
	"context"
	"errors"
	"strings"

	"acop/gitstore"
	"acop/internal/board"
	"acop/internal/settings"
	"acop/lease"
)

// Publication is a commit of this clone that a write on a claim publishes. A nil one publishes nothing.
type Publication struct {
	Commit string
	// Ref is the item's work ref, and Grant the claim that may move it.
	Ref   string
	Grant *lease.Grant
	// err waits for the decision, so that a repeated request still gets its first reply.
	err      error
	cleanUps []func()
}

// Publish does what must precede a write that publishes a commit. The decision then calls
// [Publication.Move], which reports any failure. Close the result after the write.
func (b *Board) Publish(ctx context.Context, claim ClaimRef, commit string, place settings.Publish) *Publication {
	if place == "" {
		return nil
	}
	p := &Publication{Commit: commit}
	p.err = p.prepare(ctx, b, claim, place)
	return p
}

func (p *Publication) prepare(ctx context.Context, b *Board, claim ClaimRef, place settings.Publish) error {
	if b.carrying != nil {
		return errStays
	}
	if err := lease.OneOf(
		"publish",
		place,
		[]settings.Publish{settings.PublishRef, settings.PublishBranch},
	); err != nil {
		return err
	}
	if !lease.IsObjectID(p.Commit) {
		return lease.Errorf(lease.CodeValidationRequired, "there is no commit to publish").
			Hint("commit your work, and run acop in its repository")
	}
	held, err := b.MayPublish(ctx, claim, true)
	if err != nil {
		return err
	}
	p.Grant, p.Ref = held.Grant, b.WorkRef(held.Item.ID(), place)
	keyless := *b
	keyless.caller.IdempotencyKey = ""
	for _, e := range b.extensions {
		if e.BeforePublish != nil {
			cleanUp, err := e.BeforePublish(ctx, &keyless, p)
			if err != nil {
				return err
			}
			p.cleanUps = append(p.cleanUps, cleanUp)
		}
	}
	return nil
}

// WorkRef is where an item's commit is published.
func (b *Board) WorkRef(id string, place settings.Publish) string {
	prefix := board.WorkRefPrefix
	// Without a remote, the branch would be the worker's own, and perhaps checked out.
	if place == settings.PublishBranch && b.location.Remote != "" {
		prefix = board.WorkBranchPrefix
	}
	return prefix + board.FileName(id)
}

// Holding is a live claim of the caller, with its item.
type Holding struct {
	Reply
	Item  *lease.Item
	Grant *lease.Grant
}

// MayPublish refuses unless the caller holds the claim, on a board that can record published work.
func (b *Board) MayPublish(ctx context.Context, claim ClaimRef, cached bool) (*Holding, error) {
	return ReadCachedIf(ctx, b, cached, func(v *View) (*Holding, error) {
		if err := v.Authorize("complete"); err != nil {
			return nil, err
		}
		item, grant, err := v.HeldClaim(claim)
		if err != nil {
			return nil, err
		}
		return &Holding{Item: item, Grant: grant}, v.CheckUpgraded()
	})
}

// Move makes the work ref move with the write of the claim's holder, and returns its name.
func (p *Publication) Move(tx *Tx, grant *lease.Grant) (string, error) {
	switch {
	case p == nil || tx.Replaying != nil:
		return "", nil
	case p.err != nil:
		return "", p.err
	case p.Grant.Claim.ID != grant.Claim.ID:
		return "", lease.Errorf(lease.CodeLeaseExpired, "the claim ended while its code was being sent").
			Hint("run the command again")
	}
	tx.MoveRef(gitstore.RefUpdate{Ref: p.Ref, New: gitstore.Hash(p.Commit), AnyOld: true})
	return p.Ref, nil
}

// Explain adds what the holder can do to a write's failure, if the owner refused the work ref.
func (p *Publication) Explain(err error) error {
	if _, refused := errors.AsType[*RefRefusal](err); !refused || p == nil {
		return err
	}
	fix := "do what the host asks"
	if strings.HasPrefix(p.Ref, board.WorkBranchPrefix) {
		fix += "; acop never forces a branch, so if yours has diverged, merge it or force-push it yourself"
	}
	return lease.AsError(err).Hint("you still hold the claim; %s, and run the command again", fix)
}

// Close removes what was sent ahead.
func (p *Publication) Close() {
	if p == nil {
		return
	}
	for _, cleanUp := range p.cleanUps {
		cleanUp()
	}
}
