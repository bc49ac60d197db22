package plan

import (
	"cmp"
	"encoding/json"
	"strconv"
)

// restFields are the fields that the hosts' APIs name otherwise than gh does.
type restFields struct {
	// GitHub and Gitea.
	HTMLURL     string   `json:"html_url"`
	Reason      string   `json:"state_reason"`
	Type        hostName `json:"type"`
	ParentURL   string   `json:"parent_issue_url"`
	PullRequest *struct {
		MergedAt string `json:"merged_at"`
	} `json:"pull_request"`
	Children     struct{ Total, Completed int } `json:"sub_issues_summary"`
	Dependencies struct {
		OpenBlockers int `json:"blocked_by"`
	} `json:"issue_dependencies_summary"`

	// GitLab.
	IID         int       `json:"iid"`
	Description string    `json:"description"`
	WebURL      string    `json:"web_url"`
	Notes       hostCount `json:"user_notes_count"`
	Links       struct {
		DuplicateOf string `json:"closed_as_duplicate_of"`
	} `json:"_links"`

	// Only requests to merge have these.
	SourceBranch string `json:"source_branch"`
	HeadRefName  string `json:"headRefName"`
}

// hostName is a name, or an object that has one.
type hostName string

func (n *hostName) UnmarshalJSON(data []byte) error {
	if data[0] != '{' {
		return (*looseText)(n).UnmarshalJSON(data)
	}
	var named struct{ Name, Title string }
	err := json.Unmarshal(data, &named)
	*n = hostName(cmp.Or(named.Name, named.Title))
	return err
}

// hostCount is a number, or a list that stands for its length.
type hostCount int

func (c *hostCount) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return json.Unmarshal(data, (*int)(c))
	}
	var list []json.RawMessage
	err := json.Unmarshal(data, &list)
	*c = hostCount(len(list))
	return err
}

// adoptREST moves what an API says to the fields of gh.
func (issue *githubIssue) adoptREST() {
	issue.URL = cmp.Or(issue.HTMLURL, issue.WebURL, issue.URL)
	issue.Number = cmp.Or(issue.Number, issue.IID, numberInURL(issue.URL))
	issue.Body = cmp.Or(issue.Body, issue.Description)
	issue.StateReason = cmp.Or(issue.StateReason, issue.Reason)
	issue.Comments = max(issue.Comments, issue.Notes)
	if issue.IID == 0 {
		// GitLab's type is nearly always "issue", and would hide a label that says more.
		issue.IssueType = cmp.Or(issue.IssueType, issue.Type)
	}
	if issue.Links.DuplicateOf != "" {
		issue.StateReason = "duplicate"
	}
	if number := numberInURL(issue.ParentURL); number > 0 {
		issue.Parent = &githubIssue{Number: number, URL: issue.ParentURL}
	}
}

// numberInURL is zero for the address of anything but an issue or a request.
func numberInURL(url string) int {
	if match := issueURL().FindStringSubmatch(url); match != nil {
		if number, err := strconv.Atoi(match[3]); err == nil {
			return number
		}
	}
	return 0
}

func (issue *githubIssue) prefix() string {
	if issue.IID != 0 {
		return "gl-"
	}
	return "gh-"
}

func (issue *githubIssue) isRequest() bool {
	match := issueURL().FindStringSubmatch(issue.URL)
	return issue.PullRequest != nil || issue.SourceBranch != "" || issue.HeadRefName != "" ||
		match != nil && match[2] != "issues" && match[2] != "work_items"
}

func (issue *githubIssue) isMerged() bool {
	return issue.PullRequest != nil && issue.PullRequest.MergedAt != "" || plainWords(issue.State) == "merged"
}

// holdUnlisted holds the issues with more open blockers or sub-issues than the file names, since GitHub's API only
// counts them.
func holdUnlisted(issues []githubIssue, tickets []ticket) {
	open, openChildren := map[string]bool{}, map[string]int{}
	for _, t := range tickets {
		if t.stage == 0 {
			open[t.id] = true
			openChildren[t.parent]++
		}
	}
	for i := range issues {
		issue, t, named := &issues[i], &tickets[i], 0
		for _, id := range t.after {
			if open[id] {
				named++
			}
		}
		if issue.Dependencies.OpenBlockers > named {
			t.hold = "open issues block it, and the file does not say which"
		} else if issue.Children.Total-issue.Children.Completed > openChildren[t.id] {
			t.hold = "it has open sub-issues that are not in the file"
		}
	}
}
