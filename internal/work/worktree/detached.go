package worktree

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"acop/internal/work/code"
)

// detachedPrefix starts the name of a detached worktree, and of the lock that its process holds.
const detachedPrefix = "acop-code-"

// Detached checks a commit out in a temporary worktree, with its submodules. The caller calls [Tree.Discard].
func Detached(ctx context.Context, repo code.Repo, commit string) (*Tree, error) {
	dir, err := os.MkdirTemp("", detachedPrefix)
	if err != nil {
		return nil, err
	}
	t := &Tree{Path: dir, repo: repo, inUse: flock.New(filepath.Join(lockDir(repo), filepath.Base(dir)))}
	err = exclusively(ctx, repo, func() error {
		t.sweep(ctx)
		_ = t.inUse.Lock() // Without it, the worktree is only not swept after a kill.
		return t.add(ctx, "--detach", dir, commit)
	})
	if err != nil {
		t.Discard(ctx)
		return nil, err
	}
	t.updateSubmodules(ctx)
	return t, nil
}

// sweep removes the detached worktrees of processes that were killed.
func (t *Tree) sweep(ctx context.Context) {
	entries, _ := os.ReadDir(lockDir(t.repo))
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), detachedPrefix) {
			continue
		}
		lock := flock.New(filepath.Join(lockDir(t.repo), entry.Name()))
		if free, _ := lock.TryLock(); free {
			// Given a name, git removes only a worktree of this repository.
			_ = t.manage(ctx, "remove", "--force", "--force", entry.Name())
			dropLock(lock)
		}
	}
}

func dropLock(lock *flock.Flock) {
	_ = lock.Close()
	_ = os.Remove(lock.Path())
}

// Discard removes a detached worktree with all that is in it, also after ctx has ended.
func (t *Tree) Discard(ctx context.Context) {
	ctx = context.WithoutCancel(ctx)
	_ = os.RemoveAll(t.Path) // What stays behind is in the temporary directory, and git prunes its record.
	_ = exclusively(ctx, t.repo, func() error { return t.manage(ctx, "remove", "--force", "--force", t.Path) })
	dropLock(t.inUse)
}
