package run

import (
	"cmp"
	"context"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"acop/internal/board"
	"acop/internal/checkout"
	"acop/internal/engine"
	"acop/internal/git"
	"acop/internal/run/survey"
	"acop/internal/service"
	"acop/internal/settings"
	"acop/internal/text"
	"acop/internal/ui"
	"acop/lease"
	"acop/verbs"
)

// The limits of a run that gives none.
const (
	defaultAttempts = 3
	defaultRounds   = 5
)

// Work is the stage that claims items, runs a command on each, and completes or releases it.
type Work struct {
	Board engine.Service
	// Repo is nil outside a repository. Dir is where the command runs, unless it has a worktree.
	Repo    *git.Repo
	Dir     string
	Command Command
	Streams *Streams
	Claim   verbs.ClaimRequest
	// Patience is for claims without Loop. Its clock is the one that ends leases.
	Patience service.Patience
	// Evidence lists the requirements that exit status 0 asserts.
	Evidence []string `flag:"evidence" help:"exit status 0 asserts requirement <REQ>, where it has no check; repeatable"`

	Worktree bool `flag:"worktree" help:"give each item its own worktree and branch (implied by --jobs above 1)"`
	Push     bool `flag:"push" help:"publish the work: checkpoints while it runs, and the commit with the completion"`
	Loop     bool `flag:"loop" help:"keep claiming until nothing more can become ready"`
	Parallel int  `flag:"jobs,positive" default:"1" help:"run up to <N> items at once"`

	MaxAttempts int `flag:"max-attempts,positive" default:"3" help:"set an item aside after <N> failed runs"`
	MaxRounds   int `flag:"max-rounds,positive" default:"5" help:"with --next, set an item aside once it was sent back <N> times"`
	// Setup and TimeLimit default to the settings.
	Setup     string        `flag:"setup" help:"run the shell <COMMAND> in each new worktree (default: fleet.setup)"`
	TimeLimit time.Duration `flag:"time-limit,positive" help:"stop a run after <DURATION>, as a failure (default: fleet.time-limit)"`
	// Into is the branch from which worktrees start, if not the main one.
	Into  string
	View  View
	Brief func(w io.Writer, item *verbs.ShowResult, forPreset bool) error

	*shared
	// rework and fallback have no Args unless they are set, and the run is a loop.
	rework, fallback Command
	marks            *record
	blame            blame
	// reviewedHere says that the run's other stages wait for reviews, so this one need not.
	reviewedHere bool
	// landsHere says that the run lands too, so the work has to pass landing's checks.
	landsHere bool
	// shield is the environment that hides a person's files from the command's git.
	shield []string
	starts startChecks
	// idleBehindReviews, if set, is called whenever a job has nothing to do but wait for a review.
	idleBehindReviews func()
	// beforeClaim, if set, brings the board up to date. branch, if set, may keep new work from starting.
	beforeClaim func(context.Context)
	branch      *closedBranch

	mu     sync.Mutex
	result WorkResult
	// firstFailure is that of the first run that failed, and bypass the first push that went round the review.
	firstFailure, bypass error
	// red holds the items that wait for their branch to move.
	red map[string]*redStart
	// toBranches says that the host takes published work only as branches.
	toBranches bool
}

// Name is part of [Stage].
func (w *Work) Name() string { return working }

// Jobs is part of [Stage].
func (w *Work) Jobs() int { return w.Parallel }

func (w *Work) single() bool { return !w.Loop && w.Parallel == 1 }

// prepare heeds the settings of the run's own checkout, which a worktree may lack.
func (w *Work) prepare(ctx context.Context) (err error) {
	w.shared = &shared{file: &settings.File{}, view: w.View}
	w.result = WorkResult{
		Reply:     engine.Reply{ProtocolVersion: lease.Version},
		Completed: []string{},
		SetAside:  []string{},
	}
	w.MaxAttempts, w.MaxRounds = cmp.Or(w.MaxAttempts, defaultAttempts), cmp.Or(w.MaxRounds, defaultRounds)
	if w.Repo == nil {
		return nil
	}
	// Settings that cannot be read are the completion's to report: the work may be to repair them.
	if file, err := settings.Load(ctx, w.Repo); err == nil {
		w.file, w.Push = file, file.Publishes(w.Push) != ""
		w.Setup, w.TimeLimit = cmp.Or(w.Setup, file.Fleet.Setup), cmp.Or(w.TimeLimit, file.Fleet.Limit())
	}
	if !w.Loop {
		return nil
	}
	if w.rework, err = ParseCommand(w.file.Fleet.Rework); err != nil {
		return err
	}
	w.fallback, err = ParseCommand(w.file.Fleet.Fallback)
	return err
}

