package run

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"acop/internal/agent"
	"acop/internal/engine"
	"acop/internal/git"
	"acop/internal/run/survey"
	"acop/internal/service"
	"acop/internal/settings"
	"acop/internal/ui"
	"acop/lease"
	"acop/verbs"
)

// unclaimedFor is how long a loop of reviews waits for somebody to start on ready work. A runner looks more often.
const unclaimedFor = longestPoll + 5*time.Second

// Batch says how many reviews to run.
type Batch struct {
	Loop     bool `flag:"loop" help:"keep reviewing until no review waits and no work is under way"`
	Parallel int  `flag:"jobs,positive" help:"run up to <N> reviews at once (default: 1, or with --loop fleet.jobs)"`
}

// Review is the stage that runs a command on completed work, and records its verdict.
type Review struct {
	Board   engine.Service
	Repo    *git.Repo
	Command Command
	Streams *Streams
	// Settings are those of the run's own checkout.
	Settings *settings.File
	// Setup is a shell command that runs before it.
	Setup string
	// Request says which review to take, and for how long.
	Request *verbs.ReviewRequest
	Batch
	// TimeLimit of zero is none.
	TimeLimit time.Duration
	// Patience has the clock that ends leases, and that of a loop's pauses.
	Patience service.Patience
	View     View

	*shared
	// fallback has no Args unless fleet.fallback is a preset: a shell command for work gives no verdict.
	fallback Command
	marks    *record
	blame    blame
	// workedHere says that the run's other stages wait for work, so this one need not.
	workedHere bool
	// into is the branch from which the work starts, if not the main one.
	into string

	// unrecorded holds each [givenVerdict] that the host did not take, by the round that it is about. To ask
	// again would cost a run, and could turn a rejection into an acceptance.
	unrecorded sync.Map

	mu          sync.Mutex
	result      ReviewResult
	lastFailure error
}

// Name is part of [Stage].
func (r *Review) Name() string { return reviewing }

// Jobs is part of [Stage].
func (r *Review) Jobs() int { return max(r.Parallel, 1) }

// Run is acop review with a command. When ctx ends it takes no more, and waits for the commands.
func (r *Review) Run(ctx context.Context) (*ReviewResult, error) {
	r.shared = &shared{file: r.Settings, view: r.View}
	r.result = ReviewResult{Reply: engine.Reply{ProtocolVersion: lease.Version}, Reviews: []Verdict{}}
	var err error
	if r.Loop {
		err = r.loop(ctx)
	} else {
		err = cmp.Or(Once(ctx, r, r.View), r.lastFailure)
	}
	if ctx.Err() != nil {
		err = commandFailed("interrupted").Hint("acop status")
	}
	r.notifier.end(notice{Message: "ran " + ui.Counted(len(r.result.Reviews), "review")}, err)
	return &r.result, err
}

func (r *Review) loop(ctx context.Context) error {
	if err := checkBoard(ctx, r.Board); err != nil {
		return err
	}
	if err := r.chooseFallback(); err != nil {
		return err
	}
	runner := Runner{
		Source: boardSource{
			board: r.Board,
		},
		Stages: []Stage{r},
		View:   r.notify(r.Repo, false),
		Now:    r.Patience.Now,
		Sleep:  r.Patience.Sleep,
	}
	if err := runner.Run(ctx); err != nil {
		return err
	}
	return cmp.Or(r.blame.cause("the review"), budgetRefusal(runner.board, lease.Completed))
}

func (r *Review) chooseFallback() error {
	fallback, err := ParseCommand(r.file.Fleet.Fallback)
	if fallback.Preset != nil {
		r.fallback = fallback
	}
	return err
}

func (r *Review) command() (command Command, awake bool) {
	return r.rests.awake(time.Now(), r.Command, r.fallback)
}

func (r *Review) isResting() bool {
	_, awake := r.command()
	return !awake
}

