package gitstore

import "context"

// Inspector judges commits before the store uses them. What it refuses never
// counts as seen, so no decision and no read is made on it.
type Inspector interface {
	// Inspect returns a proof: a note that the tip has passed, which the store keeps with it.
	Inspect(ctx context.Context, arrival Arrival) (proof string, err error)
	// Honours reports whether a proof, perhaps from another process, makes a new inspection needless.
	Honours(proof string) bool
}

// Arrival is a tip that is not trusted yet.
type Arrival struct {
	Store *Store
	// Tip is empty if the ref does not exist, and otherwise descends from Known.
	Known, Tip Hash
	// Seal is the proof that Inspect returned for Known, if any.
	Seal string
	// Own marks a signed commit of this process, which has not been sent.
	Own bool
	// Deepen, if set, fetches the history that a shallow clone left out.
	Deepen func() error
}

func (s *Store) inspect(ctx context.Context, arrival Arrival) (proof string, err error) {
	if s.options.Inspector == nil {
		return "", nil
	}
	arrival.Store = s
	return catchPanic(func() (string, error) { return s.options.Inspector.Inspect(ctx, arrival) })
}

func (s *Store) trusts(st *state) bool {
	return s.options.Inspector == nil || s.options.Inspector.Honours(st.Proof)
}
