// Package goal turns what a planning agent has written into a plan that is safe to import, and measures that plan.
//
// The agent's text is never imported itself. [Request.Adopt] reads it as an import would, refuses what is a person's
// to decide, gives new items IDs that no other goal has, and writes the plan anew.
package goal

import (
	"strings"

	"gopkg.in/yaml.v3"

	"acop/internal/plan"
	"acop/internal/text"
	"acop/lease"
)

// LargestText bounds an agent's plan, and a document that it is to revise.
const LargestText = 1 << 20

// Goal is what a person wants built. The same words are the same goal, in every clone.
type Goal string

// New ignores how the words are spaced.
func New(words string) Goal { return Goal(strings.Join(strings.Fields(words), " ")) }

// Of returns the goal that a plan names, or "".
func Of(document string) Goal {
	var head struct {
		Goal string `yaml:"goal"`
	}
	if yaml.Unmarshal([]byte(document), &head) != nil {
		return ""
	}
	return New(head.Goal)
}

// Label is on each item that was planned for the goal.
func (g Goal) Label() string { return plan.GoalLabel + text.Digest(string(g), 10) }

// suffix ends the IDs of those items.
func (g Goal) suffix() string { return "-" + text.Digest(string(g), 5) }

// Task is an item of an earlier plan, under the ID that it has on the board.
type Task struct {
	lease.Draft
	// Status is that of its current round, or "" if the board does not have it.
	Status lease.Status
	// News is what else has become of it.
	News []string
}

// Done reports whether nothing is left to plan for the task.
func (t Task) Done() bool { return t.Status.Finished() || t.WorkItem.Status.Finished() }

// Request is what a plan has to fit.
type Request struct {
	Goal Goal
	// Earlier is the plan that is being revised, and Revises the name by which its items remember it.
	Revises string
	Earlier []Task
	// Checks are the IDs of the project's checks.
	Checks []string
	// OnBoard reports whether an item has the ID.
	OnBoard func(id string) bool
}
