package issues_test

import (
	"context"
	"slices"
	"strings"
	"testing"

	"acop/fixtures"
	"acop/internal/admin"
	"acop/internal/engine"
	"acop/internal/host"
	"acop/internal/issues"
	"acop/internal/table"
	"acop/lease"
	"acop/verbs"
)

func TestMain(m *testing.M) {
	defer fixtures.Isolate()()
	m.Run()
}

// listing is a host on which only ann may write.
type listing struct {
	host.Host
	open []host.Issue
}

func (l *listing) Issues(context.Context, string) ([]host.Issue, error) {
	return slices.Clone(l.open), nil
}

func (l *listing) CanWrite(_ context.Context, login string) (bool, error) { return login == "ann", nil }

type world struct {
	*testing.T
	*listing
	tracker issues.Tracker
	dir     string
}

func newWorld(t *testing.T, open ...host.Issue) world {
	t.Helper()
	t.Parallel()
	w := world{T: t, listing: &listing{open: open}, dir: fixtures.Repo(t)}
	options := engine.Options{Dir: w.dir, Agent: "ann"}
	if _, err := table.Init(t.Context(), options, admin.InitRequest{Local: true}); err != nil {
		t.Fatal(err)
	}
	board, err := table.Open(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = board.Close() })
	w.tracker = issues.Tracker{Host: w.listing, Board: board, Label: "for agents"}
	return w
}

func (w world) look() *issues.Outcome {
	w.Helper()
	outcome, err := w.tracker.Look(w.Context())
	if err != nil {
		w.Fatal(err)
	}
	return outcome
}

func (w world) show(id string) *verbs.ShowResult {
	w.Helper()
	shown, err := verbs.Show.Call(w.Context(), w.tracker.Board, verbs.ItemRequest{ID: id})
	if err != nil {
		w.Fatal(err)
	}
	return shown
}

func (w world) wantSettled() {
	w.Helper()
	tip := fixtures.Git(w.T, w.dir, "rev-parse", "refs/acop/state")
	if outcome := w.look(); outcome.Changed > 0 || fixtures.Git(w.T, w.dir, "rev-parse", "refs/acop/state") != tip {
		w.Errorf("a second look wrote to the board: %+v", outcome)
	}
}

func TestOnlyWhatAWriterVouchedForReachesTheBoard(t *testing.T) {
	w := newWorld(t,
		host.Issue{Number: 1, Title: "One", Body: "seen<!-- bad -->", Author: "eve", LabelledBy: "ann"},
		host.Issue{Number: 2, Title: "Two", Author: "ann", LabelledBy: "eve"},
		host.Issue{Number: 3, Title: "Three", Author: "ann"},
		host.Issue{Number: 4, Title: "Four", Author: "eve", LabelledBy: "ann", Reworded: true})
	if outcome := w.look(); !slices.Equal(outcome.Open, []string{"issue-1"}) || len(outcome.LeftOut) != 3 {
		t.Fatalf("got %+v", outcome)
	}
	w.wantSettled()
	w.open[0].Title, w.open[0].Body = "bad", "bad"
	w.open[0].Comments = []host.Comment{
		{Author: "eve", Body: "bad"}, {Author: "ann", Body: "bad\n<!-- acop reply -->"}, {Author: "ann", Body: "added"},
	}
	w.look()
	item := w.show("issue-1").WorkItem
	if words := item.Title + item.Summary; strings.Contains(words, "bad") ||
		!strings.Contains(words, "seen") || !strings.Contains(words, "added") {
		t.Errorf("an agent would read %q", words)
	}
	w.wantSettled()
}

func TestAnItemFollowsItsIssue(t *testing.T) {
	one := host.Issue{Number: 1, Title: "One", Author: "ann", LabelledBy: "ann"}
	two := host.Issue{Number: 2, Title: "Two", Body: "Depends on #1 and #9", Author: "ann", LabelledBy: "ann"}
	w := newWorld(t, two, one)
	w.look()
	if after := w.show("issue-2").After; !slices.Equal(after, []string{"issue-1"}) {
		t.Errorf("issue-2 comes after %v", after)
	}
	w.wantSettled()
	for _, title := range []string{"Uno", "Eins"} {
		w.open = nil
		w.look()
		if status := w.show("issue-1").WorkItem.Status; status != lease.Blocked {
			t.Errorf("the item of a closed issue is %s", status)
		}
		w.wantSettled()
		one.Title = title
		w.open = []host.Issue{one}
		w.look()
		if item := w.show("issue-1").WorkItem; item.Status != lease.Ready || item.Title != title {
			t.Errorf("the item of a reopened issue is %+v", item)
		}
	}
}
