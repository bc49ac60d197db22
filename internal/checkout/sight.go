package checkout

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"slices"

	"acop/internal/git"
	"acop/lease"
)

const mostCommitsSeen = 1000

// See says which change a checkout holds, committed or not. It is nil where there is no checkout.
func See(ctx context.Context, repo *git.Repo) (*lease.Sight, error) {
	if repo == nil || repo.Root == "" {
		return nil, nil
	}
	head, err := repo.Resolve(ctx, "HEAD")
	if head == "" || err != nil {
		return nil, err
	}
	base, err := seenBase(ctx, repo, head)
	if err != nil {
		return nil, err
	}
	sight := &lease.Sight{}
	work, err := repo.Log(ctx, head, base)
	if err != nil {
		return nil, err
	}
	for _, commit := range work[:min(len(work), mostCommitsSeen)] {
		sight.Work = append(sight.Work, commit.ID)
	}
	// An untracked file may be work that is yet to be committed, or only a scanner's report.
	for _, scope := range []git.Scope{git.Tracked, git.Untracked} {
		tree, err := workingTree(ctx, repo, head, scope)
		if err != nil {
			return nil, err
		}
		if tree == head {
			sight.Commit = head
		}
		digest, err := patchDigest(ctx, repo, base, tree)
		if err != nil {
			return nil, err
		}
		sight.Patches = slices.Compact(append(sight.Patches, digest))
	}
	return sight, nil
}

// seenBase returns where a checkout's work began.
func seenBase(ctx context.Context, repo *git.Repo, head string) (string, error) {
	dir, err := DirOf(ctx, repo)
	if err != nil {
		return "", err
	}
	if dir != nil && dir.state.Start != "" {
		return dir.state.Start, nil
	}
	branch, err := repo.BranchOf(ctx, "HEAD")
	if err != nil {
		return "", err
	}
	tips, err := Workspace{Repo: repo}.branchTips(ctx, &lease.WorkItem{}, branch)
	if err != nil {
		return "", err
	}
	fork, err := repo.MergeBase(ctx, head, tips...)
	return cmp.Or(fork, head), err
}

// workingTree returns the checkout's files as a tree, or head if they are the same. It leaves the index alone.
func workingTree(ctx context.Context, repo *git.Repo, head string, scope git.Scope) (string, error) {
	status, err := repo.Status(ctx, scope)
	if err != nil || len(status.Paths()) == 0 {
		return head, err
	}
	var untracked []string
	if scope == git.Tracked {
		if untracked, err = repo.UntrackedFiles(ctx); err != nil {
			return "", err
		}
	}
	var tree string
	err = repo.WithIndexCopy(func(copied *git.Repo) error {
		if err := copied.Stage(ctx, git.Staging{}); err != nil {
			return err
		}
		if err := copied.Untrack(ctx, untracked); err != nil {
			return err
		}
		tree, err = copied.WriteTree(ctx)
		return err
	})
	return tree, err
}

// patchDigest identifies base..commit by its changed lines and the line on each side of them.
// A clean rebase keeps those, since git takes a change to a neighbouring line for a conflict.
func patchDigest(ctx context.Context, repo *git.Repo, base, commit string) (string, error) {
	patch, writer := io.Pipe()
	defer func() { _ = patch.Close() }() // It only ends the writer.
	go func() { writer.CloseWithError(repo.WritePatch(ctx, writer, base, commit)) }()
	hash, lines := sha256.New(), bufio.NewReader(patch)
	var before []byte
	afterChange := false
	for {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return hex.EncodeToString(hash.Sum(nil)), nil
		}
		if err != nil {
			return "", err
		}
		switch {
		case line[0] == '@', bytes.HasPrefix(line, []byte("index ")), bytes.HasPrefix(line, []byte("similarity ")):
			before, afterChange = nil, false
		case line[0] == '\\' && !afterChange:
			// The end of the file is no part of the change.
		case line[0] != ' ' && line[0] != '\n':
			hash.Write(before)
			hash.Write(line)
			before, afterChange = nil, true
		case afterChange:
			hash.Write(line)
			afterChange = false
		default:
			before = line
		}
	}
}
