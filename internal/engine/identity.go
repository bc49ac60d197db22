package engine

import (
	"context"
	"crypto/subtle"
	"sync"
	"time"

	"acop/internal/board"
	"acop/lease"
)

// identify checks the caller against the very state that its verb sees, so a
// revocation takes effect at its own commit and costs no further fetch.
func (b *Board) identify(v *View) error {
	if b.caller.TokenHash == "" {
		// Reading needs no key, but one says whose claims are "mine".
		if v.Members != nil && b.chosenName() == "" {
			if _, member, _ := b.Signer(v.Members, false); member != nil {
				v.Agent = member.Name
			}
		}
		return nil
	}
	token, err := v.liveToken(b.caller.TokenHash)
	if err != nil {
		return err
	}
	v.Agent, v.Roles, v.TokenID = token.Agent, token.Roles, token.ID
	return nil
}

func (v *View) liveToken(hash string) (*lease.Token, error) {
	stored, err := v.Token(board.TokenID(hash))
	switch {
	case err != nil:
		return nil, err
	case stored == nil || subtle.ConstantTimeCompare([]byte(stored.SHA256), []byte(hash)) != 1:
		return nil, lease.Unauthenticated("this board has no such token")
	}
	return &stored.Token, stored.CheckLive(v.Now)
}

// Authorize refuses a verb that the caller's roles do not allow. Whoever can push to an open board has no roles, and
// may do all.
func (v *View) Authorize(verb string) error {
	return v.Board.trust.VerbNamed(verb).Authorize(v.Agent, v.Roles)
}

// After a fetch has failed to find an unknown token, no other does for this long.
const tokenLookupPause = 5 * time.Second

// tokenLookup keeps strangers from making a server fetch at their own rate.
type tokenLookup struct {
	sync.Mutex
	failedAt time.Time
	failure  error
}

// Authenticate returns what the token with this hash stands for. A yes may come
// from the last state seen: every verb checks [Caller.TokenHash] again. A no may be five seconds old.
func (b *Board) Authenticate(ctx context.Context, tokenHash string) (*lease.Token, error) {
	// known is true for a revoked or expired token too, which no fetch brings back.
	var known bool
	var token *lease.Token
	check := func(v *View) (*Reply, error) {
		found, err := v.liveToken(tokenHash)
		if known = found != nil; err == nil {
			token = found
		}
		return &Reply{}, err
	}
	checkLastSeen := func() error {
		tree, _, err := b.store.LastSeen()
		if err == nil {
			_, err = AnswerAt(ctx, b, tree, check)
		}
		return err
	}
	if err := checkLastSeen(); known {
		return token, err
	}
	lookup := b.tokenLookup
	lookup.Lock()
	defer lookup.Unlock()
	// The fetch that this call waited for may have brought the token.
	if err := checkLastSeen(); known {
		return token, err
	}
	if b.options.Now().Sub(lookup.failedAt).Abs() < tokenLookupPause {
		return nil, lookup.failure
	}
	// Others wait for the outcome, so a caller that leaves does not end it.
	_, err := ReadFresh(context.WithoutCancel(ctx), b, check)
	if !known {
		lookup.failedAt, lookup.failure = b.options.Now(), err
	}
	return token, err
}
