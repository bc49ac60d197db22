package run

import (
	"bytes"
	"context"
	"encoding/json"
	"sync"
	"time"

	"acop/internal/process"
	"acop/internal/secret"
	"acop/verbs"
)

// The events of which fleet.notify is told.
const (
	noticeNeedsPerson = "needs_person"
	noticeRest        = "rest"
	noticeBudget      = "budget_spent"
	noticeEnd         = "ended"
)

// notifyLimit bounds one run of fleet.notify, and the wait for all that are left when the run ends.
const notifyLimit = 30 * time.Second

// notice is the input of fleet.notify.
type notice struct {
	Event   string    `json:"event"`
	At      time.Time `json:"at_utc"`
	ID      string    `json:"work_item_id,omitempty"`
	Message string    `json:"message"`
	Until   time.Time `json:"until,omitzero"`
	// Landed and Waiting come with the end of acop ship.
	Landed  []string `json:"landed,omitempty"`
	Waiting []Wait   `json:"waiting,omitempty"`
}

// notifier runs fleet.notify for one notice after another, so that a slow command holds up no work.
// A nil notifier tells nobody.
type notifier struct {
	command, dir string
	view         View
	ctx          context.Context
	cancel       func()

	mu sync.Mutex
	// last is closed once the newest notice has been given.
	last chan struct{}
}

func startNotifier(command, dir string, view View) *notifier {
	n := &notifier{command: command, dir: dir, view: view, last: make(chan struct{})}
	n.ctx, n.cancel = context.WithCancel(context.Background())
	close(n.last)
	return n
}

func (n *notifier) send(message notice) {
	if n == nil {
		return
	}
	message.At, message.Message = time.Now().UTC(), secret.Redact(message.Message)
	n.mu.Lock()
	defer n.mu.Unlock()
	before, given := n.last, make(chan struct{})
	n.last = given
	go func() {
		defer close(given)
		<-before
		if err := n.give(message); err != nil {
			n.view.Warning("", "fleet.notify failed: "+err.Error())
		}
	}()
}

func (n *notifier) give(message notice) error {
	input, err := json.Marshal(message)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(n.ctx, notifyLimit)
	defer cancel()
	said := &process.Tail{}
	if err := process.FeedShell(ctx, n.command, n.dir, bytes.NewReader(append(input, '\n')), said); err != nil {
		return commandFailed("%v: %s", err, shortLine(said.String()))
	}
	return nil
}

// end gives the last notice of a run, whose failure may be nil, and waits for all to be given.
func (n *notifier) end(last notice, failure error) {
	if n == nil {
		return
	}
	if verbs.IsBudgetSpent(failure) {
		n.send(notice{Event: noticeBudget, Message: failure.Error()})
	}
	last.Event = noticeEnd
	if failure != nil {
		last.Message += ": " + failure.Error()
	}
	n.send(last)
	giveUp := time.AfterFunc(notifyLimit, n.cancel)
	defer giveUp.Stop()
	defer n.cancel()
	n.mu.Lock()
	given := n.last
	n.mu.Unlock()
	<-given
}
