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
		hasLabel := slices.ContainsFunc(found.Labels, func(l *rest.Label) bool { return strings.EqualFold(l.GetName(), label) })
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
	for batch := range slices.Chunk(issues, pageSize) {
		if err := c.readEdits(ctx, batch, labelled); err != nil {
			return nil, err
		}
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

func (c *client) readEdits(ctx context.Context, issues []host.Issue, labelled map[int]time.Time) error {
	var numbers []int
	for _, issue := range issues {
		numbers = append(numbers, issue.Number)
	}
	edits, err := each[struct{ LastEditedAt time.Time }](ctx, c, "Edits", editSelection, numbers, needsIssues)
	for i, edit := range edits {
		// Times are in seconds, so an edit in the label's own second may have come after it.
		if !edit.LastEditedAt.IsZero() && !edit.LastEditedAt.Before(labelled[numbers[i]]) {
			issues[i].Reworded = true
		}
	}
	return err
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
