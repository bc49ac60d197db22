package host

import (
	"strconv"
	"strings"

	"acop/lease"
)

const issueSource = "acop-issue-"

// IssueSource is the source_handoff_id of the item for an issue. Every round of the item keeps it.
func IssueSource(number int) string { return issueSource + strconv.Itoa(number) }

// IssueOf returns the number of the issue from which ship --issues made an item.
func IssueOf(item *lease.WorkItem) (number int, ok bool) {
	number, err := strconv.Atoi(strings.TrimPrefix(item.SourceHandoffID, issueSource))
	if err != nil || number <= 0 || item.SourceHandoffID != IssueSource(number) {
		return 0, false
	}
	return number, true
}