// Offers is part of [Stage]. Another's review is worth waiting for, since its lease may lapse.
func (r *Review) Offers(board *survey.Snapshot) Offers {
	if r.blame.isStalled() {
		return Offers{}
	}
	except, soon := r.blame.passedOver(time.Now())
	offers := Offers{IDs: without(board.Reviewable, except), Version: board.Tip}
	switch {
	case soon || board.Budget.Awaited || len(board.Reviews) > 0 || (len(board.Claims) > 0 && !r.workedHere):
		offers.Patience = Indefinitely
	case board.Counts.Ready > 0 && !r.workedHere:
		offers.Patience = unclaimedFor
	}
	if r.isResting() {
		return offers.postponed()
	}
	return offers
}

// Take is part of [Stage].
func (r *Review) Take(ctx context.Context, _ Offers) (Task, error) {
	req := *r.Request
	req.ForRun = true
	req.Except = r.blame.unjudged()
	passedOver, _ := r.blame.passedOver(time.Now())
	req.Except = append(req.Except, passedOver...)
	mark, unmark := r.marks.newMark()
	req.IntentID = mark
	asked := time.Now()
	taken, err := verbs.Review.Call(ctx, r.Board, req)
	if err != nil {
		unmark()
		return nil, err
	}
	return &reviewTask{stage: r, taken: taken, asked: asked, mark: mark, unmark: unmark}, nil
}

// Settle is part of [Settler].
func (r *Review) Settle(ctx context.Context, board *survey.Snapshot) (bool, error) {
	guilty, resumed := r.blame.settle(func(id string) bool { return slices.Contains(board.Reviewable, id) }, time.Now())
	return resumed || len(guilty) > 0, r.count(ctx, guilty)
}

// count holds pending failures against their items' reviews.
func (r *Review) count(ctx context.Context, ids []string) error {
	for _, id := range ids {
		result, err := verbs.Blame.Call(ctx, r.Board, verbs.BlameRequest{ID: id, Stage: lease.StageReview})
		if err != nil {
			return err
		}
		r.blame.counted(id)
		if !result.SetAside {
			continue
		}
		r.mu.Lock()
		for i, verdict := range slices.Backward(r.result.Reviews) {
			if verdict.WorkItem.ID == id {
				r.result.Reviews[i].SetAside = true
				break
			}
		}
		r.mu.Unlock()
	}
	return nil
}

// byPeople stands in for the reviews of a run that has no command for them.
type byPeople struct{}

func (byPeople) Name() string { return reviewing }
func (byPeople) Jobs() int    { return 0 }

func (byPeople) Offers(board *survey.Snapshot) Offers {
	if board.Counts.Completed == 0 {
		return Offers{}
	}
	return Offers{Patience: Indefinitely}
}

func (byPeople) Take(context.Context, Offers) (Task, error) { return nil, ErrNothingDone }

// Verdict is what one review came to.
type Verdict struct {
	WorkItem lease.WorkItem `json:"work_item"`
	// Verdict is accept or reject, or else "" and Reason says why.
	Verdict string `json:"verdict"`
	Reason  string `json:"reason,omitempty"`
	// Successor is the item that follows a rejection.
	Successor string `json:"superseded_by,omitempty"`
	// SetAside says that the review now waits for a person.
	SetAside bool `json:"set_aside,omitempty"`
}

// ReviewResult is what some reviews came to.
type ReviewResult struct {
	engine.Reply
	// WorkItem and Verdict are those of the last review.
	WorkItem *lease.WorkItem `json:"work_item"`
	Verdict  string          `json:"verdict"`
	Reviews  []Verdict       `json:"reviews"`
}

// Render writes a line for each verdict, and for each review that waits for a person.
func (r *ReviewResult) Render(pg *ui.Page) {
	if len(r.Reviews) == 0 {
		pg.Say(ui.Plain("No review waits for you."))
	}
	for _, review := range r.Reviews {
		switch id := review.WorkItem.ID; {
		case review.Verdict == agent.Accept:
			pg.Done(ui.Plain("Accepted "), ui.Strong(id))
		case review.Verdict == agent.Reject:
			pg.Done(ui.Plain("Rejected "), ui.Strong(id), ui.Plain("; the next round is "), ui.Strong(review.Successor))
		case review.SetAside:
			pg.Bullet(ui.Toned(ui.ToneWarning, "no verdict, so it waits for a person: "), ui.Command("notes", id))
		}
	}
}
