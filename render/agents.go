package render

import (
	"fmt"
	"io"
	"strings"

	"acop/internal/service"
	"acop/internal/text"
	"acop/internal/work/fleet"
	"acop/verbs"
)

const howToWork = `Several agents share this repository, and acop decides who works on what.

1. Claim before you edit: acop claim --next (or: acop claim ID). Exit 0 means it is yours.
2. Read the item and its notes: acop show ID. Edit only the paths that it owns.
3. The lease expires. Run acop renew before half of it is gone.
4. Leave what the next agent should know: acop post ID "finding".
5. Commit, then acop complete. It runs the configured checks; add --evidence REQ for any other requirement that you have met.
6. Somebody else accepts your work. If you cannot finish: acop release --reason "why".

New work: acop create "Title" --path DIR. Every command takes --json.
Exit 3: somebody else holds it; take another. Exit 4: your lease is gone; stop editing at once.
Exit 5: not ready; follow the hint. Exit 8: nothing was written; try again.
Exit 9: repeat with the idempotency key that it gives. Exit 10: nothing to claim.`

// primer cuts names and titles short, to stay under 600 words whatever the board holds.
func (pg *page) primer(r *service.Primer) {
	const rows, width = 3, 56
	short := func(s string) string { return text.Shorten(text.Line(s), width) }
	pg.block(nil, tonePlain, howToWork)
	pg.section("You are " + short(r.Agent) + ", and hold " + counted(len(r.Held), "claim"))
	for _, claim := range r.Held[:min(len(r.Held), rows)] {
		pg.bullet(strong(short(claim.WorkItemID)), plain(", "+pg.until(claim.ExpiresAt)))
	}
	pg.section(fmt.Sprintf("Ready for you: %d", r.ReadyTotal))
	for _, item := range r.Next {
		pg.bullet(joined(": ", strong(short(item.ID)), plain(short(item.Title))))
	}
}

// Brief writes what a command under acop run needs to know about its item.
func Brief(w io.Writer, item *verbs.ShowResult) error {
	pg := New(w, nil).newPage()
	pg.say(plain("You hold this work item, and acop renews the lease for you. Edit only the paths that it owns."))
	pg.say(plain("Commit your work and exit 0 when it is done; exit with another status to give it back."))
	pg.say(plain("Leave findings with: "), command("post", item.WorkItem.ID, "TEXT"))
	pg.gap()
	pg.show(item)
	_, err := io.WriteString(w, pg.out.String())
	return err
}

func (pg *page) ran(r *fleet.Result) {
	if r.Claim != nil {
		pg.done(plain("Completed "), strong(r.Claim.WorkItemID), plain("; it awaits review"))
		return
	}
	pg.done(plain(fmt.Sprintf("Completed %s; %s failed", counted(len(r.Completed), "item"), counted(r.FailedRuns, "run"))))
	for _, id := range r.SetAside {
		pg.bullet(toned(toneWarning, "set aside: "), command("notes", id))
	}
}

// Line prints one line of news, above any progress line.
func (p *Printer) Line(label, line string) {
	pg := p.newPage()
	pg.line(faint(label+" | "), plain(line))
	p.lines.Lock()
	defer p.lines.Unlock()
	p.mu.Lock()
	progress := p.progress
	p.mu.Unlock()
	_ = p.print(pg)
	p.Progress(progress)
}

// Follow returns a function that shows one status after another: in place on a
// terminal, and elsewhere whenever it has changed.
func (p *Printer) Follow() func(*verbs.StatusResult) error {
	var shown string
	return func(r *verbs.StatusResult) error {
		pg := p.newPage()
		if pg.status(r); r.Stale {
			pg.say(toned(toneWarning, "The owner is out of reach; this is the last state seen."))
		}
		view, between := pg.out.String(), strings.Repeat("\n", min(len(shown), 1))
		if view == shown {
			return nil
		}
		if shown = view; p.palette != nil {
			between = "\x1b[H\x1b[2J"
		}
		_, err := io.WriteString(p.out, between+view)
		return err
	}
}
