package settings

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"acop/internal/text"
	"acop/lease"
)

// Fleet is the settings of the commands that work and review.
type Fleet struct {
	Work     string `json:"work,omitempty" help:"The preset or shell command that does an item"`
	Review   string `json:"review,omitempty" help:"The preset or shell command that gives a verdict"`
	Plan     string `json:"plan,omitempty" help:"The preset or shell command that writes a plan. Default: fleet.work"`
	Rework   string `json:"rework,omitempty" help:"Does the work after a failed or rejected attempt. Default: fleet.work"`
	Fallback string `json:"fallback,omitempty" help:"Stands in while an agent is at its limit. Default: none"`
	// Allow holds patterns, in which * stands for any text.
	Allow  []string `json:"allow,omitempty" help:"Shell commands that a preset may run, beside the checks"`
	Notify string   `json:"notify,omitempty" help:"A shell command that is told when a person is needed"`
	// Setup runs once in each new worktree, before work, review or checks.
	Setup string `json:"setup,omitempty" help:"Runs in each new checkout, before work, review or checks"`
	// Regenerate has its commands by path or glob. [Fleet.Regenerators] reads it.
	Regenerate map[string]string `json:"regenerate,omitempty" help:"By path or glob, the shell command that resolves a conflict there"`
	// CommitMessage is the subject of the commits that acop words, with {title} and {id} in it.
	CommitMessage string `json:"commit-message,omitempty" help:"acop's commit subjects, from {title} and {id}"`
	// Jobs is zero where it is not set.
	Jobs  int `json:"jobs,omitempty" help:"How many items, and reviews, run at once. Default: 1"`
	Ahead int `json:"ahead,omitempty" help:"How many levels of unaccepted work ship may build on. Default: 0"`
	// TimeLimit is a duration, or a number of seconds. [Fleet.Limit] reads it.
	TimeLimit json.RawMessage `json:"time-limit,omitempty" help:"The longest that a run may take. Default: none"`
	// IdleLimit is like TimeLimit. [Fleet.Idle] reads it.
	IdleLimit json.RawMessage `json:"idle-limit,omitempty" help:"The longest that a preset may be silent. Default: 15m"`
}

const defaultIdleLimit = 15 * time.Minute

// Idle is how long a preset may be silent before it is stopped and resumed.
func (f Fleet) Idle() time.Duration {
	if f.IdleLimit == nil {
		return defaultIdleLimit
	}
	return duration(f.IdleLimit)
}

// duration is zero for a wrong value, which Parse has refused.
func duration(value json.RawMessage) time.Duration {
	length, err := text.ParseDuration(strings.Trim(string(value), `"`))
	if err != nil {
		return 0
	}
	return length
}

// Limit is how long one run may take. Zero means for ever.
func (f Fleet) Limit() time.Duration { return duration(f.TimeLimit) }

// Regenerators returns the commands that make the files anew, each once, or nil unless every file has one.
// Of the patterns that cover a file, the longest counts.
func (f Fleet) Regenerators(files []string) (commands []string) {
	patterns := slices.Sorted(maps.Keys(f.Regenerate))
	slices.SortStableFunc(patterns, func(a, b string) int { return len(b) - len(a) })
	for _, file := range files {
		at := slices.IndexFunc(patterns, func(pattern string) bool { return lease.Covers([]string{pattern}, file) })
		if at < 0 {
			return nil
		}
		if command := f.Regenerate[patterns[at]]; !slices.Contains(commands, command) {
			commands = append(commands, command)
		}
	}
	return commands
}

func (f Fleet) validate() error {
	for _, pattern := range slices.Sorted(maps.Keys(f.Regenerate)) {
		if err := lease.CheckPath("fleet.regenerate", pattern); err != nil {
			return err
		}
		if strings.TrimSpace(f.Regenerate[pattern]) == "" {
			return lease.Invalid("fleet.regenerate", "%q needs a shell command", pattern)
		}
	}
	switch {
	case f.Jobs < 0:
		return lease.Invalid("fleet.jobs", "must be 1 or more")
	case f.Ahead < 0:
		return lease.Invalid("fleet.ahead", "must be 0 or more")
	case f.TimeLimit != nil && f.Limit() <= 0:
		return lease.Invalid("fleet.time-limit", "must be a duration above zero, such as 90s, 30m or 1h")
	case f.Idle() <= 0:
		return lease.Invalid("fleet.idle-limit", "must be a duration above zero, such as 90s, 30m or 1h")
	}
	return nil
}

// Land is the settings of landing.
type Land struct {
	// Checks is nil for every check. [File.LandChecks] reads it.
	Checks []string `json:"checks,omitempty" help:"The checks that landing runs. Default: all"`
	// Method is one of the three below. Empty means MethodSquash.
	Method string `json:"method,omitempty" help:"squash, rebase or merge. Default: squash"`
	// Via is one of the two below. Empty means ViaPush.
	Via string `json:"via,omitempty" help:"push, or pull-request for a protected branch. Default: push"`
}

// The ways in which an item's commits reach the branch.
const (
	MethodSquash = "squash"
	MethodMerge  = "merge"
	MethodRebase = "rebase"
)

// The ways in which landing reaches the branch.
const (
	ViaPush        = "push"
	ViaPullRequest = "pull-request"
)

// LandChecks returns the IDs of the checks that landing runs, in their order.
func (f *File) LandChecks() []string {
	if f.Land.Checks != nil {
		return f.Land.Checks
	}
	return slices.Sorted(maps.Keys(f.Checks))
}

func (l Land) validate(checks map[string]Check) error {
	for _, id := range l.Checks {
		if checks[id].Run == "" {
			return lease.Invalid("land.checks", "names %q, which is not under checks", id)
		}
	}
	if l.Via != "" {
		if err := lease.OneOf("land.via", l.Via, []string{ViaPush, ViaPullRequest}); err != nil {
			return err
		}
	}
	if l.Method == "" {
		return nil
	}
	return lease.OneOf("land.method", l.Method, []string{MethodSquash, MethodMerge, MethodRebase})
}
