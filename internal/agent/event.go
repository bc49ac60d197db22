package agent

import (
	"time"

	"acop/lease"
)

// The types of events. Any command may append the first three to the file ACOP_EVENTS.
const (
	// EventActivity says what the agent is doing, on one line.
	EventActivity = "activity"
	// EventUsage is what was used since the last such event.
	EventUsage = "usage"
	// EventLimit says that the agent is at its usage limit.
	EventLimit = "limit"
	// EventOutput is a line that the command printed, or of what its agent said.
	EventOutput = "output"
	// EventNote is acop's own word on the run, such as that it was resumed.
	EventNote = "note"
)

// Event is one thing that a running command has reported. The terminal, the log and the transcript all read these.
type Event struct {
	Type string `json:"type"`
	// At is when acop saw it.
	At   time.Time `json:"at_utc,omitzero"`
	Text string    `json:"text,omitempty"`
	lease.Usage
	// Until is when a limit ends, if that is known.
	Until time.Time `json:"until,omitzero"`
}
