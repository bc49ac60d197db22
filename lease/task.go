package lease

import "slices"

// Task is what a plan said of an item at the last import. It passes to the next round.
type Task struct {
	// Plan is the file's path from the root of its repository, or "-" for standard input.
	Plan    string `json:"plan"`
	Heading string `json:"heading,omitempty"`
	// Key is the task's number or name in the file, if it has one.
	Key   string `json:"key,omitempty"`
	Title string `json:"title,omitempty"`
	// Text is a digest of the task's own words below its title, and Summary one of the summary that was made of them.
	Text    string `json:"text,omitempty"`
	Summary string `json:"summary,omitempty"`
	// Left says that the file no longer had the task.
	Left bool `json:"left,omitempty"`
}

// BlockerLeftPlan holds waiting work whose task has left its file. Work that has begun gets a pause instead.
const BlockerLeftPlan = "x.acop.left_plan"

// OfPlan reports whether an import raised the blocker, and lifts it when the task is back.
func (b Blocker) OfPlan() bool { return b.Code == BlockerLeftPlan }

// OfPlan reports whether there is a pause that an import made, and ends when the task is back.
func (p *Pause) OfPlan() bool { return p != nil && p.LeftPlan != "" }

// HeldByPlan reports whether the item is held because its task has left its file.
func (it *Item) HeldByPlan() bool { return it.Pause.OfPlan() || it.HasBlocker(BlockerLeftPlan) }

// ReturnToPlan ends that hold.
func (it *Item) ReturnToPlan() {
	if it.Pause.OfPlan() {
		it.Pause = nil
	}
	it.Blockers = slices.DeleteFunc(slices.Clone(it.Blockers), Blocker.OfPlan)
	it.UpdateStatus()
}

// ReviewedElsewhere reports whether the item was imported while it was in review. Its change is not on this board.
func (it *Item) ReviewedElsewhere() bool { return it.Status() == Completed && it.Completion == nil }
