package checkout

import (
	"context"
	"errors"
	"os/exec"
	"slices"
	"strings"
	"time"

	"acop/internal/git"
	"acop/internal/process"
	"acop/internal/process/started"
	"acop/lease"
)

// Supervisor runs a set-up command for a runner, which shows its output and stops it with the lease.
// Without one, the command ends with the context, and a failure has the end of its output.
type Supervisor func(*exec.Cmd) error

func (d *Dir) setupCommand() string {
	if d.state.Run == nil {
		return d.state.Setup
	}
	return d.state.Run.Setup
}

// setUp runs the set-up command on files that hold no work, so all that it writes is generated.
func (d *Dir) setUp(ctx context.Context, supervise Supervisor) error {
	if err := d.include(ctx, true); err != nil {
		return err
	}
	if d.setupCommand() == "" {
		return nil
	}
	written, failure := d.runSetup(ctx, supervise)
	for path, file := range d.state.Generated {
		file.Edited = false
		d.state.Generated[path] = file
	}
	return errors.Join(failure, d.recordGenerated(written), d.save())
}

// setUpAfterWork runs the set-up command again. A tracked file that it now rewrites because of the work, as a lock file
// follows its manifest, is left to become part of the work.
func (d *Dir) setUpAfterWork(ctx context.Context, supervise Supervisor) error {
	if _, _, err := d.sortGenerated(); err != nil {
		return err
	}
	written, failure := d.runSetup(ctx, supervise)
	for path, file := range written {
		earlier, known := d.state.Generated[path]
		// Of what is new, or was rewritten before the work too, only a lock file is sure to be neither a secret nor a
		// date.
		follows := (!known && !file.Untracked) || isLockFile(path)
		wasUntracked := known && earlier.Untracked
		if follows && earlier.Fingerprint != file.Fingerprint && !wasUntracked && failure == nil {
			delete(written, path)
			delete(d.state.Generated, path)
			delete(d.state.SetupEdits, path)
		}
	}
	return errors.Join(failure, d.recordGenerated(written), d.save())
}

// runSetup returns the files that the command wrote, also if it failed.
func (d *Dir) runSetup(ctx context.Context, supervise Supervisor) (map[string]generated, error) {
	line := d.setupCommand()
	env, err := d.env()
	if err != nil {
		return map[string]generated{}, err
	}
	before, err := look(ctx, d.repo, d.state.Generated)
	if err != nil {
		return map[string]generated{}, err
	}
	if before.Blobs, err = d.storeTracked(ctx, before.Files); err != nil {
		return map[string]generated{}, err
	}
	stop, err := d.beginWriting(before)
	if err != nil {
		return map[string]generated{}, err
	}
	failure := d.runSetupCommand(ctx, line, env, supervise)
	stop()
	after, err := look(context.WithoutCancel(ctx), d.repo, d.state.Generated)
	if err != nil {
		return map[string]generated{}, err
	}
	d.state.Writing = nil
	d.noteIgnored(before, after)
	if failure == nil {
		d.state.Setup = line
	}
	written := after.since(before)
	if err := d.recordEdits(ctx, before, written); err != nil {
		return written, err
	}
	return written, failure
}

func (d *Dir) runSetupCommand(ctx context.Context, line string, env []string, supervise Supervisor) error {
	var output process.Tail
	var failure error
	if supervise == nil {
		failure = process.RunShell(ctx, line, d.Path, &output, env...)
	} else {
		args := process.ShellArgs(line)
		cmd := exec.Command(args[0], args[1:]...)
		cmd.Dir, cmd.WaitDelay = d.Path, time.Second
		cmd.Env = started.Anonymous(append(cmd.Environ(), env...))
		failure = supervise(cmd)
	}
	if failure == nil || errors.Is(failure, exec.ErrWaitDelay) {
		return nil
	}
	if refusal, ok := errors.AsType[*lease.Error](failure); ok && refusal.Code != lease.CodeCommandFailed {
		return failure
	}
	return &SetupError{lease.Errorf(lease.CodeCommandFailed, "%s",
		strings.TrimSpace("set-up failed: "+failure.Error()+"\n"+output.String()))}
}

// SetupError says that the set-up command ran, and failed.
type SetupError struct{ error }

// Unwrap returns the refusal, with its code.
func (e *SetupError) Unwrap() error { return e.error }

// noteIgnored remembers the ignored files that set-up or a check has made.
func (d *Dir) noteIgnored(before, after *uncommitted) {
	for _, path := range after.Ignored {
		if !slices.Contains(before.Ignored, path) && !slices.Contains(d.state.Ignored, path) {
			d.state.Ignored = append(d.state.Ignored, path)
		}
	}
}

// markedFiles lists the files of the work that show a conflict, also one that git no longer knows of: the markers may
// have been staged, committed or saved in a checkpoint.
func (d *Dir) markedFiles(ctx context.Context) ([]string, error) {
	status, err := d.repo.Status(ctx, git.Tracked)
	if err != nil {
		return nil, err
	}
	paths := status.Paths()
	if status.Head != "" {
		files, err := d.repo.Diff(ctx, d.state.Start, status.Head, false)
		if err != nil {
			return nil, err
		}
		paths = append(paths, (&lease.Change{Files: files}).Paths()...)
	}
	return slices.DeleteFunc(paths, func(path string) bool { return !d.hasMarkers(path, false) }), nil
}
