package plan

import (
	"cmp"
	"slices"
	"strings"

	"acop/internal/strict"
	"acop/internal/text"
	"acop/lease"
)

// ticket is a task in the words of another tracker. Its references are IDs on the board.
type ticket struct {
	id, title, summary, parent string
	status, priority, kind     string
	after, labels              []string
	// stage overrides what the status says. hold is why open work must wait for a person.
	stage stage
	hold  string
	file  string
	line  int
}

// addTickets fits the tickets to the board, in their order.
func (l *taskList) addTickets(tickets []ticket) (File, error) {
	byID := make(map[string]*ticket, len(tickets))
	hasChildren := map[string]bool{}
	for i := range tickets {
		t := &tickets[i]
		t.stage = cmp.Or(t.stage, stageOf(t.status))
		byID[t.id], hasChildren[t.parent] = cmp.Or(byID[t.id], t), true
	}
	for i := range tickets {
		t := &tickets[i]
		d := lease.Draft{File: t.file, Line: t.line, After: t.after, Parent: t.parent, Labels: cleanLabels(t.labels)}
		d.WorkItem = lease.WorkItem{
			ID: t.id, Title: cmp.Or(singleSpaced(t.title), t.id),
			Summary:  strings.TrimSpace(strings.ReplaceAll(t.summary, "\r\n", "\n")),
			Priority: l.ticketPriority(t), Status: lease.Ready,
		}
		if kindWords[plainWords(t.kind)] == "bug" {
			d.WorkItem.Kind = "repair"
		}
		switch t.stage {
		case stageDone:
			d.WorkItem.Status = lease.Accepted
			l.mapped.add("closed", "done as accepted and marked as imported, which no gate honours", t.id)
		case stageCancelled:
			d.WorkItem.Status = lease.Cancelled
			// A repeat changes no status, so this is what stops work that was cancelled since the last import.
			d.Blockers = []lease.Blocker{
				{Code: lease.BlockerDecision, Severity: "medium", Summary: "cancelled in the imported file"},
			}
			l.mapped.add("cancelled", "work that will not be done as "+string(lease.Cancelled), t.id)
		default:
			for _, reason := range t.holds(byID, hasChildren[t.id]) {
				l.mapped.add("blocked", reason+", so blocked until acop unblock", t.id)
				d.Blockers = append(d.Blockers, lease.Blocker{
					Code: lease.BlockerDecision, Severity: "medium", Summary: "when imported, " + reason,
				})
			}
			if t.stage == stageStarted && len(d.Blockers) == 0 {
				l.mapped.add("status", "status "+quoted(t.status)+" as not yet claimed", t.id)
			}
		}
		if _, err := l.add(d); err != nil {
			return File{}, inTicketFile(t.file, err)
		}
	}
	return l.file()
}

// holds returns the reasons why open work must wait for a person.
// They become blockers, which a repeat can add, as it cannot a status.
func (t *ticket) holds(byID map[string]*ticket, hasChildren bool) []string {
	var reasons []string
	waits, missing := false, ""
	for _, id := range t.after {
		if on := byID[id]; on == nil {
			missing = cmp.Or(missing, id)
		} else if on != t && on.stage != stageDone && id != t.parent && on.parent != t.id {
			waits = true
		}
	}
	if missing != "" {
		// An export is often a part of the whole, so the missing task may well be open.
		reasons = append(reasons, "it waits for "+quoted(missing)+", which is not in the file")
	}
	// An open dependency explains "blocked", and lifts it when the time comes.
	needsPerson := func(s stage) bool {
		return s == stageHeld || s == stageCancelled || s == stageBlocked && !waits && missing == ""
	}
	if needsPerson(t.stage) || t.stage == stageUnknown {
		reasons = append(reasons, "its status is "+quoted(t.status))
	}
	for _, label := range t.labels {
		if needsPerson(stageOfLabel(label)) {
			reasons = append(reasons, "it has the label "+quoted(label))
		}
	}
	if parent := byID[t.parent]; parent != nil && parent.stage == stageCancelled {
		reasons = append(reasons, "its parent is cancelled")
	}
	if kindWords[plainWords(t.kind)] == "epic" && !hasChildren {
		reasons = append(reasons, "it is an epic with no children in the file")
	}
	if t.hold != "" {
		reasons = append(reasons, t.hold)
	}
	return reasons
}

func (l *taskList) ticketPriority(t *ticket) lease.Priority {
	priority, known := priorityOf(t.priority)
	if !known {
		l.leftOut.add("priority", "unknown priority "+quoted(t.priority), t.id)
	}
	return priority
}

// cleanLabels never returns nil, so that a repeat drops a label that has left the file.
func cleanLabels(given []string) []string {
	labels := make([]string, len(given))
	for i, label := range given {
		labels[i] = text.Shorten(text.Line(singleSpaced(label)), lease.MaxIDBytes/4)
	}
	return slices.DeleteFunc(labels, func(label string) bool { return label == "" })
}

func singleSpaced(s string) string { return strings.Join(strings.Fields(s), " ") }

// paragraphs joins pairs of a heading and a text, and skips those with no text.
func paragraphs(pairs ...[2]string) string {
	var parts []string
	for _, pair := range pairs {
		if body := strings.TrimSpace(pair[1]); body != "" {
			parts = append(parts, pair[0]+body)
		}
	}
	return strings.Join(parts, "\n\n")
}

// inTicketFile names the file of a folder that an error is about. An empty name leaves that to the caller.
func inTicketFile(file string, err error) error {
	if file == "" {
		return err
	}
	return strict.InFile(file, err)
}
