package plan

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"acop/internal/text"
	"acop/lease"
)

const (
	// beadsAuthor stands in for a missing name. The importer's own would make a repeat by another agent differ.
	beadsAuthor     = "beads"
	noteSummaryRoom = 200
)

// draft describes an issue that waits for the issues at the positions in after.
func (in *beadsImport) draft(at int, after []int) (lease.Draft, error) {
	b := in.issues[at]
	// The empty list makes a repeat drop a dependency that has left the export.
	d := lease.Draft{Line: b.line, After: []string{}}
	waits := false
	for _, i := range after {
		d.After = append(d.After, in.issues[i].ID)
		waits = waits || !in.issues[i].isClosed()
	}
	d.WorkItem = lease.WorkItem{
		ID: b.ID, Title: b.Title, Summary: b.summary(), CreatedAt: b.created, Producer: author(b.CreatedBy),
		Kind: in.kind(b), Priority: in.priority(b), Status: in.status(at),
	}
	if b.Status == "blocked" && !waits {
		in.mapped.add("blocked", "blocked with no open dependency, so blocked until acop unblock", b.ID)
		d.Blockers = []lease.Blocker{{Code: lease.BlockerDecision, Severity: "medium", Summary: "was blocked in Beads"}}
	} else if in.held[at] && !b.isClosed() {
		in.mapped.add("blocked", "held back by a dependency that was left out, so blocked until acop unblock", b.ID)
		d.Blockers = []lease.Blocker{{Code: lease.BlockerDecision, Severity: "medium", Summary: "was blocked in Beads"}}
	}
	if b.Assignee != "" && !b.isClosed() {
		in.leftOut.add("assignee", "assignee of open work", b.ID)
	}
	if encoded, _ := json.Marshal(d.Document); len(encoded) > lease.MaxRecordBytes {
		return d, recordTooBig(0, "description")
	}
	var err error
	d.Entries, err = b.entries()
	return d, err
}

func (b *bead) summary() string {
	var parts []string
	for _, part := range []struct{ heading, body string }{
		{"", b.Description}, {"Design:\n", b.Design}, {"Acceptance criteria:\n", b.Criteria}, {"Notes:\n", b.Notes},
		{"Labels: ", strings.Join(b.Labels, ", ")}, {"Reference: ", b.ExternalRef},
	} {
		if strings.TrimSpace(part.body) != "" {
			parts = append(parts, part.heading+part.body)
		}
	}
	return strings.Join(parts, "\n\n")
}

func (in *beadsImport) kind(b *bead) lease.Kind {
	switch b.Type {
	case "bug":
		in.mapped.add("type", `type "bug" as repair`, b.ID)
		return "repair"
	case "":
	default:
		in.mapped.add("type", "type "+quoted(b.Type)+" as implement", b.ID)
	}
	return "implement"
}

// priority fits the five levels of Beads, where 0 is the most pressing, into four.
func (in *beadsImport) priority(b *bead) lease.Priority {
	if b.Priority == nil {
		return ""
	}
	levels := lease.Priorities()
	level := min(max(*b.Priority, 0), len(levels)-1)
	if level != *b.Priority {
		in.mapped.add("priority", fmt.Sprintf("priority %d as %s", *b.Priority, levels[level]), b.ID)
	}
	return levels[level]
}

// status sets aside whatever is not plainly open work, so that no agent picks it up unasked.
func (in *beadsImport) status(at int) lease.Status {
	b, what := in.issues[at], in.setAside(at)
	switch {
	case b.isClosed():
		in.mapped.add("closed", "closed as accepted and marked as imported, which no gate honours", b.ID)
		return lease.Accepted
	case what != "":
	case in.epic[at]:
		return lease.Ready
	case slices.Contains([]string{"epic", "milestone", "molecule", "convoy"}, b.Type):
		what = "open " + b.Type
	case len(in.openChildren(at)) > 0:
		what = "issue with open children"
	case b.Status == "in_progress":
		in.mapped.add("status", `status "in_progress" as free to claim`, b.ID)
		return lease.Ready
	default:
		return lease.Ready
	}
	in.mapped.add("status", what+" as requires_attention", b.ID)
	return lease.RequiresAttention
}

// setAside says why Beads would not offer an issue whatever its dependencies, or returns "".
func (in *beadsImport) setAside(at int) string {
	b := in.issues[at]
	deferred := func(i int) bool { return in.issues[i].deferred.After(in.now) }
	switch {
	case !slices.Contains([]string{"", "open", "blocked", "in_progress"}, b.Status):
		return "status " + quoted(b.Status)
	case slices.Contains([]string{"gate", "message", "merge-request", "agent", "role", "rig"}, b.Type):
		return "open " + b.Type
	case b.Pinned:
		return "pinned issue"
	case deferred(at):
		return "deferred issue"
	case slices.ContainsFunc(in.parents[at], deferred):
		return "child of a deferred issue"
	}
	return ""
}

// entries returns the comments, and the reason for closing, as notes.
func (b *bead) entries() ([]lease.Entry, error) {
	var entries []lease.Entry
	for i, c := range b.Comments {
		entry := b.note("finding", c.Author, c.Text, c.created)
		if encoded, _ := json.Marshal(entry); len(encoded) > lease.MaxRecordBytes {
			return nil, recordTooBig(0, fmt.Sprintf("comments[%d].text", i))
		}
		entries = append(entries, entry)
	}
	if b.isClosed() && b.CloseReason != "" {
		entry := b.note("decision", "", "Closed: "+b.CloseReason, b.closed)
		if encoded, _ := json.Marshal(entry); len(encoded) > lease.MaxRecordBytes {
			return nil, recordTooBig(0, "close_reason")
		}
		entries = append(entries, entry)
	}
	seen := make(map[string]bool, len(entries))
	return slices.DeleteFunc(entries, func(e lease.Entry) bool {
		repeated := seen[e.ID]
		seen[e.ID] = true
		return repeated
	}), nil
}

// note names an entry by its content. Entries never change, so a comment that
// was edited between two imports has to arrive as a new one.
func (b *bead) note(kind lease.EntryKind, by, body string, at time.Time) lease.Entry {
	entry := lease.Entry{
		WorkItemID: b.ID, Kind: kind, Author: author(by), Status: lease.EntryActive,
		CreatedAt: cmp.Or(at, b.created, time.Unix(0, 0).UTC()),
	}
	firstLine, _, _ := strings.Cut(strings.TrimSpace(body), "\n")
	entry.Summary = text.Shorten(strings.TrimSpace(firstLine), noteSummaryRoom)
	if entry.Summary != strings.TrimSpace(body) {
		entry.Details = body
	}
	digest := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %d %q", b.ID, kind, by, entry.CreatedAt.Unix(), body))
	entry.ID = fmt.Sprintf("beads-%x", digest[:6])
	return entry
}

func author(name string) string {
	if lease.CheckAgent(name) != nil {
		return beadsAuthor
	}
	return name
}
