package render

import (
	"fmt"

	"acop/internal/work/gate"
)

func (pg *page) gatePassed(r *gate.Result) {
	verdict := "The gate is open"
	if r.Head != "" {
		verdict += fmt.Sprintf(": %.12s..%.12s holds what was accepted, and nothing else", r.Base, r.Head)
	}
	pg.done(plain(verdict))
	for _, item := range r.Items {
		pg.bullet(joined("  ", strong(item.ID), plain(item.Title), faint("by "+item.Worker+", accepted by "+item.AcceptedBy)))
	}
	if len(r.Exempt) > 0 {
		pg.bullet(faint("exempt: "), commas(r.Exempt))
	}
	pg.boardKind(r.Board)
}

func boardKind(kind string) string {
	if kind == "signed" {
		return "This is a signed board: its writes are proved by keys."
	}
	return "This is an open board: whoever can push may act under any name."
}

func (pg *page) boardKind(kind string) {
	if kind != "" {
		pg.say(faint(boardKind(kind)))
	}
}

func (pg *page) consumedMerged(r *gate.ConsumeResult) {
	if len(r.Consumed) == 0 {
		pg.done(plain(fmt.Sprintf("Nothing to consume in %.12s", r.Head)))
	} else {
		pg.done(plain("Consumed "), commas(r.Consumed))
	}
	pg.reasons(r.Skipped)
}
