// Package deliver is a merge queue with no server. It merges accepted work, proves the result, and moves the branch
// and the board in one push.
//
// Before each push it proves three things of the tree that it is about to push (prove.go):
//
//  1. every item to be consumed has its accepted change in it, or had it on the branch and nobody has reverted it;
//  2. the gate passes from the old tip to the new one;
//  3. the checks of the old tip's settings and of the new tip's have passed.
//
// A pass reads the accepted items (accepted.go), sorts them by branch (target.go) and orders them (queue.go).
// It merges a batch (merge.go), finds what fails the proof (bisect.go), and submits the rest (submit.go).
package deliver

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"acop/internal/checkout"
	"acop/internal/engine"
	"acop/internal/git"
	"acop/internal/set"
	"acop/internal/settings"
	"acop/internal/text"
	"acop/lease"
	"acop/verbs"
)

// Request says what to land. Without IDs or Only it is all that is accepted.
type Request struct {
	// IDs are the items that a person named. Each must be accepted, and goes to Into if that is set.
	IDs   []string `arg:"ID"`
	Into  string   `flag:"into,nonempty" help:"land on <BRANCH> in place of the main one, and create it if it is missing"`
	Batch int      `flag:"batch,positive" help:"check and push at most <N> items at a time (default: all)"`
	// Only narrows the pass to these items, and has no say in where they land.
	Only []string
}

// ErrRedBranch is in the error of a pass that found the checks failing with nothing merged.
var ErrRedBranch = errors.New("the branch fails its checks")

var (
	// errOvertaken says that the branch or an item has changed since the batch was made.
	errOvertaken error = lease.Errorf(lease.CodeRateLimited, "others keep changing the branch or its items").
			Hint("run the command again")
	// errTrySmaller says that the host refused a batch, and may take a part of it.
	errTrySmaller = errors.New("the host refused the batch")
)

// maxRaces bounds the batches in a row that others may overtake.
const maxRaces = 25

// Lander lands work from one clone. Any number may run at once.
type Lander struct {
	// Board must be reached through git, and carry no idempotency key.
	Board engine.Service
	// Informed says that the caller keeps the clone's copy of the board current, so a pass begins without a fetch,
	// behind which the clone's writes would wait. The push is still judged by the owner's state.
	Informed bool
	// Unpushed, if set, is settings that only this clone has. Their checks run too.
	Unpushed *settings.File
	// Destination defaults to a push of the branch and the board together.
	Destination Destination
	// ForHost says that the commits will be in a pull request, where their words must mention and close nothing.
	ForHost bool
	// Memory, if set, is kept between the passes of a loop.
	Memory *Memory
	// The callbacks may be nil. An empty line of progress means that the work is over.
	Progress   func(line string)
	OnLanded   func(id string)
	OnReturned func(Setback)
}

// Memory keeps a loop from asking the host again for what it has refused. It serves one pass at a time.
type Memory struct{ refused map[string]*refusals }

// pass is the state of one call of [Lander.Pass].
type pass struct {
	Lander
	Request
	board  *engine.Board
	repo   *git.Repo
	merger *git.Merger
	result *Result
	// named has the latest rounds of IDs.
	named []string
	live  *liveLanding

	// refusals is what the host has refused, by branch.
	refusals map[string]*refusals
	// checked and messages save asking twice.
	checked  map[string]*checkResult
	messages map[string]string
	// passed holds the digests of the checks that have passed, by tree.
	passed map[string][]string
	// checkFailures are the failed proofs that a check gave, and not the gate or the contents.
	checkFailures set.Set[string]
	obstacles     obstacles
}

// newPass needs a board that is reached through git. The caller closes the merger.
func (l Lander) newPass(req Request) *pass {
	if l.Progress == nil {
		l.Progress = func(string) {}
	}
	p := &pass{
		Lander: l, Request: req, board: engine.Direct(l.Board), result: NewResult(),
		checked: map[string]*checkResult{}, messages: map[string]string{}, checkFailures: set.Set[string]{},
	}
	p.passed, p.live = map[string][]string{}, &liveLanding{}
	p.repo = p.board.Repo()
	p.merger = p.repo.Merger()
	if p.Destination == nil {
		p.Destination = directPush{p}
	}
	return p
}

