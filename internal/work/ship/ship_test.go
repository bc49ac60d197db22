package ship

import (
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"acop/internal/ui"
)

func counts(turns []turn) (n [stages]int) {
	for _, t := range turns {
		n[t.stage]++
	}
	return n
}

func TestPlannerStartsOneTurnForEachThingOnOffer(t *testing.T) {
	var p planner
	now := time.Now()
	board := &survey{tip: "1", claimable: []string{"a", "b"}, reviewable: []string{"c", "d", "e", "f"}, accepted: []string{"g", "h"}}
	if got := counts(p.plan(board, 3, now)); got != [stages]int{2, 3, 1, 0} {
		t.Errorf("started %v", got)
	}
	if again := p.plan(board, 3, now); len(again) > 0 {
		t.Errorf("started %v for what is about to be taken", counts(again))
	}
	// Both have their leases, and one has completed its item and tidies up.
	p.plan(&survey{tip: "2", leased: map[int]bool{1: true, 2: true}}, 3, now)
	if got := counts(p.plan(&survey{tip: "3", claimable: []string{"i", "j"}}, 3, now)); got != [stages]int{1, 0, 0, 0} {
		t.Errorf("started %v with one job free", got)
	}
}

func TestPlannerRepeatsNoLandingForARenewal(t *testing.T) {
	var p planner
	now := time.Now()
	starts := func(tip string, at time.Time, accepted ...string) bool {
		turns := p.plan(&survey{tip: tip, accepted: accepted}, 1, at)
		for _, started := range turns {
			p.end(started, true, false, at)
		}
		return len(turns) > 0
	}
	got := []bool{starts("1", now, "a"), starts("2", now, "a"), starts("3", now, "a", "b"), starts("3", now.Add(retryAfter), "a", "b")}
	if fmt.Sprint(got) != "[true false true true]" {
		t.Errorf("landed at first, after a renewal, after an acceptance, and later: %v", got)
	}
}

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
	if _, ours := second.turnOf(first.mark(1)); ours || second.died(first.mark(1)) {
		t.Error("a live run's lease can be taken")
	}
	first.close()
	if !second.died(first.mark(1)) {
		t.Error("a dead run keeps its lease")
	}
	if elsewhere.died(first.mark(1)) || second.died("ship-"+second.place()+"-unknown-1") || second.died("intent-c-1") {
		t.Error("a lease can be taken without proof")
	}
}

func TestAFrameFitsItsTerminalAndKeepsTextInert(t *testing.T) {
	v := &view{out: io.Discard, log: io.Discard}
	for n := range 30 {
		v.begin(working, fmt.Sprint("item-", n))
		v.output(working, fmt.Sprint("item-", n), "\x1b]0;title\a"+strings.Repeat("界", 90))
	}
	v.show(&survey{claimable: []string{"next-up"}, needs: []Wait{{"stuck", "two\nlines\x1b[2J"}}})
	frame := v.compose(time.Now(), 60, 12)
	var shown strings.Builder
	for _, line := range frame {
		painted := ui.Screen{}.Paint(line)
		if shown.WriteString(painted); line.Width() > 60 || strings.ContainsAny(painted, "\x1b\a\n") {
			t.Errorf("line %q", painted)
		}
	}
	for _, want := range []string{"item-0", "and 23 more", "next-up", "stuck"} {
		if len(frame) != 12 || !strings.Contains(shown.String(), want) {
			t.Errorf("%d lines, which should have %q: %s", len(frame), want, shown.String())
		}
	}
}
