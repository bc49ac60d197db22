package deliver

import (
	"cmp"
	"fmt"
	"strings"

	"acop/internal/checkout"
	"acop/internal/host"
	"acop/internal/lazy"
	"acop/internal/secret"
	"acop/internal/text"
)

const markerStart = "<!-- acop:"

// marker ends all that acop writes on a host. Nobody sees it, and it says what the words are about.
func marker(about string) string { return markerStart + text.Digest(about, 16) + " -->" }

// isOwn goes by the marker, since the token may be a person's. A reply that quotes acop's words does not end in one.
func isOwn(body string) bool {
	body = strings.TrimSpace(body)
	return strings.HasPrefix(body[strings.LastIndex(body, "\n")+1:], markerStart)
}

func inert(words string, limit int) string {
	return host.Inert(text.Shorten(secret.Redact(words), limit))
}

func inertTitle(words string) string { return host.InertTitle(secret.Redact(words)) }

// draftOf words an item's request.
func draftOf(p *pull) host.Draft {
	work := &p.item.WorkItem
	var parts []string
	if done := p.item.Completion; done != nil && done.Summary != "" {
		parts = append(parts, inert(done.Summary, longestComment))
	}
	if number, found := host.IssueOf(work); found {
		parts = append(parts, fmt.Sprintf("Closes #%d", number))
	}
	parts = append(parts, inert(checkout.TrailerFor(work.ID), longestComment), marker(p.record.Branch))
	return host.Draft{
		Branch: p.record.Branch, Base: cmp.Or(p.base, p.target), Title: inertTitle(cmp.Or(work.Title, work.ID)),
		Body: strings.Join(parts, "\n\n"),
	}
}

// credit is a trailer that names a person, such as Signed-off-by.
var credit = lazy.Regexp(`^[A-Za-z-]+-by: [^#@:/]* <[^\s#:/>]+>$`)

// inertMessage is for a commit. The lines that git, hosts and the gate read stay as they are.
func inertMessage(message string) string {
	lines := strings.Split(message, "\n")
	for at, line := range lines {
		if len(checkout.ItemsNamed(line)) == 0 && !credit().MatchString(line) {
			lines[at] = host.Inert(line)
		}
	}
	return strings.Join(lines, "\n")
}

// mergeOf words the commit that the host makes.
func mergeOf(head, method, message string) host.Merge {
	subject, body, _ := strings.Cut(inertMessage(message), "\n")
	return host.Merge{Head: head, Method: method, Subject: inertTitle(subject), Body: strings.TrimSpace(body)}
}
