package run

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"acop/internal/run/survey"
	"acop/internal/ui"
)

// View shows a run as it goes. It is safe for concurrent use. An empty ID stands for the run itself.
type View interface {
	// Begin shows a task until the function that it returns is called.
	Begin(stage, id string) (end func())
	// Event reports something that stays on the screen.
	Event(tone ui.Tone, id, message string)
	// Warning reports what the result lists too.
	Warning(id, message string)
	// Output reports a line of a command, and Progress what acop is doing for a task.
	Output(stage, id, line string)
	Progress(stage, id, line string)
	// Board takes the newest state of the board.
	Board(*survey.Snapshot)
}

// Lines is the view of a run with one stage: labelled lines, and one line of progress beneath them.
type Lines struct {
	Print func(id, line string)
	// Status replaces the line of progress. An empty one removes it.
	Status func(line string)
	// Single leaves out what the result of the only task says anyway.
	Single bool

	mu      sync.Mutex
	running []string
	ended   int
	// saidWaiting keeps one wait to one line.
	saidWaiting bool
}

// Begin is part of [View].
func (v *Lines) Begin(stage, id string) func() {
	if v.Single || stage == landing {
		return func() { v.Status("") }
	}
	v.Print(id, "acop: "+strings.Replace(stage, working, "claimed", 1))
	v.update(func() { v.running, v.saidWaiting = append(v.running, id), false })
	return func() {
		v.update(func() {
			v.running = slices.DeleteFunc(v.running, func(other string) bool { return other == id })
			v.ended++
		})
	}
}

func (v *Lines) update(change func()) {
	v.mu.Lock()
	defer v.mu.Unlock()
	change()
	if len(v.running) == 0 {
		v.Status("")
		return
	}
	v.Status(fmt.Sprintf("%d ended, %d running: %s", v.ended, len(v.running), strings.Join(v.running, " ")))
}

// Event is part of [View].
func (v *Lines) Event(_ ui.Tone, id, message string) {
	first, _, _ := strings.Cut(message, "\n")
	switch {
	case v.Single:
	case id == "":
		v.Print("acop", first)
	default:
		v.Print(id, "acop: "+first)
	}
}

// Warning is part of [View]. The result has it.
func (v *Lines) Warning(string, string) {}

// Output is part of [View].
func (v *Lines) Output(_, id, line string) { v.Print(id, line) }

// Progress is part of [View].
func (v *Lines) Progress(stage, _, line string) {
	if v.Single || stage == landing {
		v.Status(line)
	}
}

// Board is part of [View].
func (v *Lines) Board(board *survey.Snapshot) {
	v.mu.Lock()
	defer v.mu.Unlock()
	waits := board.Opening || (len(board.Claims) > 0 && len(board.Claimable) == 0)
	if waits && len(v.running) == 0 && !v.saidWaiting {
		v.Print("acop", "waiting for work that is held or in review")
		v.saidWaiting = true
	}
}

// The names of the stages.
const (
	working   = "working"
	reviewing = "reviewing"
	landing   = "landing"
	resuming  = "resuming"
)
