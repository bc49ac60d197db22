package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"time"

	"github.com/charmbracelet/x/term"

	"acop/internal/checkout"
	"acop/internal/engine"
	"acop/internal/git"
	"acop/internal/process"
	"acop/internal/service"
	"acop/internal/text"
	"acop/lease"
)

// Job is one run of the command under one claim.
type Job struct {
	*Fleet
	// itemID never changes, so the dispatcher may read it while the job runs.
	itemID  string
	claim   *engine.ClaimResult
	lease   service.Lease
	expires time.Time
	// The command runs in dir, which is in checkout if there is a repository, and is tree with --worktree.
	dir      string
	checkout *git.Repo
	tree     *checkout.Dir
	output   process.Tail
	// startCommit is where the fleet's own checkout was at the claim.
	startCommit string
	// state is how the command ended, if it ran.
	state *os.ProcessState
	// summary is what a preset's agent said of its work.
	summary string

	// supervise runs set-up under the lease, and bypass is a push that went round the review.
	supervise checkout.Supervisor
	bypass    error
	failure   error
	setAside  bool
	// waits says that the command never ran, because upstream work has to land first.
	waits bool
	// asked says that the run ended with a question for a person.
	asked bool
	// unrun says that the item was set aside with no run.
	unrun bool
	// taken is when it was claimed. atOnce says that the run failed too soon to have done any work.
	taken  time.Time
	atOnce bool
	// unstartable says that the command could not be started, and red that the checks failed before the work too.
	unstartable bool
	red         *redStart
	// uncounted is this fleet's earlier failures on the item that the board does not count.
	uncounted int
	warnings  []string
}

// ID is the ID of the job's item.
func (j *Job) ID() string { return j.itemID }

// Outcome is how a job ended.
type Outcome struct {
	// Failure is nil if the item was completed.
	Failure error
	// SetAside says that the item now waits for a person, and Waits that it waits for upstream work to land.
	SetAside, Waits bool
	Warnings        []string
	// Fatal is a cause that stops the whole run.
	Fatal error
}

// Run runs the command, and then completes the item or gives it back. Every job that was taken must be run.
func (j *Job) Run(ctx context.Context) Outcome {
	j.run(ctx)
	j.leaveWorktree(context.WithoutCancel(ctx))
	j.doubts.ended(j)
	return Outcome{j.failure, j.setAside || j.asked, j.waits, j.warnings, j.bypass}
}

// watchLease tells renewals of each renewal, and never waits for it.
func (j *Job) watchLease(ctx context.Context, renewals chan<- struct{}) *Watch {
	keep := func(ctx context.Context, left time.Duration, renewed func(time.Duration)) error {
		err := j.lease.Keep(ctx, left, func(left time.Duration) {
			j.expires = time.Now().Add(left)
			renewed(left)
			select {
			case renewals <- struct{}{}:
			default:
			}
		})
		// A command that has completed the item itself needs no lease to wind up.
		if err != nil && j.completedItself(ctx) {
			return nil
		}
		return err
	}
	return Lease{ItemID: j.ID(), TTL: j.lease.TTL, Expires: j.expires, Keep: keep}.Watch(ctx)
}

func (j *Job) run(interruptible context.Context) {
	// A signal is the command's to answer; the claim must be completed or released either way.
	ctx := context.WithoutCancel(interruptible)
	var reason string
	item, err := engine.ShowSeen(ctx, j.Board, j.ID())
	if err == nil {
		reason, err = j.exhausted(ctx, item)
	}
	if reason != "" {
		j.handOver(ctx, reason)
		return
	}
	if j.failure, j.atOnce = err, true; err == nil {
		j.failure = j.execute(interruptible, item)
	}
	question := j.question(engine.ShowSeen(ctx, j.Board, j.ID()))
	if j.failure == nil && question == "" {
		j.failure = j.completeOrExcuse(ctx, item)
	}
	if j.failure != nil && question == "" && !service.IsLeaseGone(j.failure) && !service.IsUnanswered(j.failure) {
		question = j.question(engine.Show.Call(ctx, j.Board, engine.ItemRequest{ID: j.ID()}))
	}
	if question != "" {
		j.waitForAnswer(ctx, question)
		return
	}
	if wait, ok := errors.AsType[*checkout.WaitError](j.failure); ok {
		j.waitForLanding(ctx, wait)
		return
	}
	if j.failure != nil && j.completedItself(ctx) {
		j.failure, j.claim.Status, j.claim.Claim.Status = nil, lease.Completed, lease.ClaimReleased
	}
	if j.failure != nil {
		j.saveWork(ctx)
		j.giveBack(ctx, interruptible.Err() != nil || (j.single() && endedByInterrupt(j.state)))
	}
}

