package checkout

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/gob"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"acop/internal/git"
	"acop/internal/set"
)

// A spare is what remains of a directory that is no longer needed: the files that git wrote there, with no repository.
// A new directory takes those that nothing has touched since, so git writes only the rest.
// A spare is given and taken by one rename, so it has one owner, and a kill leaves no half of one.
const (
	sparePrefix = ".acop-spare-"
	// mostSpares is for each clone, on each file system.
	mostSpares  = 4
	oldestSpare = 24 * time.Hour
	// Below fewestSpareFiles, writing them all is as quick as finding out which can stay.
	fewestSpareFiles = 500
	// sealFile has the one name that no tracked file can have.
	sealFile = ".git"
)

// seal is a checkout as git left it, before any hook or command ran there.
type seal struct {
	Written *git.Written
	// At is the file system's time then. Any write, link, move or change of mode gives a file a later change time.
	At time.Time
	// DirMode is the mode of a new directory, which follows the umask.
	DirMode fs.FileMode
}

// inode is what the system says of a file.
type inode struct {
	changed time.Time
	isMine  bool
}

// spareHomes are the two places where directories are made. A rename does not lead from one file system to another.
func spareHomes(clone *git.Repo) []string { return []string{os.TempDir(), home(clone)} }

func spareSlots(clone *git.Repo) []string {
	digest := sha256.Sum256([]byte(clone.CommonDir))
	var slots []string
	for _, dir := range spareHomes(clone) {
		for n := range mostSpares {
			slots = append(slots, filepath.Join(dir, fmt.Sprintf("%s%x-%d", sparePrefix, digest[:8], n)))
		}
	}
	return slots
}

// checkOutFirst fills a directory that has no files yet, from a spare if there is one.
func (d *Dir) checkOutFirst(ctx context.Context, commit string) error {
	d.state.Partial = true
	if err := d.save(); err != nil {
		return err
	}
	root, err := os.Lstat(d.Path)
	if err != nil {
		return err
	}
	earlier, err := d.takeSpare(ctx, commit, root.Mode())
	if err != nil {
		return err
	}
	if err := d.repo.CheckOutFirst(ctx, d.Branch, commit, earlier); err != nil {
		return err
	}
	d.seal = d.newSeal(ctx, commit, root.Mode())
	d.state.Partial = false
	return d.save()
}

// newSeal returns nil if the files are not to be used again, which costs only time.
func (d *Dir) newSeal(ctx context.Context, commit string, dirMode fs.FileMode) *seal {
	written, err := d.repo.Written(ctx, commit, fewestSpareFiles)
	// Attach writes a file, which tells the time by the clock that the others go by.
	if written == nil || err != nil || d.repo.Attach() != nil {
		return nil
	}
	now, err := inspect(d.path(".git"))
	if err != nil {
		return nil
	}
	return &seal{Written: written, At: now.changed, DirMode: dirMode}
}

// takeSpare moves the files of a spare into the empty directory. It returns nil if there is none that will do.
// The directory itself is new, so whatever has mounted the old one or knows its path reaches nothing.
func (d *Dir) takeSpare(ctx context.Context, commit string, dirMode fs.FileMode) (*git.Written, error) {
	taken := d.path(sparePrefix + rand.Text())
	for _, slot := range spareSlots(d.clone) {
		if !isOwnDir(slot) || os.Rename(slot, taken) != nil {
			continue
		}
		found := d.readySpare(ctx, taken, commit, dirMode)
		if found == nil {
			return nil, removeAll(taken)
		}
		entries, err := os.ReadDir(taken)
		for _, entry := range entries {
			err = errors.Join(err, os.Rename(filepath.Join(taken, entry.Name()), d.path(entry.Name())))
		}
		return found.Written, errors.Join(err, os.Remove(taken))
	}
	return nil, nil
}

