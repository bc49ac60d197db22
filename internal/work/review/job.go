package review

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"acop/internal/agent"
	"acop/internal/checkout"
	"acop/internal/checkout/publish"
	"acop/internal/engine"
	"acop/internal/process"
	"acop/internal/service"
	"acop/internal/text"
	"acop/internal/work/fleet"
	"acop/lease"
)

// Job is one run of the command under one lease.
type Job struct {
	*Reviewer
	Taken *engine.ReviewResult

	asked time.Time
	took  time.Duration
	// files is the directory of the brief, the patch and the verdict.
	files    string
	output   process.Tail
	warnings []string
	// ran is how long the command took. It is zero if it never started.
	ran time.Duration
}

// ID is the item under review.
func (j *Job) ID() string { return j.Taken.WorkItem.ID }

func (j *Job) file(name string) string { return filepath.Join(j.files, name) }

// execute renews the lease from the fetch until the command has ended.
func (j *Job) execute(ctx context.Context) error {
	watch := j.lease().Watch(ctx)
	defer watch.Stop()
	repo, change := j.Repo, j.Taken.Completion.Change
	commit, patch, patchFile := j.Repo.Head, "", ""
	if change != nil {
		item := &lease.Item{WorkItem: j.Taken.WorkItem, Facts: lease.Facts{Completion: j.Taken.Completion}}
		switch _, err := publish.Fetch(ctx, j.Board, j.Repo, publish.Completed(item)...); {
		case err == nil:
			commit = change.Commit
			if patch, err = repo.Patch(ctx, change.Base, change.Commit); err != nil {
				return err
			}
		case err != nil && change.Base != change.Commit:
			return unfetched{err}
		}
	}
	if patch != "" {
		patchFile = j.file("change.patch")
	}
	if err := errors.Join(
		os.WriteFile(j.file("change.patch"), []byte(patch), 0o600),
		os.WriteFile(j.file("brief.txt"), []byte(agent.ReviewBrief(j.Taken, patchFile, j.file("verdict.txt"))), 0o600),
	); err != nil {
		return err
	}
	cmd := exec.Command(j.Command[0], j.Command[1:]...)
	cmd.Dir, cmd.WaitDelay = j.files, time.Second
	if commit != "" {
		tree, err := checkout.Scratch(ctx, repo, commit)
		if err != nil {
			return err
		}
		defer tree.Discard()
		cmd.Dir, j.warnings = tree.Path, append(j.warnings, tree.Warnings...)
		if err := tree.SetUp(ctx, j.Setup, func(setup *exec.Cmd) error { return j.supervise(ctx, watch, setup) }); err != nil {
			return err
		}
		// Only the command gives a verdict.
		if err := os.RemoveAll(j.file("verdict.txt")); err != nil {
			return err
		}
	}
	cmd.Env = append(cmd.Environ(), j.identity()...)
	cmd.Env = append(cmd.Env, "ACOP_BRIEF="+j.file("brief.txt"), "ACOP_DIFF="+j.file("change.patch"), "ACOP_VERDICT="+j.file("verdict.txt"))
	started := time.Now()
	defer func() { j.ran = time.Since(started) }()
	if j.Preset != nil {
		return j.askPreset(ctx, watch, cmd, patch, patchFile)
	}
	return j.supervise(ctx, watch, cmd)
}

// askPreset writes the verdict file from the agent's final answer, since a reviewer's sandbox lets it write nothing.
func (j *Job) askPreset(ctx context.Context, watch *fleet.Watch, cmd *exec.Cmd, patch, patchFile string) error {
	defer j.connect(cmd)()
	out := cmd.Stdout
	answer := j.Preset.Review(cmd, agent.DescribeWork(j.Taken, patchFile), patch, j.files)
	err := watch.Run(ctx, cmd, j.TimeLimit)
	fmt.Fprintln(out, text.Block(answer.String()))
	if verdict, found := answer.Verdict(); found && err == nil {
		return os.WriteFile(j.file("verdict.txt"), []byte(verdict), 0o600)
	}
	if _, missing := os.Stat(j.file("verdict.txt")); missing != nil && err == nil {
		return lease.Errorf(lease.CodeCommandFailed, "the answer of %s does not end with VERDICT: accept or VERDICT: reject", j.Command[0])
	}
	return err
}

// identity lets acop accept and acop reject act as the holder of this lease, from another directory.
func (j *Job) identity() []string {
	env := []string{"ACOP_AGENT=" + j.Taken.Review.Reviewer, "ACOP_REVIEW=" + j.Taken.ReviewID, "ACOP_CLAIM="}
	if b := engine.Direct(j.Board); b != nil {
		key := cmp.Or(b.Options().KeyFile, os.Getenv("ACOP_KEY"))
		if absolute, err := filepath.Abs(key); err == nil && key != "" {
			if _, err := os.Stat(absolute); err == nil {
				key = absolute
			}
			env = append(env, "ACOP_KEY="+key)
		}
	}
	return env
}

func (j *Job) supervise(ctx context.Context, watch *fleet.Watch, cmd *exec.Cmd) error {
	defer j.connect(cmd)()
	return watch.Run(ctx, cmd, j.TimeLimit)
}

// connect gives a command its item and its streams.
func (j *Job) connect(cmd *exec.Cmd) (flush func()) {
	cmd.Env = append(cmd.Environ(), "ACOP_WORK_ITEM="+j.ID())
	if j.Stdout != nil {
		cmd.Stdin, cmd.Stdout, cmd.Stderr = j.Stdin, io.MultiWriter(&j.output, j.Stdout), io.MultiWriter(&j.output, j.Stderr)
		return func() {}
	}
	lines := &fleet.LineWriter{Emit: func(line string) { j.Line(j.ID(), line) }}
	cmd.Stdout = io.MultiWriter(&j.output, lines)
	cmd.Stderr = cmd.Stdout
	return lines.Flush
}

// lease renews the review on the schedule of a claim.
func (j *Job) lease() fleet.Lease {
	held := j.Taken.Review
	keeper := service.Lease{TTL: time.Duration(held.TTLSeconds) * time.Second, Now: j.Patience.Now, Took: j.took}
	keeper.Board = engine.Override(j.Board, engine.Renew, func(ctx context.Context, _ engine.RenewRequest) (*engine.ClaimResult, error) {
		renewed, err := engine.Review.Call(ctx, j.Board, engine.ReviewRequest{ID: j.ID(), ReviewID: j.Taken.ReviewID, Renew: true})
		if service.IsNotActionable(err) {
			return nil, j.overtaken()
		} else if err != nil {
			return nil, err
		}
		return &engine.ClaimResult{Claim: lease.Claim{ExpiresAt: renewed.Review.ExpiresAt}, TTLSeconds: renewed.Review.TTLSeconds}, nil
	})
	return fleet.Lease{
		ItemID: j.ID(), TTL: keeper.TTL, Expires: time.Now().Add(keeper.Left(lease.Claim{ExpiresAt: held.ExpiresAt}, j.asked)),
		Keep: func(ctx context.Context, left time.Duration, renewed func(time.Duration)) error {
			err := keeper.Keep(ctx, left, renewed)
			// A command that has given its verdict needs no lease to wind up.
			if err != nil && j.onBoard(ctx).Verdict != "" {
				return nil
			}
			return err
		},
	}
}

func (j *Job) overtaken() error {
	return lease.Errorf(lease.CodeClaimRevoked, "somebody else decided on %s during this review", j.ID()).Hint("acop status").About(j.ID())
}
