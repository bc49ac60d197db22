package run

import (
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"acop/internal/run/survey"
	"acop/internal/ui"
)

func TestOnlyADeadRunOfThisCloneLosesItsLeases(t *testing.T) {
	open := func(dir string) *record {
		r, err := openRecord(dir)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(r.close)
		return r
	}
	dir := t.TempDir()
	first, second, elsewhere := open(dir), open(dir), open(t.TempDir())
	mark, unmark := first.newMark()
	if first.isAbandoned(mark) || second.isAbandoned(mark) {
		t.Error("a live run's lease can be taken")
	}
	unmark()
	if !first.isAbandoned(mark) || second.isAbandoned(mark) {
		t.Error("only its own run knows that a task has ended")
	}
	first.close()
	if !second.died(mark) {
		t.Error("a dead run keeps its lease")
	}
	if elsewhere.died(mark) || second.died("ship-"+second.place()+"-unknown-1") || second.died("intent-c-1") {
		t.Error("a lease can be taken without proof")
	}
}

func TestAFrameFitsItsTerminalAndKeepsTextInert(t *testing.T) {
	v := &liveView{out: io.Discard, log: io.Discard}
	for n := range 30 {
		v.Begin(working, fmt.Sprint("item-", n))
		v.Output(working, fmt.Sprint("item-", n), "\x1b]0;title\a"+strings.Repeat("界", 90))
	}
	stuck := survey.Left{ID: "stuck", Reason: "two\nlines\x1b[2J", NeedsPerson: true}
	v.Board(&survey.Snapshot{Claimable: []string{"next-up"}, Left: []survey.Left{stuck}})
	frame := v.compose(time.Now(), 60, 12)
	var shown strings.Builder
	for _, line := range frame {
		painted := ui.Screen{}.Paint(line)
		shown.WriteString(painted)
		if line.Width() > 60 || strings.ContainsAny(painted, "\x1b\a\n") {
			t.Errorf("line %q", painted)
		}
	}
	for _, want := range []string{"item-0", "and 23 more", "next-up", "stuck"} {
		if len(frame) != 12 || !strings.Contains(shown.String(), want) {
			t.Errorf("%d lines, which should have %q: %s", len(frame), want, shown.String())
		}
	}
}
