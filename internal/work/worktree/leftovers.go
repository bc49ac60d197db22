package worktree

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"strings"

	"acop/internal/lazy"
	"acop/internal/text"
	"acop/internal/work/code"
	"acop/lease"
)

// CommitLeftovers makes what is uncommitted part of the item's work, unless the worktree is a person's.
// What set-up made is left out. The user's commit hooks run, since they may keep secrets out of history.
func (t *Tree) CommitLeftovers(ctx context.Context, here code.Repo, item *lease.WorkItem) error {
	if !t.IsOwn() {
		return nil
	}
	added, err := t.untracked(ctx, here.GitDir)
	if err != nil {
		return err
	}
	changed, err := t.changed(ctx)
	picking := here.Resolve(ctx, "CHERRY_PICK_HEAD") != ""
	if err != nil || (len(added) == 0 && !changed && !picking) {
		return err
	}
	if paths := conflicts(ctx, here); paths != "" && t.unresolved(ctx) {
		return lease.Errorf(lease.CodeValidationRequired, "the conflicts in %s are not resolved and committed", paths)
	}
	if _, err := here.Git(ctx, "add", "--update"); err != nil {
		return err
	}
	if len(added) > 0 {
		paths := strings.NewReader(strings.Join(added, "\x00") + "\x00")
		if _, err := here.Pipe(ctx, paths, "update-index", "--add", "-z", "--stdin"); err != nil {
			return err
		}
	}
	if _, err := here.Git(ctx, "diff", "--cached", "--quiet"); err == nil && !picking {
		return nil
	}
	message := text.Line(item.Title) + "\n\n" + code.Trailer + ": " + text.Line(item.ID) + "\n"
	commit := here.WithIdentity("commit", "--quiet", "--allow-empty", "--cleanup=whitespace", "--file=-")
	if _, err := here.Pipe(ctx, strings.NewReader(message), commit...); err != nil {
		return lease.Errorf(lease.CodeValidationRequired, "what the command left uncommitted could not be committed: %v", err)
	}
	return nil
}

// unresolved reports whether a conflicted file still has its markers, or is of a kind that never had any to tell by.
func (t *Tree) unresolved(ctx context.Context) bool {
	stages, err := t.git(ctx, "ls-files", "-z", "--unmerged")
	sides := map[string]int{}
	for entry := range strings.SplitSeq(stages, "\x00") {
		if meta, path, ok := strings.Cut(entry, "\t"); ok && !strings.HasSuffix(meta, " 1") {
			sides[path]++
		}
	}
	for path, count := range sides {
		content, unreadable := os.ReadFile(filepath.Join(t.Path, path))
		if count < 2 || unreadable != nil || bytes.IndexByte(content, 0) >= 0 || conflictMarker().Match(content) {
			return true
		}
	}
	return err != nil
}

var conflictMarker = lazy.Regexp(`(?m)^(<{7,}|>{7,}) `)

// changed reports whether tracked files differ from HEAD.
func (t *Tree) changed(ctx context.Context) (bool, error) {
	status, err := t.git(ctx, "status", "--porcelain", "--untracked-files=no", "--ignore-submodules=none")
	return status != "", err
}
