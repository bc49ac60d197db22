package lease

import (
	"slices"
	"strings"
	"time"
	"unicode"
)

// The blockers that follow from an item's place under or above others. No person raises or resolves them.
const (
	// BlockerChildren keeps an epic from being offered as work.
	BlockerChildren = "x.acop.children_pending"
	// BlockerEpic holds a child while its epic cannot start.
	BlockerEpic = "x.acop.epic_blocked"
)

// NoChildrenYet is the summary of the [BlockerChildren] of an item that was made as an epic, until its first child.
const NoChildrenYet = "is an epic, and has no children yet"

// AwaitsFirstChild reports whether the item was made as an epic, and has no child yet.
func (it *Item) AwaitsFirstChild() bool {
	return len(it.Children) == 0 && slices.ContainsFunc(it.Blockers, func(b Blocker) bool {
		return b.Code == BlockerChildren && b.Summary == NoChildrenYet
	})
}

// EpicWorker stands in the completion of an epic, which nobody held.
const EpicWorker = "(children)"

// OfEpic reports whether the blocker is of a kind that an epic raises, on itself or on a child.
func (b Blocker) OfEpic() bool { return b.Code == BlockerChildren || b.Code == BlockerEpic }

// CheckLabel refuses what cannot be a label.
func CheckLabel(field, label string) error {
	if strings.ContainsFunc(label, unicode.IsControl) {
		return Invalid(field, "%q must not contain control characters", label)
	}
	return CheckID(field, label)
}

func (it *Item) validatePlace() error {
	for _, link := range [][2]string{{"parent", it.Parent}, {"found_in", it.FoundIn}} {
		switch field, id := link[0], link[1]; id {
		case "":
		case it.ID():
			return Invalid(field, "%s cannot name itself", id)
		default:
			if err := CheckID(field, id); err != nil {
				return err
			}
		}
	}
	return firstError(checkEach("labels", it.Labels, CheckLabel), checkEach("children", it.Children, CheckID))
}

// HoldsChildren reports whether work under the item must wait. A lane holds only the items that are in it.
func (it *Item) HoldsChildren() bool {
	if !it.Status().Open() {
		return it.Status() == Cancelled
	}
	return it.Status() == RequiresAttention || slices.ContainsFunc(it.Blocking(), func(b Blocker) bool {
		return b.Code != BlockerChildren && (it.Lane == "" || !b.OfFlow())
	})
}

// HasBlocker reports whether the item has an unresolved blocker with the code.
func (it *Item) HasBlocker(code string) bool {
	return slices.ContainsFunc(it.Blockers, func(b Blocker) bool { return b.Code == code })
}

// Derive gives open work one blocker with the code and the summary, or none for an empty summary.
// It reports whether that changed the item.
func (it *Item) Derive(code, summary string) bool {
	blocker := Blocker{Code: code, Severity: "medium", Summary: summary}
	if !it.Status().Open() || slices.Contains(it.Blockers, blocker) || (summary == "" && !it.HasBlocker(code)) {
		return false
	}
	it.Resolve(func(b Blocker) bool { return b.Code == code })
	if summary != "" {
		it.Blockers = append(it.Blockers, blocker)
		it.UpdateStatus()
	}
	return true
}

// EndsWith reports whether finished children leave nothing to do for the epic itself. Otherwise it is offered as work,
// so that a lane's gates, a review and a requirement that some child did not meet are not passed over.
func (it *Item) EndsWith(children []*Item) bool {
	if it.Lane != "" || len(it.Blockers) > 0 || it.Status() != Ready {
		return false
	}
	return !slices.ContainsFunc(children, func(child *Item) bool {
		return child.Status().Delivered() && !child.Imported &&
			slices.ContainsFunc(it.Requirements, func(r Requirement) bool {
				return !slices.ContainsFunc(child.Requirements, func(met Requirement) bool { return met.ID == r.ID })
			})
	})
}

// FinishEpic takes a ready epic through every status up to accepted, in the write of the agent who
// finished its last child.
func (it *Item) FinishEpic(agent string, now time.Time) error {
	if err := it.move("finished", Claimed, InProgress, Completed, Accepted); err != nil {
		return err
	}
	it.Completion = &Completion{Worker: EpicWorker, At: now, Summary: "all its children are finished"}
	it.Acceptance = &Acceptance{Agent: agent, At: now}
	return nil
}

// FinishedAsEpic reports whether the item was finished by its children, and under no claim.
func (it *Item) FinishedAsEpic() bool {
	return len(it.Children) > 0 && it.Completion != nil && it.Completion.ClaimID == ""
}
