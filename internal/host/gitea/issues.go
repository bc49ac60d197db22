package gitea

import (
	"context"
	"slices"
	"time"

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
		if issue.LabelledBy, issue.Reworded, err = c.labeller(ctx, one, label); err != nil {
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
	Body    string    `json:"body"`
	Updated time.Time `json:"updated_at"`
}

// labeller finds who last gave an issue the label, and whether its words have changed since. An edit of the body leaves
// no event, so it shows only as an update that no event explains.
func (c *client) labeller(ctx context.Context, issue *sdk.Issue, label string) (by string, reworded bool, err error) {
	events, err := all(func(e event) int64 { return e.ID }, func(page sdk.ListOptions) (events []event, err error) {
		err = c.rest.Get(ctx, c.path("/issues/%d/timeline?%s", issue.Index, query(page)), &events)
		return events, err
	})
	var last event
	for _, e := range events {
		if e.Type == "label" && e.Label.Name == label && e.Body == "1" && e.ID > last.ID {
			last = e
		}
	}
	renamed := slices.ContainsFunc(events, func(e event) bool { return e.Type == "change_title" && e.ID > last.ID })
	// Times are in seconds, and an event is stored just before its issue is.
	explained := slices.ContainsFunc(events, func(e event) bool { return issue.Updated.Sub(e.Updated) <= time.Second })
	return login(last.User), renamed || !explained, err
}

func (c *client) CloseIssue(ctx context.Context, number int) error {
	issue, _, err := c.api(ctx).GetIssue(c.owner, c.name, int64(number))
	if err != nil || issue.State == sdk.StateClosed {
		return err
	}
	_, _, err = c.api(ctx).EditIssue(c.owner, c.name, int64(number), sdk.EditIssueOption{State: new(sdk.StateClosed)})
	return err
}
