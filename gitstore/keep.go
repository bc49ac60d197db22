package gitstore

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"acop/internal/git"
)

// git gc --prune=now deletes whatever no ref leads to, and a commit gets its ref
// only when its push has succeeded. So while a gc may be running, new objects go into
// packs with a .keep file, which git never deletes. That costs a process and a
// pack for each write, which is why it is not the rule.

const (
	// keepTime bridges the gaps between runs of gc.
	keepTime = time.Minute
	// After this long git itself takes a gc.pid for a killed gc's.
	longestGC = 12 * time.Hour
)

// watchGC decides whether the objects written or fetched next need a kept pack.
func (s *Store) watchGC(st *state) {
	if info, err := os.Stat(
		filepath.Join(s.home.gitDir, "gc.pid"),
	); err == nil &&
		time.Since(info.ModTime()) < longestGC {
		st.GCSeenAt = time.Now()
	}
	s.objects.keeping.Store(time.Since(st.GCSeenAt).Abs() < keepTime)
}

// store writes the objects of the commits just decided.
func (s *Store) store(st *state) error {
	if !s.objects.keeping.Load() {
		return s.objects.flush(s.objects.write)
	}
	st.Keeping = true
	return s.objects.flush(s.writeKept)
}

// writeKept builds the pack aside, since gc also deletes git's temporary files,
// but among the objects, which may have a file system of their own.
func (s *Store) writeKept(batch map[Hash]object) error {
	drafts := filepath.Join(s.home.objectsDir, "acop-"+filepath.Base(s.dir))
	// The git of a killed process may still be writing its own draft.
	draft := filepath.Join(drafts, rand.Text())
	if err := os.MkdirAll(draft, 0o777); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(drafts) }()
	name, err := s.objects.writePack(batch, filepath.Join(draft, "new.pack"))
	if err != nil {
		return err
	}
	pack := filepath.Join(s.home.objectsDir, "pack", "pack-"+name)
	if err := errors.Join(
		os.MkdirAll(filepath.Dir(pack), 0o777),
		os.WriteFile(pack+".keep", []byte(s.keepReason()), 0o644),
	); err != nil {
		return err
	}
	// The index comes last: it is what makes git see the pack.
	if err := os.Rename(filepath.Join(draft, "new.pack"), pack+".pack"); err != nil {
		return err
	}
	return os.Rename(filepath.Join(draft, "new.idx"), pack+".idx")
}

func (s *Store) keepReason() string { return "acop " + filepath.Base(s.dir) + ": not pushed yet\n" }

// releaseKept hands this store's packs back to git once no commit awaits its push.
func (s *Store) releaseKept(st *state) {
	if !st.Keeping || len(st.Pending) > 0 {
		return
	}
	st.Keeping = false
	packs := filepath.Join(s.home.objectsDir, "pack")
	entries, _ := os.ReadDir(packs)
	for _, entry := range entries {
		if path := filepath.Join(packs, entry.Name()); strings.HasSuffix(path, ".keep") {
			if reason, _ := os.ReadFile(path); string(reason) == s.keepReason() {
				_ = os.Remove(path)
			}
		}
	}
}

// dropBroken deletes those of the given refs whose commit git reports as gone.
// They are only copies, and one of them would fail every fetch in the repository.
func (s *Store) dropBroken(ctx context.Context, gitSaid string, refs ...string) {
	for _, ref := range refs {
		if strings.Contains(gitSaid, "bad object "+ref+"\n") {
			_, _ = s.home.git.Run(ctx, "update-ref", "-d", ref)
		}
	}
}

// prunedFailure returns the error to give if git's words show that gc took an object or a temporary file away.
func prunedFailure(gitSaid string) error {
	var local []string
	for line := range strings.Lines(gitSaid) {
		if !strings.HasPrefix(line, "remote: ") {
			local = append(local, line)
		}
	}
	said := strings.Join(local, "")
	lostObject := mentions(
		said,
		"bad tree object",
		"bad object",
		"fatal: unable to read",
		"failed to traverse parents",
		"nonexistent object",
		"did not send all necessary objects",
	)
	lostFile := mentions(said, "no such file") && mentions(said, "objects/")
	usersRef := mentions(said, "bad object refs/") && !mentions(said, "bad object refs/acop/")
	if (!lostObject && !lostFile) || usersRef {
		return nil
	}
	const message = "objects keep vanishing from this repository; if no git gc or git prune is running, see git fsck: "
	return &Error{Kind: Busy, pruned: true, Message: message + git.Complaint(gitSaid)}
}
