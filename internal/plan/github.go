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
	format: "github", about: "issues from gh, or from the API of GitHub, GitLab or Gitea",
	holds: holdsGitHub, read: readGitHub,
}

// githubIssue is an issue as gh or a host's API gives it. Any field may be missing.
type githubIssue struct {
	Number      int          `json:"number"`
	Title       string       `json:"title"`
	Body        string       `json:"body"`
	URL         string       `json:"url"`
	State       string       `json:"state"`
	StateReason string       `json:"stateReason"`
	Closed      *bool        `json:"closed"`
	Labels      []hostName   `json:"labels"`
	IssueType   hostName     `json:"issueType"`
	Milestone   hostName     `json:"milestone"`
	Parent      *githubIssue `json:"parent"`
	SubIssues   githubLinks  `json:"subIssues"`
	BlockedBy   githubLinks  `json:"blockedBy"`
	Blocking    githubLinks  `json:"blocking"`
	Assignees   []hostName   `json:"assignees"`
	Comments    hostCount    `json:"comments"`
	restFields

	line int
}

type githubLinks struct {
	Nodes []githubIssue `json:"nodes"`
	Total int           `json:"totalCount"`
}

var issueURL = lazy.Regexp(`([^/\s]+/[^/\s]+?)(?:/-)?/(issues|work_items|pulls?|merge_requests)/(\d+)$`)

func holdsGitHub(in *input) bool {
	list := peekList(in.data)
	if list.key != "" {
		// A search gives its issues under a key.
		return (list.key == "items" || list.key == "issues") && list.hasAny("number", "iid")
	}
	return list.hasAny("number", "iid", "htmlurl", "statereason") ||
		list.hasAny("createdat", "url") && !holdsBeads(in.data)
}

func (issue *githubIssue) repository() string {
	if match := issueURL().FindStringSubmatch(issue.URL); match != nil {
		return match[1]
	}
	return ""
}

func readGitHub(in *input) (File, error) {
	list, err := splitList(in.data)
	if err != nil {
		return File{}, err
	}
	l := newTaskList("github")
	var issues []githubIssue
	// Pages overlap if an issue is opened while they are fetched.
	titles, merged := map[int]string{}, set.Set[string]{}
	for _, r := range list.records {
		issue := &githubIssue{line: r.line}
		if err := json.Unmarshal(r.json, issue); err != nil {
			return File{}, r.locate(wrongType(err))
		}
		issue.adoptREST()
		if issue.Number <= 0 || issue.Title == "" {
			return File{}, strict.Invalid(r.line, "", "an issue needs its number and title").
				Hint("use: gh issue list --state all --limit 1000 --json " +
					"number,title,body,state,stateReason,labels,url")
		}
		if issue.isRequest() {
			l.leftOut.add("pull_request", "pull request", "#"+strconv.Itoa(issue.Number))
			// GitLab numbers its requests apart from its issues.
			merged[issue.idOf(issue)] = issue.IID == 0 && issue.isMerged()
			continue
		}
		if len(issues) > 0 && issue.repository() != issues[0].repository() {
			return File{}, strict.Invalid(r.line, "url", "is in another repository than the first issue").
				Hint("list one repository's issues")
		}
		title, repeated := titles[issue.Number]
		if !repeated {
			issues, titles[issue.Number] = append(issues, *issue), issue.Title
			continue
		}
		if title != issue.Title && issue.URL == "" {
			return File{}, strict.Invalid(r.line, "number", "%d is also the number of another issue", issue.Number).
				Hint("list one repository's issues")
		}
		l.leftOut.add("duplicate", "repeat of an issue", issue.idOf(issue))
	}
	// gh lists the newest first.
	slices.SortStableFunc(issues, func(a, b githubIssue) int { return cmp.Compare(a.Number, b.Number) })
	tickets, position := make([]ticket, len(issues)), make(map[string]int, len(issues))
	for i := range issues {
		tickets[i] = issues[i].ticket(l)
		position[tickets[i].id] = i
	}
	for i := range issues {
		issues[i].link(l, &tickets[i], merged, func(id string) *ticket {
			if at, listed := position[id]; listed {
				return &tickets[at]
			}
			return nil
		})
	}
	holdUnlisted(issues, tickets)
	return l.addTickets(tickets)
}

// idOf keeps an issue of another repository from passing for the one with its number here.
func (issue *githubIssue) idOf(other *githubIssue) string {
	if here, there := issue.repository(), other.repository(); here != "" && there != "" && here != there {
		return there + "#" + strconv.Itoa(other.Number)
	}
	return issue.prefix() + strconv.Itoa(other.Number)
}

// idOfWritten takes a reference as writtenDependencies gives it.
func (issue *githubIssue) idOfWritten(ref string) string {
	repository, number, elsewhere := strings.Cut(ref, "#")
	if !elsewhere {
		return issue.prefix() + ref
	} else if strings.HasSuffix("/"+strings.ToLower(repository), "/"+strings.ToLower(issue.repository())) {
		return issue.prefix() + number
	}
	return ref
}

func (issue *githubIssue) ticket(l *taskList) ticket {
	t := ticket{
		id: issue.idOf(issue), title: issue.Title, status: issue.State, kind: string(issue.IssueType), line: issue.line,
		summary: paragraphs([2]string{"", issue.Body}, [2]string{"Milestone: ", string(issue.Milestone)},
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
		t.labels = append(t.labels, string(label))
	}
	t.readLabels()
	if len(issue.Assignees) > 0 && t.stage == 0 {
		l.leftOut.add("assignee", "assignee of open work", t.id)
	}
	if issue.Comments > 0 {
		l.leftOut.add("comments", "comments", t.id)
	}
	return t
}

// link sets the parents and dependencies that the issue states, on whichever side they belong.
func (issue *githubIssue) link(l *taskList, t *ticket, merged set.Set[string], find func(id string) *ticket) {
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
	for _, ref := range writtenDependencies(issue.Body) {
		if id := issue.idOfWritten(ref); !closed[id] && !merged[id] && stated.Add(id) {
			t.after = append(t.after, id)
			l.mapped.add("written_dependency", "dependency taken from the text of an issue", t.id+" -> "+id)
		}
	}
	for _, ref := range writtenDependents(issue.Body) {
		if waiting := find(issue.idOfWritten(ref)); waiting != nil && !slices.Contains(waiting.after, t.id) {
			waiting.after = append(waiting.after, t.id)
			l.mapped.add("written_dependency", "dependency taken from the text of an issue", waiting.id+" -> "+t.id)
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
