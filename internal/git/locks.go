package git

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

// ClearCheckoutLocks removes the locks on this checkout's index and HEAD, if their holder is gone.
func (r *Repo) ClearCheckoutLocks(ctx context.Context) {
	for _, name := range []string{"index.lock", "HEAD.lock"} {
		ClearAbandonedLock(ctx, filepath.Join(r.GitDir, name), r.Root)
	}
}

// ClearAbandonedLock removes a lock that no git holds. subject is the ref or the checkout that it guards.
func ClearAbandonedLock(ctx context.Context, path, subject string) {
	lock := AwaitOldLock(ctx, path)
	if lock == nil {
		return
	}
	held, known := heldByGit(path, subject)
	if !held && (known || time.Since(lock.ModTime()) >= abandonedLock) && isStill(path, lock) {
		_ = os.Remove(path)
	}
}

// AwaitOldLock returns the lock at path once it is no longer young, or nil if it goes away.
func AwaitOldLock(ctx context.Context, path string) os.FileInfo {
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
