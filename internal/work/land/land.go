// Package land is a merge queue with no server: it merges accepted work, checks the result,
// and moves the branch and the board in one push.
//
// A pass reads the queue (queue.go), merges a batch (merge.go), sifts out what fails (sift.go), and pushes the rest (push.go).
package land

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"acop/internal/engine"
	"acop/internal/service"
	"acop/internal/set"
	"acop/internal/text"
	"acop/internal/work/code"
	"acop/internal/work/worktree"
	"acop/lease"
)

// Request says what to land. Without IDs it is all that is accepted.
type Request struct {
	IDs   []string `arg:"ID"`
	Into  string   `flag:"into,nonempty" help:"land on <BRANCH> in place of the main one, and create it if it is missing"`
	Batch int      `flag:"batch,positive" help:"check and push at most <N> items at a time (default: all)"`
}

// Result is what a lander did.
type Result struct {
	engine.Reply
	Landed   []string  `json:"landed"`
	Returned []Setback `json:"returned"`
	// Waiting lists accepted work that cannot land yet.
	Waiting []Setback `json:"waiting"`
	// Head is the tip of Branch, which is the last one landed on.
	Branch string `json:"branch"`
	Head   string `json:"head"`
	// CheckRuns counts how often the checks ran, all of them together being one run.
	CheckRuns int `json:"check_runs"`
	// Notes says what a person may not expect: a new branch, one without checks, an item without code.
	Notes []string `json:"notes,omitempty"`

	failed bool
}

// Setback is an item that did not land, and why.
type Setback struct {
	ID     string `json:"work_item_id"`
	Reason string `json:"reason"`
	// Successor is the next round of a returned item.
	Successor string `json:"successor,omitempty"`
	// Stuck says that no other item's landing will end the wait.
	Stuck bool `json:"-"`
}

// ErrRedBranch is in the error of a pass that found the checks failing with nothing merged.
var ErrRedBranch = errors.New("the branch fails its checks")

// Lander lands work from one clone. Any number may run at once.
type Lander struct {
	// Board must be reached through git, and carry no idempotency key.
	Board engine.Service
	// Informed says that the caller keeps the clone's copy of the board current, so a pass begins without a fetch,
	// behind which the clone's writes would wait. The push is still judged by the owner's state.
	Informed bool
	// The callbacks may be nil. An empty line of progress means that the work is over.
	Progress   func(line string)
	OnLanded   func(id string)
	OnReturned func(Setback)
}

// pass is the state of one call of [Lander.Pass].
type pass struct {
	Lander
	Request
	board  *engine.Board
	repo   code.Repo
	merger *code.Merger
	result *Result
	// ranges, verdicts and committer save asking twice.
	ranges    map[string][]commit
	verdicts  map[string]*verdict
	committer string
}

// maxRaces bounds the batches in a row that others may overtake.
const maxRaces = 25

// Pass lands all that can land now. Returned work is no error. The result is never nil, and holds what was done before any error.
func (l Lander) Pass(ctx context.Context, req Request) (*Result, error) {
	p := &pass{Lander: l, Request: req, board: engine.Direct(l.Board), result: newResult()}
	switch {
	case p.board == nil:
		p.result.failed = true
		return p.result, lease.Errorf(lease.CodeUsage, "landing pushes the branch and the board together, which a server cannot do for you").
			Hint("run it without ACOP_URL, in a clone that can push")
	case p.Progress == nil:
		p.Progress = func(string) {}
	}
	defer p.Progress("")
	p.repo, p.ranges, p.verdicts = code.Repo{Repo: p.board.Repo()}, map[string][]commit{}, map[string]*verdict{}
	p.merger = p.repo.Merger()
	defer p.merger.Close()
	defer func() {
		p.result.Warnings = append(p.result.Warnings, worktree.Trees{Board: p.board, Repo: p.repo}.Tidy(ctx, p.result.Landed...)...)
	}()
	for races, first := 0, true; ; first = false {
		more, err := p.round(ctx, first)
		if errors.Is(err, errOvertaken) && races < maxRaces {
			races++
			continue
		}
		if races = 0; err != nil || !more {
			if p.result.failed = err != nil; err == nil {
				p.result.Warnings = append(p.result.Warnings, p.elsewhere(ctx, p.IDs, p.result.Landed)...)
			}
			return p.result, err
		}
	}
}

func newResult() *Result {
	return &Result{Reply: engine.Reply{ProtocolVersion: lease.Version}, Landed: []string{}, Returned: []Setback{}, Waiting: []Setback{}}
}

