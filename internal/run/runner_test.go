package run

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"acop/internal/run/survey"
	"acop/lease"
)

// toyBoard is a board in memory, and a whole stage on it: each ready item takes a minute.
type toyBoard struct {
	mu      sync.Mutex
	ready   []string
	done    []string
	version int
	// local is the version that the clone has seen. Only a write in the same clone changes it without a fetch.
	local                     *survey.Snapshot
	jobs, running, mostAtOnce int
	takes, fetches            int
	// refuse makes every take come to nothing, and down makes the owner unreachable.
	refuse, down bool
}

func newToyBoard(jobs int, ready ...string) *toyBoard {
	b := &toyBoard{jobs: jobs, ready: ready}
	b.see()
	return b
}

func (b *toyBoard) see() {
	b.local = &survey.Snapshot{Tip: fmt.Sprint(b.version), Claimable: slices.Clone(b.ready)}
}

// write changes the board, in the runner's clone or elsewhere.
func (b *toyBoard) write(here bool, change func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	change()
	if b.version++; here {
		b.see()
	}
}

func (b *toyBoard) Survey(_ context.Context, fresh, _ bool) (*survey.Snapshot, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if fresh && b.down {
		return nil, lease.Errorf(lease.CodeUnavailable, "the owner is down")
	}
	if fresh {
		b.fetches++
		b.see()
	}
	return b.local, nil
}

func (b *toyBoard) Seen() (string, time.Time) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.local.Tip, time.Time{}
}

func (b *toyBoard) Name() string { return "toying" }
func (b *toyBoard) Jobs() int    { return b.jobs }

func (b *toyBoard) Offers(board *survey.Snapshot) Offers {
	return Offers{IDs: board.Claimable, Version: board.Tip}
}

func (b *toyBoard) Take(context.Context, Offers) (Task, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.takes++
	if b.refuse || len(b.ready) == 0 {
		return nil, lease.Errorf(lease.CodeNoWork, "nothing to take")
	}
	task := toyTask{b, b.ready[0]}
	b.ready = b.ready[1:]
	b.running++
	b.mostAtOnce = max(b.mostAtOnce, b.running)
	b.version++
	b.see()
	return task, nil
}

type toyTask struct {
	board *toyBoard
	id    string
}

func (t toyTask) ID() string { return t.id }

func (t toyTask) Run(context.Context) error {
	time.Sleep(time.Minute)
	t.board.write(true, func() {
		t.board.running--
		t.board.done = append(t.board.done, t.id)
	})
	return nil
}

func (b *toyBoard) runner(forever bool) *Runner {
	view := &Lines{Print: func(string, string) {}, Status: func(string) {}}
	return &Runner{Source: b, Stages: []Stage{b}, Forever: forever, View: view}
}

// forever runs in the background until the test ends.
func (b *toyBoard) forever(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() { ended <- b.runner(true).Run(ctx) }()
	t.Cleanup(func() {
		cancel()
		if err := <-ended; err != nil {
			t.Error(err)
		}
	})
}

func (b *toyBoard) read(count *int) int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return *count
}

func TestEveryJobIsUsedAndNoneIsTakenInVain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, began := newToyBoard(3, "a", "b", "c", "d", "e", "f", "g"), time.Now()
		if err := b.runner(false).Run(t.Context()); err != nil {
			t.Fatal(err)
		}
		if took := time.Since(began); len(b.done) != 7 || b.mostAtOnce != 3 || b.takes != 7 || took != 3*time.Minute {
			t.Errorf("%d done in %v, with %d at once and %d takes", len(b.done), took, b.mostAtOnce, b.takes)
		}
	})
}

func TestARunAsksTheOwnerBeforeItEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newToyBoard(1)
		b.write(false, func() { b.ready = []string{"news"} })
		if err := b.runner(false).Run(t.Context()); err != nil || len(b.done) != 1 {
			t.Errorf("%d done: %v", len(b.done), err)
		}
	})
}

func TestAnIdleRunAsksFourTimesAMinuteAndWakesAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newToyBoard(1)
		b.forever(t)
		time.Sleep(time.Minute)
		before := b.read(&b.fetches)
		time.Sleep(10 * time.Minute)
		if asked := b.read(&b.fetches) - before; asked != 40 {
			t.Errorf("it asked %d times in ten minutes", asked)
		}
		b.write(true, func() { b.ready = []string{"local"} })
		time.Sleep(2 * glance)
		if b.read(&b.running) != 1 {
			t.Error("a write in the same clone did not wake it")
		}
	})
}

func TestAnOfferThatCameToNothingIsNotRepeatedSoon(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newToyBoard(1, "gated")
		b.refuse = true
		b.forever(t)
		time.Sleep(retryOffers - time.Second)
		early := b.read(&b.takes)
		time.Sleep(2 * time.Second)
		if late := b.read(&b.takes); early != 1 || late != 2 {
			t.Errorf("%d takes before the retry was due, and %d after", early, late)
		}
	})
}

func TestARunOutlastsAShortOutageOnly(t *testing.T) {
	for _, lasts := range []time.Duration{longestOutage / 2, 2 * longestOutage} {
		synctest.Test(t, func(t *testing.T) {
			b := newToyBoard(1)
			b.down = true
			back := time.AfterFunc(lasts, func() { b.write(false, func() { b.down = false }) })
			defer back.Stop()
			if err := b.runner(false).Run(t.Context()); (err != nil) != (lasts > longestOutage) {
				t.Errorf("after an outage of %v: %v", lasts, err)
			}
		})
	}
}
