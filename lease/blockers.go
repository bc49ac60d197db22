package lease

import (
	"slices"

	"acop/internal/set"
)

func (b Blocker) upstream() string { return b.DependsOn }

// OfFlow reports whether the blocker is of a kind that a flow raises.
func (b Blocker) OfFlow() bool {
	return b.Code == BlockerGate || b.Code == BlockerStage || b.Code == BlockerAcceptance
}

// FullBlockerCode adds the prefix that the orchestration extension's own queries leave off its codes.
// Any other code stays as it is.
func FullBlockerCode(code string) string {
	if full := (Blocker{Code: "orchestration." + code}); full.OfFlow() {
		return full.Code
	}
	return code
}

// Derives reports whether the state of other work raises and resolves a blocker of the item, and no person.
func (it *Item) Derives(b Blocker) bool {
	return b.DependsOn != "" || b.OfEpic() || (it.Lane != "" && b.OfFlow())
}

// Await makes the given blockers, which are those of its lane, the item's only ones of a flow.
func (it *Item) Await(blockers []Blocker) {
	if !it.Awaits(blockers) {
		it.Blockers = append(slices.DeleteFunc(slices.Clone(it.Blockers), Blocker.OfFlow), blockers...)
		it.UpdateStatus()
	}
}

// Awaits reports whether Await would change nothing. Work that is done waits for no lane.
func (it *Item) Awaits(blockers []Blocker) bool {
	return !it.Status().Open() || slices.Equal(blockers,
		slices.DeleteFunc(slices.Clone(it.Blockers), func(b Blocker) bool { return !b.OfFlow() }))
}

// Join moves the item to a lane, or with "" out of its own.
func (it *Item) Join(lane string) {
	if it.Lane != "" && lane != it.Lane {
		it.Await(nil)
	}
	it.Lane = lane
}

// KeepsLane reports whether the item's lane still waits for its work once a successor has taken over.
func (it *Item) KeepsLane(successor *Item) bool {
	return it.Lane == "" || it.Lane == successor.Lane || successor.Status().Delivered()
}

// Blocking returns the blockers that stop a claim or a completion.
func (it *Item) Blocking() []Blocker {
	var blocking []Blocker
	for _, blocker := range it.Blockers {
		if blocker.Code != BlockerReview || !it.ReviewAtAcceptance || blocker.DependsOn != "" {
			blocking = append(blocking, blocker)
		}
	}
	return blocking
}

// UpdateStatus moves an unclaimed item between ready and blocked to match its blockers.
func (it *Item) UpdateStatus() {
	switch it.Status() {
	case Ready, Blocked, Released:
		it.WorkItem.Status = Ready
		if len(it.Blocking()) > 0 {
			it.WorkItem.Status = Blocked
		}
	}
}

// Block raises a blocker. On claimed work it stops completion, and takes full
// effect when the claim ends.
func (it *Item) Block(blocker Blocker) error {
	if !it.Status().Open() {
		return it.Refuse("blocked")
	}
	if err := checkBlocker("blocker", blocker); err != nil {
		return err
	}
	if it.Lane != "" && blocker.OfFlow() {
		return Invalid("blocker_code", "%s is raised by the item's flow alone", blocker.Code)
	}
	if blocker.OfEpic() {
		return Invalid("blocker_code", "%s is raised by an epic alone", blocker.Code)
	}
	if blocker.Code == BlockerReview {
		it.ReviewAtAcceptance = false
	}
	if !slices.Contains(it.Blockers, blocker) {
		it.Blockers = append(it.Blockers, blocker)
	}
	it.UpdateStatus()
	return nil
}

// Resolve clears the blockers that match, and returns how many it cleared.
func (it *Item) Resolve(match func(Blocker) bool) int {
	var open []Blocker
	resolved := set.Of(it.Resolved)
	for _, blocker := range it.Blockers {
		switch {
		case !match(blocker):
			open = append(open, blocker)
		case !it.Derives(blocker) && resolved.Add(blocker):
			it.Resolved = append(it.Resolved, blocker)
		}
	}
	cleared := len(it.Blockers) - len(open)
	it.Blockers = open
	it.UpdateStatus()
	return cleared
}

// Decide records that the decision an item was waiting for has been made.
func (it *Item) Decide() {
	if it.Status() == RequiresAttention {
		it.WorkItem.Status = Ready
		it.UpdateStatus()
	}
}

// Link sets the item's upstream items, and keeps one blocker for each of those
// that are still pending. Work that is already done is not blocked again.
func (it *Item) Link(after, pending []string) {
	it.After = after
	isPending := set.Of(pending)
	it.Resolve(func(b Blocker) bool { return b.DependsOn != "" && !isPending[b.DependsOn] })
	if !it.Status().Open() {
		return
	}
	awaited := set.By(it.Blockers, Blocker.upstream)
	for _, id := range pending {
		if awaited.Add(id) {
			it.Blockers = append(it.Blockers, Blocker{
				Code: BlockerDependency, Severity: "medium", Summary: "waits for " + id, DependsOn: id,
			})
		}
	}
	it.UpdateStatus()
}
