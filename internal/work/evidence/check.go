package evidence

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"

	"acop/internal/process"
	"acop/internal/secret"
	"acop/internal/text"
	"acop/internal/work/code"
	"acop/internal/work/worktree"
	"acop/lease"
)

// Checker runs checks on one commit.
type Checker struct {
	repo        code.Repo
	commit, dir string
	// temporary is nil where the checks run in the working tree.
	temporary *worktree.Tree
	// rewritten lists the tracked files that set-up changed.
	rewritten []string
	// Close removes the temporary checkout, if one was needed.
	Close func()
}

// newChecker uses the working tree if it has the commit's files, and otherwise a
// temporary one. Uncommitted changes on top of the commit are refused.
func newChecker(ctx context.Context, repo code.Repo, commit string) (c *Checker, err error) {
	c = &Checker{repo: repo, commit: commit, dir: repo.Root, Close: func() {}}
	if !repo.IsCheckedOut(ctx, commit) {
		return c, c.isolate(ctx)
	}
	return c, c.stillTheCommit(ctx, true, "there are uncommitted changes")
}

// NewIsolatedChecker is like newChecker, but turns to a temporary checkout where that one refuses.
func NewIsolatedChecker(ctx context.Context, repo code.Repo, commit string) (*Checker, error) {
	c, err := newChecker(ctx, repo, commit)
	if lease.HasCode(err, lease.CodeValidationRequired) {
		err = c.isolate(ctx)
	}
	return c, err
}

// NewFreshChecker always uses a temporary checkout, so that nothing which git ignores has a say.
func NewFreshChecker(ctx context.Context, repo code.Repo, commit string) (*Checker, error) {
	c := &Checker{repo: repo, commit: commit}
	return c, c.isolate(ctx)
}

func (c *Checker) isolate(ctx context.Context) error {
	tree, err := worktree.Detached(ctx, c.repo, c.commit)
	if err == nil {
		c.temporary, c.dir, c.Close = tree, tree.Path, func() { tree.Discard(ctx) }
	}
	return err
}

// SetUp runs the set-up command, if the checks have a temporary checkout.
func (c *Checker) SetUp(ctx context.Context, command string) error {
	if c.temporary == nil {
		return nil
	}
	return c.temporary.SetUp(ctx, command, nil)
}

func (c *Checker) stillTheCommit(ctx context.Context, withUntracked bool, cause string) error {
	paths, err := code.Uncommitted(ctx, c.dir, withUntracked)
	if err != nil {
		return err
	}
	paths = slices.DeleteFunc(paths, func(path string) bool { return slices.Contains(c.rewritten, path) })
	if c.dir == c.repo.Root && !c.repo.IsCheckedOut(ctx, c.commit) {
		paths = append(paths, "HEAD")
	}
	if len(paths) == 0 {
		return nil
	}
	return lease.Errorf(lease.CodeValidationRequired, "%s, so a check would not be about commit %.12s: %s",
		cause, c.commit, text.Shorten(strings.Join(paths, ", "), 300)).Hint("commit, stash or ignore them, and run the command again")
}

// Run runs one shell command. A command that fails is a result, not an error.
func (c *Checker) Run(ctx context.Context, command string) (lease.Check, error) {
	output := &process.Tail{}
	cmd := process.Shell(ctx, command)
	cmd.Dir, cmd.Stdout, cmd.Stderr = c.dir, output, output
	began := time.Now()
	err := cmd.Run()
	process.Sweep(cmd)
	check := lease.Check{
		Command: secret.Redact(command), DurationMillis: time.Since(began).Milliseconds(), Commit: c.commit, Output: output.String(),
	}
	exit, failed := errors.AsType[*exec.ExitError](err)
	switch {
	case ctx.Err() != nil:
		return check, context.Cause(ctx)
	case failed:
		check.ExitStatus = exit.ExitCode()
		return check, nil
	case err != nil && !errors.Is(err, exec.ErrWaitDelay):
		return check, err
	}
	return check, c.stillTheCommit(ctx, false, "files changed while the check ran")
}

// RunSetUp is Run for a command that may rewrite tracked files.
func (c *Checker) RunSetUp(ctx context.Context, command string) (lease.Check, error) {
	check, err := c.Run(ctx, command)
	if lease.HasCode(err, lease.CodeValidationRequired) {
		c.rewritten, err = code.Uncommitted(ctx, c.dir, false)
	}
	return check, err
}

// Failure explains a check that did not pass.
func Failure(requirementID string, check lease.Check) string {
	return strings.TrimSpace(fmt.Sprintf("the check for %s exited with status %d: %s\n%s",
		requirementID, check.ExitStatus, check.Command, check.Output))
}
