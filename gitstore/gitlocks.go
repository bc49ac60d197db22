package gitstore

import (
	"context"
	"os"
	"path/filepath"
	"time"
)

// A git that is killed outright leaves its .lock files, and git never removes them.

// git holds most locks for an instant, so a younger one is simply waited for.
const youngLock = time.Second

// Where processes cannot be listed, only age tells that a lock has no holder.
const abandonedLock = time.Minute

func (s *Store) gitLock(name string) string {
	return filepath.Join(s.home.gitDir, filepath.FromSlash(name)+".lock")
}

// clearOwnLock removes the lock on a ref that is only a copy, which only transfers write.
func (s *Store) clearOwnLock(ref string) {
	if awaitOldLock(context.Background(), s.gitLock(ref)) != nil {
		_ = os.Remove(s.gitLock(ref))
	}
}

// clearSharedLocks removes locks that the user's git may take too, if their holder is gone.
// With reftable, one lock stands for every ref.
func (s *Store) clearSharedLocks(ctx context.Context, names ...string) {
	for _, name := range append(names, "reftable/tables.list") {
		clearAbandonedLock(ctx, s.gitLock(name), s.options.Ref)
	}
}

// ClearCheckoutLocks removes the locks on this checkout's index and HEAD, if their holder is gone.
func (r *Repo) ClearCheckoutLocks(ctx context.Context) {
	for _, name := range []string{"index.lock", "HEAD.lock"} {
		clearAbandonedLock(ctx, filepath.Join(r.GitDir, name), r.Root)
	}
}

// clearAbandonedLock removes a lock that no git holds. subject is the ref or the checkout that it guards.
func clearAbandonedLock(ctx context.Context, path, subject string) {
	lock := awaitOldLock(ctx, path)
	if lock == nil {
		return
	}
	held, known := heldByGit(path, subject)
	if !held && (known || time.Since(lock.ModTime()) >= abandonedLock) && isStill(path, lock) {
		_ = os.Remove(path)
	}
}

// awaitOldLock returns the lock at path once it is no longer young, or nil if it goes away.
func awaitOldLock(ctx context.Context, path string) os.FileInfo {
	const steps = 20
	lock, err := os.Stat(path)
	if err != nil {
		return nil
	}
	for step := 0; step < steps && time.Since(lock.ModTime()) < youngLock; step++ {
		time.Sleep(youngLock / steps)
		if ctx.Err() != nil || !isStill(path, lock) {
			return nil
		}
	}
	return lock
}

func isStill(path string, lock os.FileInfo) bool {
	now, err := os.Stat(path)
	return err == nil && os.SameFile(now, lock) && now.ModTime().Equal(lock.ModTime())
}
