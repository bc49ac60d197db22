package web

import (
	"context"
	"slices"
	"strings"

	"acop/internal/lazy"
	"acop/internal/process"
	"acop/internal/text"
	"acop/internal/transcript"
	"acop/lease"
	"acop/verbs"
)

// A longer output has a page of its own.
const longestOutputInline = 64 << 10

// checkOutput is as much as this machine has of what a check printed.
type checkOutput struct {
	Text string
	// OnlyEnd says that the start is missing. Kept says that this machine has more than the board.
	OnlyEnd, Kept bool
	// Elsewhere says that what is kept is too long for this page.
	Elsewhere bool
}

// Lines counts the lines of the text.
func (o checkOutput) Lines() int { return strings.Count(o.Text, "\n") + 1 }

// outputOf falls back on the board's record where the kept output is missing or cannot be read, and says so.
func (s *Site) outputOf(ctx context.Context, check *lease.Check, room int) checkOutput {
	output := checkOutput{Text: text.Printed(check.Output), OnlyEnd: process.IsCut(check.Output)}
	if !output.OnlyEnd {
		return output
	}
	kept, err := transcript.OutputOf(ctx, s.board.Repo(), check)
	switch {
	case kept == nil || err != nil:
	case len(kept.Text) > room:
		output.Elsewhere = true
	default:
		output = checkOutput{Text: kept.Text, OnlyEnd: kept.Cut, Kept: true}
	}
	return output
}

type outputContent struct {
	ID, Requirement string
	Check           *lease.Check
	Output          checkOutput
}

// showOutput shows all that is kept of one check's output.
func (s *Site) showOutput(v *visit) error {
	item, err := s.readItem(v)
	if err != nil {
		return err
	}
	name, all := v.r.URL.Query().Get("check"), proofs(nil, item.Completion)
	at := slices.IndexFunc(all, func(p proof) bool { return p.ID == name && p.Evidence.Check != nil })
	if at < 0 {
		return lease.Errorf(lease.CodeNotFound, "This item records no check %q.", name)
	}
	check := all[at].Evidence.Check
	content := outputContent{item.WorkItem.ID, name, check, s.outputOf(v.r.Context(), check, transcript.LongestOutput)}
	v.render(page{Template: "output", Title: "Output of " + name, Content: content, Reply: item.Reply})
	return nil
}

// A commit's subject on the board has its control characters spelled out already.
var spelledColours = lazy.Regexp(`\\x1b\[[0-9;]*m`)

func withoutColours(events []verbs.Event) {
	for i := range events {
		events[i].Subject = spelledColours().ReplaceAllString(events[i].Subject, "")
	}
}
