package admin

import (
	"context"
	"fmt"
	"strings"

	"acop/gitstore"
	"acop/internal/engine"
	"acop/lease"
)

const reasonsShown = 50

// VerifyRequest chooses the history to check.
type VerifyRequest struct {
	// Since is a commit of the board, or its beginning. Only later ones are checked.
	Since string `json:"since,omitempty" flag:"since,nonempty" help:"check only what came after <COMMIT>"`
}

// VerifyResult is a history with no standing problem.
type VerifyResult struct {
	engine.Reply
	Tip     string `json:"commit"`
	Commits int    `json:"commits_checked"`
	// Repaired lists bad commits whose files have been put back.
	Repaired []lease.Reason `json:"repaired"`
}

var verifyCommand = &engine.Command{
	Usage: "verify", Group: "Board",
	Short: "Check the board's history against the protocol",
	Help: `Check every commit: legal transitions, one holder, no overlap, evidence before completion, acceptance by
somebody else, and untouched notes. Exit status 11 lists what is wrong.`,
	Example: `  acop verify
  acop verify --since 3f9a2c71d0be`,
}

// verify checks every commit against the protocol. Problems come as an error that lists them.
func verify(ctx context.Context, b *engine.Board, req VerifyRequest) (*VerifyResult, error) {
	if !b.Options().Offline {
		if err := b.Deepen(ctx); err != nil {
			return nil, err
		}
	}
	return engine.Read(ctx, b, func(v *engine.View) (*VerifyResult, error) {
		if err := b.NeedHistory(ctx, v.Commit()); err != nil && req.Since == "" {
			return nil, err
		}
		since, err := findCommit(b, v.Commit(), req.Since)
		if err != nil {
			return nil, err
		}
		report, err := b.Trust().History(ctx, b.Store(), since, v.Commit())
		if err != nil {
			return nil, err
		}
		if err := v.CheckWritable(); err != nil && len(report.Problems) > 0 {
			return nil, err // They may be the unknown feature's work.
		}
		if len(report.Problems) > 0 {
			return nil, broken(report.Problems)
		}
		return &VerifyResult{
			Tip: string(v.Commit()), Commits: report.Commits, Repaired: engine.OrEmpty(report.Repaired),
		}, nil
	})
}

func findCommit(b *engine.Board, tip gitstore.Hash, prefix string) (gitstore.Hash, error) {
	if prefix == "" {
		return "", nil
	}
	for commit, err := range b.Store().History(tip) {
		if err != nil {
			return "", err
		}
		if len(prefix) >= 7 && strings.HasPrefix(string(commit.Hash), prefix) {
			return commit.Hash, nil
		}
	}
	return "", lease.Invalid("since", "%q is not the first seven or more digits of one of the board's commits", prefix).
		Hint("acop log")
}

func broken(problems []lease.Reason) error {
	message := "the board's history breaks the protocol"
	if len(problems) > 1 {
		message += fmt.Sprintf(" in %d places", len(problems))
	}
	err := lease.Errorf(lease.CodeDamaged, "%s", message)
	err.Details.Reasons = problems[:min(len(problems), reasonsShown)]
	err.Details.Commit, err.Details.File = problems[0].Commit, problems[0].File
	return err
}