// preferred is who does an attempt, unless it rests. again says that an earlier one has failed, or was sent back.
func (w *Work) preferred(again bool) Command {
	if again && w.rework.Args != nil {
		return w.rework
	}
	return w.Command
}

func (w *Work) commandFor(again bool) (command Command, awake bool) {
	return w.rests.awake(time.Now(), w.preferred(again), w.fallback)
}

// isResting reports whether a claim might get an item that nobody can work on now.
func (w *Work) isResting() bool {
	_, fresh := w.commandFor(false)
	_, again := w.commandFor(true)
	return !fresh || !again
}

// Run is acop run. When ctx ends it claims no more, and waits for the commands, which have been sent the signal.
func (w *Work) Run(ctx context.Context) (*WorkResult, error) {
	if err := w.prepare(ctx); err != nil {
		return nil, err
	}
	if !w.single() {
		unshield, err := w.protectCheckout(ctx)
		if err != nil {
			return nil, err
		}
		defer unshield()
	}
	var err error
	if w.Loop {
		err = w.loop(ctx)
	} else {
		err = cmp.Or(Once(ctx, w, w.View), w.firstFailure)
	}
	if ctx.Err() != nil && !w.single() {
		err = commandFailed("interrupted, after completing %d items", len(w.result.Completed)).Hint("acop status")
	}
	err = cmp.Or(err, w.bypass)
	w.notifier.end(notice{Message: "completed " + ui.Counted(len(w.result.Completed), "item")}, err)
	return &w.result, err
}

func (w *Work) loop(ctx context.Context) error {
	if err := checkBoard(ctx, w.Board); err != nil {
		return err
	}
	runner := Runner{Source: boardSource{w.Board, w.scope(), w.Parallel}, Stages: []Stage{w}}
	runner.View = w.notify(w.Repo, false)
	if err := runner.Run(ctx); err != nil {
		return err
	}
	return cmp.Or(w.cause(), budgetRefusal(runner.board, lease.Ready))
}

// checkBoard refuses, before any work, a board on which attempts cannot be counted.
func checkBoard(ctx context.Context, service engine.Service) error {
	direct := engine.Direct(service)
	if direct == nil {
		return nil
	}
	_, err := engine.ReadFresh(ctx, direct, func(v *engine.View) (*engine.Reply, error) {
		return &engine.Reply{}, verbs.NeedAttempts(v)
	})
	return err
}

func (w *Work) scope() survey.Request {
	claim := w.Claim
	return survey.Request{
		Label:  claim.Label,
		Parent: claim.Parent,
		Branch: claim.Branch,
		Repo:   claim.Repo,
		For:    claim.For,
		Ahead:  claim.Ahead,
		InTurn: claim.InTurn,

		ReviewRoom: claim.ReviewRoom != nil,
	}
}

// cause says why work is left undone through no fault of its own, or returns nil.
func (w *Work) cause() error {
	if cause := w.blame.cause("the command"); cause != nil {
		return cause
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	ids := slices.Sorted(maps.Keys(w.red))
	if len(ids) == 0 {
		return nil
	}
	return commandFailed("%s, so no item is set aside (%s)", w.red[ids[0]], listed(ids)).Hint(redStartHint)
}

func listed(ids []string) string { return text.Shorten(strings.Join(ids, ", "), 300) }

func (w *Work) passedOver() (ids []string, soon bool) {
	ids, soon = w.blame.passedOver(time.Now())
	w.mu.Lock()
	defer w.mu.Unlock()
	return append(ids, slices.Sorted(maps.Keys(w.red))...), soon
}

// Offers is part of [Stage].
func (w *Work) Offers(board *survey.Snapshot) Offers {
	w.branch.heed(board)
	if w.blame.isStalled() || w.branch.isClosed() {
		return Offers{}
	}
	if w.idleBehindReviews != nil && board.BehindReviews && !board.Paused && len(board.Claims) < w.Parallel {
		w.idleBehindReviews()
	}
	except, soon := w.passedOver()
	offers := Offers{IDs: without(board.Claimable, except), More: board.Unread, Version: board.Tip}
	waitsForOthers := board.OthersAtWork && board.Counts.Ready > len(except)
	if w.reviewedHere {
		waitsForOthers = board.OthersAtWork && board.Counts.Ready+board.Counts.Blocked > len(except)
	}
	waitsForOthers = waitsForOthers || board.Queued
	if soon || len(board.Claims) > 0 || waitsForOthers || board.Budget.Awaited || (board.Opening && !w.reviewedHere) {
		offers.Patience = Indefinitely
	}
	if w.isResting() {
		return offers.postponed()
	}
	return offers
}

func without(ids, except []string) []string {
	return slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return slices.Contains(except, id) })
}

