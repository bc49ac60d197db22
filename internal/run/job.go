package run

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"acop/internal/agent"
	"acop/internal/engine"
	"acop/internal/git"
	"acop/internal/secret"
	"acop/internal/text"
	"acop/internal/transcript"
	"acop/lease"
	"acop/verbs"
)

const longestActivity = 200

// job is what the tasks of work and of review share: the commands under one lease, their events, and what they cost.
type job struct {
	stageName, id string
	leaseID       string
	view          View
	held          *heldLease
	output        *output
	bill          *bill
	log           *transcript.Writer
	// tab is nil unless the run keeps a record in its clone.
	tab *tab
	// timeLimit bounds an attempt, unless it is zero. idleLimit bounds a preset's silence.
	timeLimit, idleLimit time.Duration
	// changed tells whoever supervises a command that one of the fields below has.
	changed chan struct{}

	// showing keeps an older activity from being written over a newer one.
	showing sync.Mutex

	mu       sync.Mutex
	activity lease.Activity
	// budget, usage and limit are those of the attempt under way.
	budget lease.Budget
	usage  lease.Usages
	limit  *agent.Event
	// ran says that it has come as far as its command.
	ran bool
	// overBudget counts the reports of usage since the budget was reached, with the one that reached it.
	overBudget int
	paused     bool
	// told holds the IDs of the messages that the agent has, or that wait in unread.
	told   map[string]bool
	unread []lease.Entry
}

// newJob needs [job.close]. clone may be nil.
func (s *shared) newJob(ctx context.Context, clone *git.Repo, stage, id string, streams *Streams) *job {
	learnSecrets(ctx, clone)
	j := &job{
		stageName: stage, id: id, view: s.view, idleLimit: s.file.Fleet.Idle(), bill: &s.bill,
		changed: make(chan struct{}, 1), told: map[string]bool{},
	}
	j.output = &output{streams: streams, line: j.printed}
	if clone == nil {
		return j
	}
	var err error
	if j.log, err = transcript.Open(clone, id, j.recordedStage()); err != nil {
		s.view.Warning(id, "no transcript is kept: "+err.Error())
	}
	return j
}

// recordedStage is the stage as records name it.
func (j *job) recordedStage() string {
	if j.stageName == reviewing {
		return lease.StageReview
	}
	return lease.StageWork
}

func (j *job) close() {
	j.closeTab()
	if err := j.log.Close(); err != nil {
		j.view.Warning(j.id, "the transcript is not whole: "+err.Error())
	}
}

// printed takes a line that a command has printed. With acop's own streams it has been shown already.
func (j *job) printed(line string) {
	j.log.Add(agent.Event{Type: agent.EventOutput, At: time.Now().UTC(), Text: line})
	if j.output.streams == nil {
		j.view.Output(j.stageName, j.id, line)
	}
}

// note adds acop's own word on the run.
func (j *job) note(format string, args ...any) {
	j.emit(agent.Event{Type: agent.EventNote, Text: fmt.Sprintf(format, args...)})
}

// emit hands an event to all who read them.
func (j *job) emit(event agent.Event) {
	event.At, event.Text = time.Now().UTC(), secret.Redact(event.Text)
	j.log.Add(event)
	// With acop's own streams, the answer goes to the standard output at the end.
	isAnswer := event.Type == agent.EventOutput && j.output.streams != nil
	if line := event.String(); line != "" && !isAnswer {
		j.view.Output(j.stageName, j.id, line)
	}
	j.update(func() {
		switch event.Type {
		case agent.EventActivity:
			j.activity.Text, j.activity.At = text.Shorten(text.Line(event.Text), longestActivity), event.At
		case agent.EventLimit:
			j.limit = &event
		case agent.EventUsage:
			j.usage = j.usage.With(event.Usage)
			if _, spent := j.budget.Less(j.usage.Total()); spent {
				j.overBudget++
			}
		}
	})
	if event.Type == agent.EventUsage {
		j.saveTab()
	}
	if event.Type == agent.EventUsage || event.Type == agent.EventActivity {
		j.show()
	}
}

// reach records the stage that the job has come to, and what it does there.
func (j *job) reach(stage, doing string) {
	j.update(func() {
		j.activity.Stage, j.activity.Text, j.activity.At = stage, secret.Redact(doing), time.Now().UTC()
	})
	j.show()
}

// show tells this clone at once what the next renewal will tell the others.
func (j *job) show() {
	j.showing.Lock()
	defer j.showing.Unlock()
	j.log.Show(transcript.Live{LeaseID: j.leaseID, Activity: *j.latest()})
}

func (j *job) update(change func()) {
	j.mu.Lock()
	defer j.mu.Unlock()
	change()
	select {
	case j.changed <- struct{}{}:
	default:
	}
}

// begin starts an attempt.
func (j *job) begin(budget lease.Budget) {
	j.closeTab()
	j.update(func() {
		j.budget, j.usage, j.limit, j.overBudget, j.ran = budget, nil, nil, 0, false
		j.activity = lease.Activity{StartedAt: time.Now().UTC()}
	})
	j.reach(lease.StageSetup, "setting up")
}

// used returns what the attempt has cost so far.
func (j *job) used() lease.Usages {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.Clone(j.usage)
}

func (j *job) hasRun() bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.ran
}

// budgetLeft is what the attempt may still use.
func (j *job) budgetLeft() (left lease.Budget, spent bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.budget.Less(j.usage.Total())
}

// latest is what a renewal carries.
func (j *job) latest() *lease.Activity {
	j.mu.Lock()
	defer j.mu.Unlock()
	latest := j.activity
	latest.Usage = slices.Clone(j.usage)
	return &latest
}

// obey takes the item's newest orders.
func (j *job) obey(orders verbs.ItemOrders) {
	j.update(func() {
		j.paused = j.paused || orders.Paused
		for _, message := range orders.Told {
			if !j.told[message.ID] {
				j.told[message.ID] = true
				j.unread = append(j.unread, message)
			}
		}
	})
}

// briefed records that the agent's brief has some messages.
func (j *job) briefed(messages []lease.Entry) {
	j.update(func() {
		for _, message := range messages {
			j.told[message.ID] = true
			j.unread = slices.DeleteFunc(j.unread, func(e lease.Entry) bool { return e.ID == message.ID })
		}
	})
}

// takeUnread returns the messages that the agent has yet to get, a paragraph each, or "".
func (j *job) takeUnread() string {
	j.mu.Lock()
	unread := j.unread
	j.unread = nil
	j.mu.Unlock()
	var news strings.Builder
	for _, message := range unread {
		said := strings.TrimSpace(message.Summary + "\n" + message.Details)
		j.note("%s says: %s", message.Author, text.Line(said))
		fmt.Fprintf(&news, "%s says: %s\n", text.Line(message.Author), text.Block(said))
	}
	return news.String()
}

// heard counts the messages that the agent has got.
func (j *job) heard() int {
	j.mu.Lock()
	defer j.mu.Unlock()
	return len(j.told) - len(j.unread)
}

func (j *job) isPaused() bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.paused
}

// pay records an attempt whose lease has ended without it, if there is anything to pay or to give back.
func (j *job) pay(ctx context.Context, board engine.Service, leaseID string, attempt *lease.Attempt) {
	if len(attempt.Usage) == 0 && j.budget == (lease.Budget{}) {
		return
	}
	_, err := verbs.Pay.Call(ctx, board, verbs.PayRequest{ID: j.id, LeaseID: leaseID, Attempt: attempt})
	if err != nil {
		j.view.Warning(j.id, "the run's usage was not recorded: "+err.Error())
	}
}
