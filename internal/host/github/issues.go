package github

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	rest "github.com/google/go-github/v93/github"

	"acop/internal/host"
)

// editSelection asks when a body was last changed, which is not among an issue's events.
const editSelection = `issue(number: %[1]d) { lastEditedAt }`

func (c *client) Issues(ctx context.Context, label string) ([]host.Issue, error) {
	options := &rest.IssueListByRepoOptions{State: "open", Sort: "created", Direction: "asc", ListOptions: *fullPages()}
	// The filter would take a comma to part two labels.
	if !strings.Contains(label, ",") {
		options.Labels = []string{label}
	}
	listed, err := all(c.api.Issues.ListByRepoIter(ctx, c.owner, c.name, options), needsIssues)
	if err != nil {
		return nil, err
	}
	var issues []host.Issue
	labelled := map[int]time.Time{}
	for _, found := range listed {
		hasLabel := slices.ContainsFunc(
			found.Labels,
			func(l *rest.Label) bool { return strings.EqualFold(l.GetName(), label) },
		)
		if _, seen := labelled[found.GetNumber()]; seen || found.IsPullRequest() || !hasLabel {
			continue
		}
		issue := host.Issue{
			Number: found.GetNumber(), URL: found.GetHTMLURL(), Title: found.GetTitle(), Body: found.GetBody(),
			Author: login(found.User),
		}
		if labelled[issue.Number], err = c.readEvents(ctx, &issue, label); err != nil {
			return nil, err
		}
		if issue.Comments, err = c.comments(ctx, issue.Number, needsIssues); err != nil {
			return nil, err
		}
		issues = append(issues, issue)
	}
	// The edits are read after the text, so none that is in the text is missed.
	if err := c.markEdited(ctx, issues, labelled); err != nil {
		return nil, err
	}
	return issues, nil
}

// readEvents finds who last gave the label and whether the title has changed since, and returns when it was given.
func (c *client) readEvents(ctx context.Context, issue *host.Issue, label string) (at time.Time, err error) {
	events, err := all(c.api.Issues.ListIssueEventsIter(ctx, c.owner, c.name, issue.Number, fullPages()), needsIssues)
	for _, event := range events {
		switch {
		case event.GetEvent() == "renamed":
			issue.Reworded = true
		case event.GetEvent() == "labeled" && strings.EqualFold(event.GetLabel().GetName(), label):
			issue.LabelledBy, issue.Reworded, at = event.GetActor().GetLogin(), false, event.GetCreatedAt().Time
		}
	}
	return at, err
}

// editMemo saves asking again whether a body was edited after its label was given, which is never free.
type editMemo struct {
	body     string
	labelled time.Time
	edited   bool
}

func (c *client) markEdited(ctx context.Context, issues []host.Issue, labelled map[int]time.Time) error {
	c.mu.Lock()
	known := c.edits
	c.mu.Unlock()
	memos := map[int]*editMemo{}
	var unknown []int
	for _, issue := range issues {
		memo := known[issue.Number]
		if memo == nil || memo.body != issue.Body || !memo.labelled.Equal(labelled[issue.Number]) {
			memo = &editMemo{body: issue.Body, labelled: labelled[issue.Number]}
			unknown = append(unknown, issue.Number)
		}
		memos[issue.Number] = memo
	}
	for batch := range slices.Chunk(unknown, pageSize) {
		edits, err := each[struct{ LastEditedAt time.Time }](ctx, c, "Edits", editSelection, batch, needsIssues)
		if err != nil {
			return err
		}
		for i, edit := range edits {
			// Times are in seconds, so an edit in the label's own second may have come after it.
			memos[batch[i]].edited = !edit.LastEditedAt.IsZero() && !edit.LastEditedAt.Before(labelled[batch[i]])
		}
	}
	for i, issue := range issues {
		issues[i].Reworded = issue.Reworded || memos[issue.Number].edited
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.edits = memos
	return nil
}

func (c *client) CloseIssue(ctx context.Context, number int) error {
	issue, _, err := c.api.Issues.Get(ctx, c.owner, c.name, number)
	if refusedWith(err, http.StatusGone) || issue.GetState() == "closed" {
		return nil
	}
	if err == nil {
		closed := rest.UpdateIssueRequest{State: new("closed"), StateReason: new("completed")}
		_, _, err = c.api.Issues.Update(ctx, c.owner, c.name, number, closed)
	}
	return explain(err, needsIssues)
}
