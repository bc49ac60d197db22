package gitlab

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"acop/internal/host"
)

type issue struct {
	Number int      `json:"iid"`
	URL    string   `json:"web_url"`
	Title  string   `json:"title"`
	Body   string   `json:"description"`
	Author user     `json:"author"`
	Labels []string `json:"labels"`
}

type labelEvent struct {
	ID     int       `json:"id"`
	User   user      `json:"user"`
	Action string    `json:"action"`
	At     time.Time `json:"created_at"`
	Label  struct {
		Name string `json:"name"`
	} `json:"label"`
}

// Issues leaves out confidential ones, whose text would reach the board and a request.
func (c *client) Issues(ctx context.Context, label string) (issues []host.Issue, err error) {
	found, err := list[issue](ctx, c,
		c.path("/issues?state=opened&confidential=false&sort=asc&labels=%s", url.QueryEscape(label)))
	if err != nil {
		return nil, err
	}
	for _, one := range found {
		// The filter gives None, Any and commas a meaning.
		if !slices.Contains(one.Labels, label) {
			continue
		}
		path := c.path("/issues/%d", one.Number)
		events, err := list[labelEvent](ctx, c, path+"/resource_label_events")
		if err != nil {
			return nil, err
		}
		var last labelEvent
		for _, event := range events {
			if event.Action == "add" && event.Label.Name == label && event.ID > last.ID {
				last = event
			}
		}
		discussions, err := list[discussion](ctx, c, path+"/discussions")
		if err != nil {
			return nil, err
		}
		issues = append(issues, host.Issue{
			Number: one.Number, URL: one.URL, Title: one.Title, Body: one.Body,
			Author: one.Author.Name, LabelledBy: last.User.Name, Comments: commentsIn(discussions),
			Reworded: rewordedSince(discussions, last.At),
		})
	}
	return issues, nil
}

// rewordedSince looks for the notes with which GitLab records an edit. The one for a title may be HTML.
func rewordedSince(discussions []discussion, labelled time.Time) bool {
	isEdit := func(n note) bool {
		return n.System && !n.At.Before(labelled) &&
			(strings.Contains(n.Body, "changed title") || strings.Contains(n.Body, "changed the description"))
	}
	return slices.ContainsFunc(discussions, func(d discussion) bool { return slices.ContainsFunc(d.Notes, isEdit) })
}

func (c *client) CloseIssue(ctx context.Context, number int) error {
	_, err := c.Do(ctx, http.MethodPut, c.path("/issues/%d", number), map[string]string{"state_event": "close"}, nil)
	return err
}
