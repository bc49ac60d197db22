package run

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"acop/internal/engine"
	"acop/lease"
	"acop/verbs"
)

// ordersPoll is when the owner is asked for orders, if nothing else has heard from it. A loop's own poll comes sooner.
const ordersPoll = longestPoll + 5*time.Second

// serverPoll is shorter, since an order through a server leaves no trace in the clone.
const serverPoll = 3 * time.Second

// orders brings what people tell and pause to the running jobs of a run, with one read for all of them.
// The zero value is ready for use, and does nothing while it has no job.
type orders struct {
	mu   sync.Mutex
	jobs map[*job]bool
	// joined says that a job has yet to get its first orders.
	joined bool
}

// follow passes a job its orders until stop is called.
func (o *orders) follow(ctx context.Context, board engine.Service, j *job) (stop func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.jobs == nil {
		o.jobs = map[*job]bool{}
		go o.run(context.WithoutCancel(ctx), board)
	}
	o.jobs[j], o.joined = true, true
	return func() {
		o.mu.Lock()
		defer o.mu.Unlock()
		delete(o.jobs, j)
	}
}

// current retires the goroutine if there are no jobs.
func (o *orders) current() (jobs []*job, joined bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.jobs) == 0 {
		o.jobs = nil
	}
	joined, o.joined = o.joined, false
	return slices.Collect(maps.Keys(o.jobs)), joined
}

func (o *orders) run(ctx context.Context, board engine.Service) {
	read, asked, poll := "", time.Now(), ordersPoll
	if engine.Direct(board) == nil {
		poll = serverPoll
	}
	for {
		time.Sleep(5 * glance)
		jobs, joined := o.current()
		if len(jobs) == 0 {
			return
		}
		var ids []string
		for _, j := range jobs {
			ids = append(ids, j.id)
		}
		var found *verbs.OrdersResult
		var err error
		switch tip, heard := (boardSource{board: board}).Seen(); {
		case tip != "" && (tip != read || joined):
			read = tip
			found, err = verbs.OrdersSeen(ctx, board, ids)
		case time.Since(heard) > poll && time.Since(asked) > poll:
			asked = time.Now()
			found, err = verbs.Orders.Call(ctx, board, verbs.OrdersRequest{IDs: ids})
		default:
			continue
		}
		if err != nil {
			read = "" // The next look tries again. An outage is the renewals' to report.
			continue
		}
		for _, j := range jobs {
			j.obey(found.Items[j.id])
		}
	}
}

// isUnheard reports whether a run's outcome was refused for a message that it has missed.
func isUnheard(err error) bool { return lease.HasReason(err, verbs.ReasonUnheard) }
