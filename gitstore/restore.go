package gitstore

import "context"

// Publish makes the owner's ref lead to a commit, if it is absent or behind it,
// and reports whether that took a push. Any other history there is Rewound.
func (s *Store) Publish(ctx context.Context, commit Hash) (pushed bool, err error) {
	err = s.asTransfer(ctx, func(Hash) (Hash, error) {
		theirs, err := s.owner.fetch(ctx, commit, 0)
		if err != nil {
			return "", err
		}
		if _, ahead, err := s.Between(ctx, commit, theirs); ahead || err != nil {
			return theirs, err
		}
		if _, behind, err := s.Between(ctx, theirs, commit); err != nil {
			return "", err
		} else if !behind {
			return "", failure(Rewound, "%s at %s has another history", s.options.Ref, s.place())
		}
		pushed = true
		return commit, s.pushOnce(ctx, theirs, commit)
	})
	return pushed, err
}

// Divergence compares the last commit seen with what the owner has now.
type Divergence struct {
	// Ours and Theirs are the two tips. Theirs is empty if the ref is gone.
	Ours, Theirs Hash
	// Seal is the proof that the inspector returned for Ours, if any.
	Seal string
}

// Compare fetches the owner's ref without accepting it.
func (s *Store) Compare(ctx context.Context) (Divergence, error) {
	var d Divergence
	err := s.asTransfer(ctx, func(known Hash) (_ Hash, err error) {
		d.Ours = known
		s.fillFromClone(ctx)
		if d.Theirs, err = s.owner.fetch(ctx, known, 0); err != nil {
			return "", err
		}
		return known, s.fill(ctx, d.Theirs)
	})
	if err != nil {
		return d, err
	}
	st, err := s.loadState()
	if err == nil && st.Confirmed == d.Ours {
		d.Seal = st.Proof
	}
	return d, err
}

// Reconcile makes tip the truth for the owner and for this repository, provided
// that the owner is still as it was compared. A side that loses commits is kept
// in a local ref, whose name is returned.
func (s *Store) Reconcile(ctx context.Context, d Divergence, tip Hash) (keptAt string, err error) {
	err = s.asTransfer(ctx, func(Hash) (Hash, error) {
		for _, side := range []Hash{d.Ours, d.Theirs} {
			if dropped, err := s.Exclusive(ctx, side, tip); err != nil {
				return "", err
			} else if len(dropped) > 0 {
				keptAt = droppedRef(side)
				if _, err := s.home.git.Run(ctx, "update-ref", keptAt, string(side)); err != nil {
					return "", err
				}
			}
		}
		if tip == d.Theirs {
			return tip, nil
		}
		return tip, s.pushOnce(ctx, d.Theirs, tip)
	})
	return keptAt, err
}

func droppedRef(tip Hash) string { return "refs/acop/dropped/" + string(tip[:12]) }

func (s *Store) pushOnce(ctx context.Context, expected, tip Hash) error {
	result := s.owner.push(ctx, expected, tip)
	switch {
	case result.err != nil && result.sent && !result.rejected:
		return failure(Unknown, "the push got no answer, and is safe to repeat: %v", result.err)
	case isKind(result.err, Busy):
		return failure(Busy, "%s changed in the meantime; run the command again (%v)", s.place(), result.err)
	}
	return result.err
}

// Checkpoint commits the changes that a decision has made so far. What follows makes a second
// commit, and the owner takes both or neither.
func (s *Store) Checkpoint(tree *Tree, commit *Commit) (Hash, error) {
	id, err := s.commitStep(tree, commit)
	if err != nil {
		return "", err
	}
	next, err := s.At(id)
	if err == nil {
		*tree = *next
	}
	return id, err
}
