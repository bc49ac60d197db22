package lease

import (
	"slices"

	"acop/internal/set"
)

// Ahead says that a round was started on upstream work that was completed, and not yet accepted. It ends with a claim
// that does not complete. Copies of an item share it, so it is replaced and never changed.
type Ahead struct {
	// On lists the current rounds of that work, accepted since or not.
	On []string `json:"on"`
	// Waived holds the blockers for what of it is not accepted. They return if the claim ends unfinished.
	Waived []Blocker `json:"waived_blockers,omitempty"`
}

// Upstream is On, for an item that may not be ahead at all.
func (a *Ahead) Upstream() []string {
	if a == nil {
		return nil
	}
	return a.On
}

func (a *Ahead) validate() error {
	if a == nil {
		return nil
	}
	return firstError(checkEach("ahead.on", a.On, CheckID), checkEach("ahead.waived_blockers", a.Waived, checkBlocker))
}

// IsDependency reports whether the blocker asks no more than that another item completes first.
func (b Blocker) IsDependency() bool { return b.Code == BlockerDependency && b.DependsOn != "" }

// WithWaived returns the item's blockers, and those that its claim has put off.
func (it *Item) WithWaived() []Blocker {
	if it.Ahead == nil {
		return it.Blockers
	}
	return slices.Concat(it.Blockers, it.Ahead.Waived)
}

// GoAhead puts off the item's dependencies for the length of a claim. The caller has seen that their work is completed.
func (it *Item) GoAhead() {
	on := slices.Clone(it.Ahead.Upstream())
	for _, blocker := range it.Blockers {
		if blocker.IsDependency() && !slices.Contains(on, blocker.DependsOn) {
			on = append(on, blocker.DependsOn)
		}
	}
	it.fallBack()
	it.waive(on)
}

// waive records the work that the item is ahead on, and takes the dependencies on it off the item's blockers.
func (it *Item) waive(on []string) {
	if len(on) == 0 {
		return
	}
	ahead, isOn := &Ahead{On: on}, set.Of(on)
	var kept []Blocker
	for _, blocker := range it.Blockers {
		if blocker.IsDependency() && isOn[blocker.DependsOn] {
			ahead.Waived = append(ahead.Waived, blocker)
		} else {
			kept = append(kept, blocker)
		}
	}
	it.Ahead, it.Blockers = ahead, kept
	it.UpdateStatus()
}

// fallBack undoes waive.
func (it *Item) fallBack() { it.Blockers, it.Ahead = it.WithWaived(), nil }

// LinkAhead is [Item.Link] for an item that stays ahead on some of its upstream work, whatever has become of that.
func (it *Item) LinkAhead(after, pending, on []string) {
	it.fallBack()
	it.Link(after, pending)
	it.waive(on)
}
