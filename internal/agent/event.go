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

// String is the event on one line for people. It is "" for usage, which only its sum makes readable.
func (e Event) String() string {
	switch {
	case e.Type == EventUsage:
		return ""
	case e.Type == EventNote:
		return "acop: " + e.Text
	case e.Type == EventLimit && !e.Until.IsZero():
		return "at its limit until " + e.Until.UTC().Format(time.RFC3339)
	case e.Type == EventLimit:
		return "at its limit"
	}
	return e.Text
}
