package plan

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"acop/internal/lazy"
	"acop/internal/set"
	"acop/internal/strict"
)

var githubImporter = importer{
	format: "github", about: "the output of gh issue list --json", holds: holdsGitHub, read: readGitHub,
}

// githubIssue has the fields that gh prints only when they are asked for, so any may be missing.
type githubIssue struct {
	Number      int                      `json:"number"`
	Title       string                   `json:"title"`
	Body        string                   `json:"body"`
	URL         string                   `json:"url"`
	State       string                   `json:"state"`
	StateReason string                   `json:"stateReason"`
	Closed      *bool                    `json:"closed"`
	Labels      []struct{ Name string }  `json:"labels"`
	IssueType   struct{ Name string }    `json:"issueType"`
	Milestone   struct{ Title string }   `json:"milestone"`
	Parent      *githubIssue             `json:"parent"`
	SubIssues   githubLinks              `json:"subIssues"`
	BlockedBy   githubLinks              `json:"blockedBy"`
	Blocking    githubLinks              `json:"blocking"`
	Assignees   []struct{ Login string } `json:"assignees"`
	Comments    []struct{}               `json:"comments"`

	line int
}

type githubLinks struct {
	Nodes []githubIssue `json:"nodes"`
	Total int           `json:"totalCount"`
}

var (
	issueURL = lazy.Regexp(`([^/\s]+/[^/\s]+)/(?:issues|pull)/\d+$`)
	// Before GitHub had dependencies, people wrote them in the body. Only the start of a line or sentence
	// counts, after any list marker or emphasis: "no longer blocked by" says the opposite.
	writtenDependency = lazy.Regexp(`(?im)(?:^|[.!?][*_]*[ \t])(?:[ \t*_>#+-]|\[ \]|\d+\))*` +
		`(?:depends on|blocked by)[*_:\s-]*(#\d+(?:(?:[\s,&*-]|and\b)*#\d+)*)`)
	issueNumber = lazy.Regexp(`\d+`)
)

func holdsGitHub(in *input) bool {
	for key := range firstKeys(in.data) {
		switch key {
		case "number", "stateReason", "createdAt", "url":
			return true
		case "items":
			return false
		}
	}
	return false
}

func (issue *githubIssue) repository() string {
	if match := issueURL().FindStringSubmatch(issue.URL); match != nil {
		return match[1]
	}
	return ""
}

func readGitHub(in *input) (File, error) {
	records, err := splitDocuments(in.data)
	if err != nil {
		return File{}, err
	}
	issues := make([]githubIssue, len(records))
	for i, r := range records {
		issue := &issues[i]
		if err := json.Unmarshal(r.json, issue); err != nil {
			return File{}, r.locate(wrongType(err))
		}
		issue.line = r.line
		if issue.Number <= 0 || issue.Title == "" {
			return File{}, strict.Invalid(r.line, "", "an issue needs its number and title").
				Hint("use: gh issue list --state all --limit 1000 --json " +
					"number,title,body,state,stateReason,labels,url")
		}
		if issue.repository() != issues[0].repository() {
			return File{}, strict.Invalid(r.line, "url", "is in another repository than the first issue").
				Hint("list one repository's issues")
		}
	}
	// gh lists the newest first.
	slices.SortStableFunc(issues, func(a, b githubIssue) int { return cmp.Compare(a.Number, b.Number) })
	l := newTaskList("github")
	tickets, position := make([]ticket, len(issues)), make(map[string]int, len(issues))
	for i := range issues {
		tickets[i] = issues[i].ticket(l)
		position[tickets[i].id] = i
	}
	for i := range issues {
		issues[i].link(l, &tickets[i], func(id string) *ticket {
			if at, listed := position[id]; listed {
				return &tickets[at]
			}
			return nil
		})
	}
	return l.addTickets(tickets)
}

// idOf keeps an issue of another repository from passing for the one with its number here.
func (issue *githubIssue) idOf(other *githubIssue) string {
	if here, there := issue.repository(), other.repository(); here != "" && there != "" && here != there {
		return there + "#" + strconv.Itoa(other.Number)
	}
	return "gh-" + strconv.Itoa(other.Number)
}

func (issue *githubIssue) ticket(l *taskList) ticket {
	t := ticket{
		id: issue.idOf(issue), title: issue.Title, status: issue.State, kind: issue.IssueType.Name, line: issue.line,
		summary: paragraphs([2]string{"", issue.Body}, [2]string{"Milestone: ", issue.Milestone.Title},
			[2]string{"Reference: ", issue.URL}),
	}
	switch {
	case stageOf(issue.State) == stageDone || issue.Closed != nil && *issue.Closed:
		t.stage = stageDone
		if stageOf(issue.StateReason) == stageCancelled {
			t.stage = stageCancelled
		}
	case issue.State == "" && issue.Closed == nil:
		l.warnings.add("no_state", "taken as open, since the file has no state field", t.id)
	}
	for _, label := range issue.Labels {
		t.labels = append(t.labels, label.Name)
		if priority, _ := priorityOf(label.Name); priority != "" {
			t.priority = cmp.Or(t.priority, label.Name)
		}
		if kind := strings.TrimPrefix(plainWords(label.Name), "type "); kind == "bug" || kind == "epic" {
			t.kind = cmp.Or(t.kind, kind)
		}
	}
	if len(issue.Assignees) > 0 && t.stage == 0 {
		l.leftOut.add("assignee", "assignee of open work", t.id)
	}
	if len(issue.Comments) > 0 {
		l.leftOut.add("comments", "comments", t.id)
	}
	return t
}

// link sets the parents and dependencies that the issue states, on whichever side they belong.
func (issue *githubIssue) link(l *taskList, t *ticket, find func(id string) *ticket) {
	if issue.Parent != nil {
		t.parent = issue.idOf(issue.Parent)
	}
	closed := map[string]bool{}
	for _, on := range issue.BlockedBy.Nodes {
		id := issue.idOf(&on)
		closed[id] = stageOf(on.State) == stageDone
		if !closed[id] || find(id) != nil {
			t.after = append(t.after, id)
		}
	}
	if issue.BlockedBy.Total > len(issue.BlockedBy.Nodes) {
		t.hold = "the file lists only some of the issues that block it"
	}
	stated := set.Of(t.after)
	for _, number := range writtenDependencies(issue.Body) {
		if id := "gh-" + number; !closed[id] && stated.Add(id) {
			t.after = append(t.after, id)
			l.mapped.add("written_dependency", "dependency taken from the text of an issue", t.id+" -> "+id)
		}
	}
	for _, other := range issue.Blocking.Nodes {
		if waiting := find(issue.idOf(&other)); waiting != nil {
			waiting.after = append(waiting.after, t.id)
		}
	}
	for _, other := range issue.SubIssues.Nodes {
		if child := find(issue.idOf(&other)); child != nil {
			child.parent = t.id
		} else if stageOf(other.State) != stageDone {
			t.hold = "it has open sub-issues that are not in the file"
		}
	}
}