// Pass lands all that can land now. Returned work is no error.
// The result is never nil, and holds what was done before any error.
func (l Lander) Pass(ctx context.Context, req Request) (*Result, error) {
	if engine.Direct(l.Board) == nil {
		result := NewResult()
		result.failed = true
		return result, lease.Errorf(lease.CodeUsage,
			"landing pushes the branch and the board together, which a server cannot do for you").
			Hint("run it without ACOP_URL, in a clone that can push")
	}
	p := l.newPass(req)
	defer p.Progress("")
	defer p.showInClone()()
	defer p.merger.Close()
	memory := cmp.Or(l.Memory, &Memory{})
	if memory.refused == nil {
		memory.refused = map[string]*refusals{}
	}
	p.refusals = memory.refused

	err := p.landAll(ctx)
	p.result.failed = err != nil
	p.recordHolds(ctx)
	if err == nil {
		p.result.warn(p.elsewhere(ctx, slices.Concat(p.IDs, p.Only))...)
	}
	p.result.warn(checkout.Clone{Board: p.board, Repo: p.repo}.Tidy(ctx)...)
	return p.result, err
}

func (p *pass) landAll(ctx context.Context) error {
	races := 0
	for first := true; ; first = false {
		more, err := p.landNext(ctx, first)
		switch {
		case errors.Is(err, errOvertaken) && races < maxRaces:
			races++
		case errors.Is(err, errTrySmaller):
		case err != nil || !more:
			return err
		default:
			races = 0
		}
	}
}

// landNext lands one batch, and reports whether there may be more to do.
func (p *pass) landNext(ctx context.Context, first bool) (more bool, err error) {
	p.obstacles = obstacles{ofBranch: map[string]verbs.ItemHold{}, inconclusive: map[string]bool{}}
	// The board is read first: an item that lands in between is then found on the branch.
	work, err := p.readAccepted(ctx, first)
	if err != nil {
		return false, err
	}
	branches, err := p.readBranches(ctx)
	if err != nil {
		return false, err
	}
	p.result.Waiting = []Setback{}
	if len(p.result.Landed) == 0 {
		p.result.Branch = p.usualBranch(branches)
		p.result.Head = branches.Tips[p.result.Branch]
	}
	byTarget, err := p.sortByTarget(ctx, branches, work)
	if err != nil {
		return false, err
	}
	var firstFailure error
	for _, name := range slices.Sorted(maps.Keys(byTarget)) {
		before := p.result.settled()
		err := p.landBatch(ctx, branches, name, byTarget[name], work)
		settled := p.result.settled() - before
		if err != nil {
			p.noteBranchFailure(name, byTarget[name], err)
		}
		switch {
		case errors.Is(err, errOvertaken) || errors.Is(err, errTrySmaller):
			return false, err
		case err == nil && settled > 0:
			return len(p.result.Returned) > 0 || settled < len(work.asked), nil
		case firstFailure == nil:
			firstFailure = err // One red or protected branch does not hold up the others.
		}
	}
	p.obstacles.examined = work.asked
	return false, firstFailure
}

// landBatch lands the items that can go to one branch together, and returns those that fail.
func (p *pass) landBatch(
	ctx context.Context, branches *checkout.Branches, name string, items []*lease.Item, work *acceptedWork,
) error {
	t, err := p.openTarget(ctx, branches, name)
	if err != nil {
		return err
	}
	batch, err := p.chooseBatch(ctx, t, items, work)
	if err != nil || len(batch) == 0 {
		return err
	}
	steps, err := selectPassing(t.start(), batch,
		func(from *step, units []*unit) ([]*step, error) { return p.merge(ctx, t, from, units) },
		func(s *step, again bool) (string, error) { return p.prove(ctx, t, s, again) })
	red, isRed := errors.AsType[*redBranch](err)
	if err != nil && !isRed {
		return err
	}
	if err := p.submit(ctx, t, steps); err != nil {
		return err
	}
	if !isRed && !slices.ContainsFunc(steps, (*step).isReturned) {
		return nil
	}

	// A failure is about one tip, and is void if somebody has pushed meanwhile.
	now, err := p.readBranches(ctx)
	switch {
	case err != nil:
		return err
	case now.Tips[t.name] != t.old && (isRed || !t.moved):
		return errOvertaken
	case isRed:
		refusal := lease.Errorf(lease.CodeNotActionable,
			"%s fails its checks with nothing merged, so no item is to blame: %s", t.name, red.failure).
			Hint("repair %s, or land an item that does: acop land ID", text.Line(t.name))
		return errors.Join(refusal, ErrRedBranch)
	}
	return p.sendBack(ctx, steps)
}
