package admin

import (
	"cmp"
	"context"
	"fmt"

	"acop/internal/audit"
	"acop/internal/engine"
	"acop/internal/signing"
	"acop/lease"
)

// founder returns a roster whose one lead is the caller, and the key that signs it.
func founder(b *engine.Board) (*lease.Roster, signing.Key, error) {
	keys, err := b.Keys().Keys()
	if err != nil {
		return nil, signing.Key{}, err
	}
	if len(keys) > 1 {
		return nil, signing.Key{}, lease.Errorf(lease.CodeUsage, "ssh-agent holds %d keys, and one must be the lead's",
			len(keys)).
			Hint("set ACOP_KEY to that key's file; its .pub will do")
	}
	lead := lease.Member{Name: b.Agent(), Roles: []lease.Role{lease.RoleLead}, Keys: []string{keys[0].Public}}
	return &lease.Roster{Agents: []lease.Member{lead}}, keys[0], nil
}

// requireSignatures switches an open board to a signed one, and returns the root of trust.
func requireSignatures(ctx context.Context, b *engine.Board, result *InitResult) (root string, err error) {
	if err := b.Store().Deepen(ctx); err != nil {
		return "", err
	}
	tree, err := b.Store().Read(ctx)
	if err != nil {
		return "", err
	}
	if roster, err := b.Files().Unchecked(tree).Roster(); err != nil {
		return "", err
	} else if roster == nil {
		// The first signature vouches for all earlier commits, and damage cannot be repaired afterwards,
		// so verify them first.
		report, err := b.Trust().History(ctx, b.Store(), "", tree.Commit())
		if err != nil {
			return "", err
		}
		if len(report.Restore) > 0 {
			return "", broken(report.Problems)
		}
		switched, err := engine.Write(ctx, b, "init", nil, func(tx *engine.Tx) (*engine.Reply, error) {
			return startRoster(b, tx)
		})
		if err != nil {
			return "", err
		}
		result.Outcome, result.Warnings = "switched", switched.Warnings
		tree, _, err = b.Store().LastSeen()
		if err != nil {
			return "", err
		}
	}
	found, err := audit.Root(ctx, b.Store(), tree.Commit())
	return cmp.Or(b.Location().Trust, string(found)), err
}

func startRoster(b *engine.Board, tx *engine.Tx) (*engine.Reply, error) {
	if tx.Members != nil {
		return &engine.Reply{}, nil
	}
	roster, key, err := founder(b)
	if err != nil {
		return nil, err
	}
	// Anybody who could push could have made them.
	revoked, err := revokeTokens(tx, func(t *lease.Token) bool { return t.CheckLive(tx.Now) == nil })
	if err != nil {
		return nil, err
	}
	reply := &engine.Reply{}
	if len(revoked) > 0 {
		reply.Warnings = []string{"the tokens of the open board are revoked; make new ones with acop token create"}
	}
	live, err := tx.LiveGrants()
	if err != nil {
		return nil, err
	}
	if len(live) > 0 {
		reply.Warnings = append(reply.Warnings, fmt.Sprintf("live claims (%d) stay under their holders' names; "+
			"put those very names on the roster, or revoke the claims", len(live)))
	}
	tx.Sign, tx.Record.Subject = key.Sign, "init: require signatures"
	return reply, tx.PutRoster(roster)
}
