package checkout

import (
	"cmp"
	"slices"
	"strings"

	"acop/internal/lazy"
	"acop/internal/settings"
	"acop/internal/text"
	"acop/lease"
)

// Subject is the first line of a commit that acop makes for an item. The template is fleet.commit-message.
func Subject(template string, item *lease.WorkItem) string {
	id := text.Line(item.ID)
	title := cmp.Or(strings.TrimSpace(text.Line(item.Title)), id)
	return strings.NewReplacer("{title}", title, "{id}", id).Replace(cmp.Or(template, "{title}"))
}

// MessageRefused is the error for a commit-msg hook that refuses acop's own words, which is no fault of an item.
func MessageRefused(output string) error {
	return lease.Errorf(lease.CodeUsage, "the commit-msg hook refuses the message that acop wrote: %s; "+
		"set fleet.commit-message in %s", text.Shorten(text.Line(output), 400), settings.FileName).
		Hint(`give fleet.commit-message a template that the hook takes, such as "feat: {title}"; the work is kept`)
}

// JoinMessages makes one message of several, given oldest first. Their trailers go to the last paragraph, the only one
// that git and the hosts read. Their Work-Item lines are dropped, since the gate reads every such line.
// A BREAKING CHANGE line goes just above them: git takes no paragraph for trailers that has a key with a space.
func JoinMessages(subject string, messages []string, moreTrailers ...string) string {
	paragraphs := []string{subject}
	var trailers []string
	for _, message := range messages {
		body, own := splitTrailers(message)
		trailers = append(trailers, own...)
		if first, rest, _ := strings.Cut(body, "\n"); strings.TrimSpace(first) == subject || IsFixup(first) {
			body = strings.Trim(rest, "\n")
		}
		if body != "" && !slices.Contains(paragraphs, body) {
			paragraphs = append(paragraphs, body)
		}
	}
	var distinct []string
	for _, trailer := range slices.Concat(trailers, moreTrailers) {
		switch {
		case strings.HasPrefix(trailer, "BREAKING CHANGE:"):
			if !slices.Contains(paragraphs, trailer) {
				paragraphs = append(paragraphs, trailer)
			}
		case !slices.Contains(distinct, trailer):
			distinct = append(distinct, trailer)
		}
	}
	if len(distinct) > 0 {
		paragraphs = append(paragraphs, strings.Join(distinct, "\n"))
	}
	return strings.Join(paragraphs, "\n\n") + "\n"
}

// IsFixup reports whether a subject only tells git rebase --autosquash where its commit belongs.
func IsFixup(subject string) bool { return fixupSubject().MatchString(subject) }

var (
	fixupSubject = lazy.Regexp(`^(fixup|squash|amend)! `)
	trailerLine  = lazy.Regexp(`^([A-Za-z][A-Za-z0-9-]*|BREAKING CHANGE): \S`)
	creditLine   = lazy.Regexp(`(?i)^(co-authored|signed-off)-by: \S`)
)

// splitTrailers takes a last paragraph of trailers off a message, and any credit from further up.
func splitTrailers(message string) (body string, trailers []string) {
	var lines []string
	for line := range strings.Lines(message) {
		line = strings.TrimRight(line, " \t\r\n")
		switch {
		case len(ItemsNamed(line)) > 0:
		case len(lines) > 0 && creditLine().MatchString(line):
			trailers = append(trailers, line)
		default:
			lines = append(lines, line)
		}
	}
	body = strings.TrimSpace(strings.Join(lines, "\n"))
	at := strings.LastIndex(body, "\n\n")
	if at < 0 {
		return body, trailers
	}
	last := strings.Split(body[at+2:], "\n")
	if slices.ContainsFunc(last, func(line string) bool { return !trailerLine().MatchString(line) }) {
		return body, trailers
	}
	return strings.TrimSpace(body[:at]), append(last, trailers...)
}
