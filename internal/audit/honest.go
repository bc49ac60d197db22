package audit

import (
	"context"

	"acop/gitstore"
	"acop/lease"
)

// Honest returns the newest commit of each side that has no forgery below it, or "" for a side that has none.
func (t Trust) Honest(
	ctx context.Context, store *gitstore.Store, d gitstore.Divergence,
) (ours, theirs gitstore.Hash, err error) {
	proof, ours, err := t.prefix(ctx, gitstore.Arrival{Store: store, Known: d.Ours, Tip: d.Ours, Seal: d.Seal})
	if err == nil && t.Pin == "" && signed(store, ours) {
		t.Pin, err = Root(ctx, store, ours)
	}
	if err != nil {
		return "", "", err
	}
	// A forged merge may hide honest commits behind its other parents.
	const mostTips = 16
	for i, tips := 0, []gitstore.Hash{d.Theirs}; i < min(len(tips), mostTips); i++ {
		honest, hidden, err := t.behind(ctx, gitstore.Arrival{Store: store, Known: ours, Tip: tips[i], Seal: proof})
		if err != nil {
			return "", "", err
		}
		_, goesFurther, err := store.Between(ctx, theirs, honest)
		if err != nil {
			return "", "", err
		}
		tips = append(tips, hidden...)
		if goesFurther {
			theirs = honest
		}
	}
	return ours, theirs, nil
}

// behind returns a tip's newest honest commit, and the further parents of the forged ones above it.
func (t Trust) behind(
	ctx context.Context, a gitstore.Arrival,
) (honest gitstore.Hash, hidden []gitstore.Hash, err error) {
	if _, continues, err := a.Store.Between(ctx, a.Known, a.Tip); err != nil {
		return "", nil, err
	} else if !continues {
		a.Known, a.Seal = "", ""
	}
	_, honest, err = t.prefix(ctx, a)
	if err != nil {
		return "", nil, err
	}
	for commit, err := range a.Store.History(a.Tip) {
		if err != nil || commit.Hash == honest {
			return honest, hidden, err
		}
		hidden = append(hidden, commit.Merged...)
	}
	return honest, hidden, nil
}

func (t Trust) prefix(ctx context.Context, a gitstore.Arrival) (proof string, honest gitstore.Hash, err error) {
	if a.Tip != "" {
		proof, honest, err = t.prove(ctx, a)
	}
	if lease.HasCode(err, lease.CodeForged) {
		err = nil
	}
	return proof, honest, err
}