func (j *Job) execute(ctx context.Context, item *engine.ShowResult) error {
	renewals := make(chan struct{}, 1)
	watch := j.watchLease(ctx, renewals)
	defer watch.Stop()
	env := append(os.Environ(), "ACOP_WORK_ITEM="+j.ID(), "ACOP_CLAIM="+j.claim.Claim.ID, "ACOP_AGENT="+j.claim.Claim.Worker,
		fmt.Sprint("ACOP_FENCING_TOKEN=", j.claim.FencingToken))
	stdout, stderr := j.recorded(j.Stdout), j.recorded(j.Stderr)
	if !j.single() {
		lines := &LineWriter{Emit: func(line string) { j.Line(j.ID(), line) }}
		defer lines.Flush()
		stdout = j.recorded(lines)
		stderr = stdout
	}
	j.supervise = func(setup *exec.Cmd) error {
		setup.Env, setup.Stdout, setup.Stderr = env, stdout, stderr
		return watch.Run(ctx, setup, j.TimeLimit)
	}
	guard := j.shield
	if j.Worktree {
		var err error
		if guard, err = j.enterWorktree(ctx, item); err != nil {
			return err
		}
	}
	defer j.checkpointWith(ctx, renewals)()
	if item.EntriesTotal > len(item.Entries) {
		// The brief chooses by size. Without these it still has the newest notes, and says that there are more.
		if notes, err := engine.Notes.Call(ctx, j.Board, engine.NotesRequest{ID: j.ID(), Limit: notesSearched}); err == nil {
			item.Entries, item.EntriesTotal = notes.Entries, notes.Total
		}
	}
	brief, err := os.CreateTemp("", "acop-brief-*.txt")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(brief.Name()) }()
	if err := j.writeBrief(brief, item); brief.Close() != nil || err != nil {
		return fmt.Errorf("cannot write the brief to %s", brief.Name())
	}

	cmd := exec.Command(j.Command[0], j.Command[1:]...)
	cmd.Dir, cmd.WaitDelay = j.dir, time.Second
	cmd.Env = slices.Concat(env, guard, []string{"ACOP_BRIEF=" + brief.Name(), "PWD=" + j.dir})
	cmd.Stdout, cmd.Stderr = stdout, stderr
	if j.single() {
		cmd.Stdin = j.Stdin
	}
	before, began := j.checkoutState(ctx), time.Now()
	err = j.runCommand(ctx, watch, cmd, brief.Name())
	j.state, j.atOnce = cmd.ProcessState, err != nil && time.Since(began) < min(quickFailure, cmp.Or(j.TimeLimit, quickFailure))
	j.unstartable = j.neverStarted(ctx, cmd, err, before)
	return err
}

func (j *Job) writeBrief(w io.Writer, item *engine.ShowResult) error {
	if j.tree != nil {
		for _, note := range j.tree.Notes {
			if _, err := fmt.Fprintln(w, text.Line(note)); err != nil {
				return err
			}
		}
	}
	return j.Brief(w, item)
}

// endedByInterrupt spots a Ctrl-C that only the command got, because it had the terminal.
func endedByInterrupt(state *os.ProcessState) bool {
	if state == nil {
		return false
	}
	status, _ := state.Sys().(syscall.WaitStatus)
	return state.ExitCode() == 128+int(syscall.SIGINT) || (status.Signaled() && status.Signal() == syscall.SIGINT)
}

// recorded copies output for a failure's note. A terminal is handed over as it is.
func (j *Job) recorded(w io.Writer) io.Writer {
	if file, ok := w.(*os.File); ok && term.IsTerminal(file.Fd()) {
		return w
	}
	return io.MultiWriter(&j.output, w)
}

func commandFailed(format string, args ...any) *lease.Error {
	return lease.Errorf(lease.CodeCommandFailed, format, args...)
}
