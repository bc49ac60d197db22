package engine

import (
	"context"
	"maps"
	"slices"

	"acop/internal/audit"
	"acop/lease"
)

// Extension is the points at which rules that the core does not know plug in. Any of them may be nil.
type Extension struct {
	// MayMove refuses to let an item go from one status to another. The item may stand at either end, or between.
	// A refusal with the code gate_blocked makes claim --next pass the item over, and trace lists its reasons.
	MayMove func(v *View, item *lease.Item, from, to lease.Status) error
	// Defaults fills in what the draft of a new item leaves out.
	Defaults func(v *View, item *lease.Item, draft *lease.Draft) error
	// Await gives an item the blockers of its lane, whenever it is read or linked.
	Await func(v *View, item *lease.Item) error
	// WaitsFor returns the items that hold a lane up.
	WaitsFor func(v *View, lane string) ([]string, error)
	// Outdated returns the items that are stored as ready, and that time alone has blocked since.
	Outdated func(v *View) (map[string]*lease.Item, error)
	// FollowUp makes the changes that follow from a write, and returns the IDs that became ready.
	FollowUp func(tx *Tx) ([]string, error)
	// BeforeStore runs when a write has been decided, if it saves an item that is in a lane.
	BeforeStore func(tx *Tx) error
	// CountsChecks reports whether one of its gates may rest on the checks that an item was completed with.
	CountsChecks func(v *View, item *lease.Item) (bool, error)
	// Code looks at an item's commits for accept and consume.
	Code Code
	// BeforePublish runs once before a write that publishes a commit, and its result after that write.
	BeforePublish func(ctx context.Context, b *Board, p *Publication) (cleanUp func(), err error)
	// AfterWrite may return what to do once the owner has the write. If that fails, the verb only warns.
	AfterWrite func(tx *Tx, b *Board) (func(context.Context) error, error)

	Verbs      *Table
	Invariants audit.Extension
}

// Extensions are asked in order, and the first refusal counts.
type Extensions []Extension

// Verbs joins their tables.
func (all Extensions) Verbs() Table {
	var joined Table
	for _, e := range all {
		if e.Verbs != nil {
			joined = append(joined, *e.Verbs...)
		}
	}
	return joined
}

// Trust returns the judge of a board's history, with the extensions' invariants.
func (all Extensions) Trust(pin string, progress func(line string)) audit.Trust {
	var invariants []audit.Extension
	for _, e := range all {
		invariants = append(invariants, e.Invariants)
	}
	var rights []audit.Verb
	for _, row := range all.Verbs() {
		rights = append(rights, row.Rights())
	}
	return audit.NewTrust(pin, progress, rights, invariants)
}

// MayMove returns the first refusal of a move by an extension.
func (v *View) MayMove(item *lease.Item, from, to lease.Status) error {
	for _, e := range v.Board.extensions {
		if e.MayMove != nil {
			if err := e.MayMove(v, item, from, to); err != nil {
				return err
			}
		}
	}
	return nil
}

// Objections returns a gate's refusal of a move apart from a failure to find out.
func (v *View) Objections(item *lease.Item, from, to lease.Status) (*lease.Error, error) {
	err := v.MayMove(item, from, to)
	if lease.HasCode(err, lease.CodeGateBlocked) {
		return lease.AsError(err), nil
	}
	return nil, err
}

// ApplyDefaults lets each extension fill in what a draft leaves open.
func (v *View) ApplyDefaults(item *lease.Item, draft *lease.Draft) error {
	for _, e := range v.Board.extensions {
		if e.Defaults != nil {
			if err := e.Defaults(v, item, draft); err != nil {
				return err
			}
		}
	}
	return nil
}

func (v *View) await(item *lease.Item) error {
	for _, e := range v.Board.extensions {
		if e.Await != nil {
			if err := e.Await(v, item); err != nil {
				return err
			}
		}
	}
	return nil
}

func (v *View) waitsFor(lane string) (ids []string, err error) {
	for _, e := range v.Board.extensions {
		if e.WaitsFor != nil {
			more, err := e.WaitsFor(v, lane)
			if err != nil {
				return nil, err
			}
			ids = append(ids, more...)
		}
	}
	return ids, nil
}

func (v *View) outdated() (map[string]*lease.Item, error) {
	items := map[string]*lease.Item{}
	for _, e := range v.Board.extensions {
		if e.Outdated != nil {
			more, err := e.Outdated(v)
			if err != nil {
				return nil, err
			}
			maps.Copy(items, more)
		}
	}
	return items, nil
}

// FollowUp lets every extension act on what the write has changed so far, and returns the IDs that became ready.
func (tx *Tx) FollowUp() (released []string, err error) {
	for _, e := range tx.Board.extensions {
		if e.FollowUp != nil {
			more, err := e.FollowUp(tx)
			if err != nil {
				return nil, err
			}
			released = append(released, more...)
		}
	}
	return released, nil
}

// FollowLanes is FollowUp, if a saved item is in a lane.
func (tx *Tx) FollowLanes() ([]string, error) {
	if !tx.savesLanes() {
		return nil, nil
	}
	return tx.FollowUp()
}

func (tx *Tx) beforeStore() error {
	for _, e := range tx.Board.extensions {
		if e.BeforeStore != nil && tx.savesLanes() {
			if err := e.BeforeStore(tx); err != nil {
				return err
			}
		}
	}
	return nil
}

func (tx *Tx) savesLanes() bool {
	return slices.ContainsFunc(tx.saved, func(saved *lease.Item) bool { return tx.items[saved.ID()].Lane != "" })
}

func (tx *Tx) afterWrite() (steps []func(context.Context) error, err error) {
	for _, e := range tx.Board.extensions {
		if e.AfterWrite != nil {
			if step, err := e.AfterWrite(tx, tx.Board); err != nil {
				return nil, err
			} else if step != nil {
				steps = append(steps, step)
			}
		}
	}
	return steps, nil
}
