package issues

import (
	"context"
	"fmt"
	"strings"

	"acop/internal/host"
	"acop/internal/lazy"
	"acop/internal/plan"
	"acop/internal/text"
	"acop/lease"
)

// ownMark is in all that acop writes on a host.
const ownMark = "<!-- acop"

// reference ends the issue's own words in a summary. The comments follow it.
const reference = "Reference to the issue:"

// longestPart bounds a body, and all comments, in characters. Both fit in a record, whatever JSON makes of them.
const longestPart = lease.MaxRecordBytes / 16

// unseen matches what the host's page does not show, so that nobody can have vouched for it.
var unseen = lazy.Regexp(`(?s)<!--.*?(?:-->|$)|[\x{e0000}-\x{e007f}]`)

// writers asks the host once about each person. It lasts for one look, since access can be taken away.
type writers struct {
	host  host.Host
	known map[string]bool
}

func (w writers) has(ctx context.Context, login string) (bool, error) {
	if can, asked := w.known[login]; asked || login == "" {
		return can, nil
	}
	can, err := w.host.CanWrite(ctx, login)
	w.known[login] = can
	return can, err
}

// vouched returns the words of an issue that may reach an agent, or else why none may. item is nil for a new issue.
func (w writers) vouched(
	ctx context.Context, issue host.Issue, item *lease.Item,
) (task plan.Issue, whyNot string, err error) {
	if can, err := w.has(ctx, issue.LabelledBy); !can {
		return task, "its label is not known to be from somebody with write access", err
	}
	byWriter, err := w.has(ctx, issue.Author)
	if err != nil {
		return task, "", err
	}
	title, body := issue.Title, issue.Body
	switch {
	case byWriter:
	case item != nil:
		// Its author can edit it at any time, so it stays as it was first taken.
		title = item.WorkItem.Title
		body, _, _ = strings.Cut(item.WorkItem.Summary, reference)
	case issue.Reworded:
		return task, "its author lacks write access, and it has changed since it was labelled; " +
			"read it, and label it anew", nil
	default:
		body = unseen().ReplaceAllString(body, "")
		body = strings.ReplaceAll(body, reference, strings.ToLower(reference))
		title = unseen().ReplaceAllString(title, "")
	}
	comments, err := w.comments(ctx, issue)
	summary := text.Shorten(strings.TrimSpace(body), longestPart) + "\n\n" + reference + " " + issue.URL + comments
	return plan.Issue{Number: issue.Number, Title: title, Summary: summary}, "", err
}

func (w writers) comments(ctx context.Context, issue host.Issue) (string, error) {
	var all strings.Builder
	for _, comment := range issue.Comments {
		if strings.Contains(comment.Body, ownMark) {
			continue
		}
		can, err := w.has(ctx, comment.Author)
		if err != nil {
			return "", err
		}
		if can {
			fmt.Fprintf(&all, "\n\nComment by %s:\n%s", comment.Author, strings.TrimSpace(comment.Body))
		}
	}
	return text.Shorten(all.String(), longestPart), nil
}
