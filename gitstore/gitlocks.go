package gitstore

import (
	"context"
	"os"
	"path/filepath"

	"acop/internal/git"
)

func (s *Store) gitLock(name string) string {
	return filepath.Join(s.home.gitDir, filepath.FromSlash(name)+".lock")
}

// clearOwnLock removes the lock on a ref that is only a copy, which only transfers write.
func (s *Store) clearOwnLock(ref string) {
	if git.AwaitOldLock(context.Background(), s.gitLock(ref)) != nil {
		_ = os.Remove(s.gitLock(ref))
	}
}

// clearSharedLocks removes locks that the user's git may take too, if their holder is gone.
// With reftable, one lock stands for every ref.
func (s *Store) clearSharedLocks(ctx context.Context, names ...string) {
	for _, name := range append(names, "reftable/tables.list") {
		git.ClearAbandonedLock(ctx, s.gitLock(name), s.options.Ref)
	}
}
