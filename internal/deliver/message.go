package deliver

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"acop/internal/checkout"
	"acop/internal/git"
	"acop/internal/text"
)

// authored returns the unit's commits that are not merges, oldest first.
func (u *unit) authored() []git.Commit {
	var commits []git.Commit
	for _, c := range slices.Backward(u.commits) {
		if len(c.Parents) <= 1 {
			commits = append(commits, c)
		}
	}
	return commits
}

// subjects returns the different subjects of the unit's commits, oldest first, apart from fixups.
func (u *unit) subjects() []string {
	var subjects []string
	for _, c := range u.authored() {
		if subject := subjectOf(c.Message); subject != "" && !checkout.IsFixup(subject) {
			subjects = appendNew(subjects, subject)
		}
	}
	return subjects
}

// subjectOf is "" for a message that is empty, or starts by naming an item.
func subjectOf(message string) string {
	first, _, _ := strings.Cut(strings.TrimSpace(message), "\n")
	if len(checkout.ItemsNamed(first)) > 0 {
		return ""
	}
	return strings.TrimSpace(first)
}

func (u *unit) trailers() []string {
	var trailers []string
	for _, id := range u.ids() {
		trailers = append(trailers, checkout.TrailerFor(id))
	}
	return trailers
}

// retagged makes the unit's items the only ones that a message names, since the gate reads every such line.
func (u *unit) retagged(message string) string {
	if slices.Equal(checkout.ItemsNamed(message), u.ids()) {
		return message
	}
	subject := cmp.Or(subjectOf(message), "Land "+text.Line(u.id))
	return checkout.JoinMessages(subject, []string{message}, u.trailers()...)
}

func (u *unit) title(t *target) string {
	return subjectOf(checkout.Subject(t.settings.Fleet.CommitMessage, &u.item.WorkItem))
}

// squashMessage keeps the subject of the unit's commits if they have just one. Other authors are named.
func (p *pass) squashMessage(ctx context.Context, t *target, u *unit) (string, error) {
	var messages, credits []string
	authored := u.authored()
	for _, c := range authored {
		messages = append(messages, c.Message)
		if c.Author != authored[0].Author {
			credits = appendNew(credits, "Co-authored-by: "+c.Author)
		}
	}
	own := u.subjects()
	subjects := append([]string{u.title(t)}, own[:min(1, len(own))]...)
	if len(own) == 1 {
		slices.Reverse(subjects)
	}
	return p.compose(ctx, u, subjects, messages, credits)
}

func (p *pass) mergeMessage(ctx context.Context, t *target, u *unit) (string, error) {
	own := u.subjects()
	subjects := []string{"Merge " + text.Line(u.id) + ": " + text.Line(u.item.WorkItem.Title), u.title(t)}
	return p.compose(ctx, u, append(subjects, own[:min(1, len(own))]...), nil, nil)
}

// compose returns the message with the first of the subjects that the clone's commit-msg hook takes.
func (p *pass) compose(ctx context.Context, u *unit, subjects, messages, credits []string) (string, error) {
	var refusal *git.HookRefusal
	var tried []string
	for _, subject := range subjects {
		subject = cmp.Or(subject, "Land "+text.Line(u.id))
		if slices.Contains(tried, subject) {
			continue
		}
		tried = append(tried, subject)
		message := checkout.JoinMessages(subject, messages, slices.Concat(credits, u.trailers())...)
		if taken, known := p.messages[message]; known {
			return taken, nil
		}
		edited, err := p.repo.CheckMessage(ctx, message)
		if errors.As(err, &refusal) {
			continue
		}
		if err != nil {
			return "", err
		}
		p.messages[message] = u.retagged(edited)
		return p.messages[message], nil
	}
	return "", checkout.MessageRefused(refusal.Output)
}
