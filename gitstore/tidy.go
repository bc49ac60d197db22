package gitstore

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"acop/internal/filelock"
	"acop/internal/git"
)

// One of 256 directories stands for all, as in git gc --auto: this is about 2,000 objects.
const (
	looseSampleLimit = 8
	packFileLimit    = 90
	tidyInterval     = 5 * time.Second
)

func (s *Store) needsTidying(st *state) bool {
	if time.Since(st.TidyAt).Abs() < tidyInterval || s.repo.Config("acop.housekeeping") == "false" {
		return false
	}
	count := func(dir string) int {
		entries, _ := os.ReadDir(filepath.Join(s.home.objectsDir, dir))
		return len(entries)
	}
	if count("17") < looseSampleLimit && count("pack") < packFileLimit {
		return false
	}
	st.TidyAt = time.Now()
	return true
}

func (s *Store) tidyLock() *flock.Flock {
	return filelock.File(filepath.Join(s.dir, "tidy"))
}

// tidy packs loose objects and rolls up small packs, in the background. A
// geometric repack deletes no object and leaves large packs alone, but git
// does not offer it in a partial clone.
func (s *Store) tidy() {
	args := []string{"repack", "-d", "-l", "-q", "-n", "--geometric=2", "--no-write-bitmap-index"}
	if promised, _ := filepath.Glob(filepath.Join(s.home.objectsDir, "pack", "*.promisor")); len(promised) > 0 {
		args = []string{"-c", "gc.auto=1024", "-c", "gc.autoPackLimit=30", "gc", "--auto", "--quiet"}
	}
	running := s.tidyLock()
	if free, _ := running.TryLock(); !free {
		return
	}
	cmd := s.home.git.WithConfig(git.Setting{Key: "pack.threads", Value: "1"}).Command(context.Background(), args...)
	if cmd.Start() != nil {
		_ = running.Close()
		return
	}
	go func() {
		_ = cmd.Wait()
		_ = running.Close()
	}()
}
