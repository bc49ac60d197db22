package checkout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"strings"
	"time"

	"acop/internal/git"
	"acop/internal/machine"
	"acop/internal/process"
	"acop/internal/secret"
	"acop/internal/settings"
	"acop/internal/transcript"
	"acop/lease"
)

// CheckRewrites is the code of the reason that a refusal gives for a check that changed tracked files.
const CheckRewrites = "check_rewrites"

const rewriteAdvice = "A check must leave tracked files as they are: have it only compare, or commit what it writes."

// Checker runs checks on one commit.
type Checker struct {
	// Base is the commit on which the change is based, if there is a change.
	Base string
	// Limit bounds set-up and the checks together, unless it is zero. Waiting for a turn does not count.
	Limit time.Duration
	// Alone runs every check alone on the machine.
	Alone bool
	// Waiting, if set, is called when a check has to wait for others.
	Waiting func()
	// Crowded says that the last check may have run beside another.
	Crowded bool

	spent  time.Duration
	repo   *git.Repo
	commit string
	// dir is nil where the checks run in a person's own checkout.
	dir       *Dir
	temporary bool
	// files is how the last check left them.
	files *uncommitted
}

// NewFreshChecker uses a temporary directory, so that nothing which git ignores has a say. The caller calls Close.
func NewFreshChecker(ctx context.Context, repo *git.Repo, commit string) (*Checker, error) {
	d, err := Scratch(ctx, repo, commit)
	if err != nil {
		return nil, err
	}
	return &Checker{repo: d.repo, commit: commit, dir: d, temporary: true}, nil
}

// NewIsolatedChecker uses the working tree if that is just the commit's files, and otherwise a temporary directory.
func NewIsolatedChecker(ctx context.Context, repo *git.Repo, commit string) (*Checker, error) {
	checker, err := newChecker(ctx, repo, commit)
	if lease.HasCode(err, lease.CodeValidationRequired) {
		return NewFreshChecker(ctx, repo, commit)
	}
	return checker, err
}

// newChecker uses the working tree if it has the whole commit, and otherwise a temporary directory.
// Uncommitted changes on top of the commit are refused.
func newChecker(ctx context.Context, repo *git.Repo, commit string) (*Checker, error) {
	checkedOut, err := isCheckedOut(ctx, repo, commit)
	if err != nil {
		return nil, err
	}
	if !checkedOut {
		return NewFreshChecker(ctx, repo, commit)
	}
	files, err := look(ctx, repo, nil)
	if err != nil {
		return nil, err
	}
	c := &Checker{repo: repo, commit: commit, files: files}
	// Checks come from the committed settings, so that file does not count.
	paths := slices.DeleteFunc(slices.Sorted(maps.Keys(files.Files)), isSettings)
	if len(paths) > 0 {
		return nil, c.notTheCommit("there are uncommitted changes", paths)
	}
	return c, nil
}

func isSettings(path string) bool { return path == settings.FileName }

func isCheckedOut(ctx context.Context, repo *git.Repo, commit string) (bool, error) {
	if repo.Root == "" || isSparse(repo) {
		return false, nil
	}
	head, err := repo.TreeOf(ctx, "HEAD")
	if err != nil {
		return false, err
	}
	wanted, err := repo.TreeOf(ctx, commit)
	return head == wanted, err
}

func isSparse(repo *git.Repo) bool {
	return exists(repo.GitDir+"/info/sparse-checkout") &&
		(repo.IsBorrower() || repo.Config("core.sparsecheckout") == "true")
}

// checker runs checks on the finished work. It takes the directory itself where that is whole and set up.
func (d *Dir) checker(ctx context.Context, commit string) (*Checker, error) {
	if isSparse(d.repo) || d.state.Setup != d.setupCommand() {
		return NewFreshChecker(ctx, d.clone, commit)
	}
	return &Checker{repo: d.repo, commit: commit, dir: d}, nil
}

// Close removes the temporary directory, if one was needed.
func (c *Checker) Close() {
	if c.temporary {
		c.dir.Discard()
	}
}

// SetUp runs the set-up command, if the checks have a temporary directory. Its failure is a [*SetupError].
func (c *Checker) SetUp(ctx context.Context, command string) error {
	if !c.temporary {
		return nil
	}
	c.dir.Base = c.Base
	ctx, stop := c.bound(ctx)
	defer stop()
	return c.dir.SetUp(ctx, command, nil)
}

// bound returns a context that ends when the time limit is used up.
func (c *Checker) bound(ctx context.Context) (_ context.Context, stop func()) {
	if c.Limit == 0 {
		return ctx, func() {}
	}
	began := time.Now()
	ctx, cancel := context.WithTimeoutCause(ctx, c.Limit-c.spent, overdue(c.Limit))
	return ctx, func() {
		cancel()
		c.spent += time.Since(began)
	}
}

func overdue(limit time.Duration) error {
	return unfinished("the checks were stopped at the time limit of %v", limit)
}

// Overdue reports whether the time limit is used up.
func (c *Checker) Overdue() bool { return c.Limit > 0 && c.spent >= c.Limit }

func (c *Checker) notTheCommit(cause string, paths []string) *lease.Error {
	return unfinished("%s, so a check would not be about commit %.12s: %s", cause, c.commit, listed(paths)).
		Hint("commit, stash or ignore them, and run the command again")
}

