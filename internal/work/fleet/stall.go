package fleet

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"acop/internal/engine"
	"acop/internal/service"
	"acop/internal/text"
	"acop/lease"
)

const (
	// quickFailure is the time within which a run that fails may not have reached its item at all.
	quickFailure = 30 * time.Second
	// stallAfter is how many items may be in doubt before the fleet tries no more.
	stallAfter = 5
	// doubtLasts is how long an item in doubt is passed over, and so the pause of a caller who keeps asking.
	doubtLasts = 5 * time.Minute
)

// Stalled says that runs fail through no fault of the items. If they fail at once on item after item, it ends when a running
// job succeeds, or after a few minutes. If the branch fails a check, it ends when the branch moves.
// If the command cannot be started, it lasts.
type Stalled struct{ error }

// Unwrap returns the refusal, with its code and hint.
func (s *Stalled) Unwrap() error { return s.error }

// doubts tells an item's failure from that of the command, such as a spent quota. A run that fails at once puts its item
// in doubt: the failure does not count, and other items go first. The item is blamed once those show that the command works.
type doubts struct {
	mu      sync.Mutex
	open    map[string]doubt
	blamed  map[string]bool
	running int
	// red holds the items that wait for a repair of the branch. unstartable is set once the command could not be started.
	red         map[string]*redStart
	unstartable error
	// succeeded is when a run last did. said is the last doubted failure.
	succeeded time.Time
	said      string
}

type doubt struct{ taken, failed time.Time }

// doubt reports whether the job's failure is in doubt, and records it if so.
func (j *Job) doubt() bool {
	d := &j.doubts
	if !j.Loop || !j.atOnce || j.uncounted > 0 || service.IsLeaseGone(j.failure) {
		return false
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.open[j.ID()] = doubt{j.taken, time.Now()}
	d.said = j.lastWords()
	return true
}

// lastWords is the failure, with the last line of the command's output.
func (j *Job) lastWords() string {
	output := j.output.String()
	return strings.TrimSuffix(j.failure.Error()+": "+output[strings.LastIndexByte(output, '\n')+1:], ": ")
}

func (d *doubts) started(j *Job) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.running++; d.open == nil {
		d.open, d.blamed, d.red = map[string]doubt{}, map[string]bool{}, map[string]*redStart{}
	}
	if d.blamed[j.ID()] {
		j.uncounted = 1
	}
}

func (d *doubts) ended(j *Job) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.running--; j.failure == nil || j.setAside {
		delete(d.blamed, j.ID())
	}
	if j.failure != nil {
		return
	}
	// A run that began before a failure proves nothing about it.
	d.succeeded = time.Now()
	for id, doubt := range d.open {
		if j.taken.After(doubt.taken) {
			d.blame(id)
		}
	}
}

func (d *doubts) blame(id string) {
	delete(d.open, id)
	d.blamed[id] = true
}

func (d *doubts) items() []string {
	d.mu.Lock()
	defer d.mu.Unlock()
	maps.DeleteFunc(d.open, func(_ string, doubt doubt) bool { return time.Since(doubt.failed) > doubtLasts })
	return slices.Sorted(maps.Keys(d.open))
}

// forget drops the doubts about items that are no longer on offer.
func (d *doubts) forget(ids []string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, id := range ids {
		delete(d.open, id)
		delete(d.red, id)
	}
}

// settle decides when only items in doubt are left to claim, and returns nil if they are to be tried again.
// One item is not item after item, and neither are two that failed while others went on to succeed.
func (d *doubts) settle(noWork error) error {
	d.mu.Lock()
	if d.running > 0 {
		d.mu.Unlock()
		return noWork
	}
	outlived := !slices.ContainsFunc(slices.Collect(maps.Values(d.open)), func(doubt doubt) bool { return doubt.taken.After(d.succeeded) })
	if len(d.open) > 2 || (len(d.open) == 2 && !outlived) {
		d.mu.Unlock()
		return d.stalled()
	}
	defer d.mu.Unlock()
	for id := range d.open {
		d.blame(id)
	}
	return nil
}

func (d *doubts) stalled() error {
	ids := d.items()
	d.mu.Lock()
	defer d.mu.Unlock()
	return &Stalled{commandFailed("runs failed at once on item after item (%s), so none is set aside; the last: %s",
		strings.Join(ids, ", "), text.Shorten(d.said, 300)).Hint("see to the command, its quota or its set-up, and start again")}
}

// offOffer returns those of the items that are neither ready nor held.
func (f *Fleet) offOffer(ctx context.Context, ids []string) (gone []string) {
	for _, id := range ids {
		item, err := engine.ShowSeen(ctx, f.Board, id)
		if err == nil && item.WorkItem.Status != lease.Ready && !item.WorkItem.Status.Held() {
			gone = append(gone, id)
		}
	}
	return gone
}