// Take is part of [Stage].
func (w *Work) Take(ctx context.Context, _ Offers) (Task, error) {
	if w.branch.isClosed() {
		return nil, lease.Errorf(lease.CodeNoWork, "the branch refuses pushes")
	}
	if w.beforeClaim != nil {
		w.beforeClaim(ctx)
	}
	req := w.Claim
	req.ForRun = true
	req.LongestChain = req.LongestChain || !w.single()
	except := w.blame.unjudged()
	passedOver, _ := w.passedOver()
	except = append(except, passedOver...)
	if len(except) > 0 {
		req.Except = &except
	}
	if w.Repo != nil && !w.Worktree {
		var err error
		if req.StartCommit, err = w.Repo.Resolve(ctx, "HEAD"); err != nil {
			return nil, err
		}
	}
	mark, unmark := w.marks.newMark()
	req.IntentID = mark
	var asked time.Time
	claim, err := service.WaitForClaim(ctx, w.Patience, func() (*verbs.ClaimResult, error) {
		asked = time.Now()
		return w.claim(ctx, req)
	})
	if err != nil {
		unmark()
		return nil, err
	}
	return &workTask{
		stage:       w,
		claim:       claim,
		asked:       asked,
		startCommit: req.StartCommit,
		mark:        mark,
		unmark:      unmark,
	}, nil
}

func (w *Work) claim(ctx context.Context, req verbs.ClaimRequest) (*verbs.ClaimResult, error) {
	claim, refusal := verbs.Claim.Call(ctx, w.Board, req)
	noWork := lease.HasCode(refusal, lease.CodeNoWork) || lease.HasCode(refusal, lease.CodeNotActionable)
	if !w.Worktree || !noWork {
		return claim, refusal
	}
	resumed, err := w.resumeLanded(ctx)
	if !resumed || err != nil {
		return nil, cmp.Or(err, refusal)
	}
	return verbs.Claim.Call(ctx, w.Board, req)
}

// resumeLanded unblocks the items whose upstream work has all landed, and reports whether there were any.
// consume does that itself, except when it came just before the blocker.
func (w *Work) resumeLanded(ctx context.Context) (resumed bool, err error) {
	blocked, err := verbs.ListSeen(ctx, w.Board, engine.ListRequest{BlockerCode: board.BlockerUnlanded})
	if err != nil {
		return false, err
	}
	for _, item := range blocked.WorkItems {
		unlanded, err := checkout.Unlanded(ctx, w.Board, []string{item.ID})
		if err != nil {
			return resumed, err
		}
		if len(unlanded) == 0 {
			request := verbs.UnblockRequest{ItemRequest: verbs.ItemRequest{ID: item.ID}, Code: board.BlockerUnlanded}
			// A refusal says that another run was first, or that this one lacks the role.
			_, refusal := verbs.Unblock.Call(ctx, w.Board, request)
			resumed = resumed || refusal == nil
		}
	}
	return resumed, nil
}

// Settle is part of [Settler].
func (w *Work) Settle(ctx context.Context, board *survey.Snapshot) (bool, error) {
	onOffer := func(id string) bool {
		return board.Unread > 0 || slices.ContainsFunc(board.Left, func(left survey.Left) bool {
			return left.ID == id && (left.Status == lease.Ready || left.Status.Held())
		})
	}
	guilty, resumed := w.blame.settle(onOffer, time.Now())
	if err := w.count(ctx, guilty); err != nil {
		return false, err
	}
	moved, err := w.forgetRepaired(ctx, board, onOffer)
	return resumed || moved || len(guilty) > 0, err
}

// count holds pending failures against their items.
func (w *Work) count(ctx context.Context, ids []string) error {
	var errs []error
	for _, id := range ids {
		request := verbs.BlameRequest{ID: id, Stage: lease.StageWork, MaxAttempts: w.MaxAttempts}
		result, err := verbs.Blame.Call(ctx, w.Board, request)
		if errs = append(errs, err); err != nil {
			continue
		}
		w.blame.counted(id)
		if result.SetAside {
			w.View.Event(ui.ToneBad, id, "set aside: its runs failed, and changed nothing")
			w.record(func(r *WorkResult) { r.SetAside = append(r.SetAside, id) })
		}
	}
	return cmp.Or(errs...)
}

func (w *Work) record(change func(*WorkResult)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	change(&w.result)
}

func (w *Work) clone(agent string) checkout.Clone {
	return checkout.Clone{Board: w.Board, Repo: w.Repo, Agent: agent, Into: w.Into}
}
