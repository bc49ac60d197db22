package transcript

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"acop/internal/agent"
)

func open(t *testing.T, s *Store, round string) *Writer {
	t.Helper()
	w, err := s.open(round, "work")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { finish(t, w) })
	return w
}

func finish(t *testing.T, w *Writer) {
	t.Helper()
	if err := w.Close(); err != nil {
		t.Error(err)
	}
}

func say(w *Writer, text string) { w.Add(agent.Event{Type: agent.EventOutput, Text: text}) }

// drain returns the texts after a position, and moves it.
func drain(t *testing.T, s *Store, at *Position, rounds ...string) (texts []string) {
	t.Helper()
	for {
		events, next, err := s.Read(rounds, *at)
		if err != nil {
			t.Fatal(err)
		}
		if *at = next; len(events) == 0 {
			return texts
		}
		for _, event := range events {
			texts = append(texts, event.Text)
		}
	}
}

func TestAReaderGetsEachEventOnceAcrossSegmentsAndRounds(t *testing.T) {
	s := &Store{t.TempDir()}
	var at Position
	var want, got []string
	for _, round := range []string{"../api", "../api-r2"} {
		w := open(t, s, round)
		w.segmentBytes = 300
		for i := range 40 {
			want = append(want, round+strconv.Itoa(i))
			say(w, want[len(want)-1])
			if i%3 == 0 {
				got = append(got, drain(t, s, &at, "../api", "../api-r2")...)
			}
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	late := drain(t, s, &Position{}, "../api")
	if len(late) > 1+segmentsKept*4 || !strings.Contains(late[0], "dropped") || late[len(late)-1] != "../api39" {
		t.Errorf("a late reader got %q", late)
	}
}

func TestTwoWritersBesideAReaderLoseNothing(t *testing.T) {
	s := &Store{t.TempDir()}
	var writers sync.WaitGroup
	for range 2 {
		w := open(t, s, "api")
		writers.Go(func() {
			for range 50 {
				say(w, "line")
			}
		})
	}
	var at Position
	got := drain(t, s, &at, "api")
	writers.Wait()
	if got = append(got, drain(t, s, &at, "api")...); len(got) != 100 {
		t.Errorf("got %d events", len(got))
	}
}

func TestSecretsAreMaskedAndHalfALineIsPassedOver(t *testing.T) {
	s := &Store{t.TempDir()}
	w := open(t, s, "api")
	if err := os.WriteFile(segmentAt(w.dir, 0).path, []byte(`{"type":"out`), 0o600); err != nil {
		t.Fatal(err)
	}
	var at Position
	if got := drain(t, s, &at, "api"); len(got) > 0 {
		t.Errorf("half a line gave %q", got)
	}
	say(w, "token ghp_"+strings.Repeat("a1B2", 9))
	if got := drain(t, s, &at, "api"); !slices.Equal(got, []string{"token ***"}) {
		t.Errorf("got %q", got)
	}
}

func TestPruningSparesWhatRuns(t *testing.T) {
	for name, c := range map[string]struct {
		later time.Duration
		room  int64
		kept  int
	}{"within bounds": {time.Hour, mostBytes, 1}, "old": {keptFor, mostBytes, 0}, "large": {time.Hour, 10, 0}} {
		s := &Store{t.TempDir()}
		ended := open(t, s, "ended")
		say(ended, "a")
		finish(t, ended)
		say(open(t, s, "running"), "b")
		if err := s.prune(time.Now().Add(c.later), c.room); err != nil {
			t.Fatal(err)
		}
		if len(drain(t, s, &Position{}, "ended")) != c.kept || len(drain(t, s, &Position{}, "running")) != 1 {
			t.Errorf("%s: the wrong transcripts are left", name)
		}
	}
}