func (c *Checker) look(ctx context.Context) (*uncommitted, error) {
	if c.dir == nil {
		return look(ctx, c.repo, nil)
	}
	return look(ctx, c.repo, c.dir.state.Generated)
}

// Run runs one check in its turn. A command that fails is a result, not an error. One that changes tracked files is
// refused.
func (c *Checker) Run(ctx context.Context, check settings.Check) (lease.Check, error) {
	c.Crowded = false
	clone, err := c.repo.Clone(ctx)
	if err != nil {
		return lease.Check{}, err
	}
	env, release, err := JobEnv(c.dir, clone, cmp.Or(c.Base, c.commit))
	if err != nil {
		return lease.Check{}, err
	}
	defer release()
	clashed, err := hasClashed(ctx, clone, check.Run)
	if err != nil {
		return lease.Check{}, err
	}
	turn, err := machine.TakeTurn(ctx, c.Alone || check.Exclusive || clashed, func() {
		if c.Waiting != nil {
			c.Waiting()
		}
	})
	if err != nil {
		return lease.Check{}, err
	}
	defer func() { c.Crowded = turn.End() }()
	ctx, stop := c.bound(ctx)
	defer stop()
	return c.run(ctx, check.Run, append(env, turn.Env()))
}

func (c *Checker) run(ctx context.Context, command string, env []string) (lease.Check, error) {
	stop, err := c.begin(ctx)
	if err != nil {
		return lease.Check{}, err
	}
	output := &process.Tail{Room: transcript.LongestOutput}
	began := time.Now()
	failure := process.RunShell(ctx, command, c.repo.Root, output, env...)
	stop()
	check := lease.Check{
		Command: secret.RedactShapes(command), Commit: c.commit, Output: output.String(),
		DurationMillis: time.Since(began).Milliseconds(),
	}
	changed, err := c.end(context.WithoutCancel(ctx))
	exit, failed := errors.AsType[*exec.ExitError](failure)
	defer c.keepOutput(context.WithoutCancel(ctx), &check, output)
	switch {
	case ctx.Err() != nil:
		return check, context.Cause(ctx)
	case err != nil:
		return check, err
	case failed:
		check.ExitStatus = exit.ExitCode()
	case failure != nil && !errors.Is(failure, exec.ErrWaitDelay):
		return check, failure
	case len(changed) > 0:
		refusal := c.notTheCommit("files changed while the check ran", changed)
		refusal.Details.Reasons = []lease.Reason{{Code: CheckRewrites, Message: rewriteAdvice}}
		return check, refusal
	}
	return check, nil
}

// keepOutput keeps on this machine what the board has no room for. The check's result does not depend on that.
func (c *Checker) keepOutput(ctx context.Context, check *lease.Check, printed *process.Tail) {
	if !process.IsCut(check.Output) {
		return
	}
	var output transcript.Output
	output.Text, output.Cut = printed.All()
	if err := transcript.KeepOutput(ctx, c.repo, check, output); err != nil && c.dir != nil {
		c.dir.warn("only the end of a check's output is kept: %v", err)
	}
}

func (c *Checker) begin(ctx context.Context) (stop func(), err error) {
	switch {
	case c.files != nil:
	case c.dir != nil && len(c.dir.state.Generated) == 0:
		// acop has just checked the files out, or committed them.
		c.files = &uncommitted{Head: c.commit}
	default:
		if c.files, err = c.look(ctx); err != nil {
			return nil, err
		}
	}
	if c.dir == nil || c.temporary {
		return func() {}, nil
	}
	return c.dir.beginWriting(c.files)
}

// end returns the tracked files that the check has changed. In acop's directory nothing that it wrote stays as work.
func (c *Checker) end(ctx context.Context) (changed []string, err error) {
	after, err := c.look(ctx)
	if err != nil {
		return nil, err
	}
	reports := map[string]generated{}
	for path, file := range after.since(c.files) {
		if file.Untracked {
			reports[path] = file
		} else if c.dir != nil || !isSettings(path) {
			changed = append(changed, path)
		}
	}
	slices.Sort(changed)
	moved := after.Head != c.files.Head
	c.files = after
	if c.dir != nil && !c.temporary {
		err = c.dir.undoCheck(ctx, c.commit, changed, moved, reports)
	}
	if moved {
		changed = append(changed, "HEAD")
	}
	return changed, err
}

// undoCheck takes back what a check did to the work, and notes its reports.
func (d *Dir) undoCheck(
	ctx context.Context,
	commit string,
	changed []string,
	moved bool,
	reports map[string]generated,
) error {
	if moved {
		if err := d.repo.CheckOut(ctx, d.Branch, commit, false); err != nil {
			return err
		}
	}
	if err := d.repo.Revert(ctx, changed); err != nil {
		return err
	}
	d.state.Writing = nil
	return errors.Join(d.recordGenerated(reports), d.save())
}

// Failure explains a check that did not pass.
func Failure(requirementID string, check lease.Check) string {
	return strings.TrimSpace(fmt.Sprintf("the check for %s exited with status %d: %s\n%s",
		requirementID, check.ExitStatus, check.Command, check.Output))
}
