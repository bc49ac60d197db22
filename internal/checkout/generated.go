package checkout

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"acop/internal/git"
	"acop/lease"
)

// generated is a file that set-up or a check has written. While it stays as they left it, it is no work.
type generated struct {
	Fingerprint string `json:"fingerprint"`
	Untracked   bool   `json:"untracked,omitempty"`
	// Edited says that the work has given the file other content too, which set-up may have overwritten since.
	Edited bool `json:"edited,omitempty"`
}

// mostExcluded bounds the ignore file, which git searches once for every file. The rest is left out all the same.
const mostExcluded = 1000

func (d *Dir) path(name string) string { return filepath.Join(d.Path, filepath.FromSlash(name)) }

func isDir(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}

// absent is the fingerprint where there is no file.
const absent = "absent"

// fingerprint changes when a file does.
func fingerprint(path string) (string, error) {
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR):
		return absent, nil
	case err != nil:
		return "", err
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := os.Readlink(path)
		return "link " + target, err
	case !info.Mode().IsRegular():
		return info.Mode().Type().String(), nil
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return "", err
	}
	return fmt.Sprintf("%o %x", info.Mode()&0o100, hash.Sum(nil)[:16]), nil
}

// uncommitted is the files that differ from HEAD at one moment.
type uncommitted struct {
	Head  string               `json:"head"`
	Files map[string]generated `json:"files"`
	// Blobs holds the content of the tracked ones, if set-up is about to run.
	Blobs map[string]string `json:"blobs,omitempty"`
	// Ignored lists the files and directories that git ignores.
	Ignored []string `json:"-"`
}

// look notes every file that differs from HEAD, and the known ones, which git has been told to pass over.
func look(ctx context.Context, repo *git.Repo, known map[string]generated) (*uncommitted, error) {
	status, err := repo.Status(ctx, git.Ignored)
	if err != nil {
		return nil, err
	}
	files := map[string]generated{}
	for path, file := range known {
		files[path] = generated{Untracked: file.Untracked}
	}
	for _, changed := range status.Changed {
		files[changed.Path] = generated{Untracked: changed.Untracked}
	}
	for path, file := range files {
		if file.Fingerprint, err = fingerprint(filepath.Join(repo.Root, path)); err != nil {
			return nil, err
		}
		files[path] = file
	}
	return &uncommitted{Head: status.Head, Files: files, Ignored: status.Ignored}, nil
}

// since returns the files that were written after an earlier look.
func (u *uncommitted) since(earlier *uncommitted) map[string]generated {
	written := maps.Clone(u.Files)
	maps.DeleteFunc(written, func(path string, file generated) bool {
		return earlier.Files[path].Fingerprint == file.Fingerprint
	})
	return written
}

// recordGenerated adds files that are no work, and has the directory's git pass over those that are untracked.
func (d *Dir) recordGenerated(files map[string]generated) error {
	if len(files) == 0 {
		return nil
	}
	if d.state.Generated == nil {
		d.state.Generated = map[string]generated{}
	}
	for path, file := range files {
		file.Edited = d.state.Generated[path].Edited
		d.state.Generated[path] = file
	}
	return errors.Join(d.excludeGenerated(), d.save())
}

func (d *Dir) excludeGenerated() error {
	var paths []string
	for _, path := range slices.Sorted(maps.Keys(d.state.Generated)) {
		if d.state.Generated[path].Untracked && len(paths) < mostExcluded {
			paths = append(paths, path)
		}
	}
	return d.repo.Exclude(paths)
}

// sortGenerated tells the generated files that are still no work from those that the command has edited, which are.
func (d *Dir) sortGenerated() (untouched, edited []string, err error) {
	if err := d.followMoves(); err != nil {
		return nil, nil, err
	}
	for path, file := range d.state.Generated {
		now, err := fingerprint(d.path(path))
		if err != nil {
			return nil, nil, err
		}
		named := slices.Contains(d.state.Named, path) && !file.Untracked
		// Local settings stay private, whoever adds to them.
		private := file.Untracked && (d.state.Included[path] || strings.Contains(filepath.Base(path), ".env"))
		if (now == file.Fingerprint && !named) || (file.Untracked && now == absent) || private {
			untouched = append(untouched, path)
			continue
		}
		file.Edited = true
		d.state.Generated[path] = file
		edited = append(edited, path)
	}
	return untouched, edited, nil
}

// followMoves finds the generated files that have moved, as with the directory that they are in.
func (d *Dir) followMoves() error {
	missing := map[string][]generated{}
	for path, file := range d.state.Generated {
		if file.Untracked && !exists(d.path(path)) {
			missing[filepath.Base(path)] = append(missing[filepath.Base(path)], file)
		}
	}
	if len(missing) == 0 {
		return nil
	}
	return fs.WalkDir(os.DirFS(d.Path), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || missing[entry.Name()] == nil {
			return nil // What cannot be read cannot be staged either.
		}
		found, err := fingerprint(d.path(path))
		if !slices.Contains(missing[entry.Name()], generated{Fingerprint: found, Untracked: true}) || err != nil {
			return err
		}
		if _, known := d.state.Generated[path]; !known {
			d.state.Generated[path] = generated{Fingerprint: found, Untracked: true}
		}
		return nil
	})
}

// stageWork stages all that is work, in the real index or in a copy. It reports false if there is nothing to stage.
func (d *Dir) stageWork(ctx context.Context, repo *git.Repo, status *git.Status) (bool, error) {
	untouched, edited, err := d.sortGenerated()
	if err != nil {
		return false, err
	}
	hidden := slices.DeleteFunc(edited, func(path string) bool { return !d.state.Generated[path].Untracked })
	slices.Sort(untouched)
	staging := git.Staging{Force: hidden}
	for _, changed := range status.Changed {
		_, generated := slices.BinarySearch(untouched, changed.Path)
		if strings.HasSuffix(changed.Path, "/") {
			// git would stage only a pointer to a repository, and fails on one that has no commit.
			staging.Skip = append(staging.Skip, changed.Path)
		} else if generated {
			staging.Leave = append(staging.Leave, changed.Path)
		}
	}
	if len(staging.Skip)+len(staging.Leave) == len(status.Changed) && len(hidden) == 0 {
		return false, nil
	}
	return true, repo.Stage(ctx, staging)
}

// isGenerated reports whether a path holds nothing but what set-up or a check wrote, as of the last sortGenerated.
func (d *Dir) isGenerated(path string) bool {
	file, known := d.state.Generated[path]
	return known && !file.Edited
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// holdsGenerated reports whether a commit's version of a file is just what set-up or a check wrote.
func (d *Dir) holdsGenerated(ctx context.Context, file lease.FileChange) (bool, error) {
	known, isKnown := d.state.Generated[file.Path]
	mode, id := file.New.Split()
	switch {
	case !isKnown || d.isShared(file.Path) || (!known.Untracked && slices.Contains(d.state.Named, file.Path)):
		return false, nil
	case known.Untracked && file.Old != "":
		return false, nil // The base has it, so it is the project's.
	case !known.Edited || id == "" || mode == git.SubmoduleMode:
		return !known.Edited, nil
	}
	content, err := d.clone.Blob(ctx, id)
	digest := sha256.Sum256(content)
	return strings.HasSuffix(known.Fingerprint, fmt.Sprintf(" %x", digest[:16])), err
}
