package plan

import (
	"slices"
	"strconv"
	"strings"

	"acop/internal/set"
	"acop/lease"
)

// IssuePrefix starts the ID of the item for an issue. A host would read gh-1 in a commit's trailer as a reference.
const IssuePrefix = "issue-"

// IssueID is the ID of the item for an issue.
func IssueID(number int) string { return IssuePrefix + strconv.Itoa(number) }

// IssueNumber reverses [IssueID].
func IssueNumber(id string) (number int, ok bool) {
	number, err := strconv.Atoi(strings.TrimPrefix(id, IssuePrefix))
	return number, err == nil && IssueID(number) == id
}

// Issue is an open issue that came from the host itself.
type Issue struct {
	Number         int
	Title, Summary string
}

// FromIssues returns a draft for each issue, in their order. "Depends on #1" counts if that issue is among them.
func FromIssues(issues []Issue) ([]lease.Draft, error) {
	listed := set.By(issues, func(issue Issue) string { return IssueID(issue.Number) })
	tickets := make([]ticket, len(issues))
	for i, issue := range issues {
		t := ticket{id: IssueID(issue.Number), title: issue.Title, summary: issue.Summary, status: "open"}
		for _, number := range writtenDependencies(issue.Summary) {
			if id := IssuePrefix + number; listed[id] && !slices.Contains(t.after, id) {
				t.after = append(t.after, id)
			}
		}
		tickets[i] = t
	}
	file, err := newTaskList("issues").addTickets(tickets)
	return file.Drafts, err
}
