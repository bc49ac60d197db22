package ui

import (
	"fmt"
	"strings"
	"time"

	"acop/lease"
)

// namesShown is how many of a list one line names on a terminal.
const namesShown = 4

// StatusTone is the tone of a status.
func StatusTone(status lease.Status) Tone {
	switch status {
	case lease.Ready, lease.Released:
		return ToneGood
	case lease.Claimed, lease.InProgress:
		return ToneActive
	case lease.Completed:
		return ToneReview
	case lease.Blocked:
		return ToneWarning
	case lease.RequiresAttention, "":
		return ToneBad
	default:
		return ToneFaint
	}
}

// StatusName calls an item that the board does not have "missing".
func StatusName(status lease.Status) string {
	if status == "" {
		return "missing"
	}
	return string(status)
}

// StatusOf is a status in its tone.
func StatusOf(status lease.Status) Phrase { return Toned(StatusTone(status), StatusName(status)) }

// PriorityOf is a priority in its tone.
func PriorityOf(priority lease.Priority) Phrase {
	switch priority {
	case "urgent":
		return Toned(ToneBad, string(priority))
	case "high":
		return Toned(ToneWarning, string(priority))
	default:
		return Faint(string(priority))
	}
}

// Signature says when and by whom.
func (pg *Page) Signature(agent string, at time.Time) Phrase {
	return Concat(Faint(pg.When(at)+" by "), Plain(agent))
}

// TimeLeft stands out once nine tenths of the claim's life have passed.
func (pg *Page) TimeLeft(claim *lease.Claim) Phrase {
	if claim.ExpiresAt.Sub(pg.Now) < claim.ExpiresAt.Sub(claim.GrantedAt)/10 {
		return Toned(ToneWarning, pg.Until(claim.ExpiresAt))
	}
	return Faint(pg.Until(claim.ExpiresAt))
}

// Holder says who holds a claim, and for how long.
func (pg *Page) Holder(claim *lease.Claim) Phrase {
	return Concat(Plain(claim.Worker), Faint(" "+pg.since(claim.GrantedAt)+", "), pg.TimeLeft(claim))
}

// Heartbeat is a claim's last progress report, if any.
func (pg *Page) Heartbeat(beat *lease.Heartbeat) Phrase {
	if beat == nil {
		return nil
	}
	return Joined(": ", Faint(pg.When(beat.ObservedAt)), Plain(beat.ProgressStatus), Plain(beat.ProgressSummary))
}

// WhyBlocked sums up blockers in one line, with the plain dependencies gathered at its end.
func (pg *Page) WhyBlocked(blockers []lease.Blocker) Phrase {
	var reasons, upstream []string
	for _, blocker := range blockers {
		if blocker.Summary == "waits for "+blocker.DependsOn {
			upstream = append(upstream, blocker.DependsOn)
		} else {
			reasons = append(reasons, blocker.Summary)
		}
	}
	if len(upstream) > 0 {
		reasons = append(reasons, "waits for "+pg.Some(upstream, ", "))
	}
	why := Faint(pg.Some(reasons, "; "))
	if pg.Terminal() {
		return why.Cut(2 * pg.Width)
	}
	return why
}

// Some joins names, and on a terminal counts those past the first few.
func (pg *Page) Some(names []string, separator string) string {
	if !pg.Terminal() || len(names) <= namesShown+1 {
		return strings.Join(names, separator)
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:namesShown], separator), len(names)-namesShown)
}

// Released names the items that a write made ready.
func (pg *Page) Released(ids []string) {
	if len(ids) > 0 {
		pg.Hang(Spaces(Indent), Labelled("Now ready:", Strong(pg.Some(ids, ", "))))
	}
}

// Diffstat gives the size of a change in git's words.
func Diffstat(files, added, removed int) Phrase {
	return Plain(Counted(files, "file") + " changed, " + Counted(added, "insertion") + "(+), " + Counted(removed,
		"deletion") + "(-)")
}