func appendNew(lines []string, more ...string) []string {
	for _, line := range more {
		if !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	return lines
}

// round lands one batch, and reports whether there may be more to do.
func (p *pass) round(ctx context.Context, first bool) (more bool, err error) {
	// The board is read first: an item that lands in between is then found on the branch.
	asked, accepted, err := p.accepted(ctx, first)
	if err != nil {
		return false, err
	}
	branches, err := p.branches(ctx)
	if err != nil {
		return false, err
	}
	if p.result.Waiting = []Setback{}; len(p.result.Landed) == 0 {
		p.result.Branch, p.result.Head = branches.usual, branches.tips[branches.usual]
	}
	targets, err := p.byTarget(ctx, branches, asked, accepted)
	if err != nil {
		return false, err
	}
	var failures []error
	for _, name := range slices.Sorted(maps.Keys(targets)) {
		before := len(p.result.Landed) + len(p.result.Returned)
		err := p.batch(ctx, branches, name, targets[name], accepted)
		if errors.Is(err, errOvertaken) {
			return false, err
		} else if err != nil {
			failures = append(failures, err) // One red or protected branch does not hold up the others.
		} else if done := len(p.result.Landed) + len(p.result.Returned) - before; done > 0 {
			return len(p.result.Returned) > 0 || done < len(asked), nil
		}
	}
	if len(failures) > 0 {
		return false, failures[0]
	}
	return false, nil
}

func (p *pass) batch(ctx context.Context, branches *branches, name string, items []*lease.Item, accepted map[string]*engine.Traced) error {
	t, err := p.open(ctx, branches, name)
	if err != nil {
		return err
	}
	queue, err := p.queue(ctx, t, items, accepted)
	if err != nil || len(queue) == 0 {
		return err
	}
	if queue, err = p.unlessMisnamed(ctx, t, queue); err != nil {
		return err
	}
	if p.Batch > 0 {
		queue = queue[:min(p.Batch, len(queue))]
	}
	runs := p.result.CheckRuns
	steps, err := sift(t.start(), queue,
		func(from step, units []*unit, landed set.Set[string]) ([]step, error) {
			return p.merge(ctx, t, from, units, landed)
		},
		func(s step, again bool) (string, error) { return p.check(ctx, t, s, again) })
	red, isRed := errors.AsType[*redBranch](err)
	if err != nil && !isRed {
		return err
	}
	if err := p.push(ctx, t, steps, p.result.CheckRuns > runs); err != nil {
		return err
	}
	if !isRed && !slices.ContainsFunc(steps, func(s step) bool { return s.fault != "" }) {
		return nil
	}
	// A verdict is about one tip, and is void if somebody has pushed meanwhile.
	if now, err := p.branches(ctx); err != nil {
		return err
	} else if now.tips[t.name] != t.old && (isRed || !t.moved) {
		return errOvertaken
	}
	if isRed {
		return errors.Join(lease.Errorf(lease.CodeNotActionable, "%s fails its checks with nothing merged, so no item is to blame: %s", t.name, red.failure).
			Hint("repair %s, or land an item that does: acop land ID", text.Line(t.name)), ErrRedBranch)
	}
	return p.sendBack(ctx, steps)
}

// Loop makes passes until ctx ends or one fails for good. With IDs it ends once none of them waits.
func (l Lander) Loop(ctx context.Context, req Request, sleep func(context.Context, time.Duration) error) (*Result, error) {
	const pause = 2 * time.Second
	total := newResult()
	for {
		one, err := l.Pass(ctx, req)
		total.Landed, total.Returned = append(total.Landed, one.Landed...), append(total.Returned, one.Returned...)
		total.CheckRuns += one.CheckRuns
		total.Warnings, total.Notes = appendNew(total.Warnings, one.Warnings...), appendNew(total.Notes, one.Notes...)
		if err == nil || len(one.Landed) > 0 {
			total.Waiting, total.Branch, total.Head = one.Waiting, one.Branch, one.Head
		}
		switch {
		case ctx.Err() != nil:
			return total, nil
		case err != nil && !service.IsUnanswered(err) && !engine.OutOfReach(err):
			total.failed = true
			return total, err
		case err == nil && len(req.IDs) > 0 && (len(one.Waiting) == 0 || len(one.Returned) > 0):
			return total, nil
		case sleep(ctx, pause) != nil:
			return total, nil
		}
	}
}

// Shortfall is the error for a result in which something was returned, or in which work that was asked for stays behind.
func (r *Result) Shortfall(req Request) error {
	var ids []string
	for _, returned := range r.Returned {
		ids = append(ids, returned.ID)
	}
	if len(ids) > 0 {
		return lease.Errorf(lease.CodeNotActionable, "returned for another round: %s", text.Shorten(strings.Join(ids, ", "), 300)).
			Hint("acop show %s", text.ShellWord(r.Returned[0].Successor))
	}
	for _, waiting := range r.Waiting {
		if waiting.Stuck || len(req.IDs) > 0 {
			return lease.Errorf(lease.CodeNotActionable, "%s cannot land: %s", waiting.ID, waiting.Reason).
				Hint("acop show %s", text.ShellWord(waiting.ID)).About(waiting.ID)
		}
	}
	return nil
}
