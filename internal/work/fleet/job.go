package fleet

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/charmbracelet/x/term"

	"acop/gitstore"
	"acop/internal/engine"
	"acop/internal/process"
	"acop/internal/service"
	"acop/internal/text"
	"acop/internal/work/worktree"
	"acop/lease"
)

// job is one run of the command under one claim.
type job struct {
	*Fleet
	// itemID never changes, so the dispatcher may read it while the job runs.
	itemID  string
	claim   *engine.ClaimResult
	lease   service.Lease
	expires time.Time
	// The command runs in dir, which is in checkout if there is a repository, and is tree with --worktree.
	dir      string
	checkout *gitstore.Repo
	tree     *worktree.Tree
	output   process.Tail
	// state is how the command ended, if it ran.
	state *os.ProcessState

	failure  error
	setAside bool
	// waits says that the command never ran, because upstream work has to land first.
	waits    bool
	warnings []string
}

func (j *job) id() string { return j.itemID }

func (j *job) run(interruptible context.Context) {
	// A signal is the command's to answer; the claim must be completed or released either way.
	ctx := context.WithoutCancel(interruptible)
	if j.failure = j.execute(interruptible); j.failure == nil {
		j.failure = j.complete(ctx)
	}
	if wait, ok := errors.AsType[*worktree.WaitError](j.failure); ok {
		j.waitForLanding(ctx, wait)
		return
	}
	if j.failure != nil && j.completedItself(ctx) {
		j.failure, j.claim.Status, j.claim.Claim.Status = nil, lease.Completed, lease.ClaimReleased
	}
	if j.failure != nil {
		j.saveWork(ctx)
		j.giveBack(ctx, interruptible.Err() != nil || (j.single() && endedByInterrupt(j.state)))
	} else if j.tree != nil {
		if err := j.tree.Leave(ctx); err != nil {
			j.warnings = append(j.warnings, err.Error())
		}
	}
}

func (j *job) execute(ctx context.Context) error {
	renewals := make(chan struct{}, 1)
	watch := j.watchLease(context.WithoutCancel(ctx), renewals)
	defer watch.stop()
	item, err := engine.Show.Call(ctx, j.Board, engine.ItemRequest{ID: j.id()})
	if err == nil && j.Worktree {
		err = j.enterWorktree(ctx, item)
	}
	if err != nil {
		return err
	}
	defer j.checkpointWith(ctx, renewals)()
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
	cmd.Env = append(cmd.Environ(), "ACOP_WORK_ITEM="+j.id(), "ACOP_CLAIM="+j.claim.Claim.ID, "ACOP_AGENT="+j.claim.Claim.Worker,
		"ACOP_BRIEF="+brief.Name(), fmt.Sprint("ACOP_FENCING_TOKEN=", j.claim.FencingToken))
	if j.single() {
		cmd.Stdin, cmd.Stdout, cmd.Stderr = j.Stdin, j.recorded(j.Stdout), j.recorded(j.Stderr)
	} else {
		lines := &lineWriter{emit: func(line string) { j.Line(j.id(), line) }}
		defer lines.flush()
		cmd.Stdout = j.recorded(lines)
		cmd.Stderr = cmd.Stdout
	}
	err = watch.supervise(ctx, cmd)
	j.state = cmd.ProcessState
	return err
}

func (j *job) writeBrief(w io.Writer, item *engine.ShowResult) error {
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
func (j *job) recorded(w io.Writer) io.Writer {
	if file, ok := w.(*os.File); ok && term.IsTerminal(file.Fd()) {
		return w
	}
	return io.MultiWriter(&j.output, w)
}

func commandFailed(format string, args ...any) *lease.Error {
	return lease.Errorf(lease.CodeCommandFailed, format, args...)
}

const longestLine = 16 << 10

type lineWriter struct {
	emit    func(string)
	partial []byte
}

func (w *lineWriter) Write(p []byte) (int, error) {
	for piece := range bytes.Lines(p) {
		if w.partial = append(w.partial, piece...); piece[len(piece)-1] == '\n' || len(w.partial) > longestLine {
			w.flush()
		}
	}
	return len(p), nil
}

func (w *lineWriter) flush() {
	if len(w.partial) > 0 {
		w.emit(string(bytes.TrimRight(w.partial, "\r\n")))
		w.partial = w.partial[:0]
	}
}
