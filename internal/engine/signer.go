package engine

import (
	"context"

	"acop/internal/settings"
	"acop/internal/signing"
	"acop/lease"
)

// chosenName is the name that the caller asked for, or "" if it has only the generated one.
func (b *Board) chosenName() string {
	if b.caller.Agent == settings.GeneratedAgent(b.repo) {
		return ""
	}
	return b.caller.Agent
}

// Signer picks the caller's key on a roster: a relay's, or else that of the agent that it says it is.
func (b *Board) Signer(roster *lease.Roster, asRelay bool) (signing.Key, *lease.Member, error) {
	keys, err := b.keys.Keys()
	if err != nil {
		return signing.Key{}, nil, err
	}
	whose := "your"
	if asRelay {
		whose = "the server's"
	}
	refusal := lease.Errorf(lease.CodeForbidden, "%s key %s is not on this board's roster", whose, signing.Fingerprint(keys[0].Public)).
		Hint("have a lead run: acop agents add NAME --key FILE --role ROLE")
	for _, key := range keys {
		switch member, current := roster.Holder(key.Public); {
		case member == nil:
		case !current:
			refusal.Message = whose + " key " + signing.Fingerprint(key.Public) + " was taken from " + member.Name
		case asRelay && !member.Has(lease.RoleRelay):
			refusal = lease.Errorf(lease.CodeForbidden, "a server on a signed board needs a relay's key, and this one is that of %s", member.Name).
				Hint("give the server its own in ACOP_KEY, after: acop agents add NAME --key FILE --role relay")
		case !asRelay && b.chosenName() != "" && b.chosenName() != member.Name:
			refusal = lease.Errorf(lease.CodeForbidden, "on a signed board the key is the identity: yours is that of %s, not of %s", member.Name, b.chosenName()).
				Hint("drop the name from --agent, ACOP_AGENT or git config acop.agent, or set ACOP_KEY to its key")
		default:
			return key, member, nil
		}
	}
	return signing.Key{}, nil, refusal
}

// IdentifyWriter is identify for a write, which on a signed board needs a key.
func (b *Board) IdentifyWriter(tx *Tx) error {
	if err := b.identify(tx.View); err != nil || tx.Members == nil {
		return err
	}
	key, member, err := b.Signer(tx.Members, tx.TokenID != "")
	switch {
	case err != nil:
		return err
	case tx.TokenID != "":
		tx.Record.Relay, tx.Record.Token = member.Name, tx.TokenID
	default:
		tx.Agent, tx.Roles = member.Name, member.Roles
	}
	tx.Sign = key.Sign
	return nil
}

// CheckRelay refuses unless this process can write for the holders of tokens.
func (b *Board) CheckRelay(ctx context.Context) error {
	_, err := Read(ctx, b, func(v *View) (_ *Reply, err error) {
		if v.Members != nil {
			_, _, err = b.Signer(v.Members, true)
		}
		return &Reply{}, err
	})
	return err
}

// Kinds of board.
const (
	openBoard   = "open"
	signedBoard = "signed"
)

// Kind is "open" or "signed".
func (v *View) Kind() string {
	if v.Members == nil {
		return openBoard
	}
	return signedBoard
}

// Unpinned is the warning for a signed board without a root of trust.
const Unpinned = "the board is signed, but no root of trust is pinned, so a fresh clone would believe a substitute"

// PinHint is the fix for [Unpinned].
const PinHint = "run acop init --signed, and commit " + settings.FileName
