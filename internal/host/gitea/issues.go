package gitea

import (
	"context"
	"slices"

	sdk "code.gitea.io/sdk/gitea"

	"acop/internal/host"
)

func (c *client) Issues(ctx context.Context, label string) ([]host.Issue, error) {
	found, err := all(func(i *sdk.Issue) int64 { return i.ID }, func(page sdk.ListOptions) ([]*sdk.Issue, error) {
		return value(c.api(ctx).ListRepoIssues(c.owner, c.name, sdk.ListIssueOption{
			ListOptions: page, State: sdk.StateOpen, Type: sdk.IssueTypeIssue, Labels: []string{label},
		}))
	})
	if err != nil {
		return nil, err
	}
	var issues []host.Issue
	for _, one := range slices.Backward(found) {
		// Gitea ignores a label that it does not know, and lists every issue.
		if !slices.ContainsFunc(one.Labels, func(l *sdk.Label) bool { return l.Name == label }) {
			continue
		}
		issue := host.Issue{
			Number: int(one.Index), URL: one.HTMLURL, Title: one.Title, Body: one.Body, Author: login(one.Poster),
		}
		if issue.LabelledBy, err = c.labeller(ctx, one.Index, label); err != nil {
			return nil, err
		}
		if one.Comments > 0 {
			if issue.Comments, err = c.comments(ctx, one.Index); err != nil {
				return nil, err
			}
		}
		issues = append(issues, issue)
	}
	return issues, nil
}

// event is an entry of an issue's timeline. The SDK's type cannot read one about a label.
type event struct {
	ID    int64     `json:"id"`
	Type  string    `json:"type"`
	User  *sdk.User `json:"user"`
	Label sdk.Label `json:"label"`
	// Body is "1" if the label was given, and empty if it was taken away.
	Body string `json:"body"`
}

func (c *client) labeller(ctx context.Context, number int64, label string) (string, error) {
	events, err := all(func(e event) int64 { return e.ID }, func(page sdk.ListOptions) (events []event, err error) {
		err = c.rest.Get(ctx, c.path("/issues/%d/timeline?%s", number, query(page)), &events)
		return events, err
	})
	var last event
	for _, e := range events {
		if e.Type == "label" && e.Label.Name == label && e.Body == "1" && e.ID > last.ID {
			last = e
		}
	}
	return login(last.User), err
}

func (c *client) CloseIssue(ctx context.Context, number int) error {
	issue, _, err := c.api(ctx).GetIssue(c.owner, c.name, int64(number))
	if err != nil || issue.State == sdk.StateClosed {
		return err
	}
	_, _, err = c.api(ctx).EditIssue(c.owner, c.name, int64(number), sdk.EditIssueOption{State: new(sdk.StateClosed)})
	return err
}