// readySpare returns nil unless it has established that the spare holds just what a new checkout would write.
func (d *Dir) readySpare(ctx context.Context, spare, commit string, dirMode fs.FileMode) *seal {
	data, err := os.ReadFile(filepath.Join(spare, sealFile))
	found := &seal{}
	if err != nil || gob.NewDecoder(bytes.NewReader(data)).Decode(found) != nil || found.Written == nil {
		return nil
	}
	if age := time.Since(found.At); age < 0 || age > oldestSpare || found.DirMode != dirMode {
		return nil
	}
	if alike, err := d.repo.WritesAlike(ctx, found.Written, commit); !alike || err != nil {
		return nil
	}
	// A daemon that an earlier command has left could go on writing there.
	if used, err := isInUse(ctx, spare); used || err != nil || found.scrub(spare) != nil {
		return nil
	}
	return found
}

// dropFiles removes the directory, and keeps what it can as a spare.
func (d *Dir) dropFiles() error {
	if d.seal != nil && d.giveSpare() {
		return nil
	}
	return removeAll(d.Path)
}

func (d *Dir) giveSpare() bool {
	sealed := d.seal
	d.seal = nil
	// No build output or copied secret is to wait in a spare. Whoever takes it looks at the tracked files.
	all := func(string) bool { return true }
	if !isOwnDir(d.Path) || os.Chmod(d.Path, 0o700) != nil || sealed.prune(d.Path, all) != nil {
		return false
	}
	var data bytes.Buffer
	if gob.NewEncoder(&data).Encode(sealed) != nil || os.WriteFile(d.path(sealFile), data.Bytes(), 0o600) != nil {
		return false
	}
	for _, slot := range spareSlots(d.clone) {
		// This fails if the slot is taken.
		if os.Rename(d.Path, slot) == nil {
			return true
		}
	}
	return false
}

// scrub removes all but the files that are as git wrote them.
func (s *seal) scrub(root string) error {
	return s.prune(root, func(file string) bool {
		found, err := inspect(file)
		return err == nil && found.changed.Before(s.At)
	})
}

// prune removes all but the tracked files that are wanted. It asks neither git nor an ignore file, and follows no link.
func (s *seal) prune(root string, wanted func(file string) bool) error {
	tracked := set.Of(s.Written.Paths)
	keeps := func(file string) bool { return tracked[file[len(root)+1:]] && wanted(file) }
	_, err := s.pruneDir(root, keeps)
	return err
}

func (s *seal) pruneDir(dir string, keeps func(file string) bool) (anyLeft bool, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return false, err
	}
	for _, entry := range entries {
		file := dir + "/" + entry.Name()
		stays := !entry.IsDir() && keeps(file)
		if entry.IsDir() && hasMode(entry, s.DirMode) && isOwnDir(file) {
			if stays, err = s.pruneDir(file, keeps); err != nil {
				return false, err
			}
		}
		if stays {
			anyLeft = true
		} else if err := removeAll(file); err != nil {
			return false, err
		}
	}
	return anyLeft, nil
}

func hasMode(entry fs.DirEntry, mode fs.FileMode) bool {
	info, err := entry.Info()
	return err == nil && info.Mode() == mode
}

// isOwnDir is false for what another user has put in the temporary directory.
func isOwnDir(path string) bool {
	found, err := inspect(path)
	return err == nil && found.isMine && isDir(path)
}

// expireSpares removes the old spares of any clone, since one that is gone cannot. What stays, a later call tries
// again.
func expireSpares(clone *git.Repo) {
	for _, dir := range spareHomes(clone) {
		entries, err := os.ReadDir(dir)
		if err != nil {
			continue
		}
		for _, entry := range entries {
			spare := filepath.Join(dir, entry.Name())
			if !strings.HasPrefix(entry.Name(), sparePrefix) || !isOwnDir(spare) {
				continue
			}
			info, err := entry.Info()
			if err != nil || (time.Since(info.ModTime()) < oldestSpare && !strings.HasSuffix(spare, ".old")) {
				continue
			}
			// Out of its slot, nobody can take it.
			doomed := filepath.Join(dir, sparePrefix+rand.Text()+".old")
			if os.Rename(spare, doomed) == nil {
				_ = removeAll(doomed)
			}
		}
	}
}
