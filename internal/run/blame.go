package run

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"acop/internal/agent"
	"acop/internal/text"
	"acop/lease"
)

const (
	// suspectAfter is how many items may fail without changing anything before the command is suspected.
	suspectAfter = 3
	// mostRetries bounds the tries in a row of one item that end for a cause outside it, unless the run lasts for ever.
	mostRetries = 3
	// A run that lasts for ever backs off, from the first pause to the longest.
	firstPause, longestPause = 30 * time.Second, 15 * time.Minute
)

// blame decides whose fault a stage's failures are. No rule uses a stopwatch, since real agents retry a failing model
// for minutes before they exit. It does no input or output, and is safe for concurrent use.
//
// A failure that changed files is its item's. One that changed nothing is pending: other items go first, and it counts
// once one of them succeeds, or if no other is left.
type blame struct {
	// forever backs off where another run gives up.
	forever bool

	mu      sync.Mutex
	pending map[string]bool
	// running has the items whose tasks have not ended.
	running map[string]bool
	// said is the last pending failure.
	said string
	// shown holds the items that have failed while another went on to succeed.
	shown   map[string]bool
	retries map[string]*retry
	// stopped is a cause that no item can get past, such as a command that cannot start.
	stopped error
	// resume is when a run that lasts for ever tries again, after it has paused so many times in a row.
	resume time.Time
	pauses int
}

// retry is an item whose last tries ended for a cause outside it.
type retry struct {
	count int
	after time.Time
	cause error
}

func backOff(first time.Duration, times int) time.Duration {
	return min(first<<min(times, 16), longestPause)
}

// begin records that a task is under way, and returns what to call once its end has been judged.
func (b *blame) begin(id string) (end func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.running == nil {
		b.running = map[string]bool{}
	}
	b.running[id] = true
	return func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		delete(b.running, id)
	}
}

// unjudged lists the items whose tasks are under way. A task gives its lease back before its end is recorded here, and
// no other job may take the item in between. Ask for these first, and then for [blame.passedOver].
func (b *blame) unjudged() []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Sorted(maps.Keys(b.running))
}

// suspect records a failure that changed nothing.
func (b *blame) suspect(id, said string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.pending == nil {
		b.pending = map[string]bool{}
	}
	b.pending[id], b.said = true, said
}

// succeed records that the command works, and returns the items whose pending failures count now.
// They stay passed over until [blame.counted].
func (b *blame) succeed(id string) []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.pauses = 0
	if b.shown == nil {
		b.shown = map[string]bool{}
	}
	maps.Copy(b.shown, b.pending)
	delete(b.retries, id)
	return slices.Sorted(maps.Keys(b.pending))
}

func (b *blame) counted(id string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.pending, id)
}

// excuse records a try that ended for a cause outside the item.
func (b *blame) excuse(id string, cause error, now time.Time) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.retries == nil {
		b.retries = map[string]*retry{}
	}
	last := b.retries[id]
	if last == nil {
		b.retries[id] = &retry{count: 1, after: now, cause: cause}
		return
	}
	last.after, last.cause = now.Add(backOff(time.Second/2, last.count)), cause
	last.count++
}

// stop records a cause that no item can get past.
func (b *blame) stop(cause error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.stopped = cause
}

// isStalled reports whether the stage is to take nothing more for now.
func (b *blame) isStalled() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.stopped != nil || len(b.pending) >= suspectAfter
}

func (b *blame) givenUp(r *retry) bool { return !b.forever && r.count >= mostRetries }

// passedOver lists the items that are not to be taken now. soon says that time alone will free one.
func (b *blame) passedOver(now time.Time) (ids []string, soon bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	ids = slices.Collect(maps.Keys(b.pending))
	for id, r := range b.retries {
		if b.givenUp(r) || now.Before(r.after) {
			ids = append(ids, id)
			soon = soon || !b.givenUp(r)
		}
	}
	slices.Sort(ids)
	return ids, soon
}

// settle is called when the stage has nothing else to do. It returns the items whose pending failures count now, and
// says whether a pause has ended. onOffer tells which items could still be taken.
func (b *blame) settle(onOffer func(id string) bool, now time.Time) (guilty []string, resumed bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	before := len(b.pending)
	maps.DeleteFunc(b.pending, func(id string, _ bool) bool { return !onOffer(id) })
	maps.DeleteFunc(b.retries, func(id string, _ *retry) bool { return !onOffer(id) })
	if len(b.pending) < before {
		return nil, true
	}
	if b.areAtFault() && b.stopped == nil {
		return slices.Sorted(maps.Keys(b.pending)), false
	}
	switch {
	case !b.forever || (len(b.pending) == 0 && b.stopped == nil):
	case b.resume.IsZero():
		b.resume = now.Add(backOff(firstPause, b.pauses))
		b.pauses++
	case !now.Before(b.resume):
		b.pending, b.stopped, b.resume = nil, nil, time.Time{}
		return nil, true
	}
	return nil, false
}

// areAtFault judges the pending failures when no other item is left. Several say more about the command than about
// their items. An earlier success does not clear the command, whose quota may have ended since.
// A single one is its item's, unless the command's last words are about its credentials.
func (b *blame) areAtFault() bool {
	if len(b.pending) == 1 && !agent.IsDenial(b.said) {
		return true
	}
	for id := range b.pending {
		if !b.shown[id] {
			return false
		}
	}
	return len(b.pending) > 0 && len(b.pending) < suspectAfter
}

// cause says why the stage has left work undone that is no fault of its items, or returns nil.
func (b *blame) cause(what string) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.stopped != nil {
		return b.stopped
	}
	if len(b.pending) > 0 {
		items := strings.Join(slices.Sorted(maps.Keys(b.pending)), ", ")
		if len(b.pending) > 1 {
			items = "item after item (" + items + ")"
		}
		return &suspected{
			commandFailed("%s failed on %s and changed nothing, so none is set aside; the last: %s",
				what, items, text.Shorten(b.said, 300)).
				Hint("see to the command, its key, its quota or its set-up, and start again"),
		}
	}
	for _, id := range slices.Sorted(maps.Keys(b.retries)) {
		if r := b.retries[id]; b.givenUp(r) {
			return commandFailed("%s could not be done for %s, which is not set aside for that: %v", what, id, r.cause).
				Hint("repair the cause, and start again")
		}
	}
	return nil
}

// suspected says that the command, and not its items, seems to be at fault.
type suspected struct{ error }

func (s *suspected) Unwrap() error { return s.error }

func commandFailed(format string, args ...any) *lease.Error {
	return lease.Errorf(lease.CodeCommandFailed, format, args...)
}
