package audit

import (
	"context"
	"slices"

	"acop/gitstore"
	"acop/lease"
)

// Receive judges a push on the owner's side, before the ref moves from old to tip.
// An empty hash stands for a ref that does not exist.
func (t Trust) Receive(ctx context.Context, store *gitstore.Store, old, tip gitstore.Hash) error {
	if tip == "" {
		return lease.Errorf(lease.CodeRewound, "the board may not be deleted").Hint("push without --mirror or --prune")
	}
	pushed, descends, err := store.Between(ctx, old, tip)
	if err == nil && !descends {
		// A recovery drops what was forged before this hook was there, and nothing else.
		_, old, err = t.Honest(ctx, store, gitstore.Divergence{Theirs: old})
		if err == nil {
			pushed, descends, err = store.Between(ctx, old, tip)
		}
	}
	switch {
	case err != nil:
		return err
	case !descends:
		return lease.Errorf(lease.CodeRewound, "the board may not be rewound or rewritten: %.12s does not follow %.12s",
			tip, old).
			Hint("acop recover --keep remote")
	}
	// What the ref already has counts as proved.
	proof := openProof
	if t.Pin != "" {
		proof = string(t.Pin)
	}
	if _, err := t.Inspect(ctx, gitstore.Arrival{Store: store, Known: old, Tip: tip, Seal: proof}); err != nil ||
		signed(store, old) {
		return err
	}
	return t.receiveOpen(ctx, store, old, pushed)
}

// receiveOpen refuses what the protocol forbids to anybody.
func (t Trust) receiveOpen(
	ctx context.Context, store *gitstore.Store, old gitstore.Hash, pushed []gitstore.Hash,
) error {
	if len(pushed) == 0 {
		return nil
	}
	// A commit that looks illegal may repair an earlier one, and it takes the whole history to tell.
	for _, since := range slices.Compact([]gitstore.Hash{old, ""}) {
		report, err := t.History(ctx, store, since, pushed[0])
		if err != nil {
			return err
		}
		at := slices.IndexFunc(report.Problems, func(p lease.Reason) bool {
			return slices.Contains(pushed, gitstore.Hash(p.Commit))
		})
		if at < 0 {
			break
		}
		if since == "" {
			return lease.Errorf(lease.CodeDamaged, "the push breaks the protocol: %s", report.Problems[at].Message).
				Hint("make the change with acop")
		}
	}
	return nil
}
