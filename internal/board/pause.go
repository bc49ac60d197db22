package board

import (
	"acop/internal/set"
	"acop/lease"
)

// PauseOf returns the pause of an item, or else that of the nearest paused epic above it, or nil.
func PauseOf(find Finder, item *lease.Item) (_ *lease.Paused, err error) {
	if !item.CanPause() {
		return nil, nil
	}
	for seen := (set.Set[string]{}); item != nil && seen.Add(item.ID()); {
		if item.IsPaused() {
			return &lease.Paused{Pause: *item.Pause, On: item.ID()}, nil
		}
		if item, err = EpicOf(find, item); err != nil {
			return nil, err
		}
	}
	return nil, nil
}

// BoardPause returns the pause of the whole board, or nil.
func (v *View) BoardPause() (*lease.Paused, error) {
	policy, err := v.Policy()
	if policy.Pause == nil || err != nil {
		return nil, err
	}
	return &lease.Paused{Pause: *policy.Pause}, nil
}

// AnyPause returns the pause that keeps an item from being claimed, reviewed or landed, or nil.
func (v *View) AnyPause(find Finder, item *lease.Item) (*lease.Paused, error) {
	paused, err := PauseOf(find, item)
	if paused != nil || err != nil || !item.CanPause() {
		return paused, err
	}
	return v.BoardPause()
}

// CheckUnpaused refuses an action, such as "claimed", on an item that a pause holds.
func (v *View) CheckUnpaused(find Finder, item *lease.Item, action string) error {
	paused, err := v.AnyPause(find, item)
	if paused != nil {
		return paused.Refuse(item.ID(), action)
	}
	return err
}
