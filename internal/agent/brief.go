package agent

import (
	"fmt"
	"slices"
	"strings"

	"acop/internal/text"
	"acop/lease"
	"acop/verbs"
)

const howToReview = `Review this work. Do not change it: a change to a tracked file voids your verdict.
acop holds the review for you.
Give a verdict: write accept or reject on the first line of the file %s ($ACOP_VERDICT), and the reason below.
Or run acop accept %s, or acop reject %[2]s --reason TEXT. Exit status 0 alone accepts nothing.
`

const baseSettings = `Agents' settings, instruction files, what those import or run, and .env files are here
as they were before the change. Judge any change to them from the patch.`

// longestEpic is as much of an epic as its worker may have been shown.
const longestEpic = 8 << 10

// Patches are the paths of a review's patches. Whole is "" if nothing changed, and Since in a first round.
type Patches struct{ Whole, Since string }

const sinceLastReview = `An earlier round was reviewed. What has changed since is in %s ($ACOP_DIFF_SINCE).
Look at that first: does it put right why that round was sent back, and harm nothing? Conflict markers on its old side
show what had to be resolved.`

// ReviewBrief is what a review command is told.
func ReviewBrief(taken *verbs.ReviewResult, patches Patches, verdictFile string) string {
	return fmt.Sprintf(howToReview, verdictFile, text.ShellWord(taken.WorkItem.ID)) + DescribeWork(taken, patches)
}

// DescribeWork is the part of a review's brief that is about the work.
func DescribeWork(taken *verbs.ReviewResult, patches Patches) string {
	item, done := taken.WorkItem, taken.Completion
	var b strings.Builder
	// Others' words are indented, so that they cannot pass for a heading.
	section := func(title string, lines ...string) {
		if body := strings.TrimSpace(strings.Join(lines, "\n")); body != "" {
			fmt.Fprintf(&b, "\n%s\n  %s\n", title, strings.ReplaceAll(text.Block(body), "\n", "\n  "))
		}
	}
	section("Task", item.ID+": "+item.Title, item.Summary)
	var epics []string
	for _, epic := range taken.Epics {
		epics = append(epics, strings.TrimSpace(epic.ID+": "+epic.Title+"\n"+text.Shorten(epic.Summary, longestEpic)))
	}
	section("Part of these epics, nearest first", epics...)
	var told []string
	for _, entry := range taken.Told {
		told = append(told, strings.TrimSpace(entry.Author+": "+entry.Summary+"\n"+entry.Details))
	}
	section("What people told the worker, oldest first; it amends the task", told...)
	section("Paths that it owns", item.Paths...)
	whole := lease.Item{WorkItem: item, Facts: lease.Facts{Completion: done}}
	section("Changed files outside those paths; check that the task needs them", whole.Outside()...)
	var requirements, earlier, notes []string
	for _, required := range taken.Requirements {
		requirements = append(requirements, describe(required, done.Evidence))
	}
	section("Requirements and evidence", requirements...)
	section("The worker's summary", done.Summary)
	if patches.Whole == "" {
		section("Change", "Nothing changed: "+done.Worker+" completed this item without changing any file.")
	} else {
		section("Change", fmt.Sprintf("By %s. This directory has its commit, %s.", done.Worker, done.Change.Commit),
			"The patch is in "+patches.Whole+" ($ACOP_DIFF).", baseSettings)
	}
	if patches.Since != "" {
		section("Since the last review", fmt.Sprintf(sinceLastReview, patches.Since))
	}
	for _, round := range taken.Earlier {
		earlier = append(earlier, round.ID+": "+round.Reason)
	}
	section("Why earlier rounds were sent back, newest first", earlier...)
	for _, entry := range taken.Entries {
		if !slices.ContainsFunc(taken.Told, func(word lease.Entry) bool { return word.ID == entry.ID }) {
			notes = append(notes, strings.TrimSpace(entry.Summary+"\n"+entry.Details))
		}
	}
	section("Notes, newest first", notes...)
	return b.String()
}

func describe(required lease.Requirement, evidence []lease.Evidence) string {
	line := strings.TrimSuffix(required.ID+": "+required.Summary, ": ")
	if slices.ContainsFunc(evidence, func(e lease.Evidence) bool {
		return e.RequirementID == required.ID && e.Kind == lease.EvidenceChecked
	}) {
		return line + " (checked: its command passed)"
	}
	if slices.Contains(evidence, lease.Evidence{RequirementID: required.ID, Kind: lease.EvidenceSkipped}) {
		return line + " (skipped: the worker found no change under its check's paths)"
	}
	return line + " (asserted: only the worker's word)"
}
