package gitlab

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"time"

	"acop/internal/host"
)

type note struct {
	ID       int       `json:"id"`
	Author   user      `json:"author"`
	Body     string    `json:"body"`
	At       time.Time `json:"created_at"`
	System   bool      `json:"system"`
	Internal bool      `json:"internal"`
	Resolved bool      `json:"resolved"`
	Position struct {
		Path    string `json:"new_path"`
		Line    int    `json:"new_line"`
		OldLine int    `json:"old_line"`
	} `json:"position"`
}

type discussion struct {
	ID    string `json:"id"`
	Alone bool   `json:"individual_note"`
	Notes []note `json:"notes"`
}

// comments leaves out GitLab's own notes, and internal ones: more people can read the board than those.
func (c *client) comments(ctx context.Context, of string) ([]host.Comment, error) {
	discussions, err := list[discussion](ctx, c, of+"/discussions")
	return commentsIn(discussions), err
}

func commentsIn(discussions []discussion) (comments []host.Comment) {
	for _, d := range discussions {
		if d.Alone {
			d.ID = ""
		}
		for _, n := range d.Notes {
			if !n.System && !n.Internal {
				comments = append(comments, host.Comment{
					ID: fmt.Sprint(n.ID), Author: n.Author.Name, Body: n.Body, At: n.At, Thread: d.ID,
					Resolved: n.Resolved, Path: n.Position.Path, Line: cmp.Or(n.Position.Line, n.Position.OldLine),
				})
			}
		}
	}
	slices.SortStableFunc(comments, func(a, b host.Comment) int { return a.At.Compare(b.At) })
	return comments
}

func (c *client) Feedback(ctx context.Context, number int) ([]host.Comment, error) {
	return c.comments(ctx, c.path("/merge_requests/%d", number))
}

func (c *client) Reply(ctx context.Context, number int, thread, body string) error {
	path := c.path("/merge_requests/%d", number)
	if thread != "" {
		path += "/discussions/" + url.PathEscape(thread)
	}
	_, err := c.Do(ctx, http.MethodPost, path+"/notes", map[string]string{"body": body}, nil)
	return err
}
