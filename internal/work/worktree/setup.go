package worktree

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"acop/internal/process"
	"acop/internal/set"
	"acop/lease"
)

// These files are in a worktree's git directory. The first holds the set-up command
// once it has passed, and the second the untracked files that it made.
const (
	setupDone  = "acop-setup"
	setupFiles = "acop-setup-files"
)

// SetUp runs a shell command in a worktree that acop made, unless it has passed there before or is empty.
// run supervises the command. With nil it ends with ctx, and the error has the end of its output.
func (t *Tree) SetUp(ctx context.Context, line string, run func(*exec.Cmd) error) error {
	if line == "" || (t.Branch != "" && !t.IsOwn()) {
		return nil
	}
	dir, err := t.git(ctx, "rev-parse", "--absolute-git-dir")
	if err != nil {
		return err
	}
	if done, _ := os.ReadFile(filepath.Join(dir, setupDone)); string(done) == line {
		return nil
	}
	before, err := t.untracked(ctx, dir)
	if err != nil {
		return err
	}
	var output process.Tail
	var failure error
	if run == nil {
		cmd := process.Shell(ctx, line)
		cmd.Dir, cmd.Stdout, cmd.Stderr = t.Path, &output, &output
		failure = cmd.Run()
		process.Sweep(cmd)
	} else {
		args := process.ShellArgs(line)
		cmd := exec.Command(args[0], args[1:]...)
		cmd.Dir, cmd.WaitDelay = t.Path, time.Second
		failure = run(cmd)
	}
	made, err := t.untracked(context.WithoutCancel(ctx), "")
	if err != nil {
		return err
	}
	work := set.Of(before)
	made = slices.DeleteFunc(made, func(path string) bool { return work[path] })
	if err := os.WriteFile(filepath.Join(dir, setupFiles), []byte(strings.Join(made, "\x00")), 0o600); err != nil {
		return err
	}
	if refusal, ok := errors.AsType[*lease.Error](failure); ok && refusal.Code != lease.CodeCommandFailed {
		return failure
	} else if failure != nil && !errors.Is(failure, exec.ErrWaitDelay) {
		return lease.Errorf(lease.CodeCommandFailed, "%s", strings.TrimSpace("set-up failed: "+failure.Error()+"\n"+output.String()))
	}
	return os.WriteFile(filepath.Join(dir, setupDone), []byte(line), 0o600)
}

// untracked lists the files that are neither tracked nor ignored. Given the git directory, it leaves out those that set-up made.
func (t *Tree) untracked(ctx context.Context, gitDir string) ([]string, error) {
	out, err := t.git(ctx, "ls-files", "-z", "--others", "--exclude-standard")
	var made []byte
	if gitDir != "" {
		made, _ = os.ReadFile(filepath.Join(gitDir, setupFiles)) // Without set-up there is none.
	}
	skip := set.Of(strings.Split(string(made), "\x00"))
	return slices.DeleteFunc(strings.Split(out, "\x00"), func(path string) bool { return path == "" || skip[path] }), err
}
