package deliver

import (
	"fmt"
	"slices"
	"strings"

	"acop/internal/engine"
	"acop/internal/text"
	"acop/lease"
)

// Result is what a lander did.
type Result struct {
	engine.Reply
	Landed   []string  `json:"landed"`
	Returned []Setback `json:"returned"`
	// Waiting lists accepted work that cannot land yet.
	Waiting []Setback `json:"waiting"`
	// Head is the tip of Branch, which is the last one landed on.
	Branch string `json:"branch"`
	Head   string `json:"head"`
	// CheckRuns counts how often the checks ran, all of them together being one run.
	CheckRuns int `json:"check_runs"`
	// Notes says what a person may not expect: a new branch, one without checks, an item without code.
	Notes []string `json:"notes,omitempty"`

	failed bool
}

// Setback is an item that did not land, and why.
type Setback struct {
	ID     string `json:"work_item_id"`
	Reason string `json:"reason"`
	// Successor is the next round of a returned item.
	Successor string `json:"successor,omitempty"`
	// Stuck says that no other item's landing will end the wait.
	Stuck bool `json:"-"`
}

// NewResult is the result of no pass.
func NewResult() *Result {
	return &Result{
		Reply:  engine.Reply{ProtocolVersion: lease.Version},
		Landed: []string{}, Returned: []Setback{}, Waiting: []Setback{},
	}
}

// settled counts the items that have landed or gone back.
func (r *Result) settled() int { return len(r.Landed) + len(r.Returned) }

func (r *Result) warn(lines ...string) { r.Warnings = appendNew(r.Warnings, lines...) }

func (r *Result) note(lines ...string) { r.Notes = appendNew(r.Notes, lines...) }

// stuck lists an item that waits for a person.
func (r *Result) stuck(id, format string, args ...any) {
	r.Waiting = append(r.Waiting, Setback{ID: id, Reason: fmt.Sprintf(format, args...), Stuck: true})
}

// Add takes in the result of a later pass.
func (r *Result) Add(later *Result) {
	r.Landed = append(r.Landed, later.Landed...)
	r.Returned = append(r.Returned, later.Returned...)
	r.failed = later.failed
	r.CheckRuns += later.CheckRuns
	r.warn(later.Warnings...)
	r.note(later.Notes...)
	if !later.failed || len(later.Landed) > 0 {
		r.Waiting, r.Branch, r.Head = later.Waiting, later.Branch, later.Head
	}
}

func appendNew(lines []string, more ...string) []string {
	for _, line := range more {
		if !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	return lines
}

// Shortfall is the error for a result in which something was returned, or work that was asked for stays behind.
func (r *Result) Shortfall(req Request) error {
	var ids []string
	for _, returned := range r.Returned {
		ids = append(ids, returned.ID)
	}
	if len(ids) > 0 {
		return lease.Errorf(lease.CodeNotActionable, "returned for another round: %s",
			text.Shorten(strings.Join(ids, ", "), 300)).Hint("acop show %s", text.ShellWord(r.Returned[0].Successor))
	}
	for _, waiting := range r.Waiting {
		if waiting.Stuck || len(req.IDs) > 0 {
			return lease.Errorf(lease.CodeNotActionable, "%s cannot land: %s", waiting.ID, waiting.Reason).
				Hint("acop show %s", text.ShellWord(waiting.ID)).About(waiting.ID)
		}
	}
	return nil
}
