// Package isolate keeps a change from configuring the agent that reviews it.
package isolate

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"acop/internal/agent"
	"acop/internal/git"
	"acop/lease"
)

// git's modes.
const (
	executable = "100755"
	symlink    = "120000"
	submodule  = "160000"
)

// mostLinks ends a cycle of symbolic links, as the system does.
const mostLinks = 40

// use is what an agent does with a path.
type use int

const (
	// runs is for a file that is not read for references.
	runs use = iota
	reads
	// readsAll also covers a directory, with all that is in it.
	readsAll
)

type visit struct {
	path string
	use  use
}

type isolation struct {
	repo       *git.Repo
	root       *os.Root
	base, head map[string]lease.FileVersion
	// edited is what differs from HEAD, which is set-up's doing.
	edited map[string]bool
	// files is what is on disk, and then what the base has. Where case is ignored, removal has to come first.
	files    []string
	visited  map[visit]bool
	replaced map[string]bool
}

// Reviewer makes all that an agent loads from a temporary checkout what it is in the commit base, where "" has no
// files. A file is read only once it is the base's, so the change has no say in which files those are.
// git goes on showing a clean checkout of the change.
func Reviewer(ctx context.Context, repo *git.Repo, base string) error {
	root, err := os.OpenRoot(repo.Root)
	if err != nil {
		return err
	}
	defer root.Close()
	i := &isolation{repo: repo, root: root, visited: map[visit]bool{}, replaced: map[string]bool{}}
	if err := i.run(ctx, base); err != nil {
		return fmt.Errorf("cannot give the reviewer the base's agent settings: %w", err)
	}
	return nil
}

func (i *isolation) run(ctx context.Context, base string) error {
	if err := i.listFiles(ctx, base); err != nil {
		return err
	}
	if !slices.ContainsFunc(i.files, agent.Loads) {
		return nil
	}
	if err := i.readHead(ctx); err != nil {
		return err
	}
	if err := i.protectAll(ctx, agent.Loads); err != nil {
		return err
	}
	var tracked []string
	for file := range i.head {
		if slices.ContainsFunc(lineage(file), func(name string) bool { return i.replaced[name] }) {
			tracked = append(tracked, file)
		}
	}
	for file := range i.replaced {
		if module := i.submoduleOf(file); module != "" {
			tracked = append(tracked, module)
		}
	}
	return i.repo.Overlook(ctx, tracked)
}

func (i *isolation) listFiles(ctx context.Context, base string) error {
	err := filepath.WalkDir(i.repo.Root, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		relative, err := filepath.Rel(i.repo.Root, name)
		i.files = append(i.files, filepath.ToSlash(relative))
		return err
	})
	if err != nil || base == "" {
		return err
	}
	i.base, err = i.repo.Files(ctx, base)
	i.files = append(i.files, slices.Sorted(maps.Keys(i.base))...)
	return err
}

func (i *isolation) readHead(ctx context.Context) error {
	status, err := i.repo.Status(ctx, git.Untracked)
	if err != nil {
		return err
	}
	i.edited = map[string]bool{}
	for _, file := range status.Paths() {
		i.edited[file] = true
	}
	i.head, err = i.repo.Files(ctx, status.Head)
	return err
}

func (i *isolation) protectAll(ctx context.Context, matches func(file string) bool) error {
	for _, file := range i.files {
		if !matches(file) {
			continue
		}
		if err := i.protect(ctx, file, readsAll); err != nil {
			return err
		}
	}
	return nil
}

// protect makes a path lead to what it does in the base, and then protects whatever that refers to.
func (i *isolation) protect(ctx context.Context, name string, how use) error {
	if i.visited[visit{name, how}] || !isInside(name) {
		return nil
	}
	i.visited[visit{name, how}] = true
	file, err := i.resolve(ctx, name)
	if err != nil || file == "" {
		return err
	}
	info := i.lstat(file)
	switch {
	case info == nil || how == runs:
		return nil
	case info.IsDir() && how == readsAll && !strings.HasPrefix(name, file+"/"):
		return i.protectAll(ctx, func(other string) bool { return strings.HasPrefix(other, file+"/") })
	case !info.Mode().IsRegular():
		return nil
	}
	content, err := i.root.ReadFile(file)
	if err != nil {
		return err
	}
	// Settings such as .gemini/settings.json name paths from the directory above their own.
	from := slices.Concat([]string{".", path.Dir(file)}, lineage(path.Dir(name)))
	return i.follow(ctx, agent.ReferencesIn(name, content), from)
}

func (i *isolation) follow(ctx context.Context, found agent.References, from []string) error {
	var errs []error
	for _, dir := range from {
		for _, name := range found.Paths {
			errs = append(errs, i.protect(ctx, path.Join(dir, name), reads))
		}
		for _, name := range found.Scripts {
			errs = append(errs, i.protect(ctx, path.Join(dir, name), runs))
		}
	}
	for _, pattern := range found.Patterns {
		matches := func(file string) bool { return doublestar.MatchUnvalidated(pattern, file) }
		errs = append(errs, i.protectAll(ctx, matches))
	}
	return errors.Join(errs...)
}

// resolve restores a path and each link on the way to it. It returns where the path leads, or "" for nowhere inside.
func (i *isolation) resolve(ctx context.Context, name string) (string, error) {
	for range mostLinks {
		link, err := i.restoreToLink(ctx, name)
		if err != nil || link == "" {
			return name, err
		}
		target, err := i.root.Readlink(link)
		if err != nil || filepath.IsAbs(target) {
			return "", err
		}
		name = path.Join(path.Dir(link), filepath.ToSlash(target), strings.TrimPrefix(name, link))
		if !isInside(name) {
			break
		}
	}
	return "", nil
}

// restoreToLink restores a path as far as the first of the base's links in it, which it returns.
func (i *isolation) restoreToLink(ctx context.Context, name string) (string, error) {
	for _, step := range lineage(name) {
		mode, _ := i.base[step].Split()
		if step == name || mode == symlink || i.isLink(step) {
			if err := i.restore(ctx, step); err != nil {
				return "", err
			}
		}
		if i.isLink(step) {
			return step, nil
		}
		if info := i.lstat(step); info != nil && !info.IsDir() {
			break // Nothing can be loaded from below a file.
		}
	}
	return "", nil
}

// restore makes one file what the base has. A directory stays, unless the base has a file in its place.
func (i *isolation) restore(ctx context.Context, file string) error {
	if i.replaced[file] || i.isUntouched(file) || i.isUntouched(i.submoduleOf(file)) {
		return nil
	}
	mode, id := i.base[file].Split()
	isWanted := id != "" && mode != submodule
	if info := i.lstat(file); !isWanted && (info == nil || info.IsDir()) {
		return nil
	}
	i.replaced[file] = true
	if err := i.root.RemoveAll(file); err != nil || !isWanted {
		return err
	}
	content, err := i.repo.Blob(ctx, id)
	if err != nil {
		return err
	}
	if err := i.root.MkdirAll(path.Dir(file), 0o755); err != nil {
		return err
	}
	switch mode {
	case symlink:
		return i.root.Symlink(string(content), file)
	case executable:
		return i.root.WriteFile(file, content, 0o755)
	}
	return i.root.WriteFile(file, content, 0o644)
}

func (i *isolation) isUntouched(file string) bool {
	return i.base[file] != "" && i.base[file] == i.head[file] && !i.edited[file]
}

// submoduleOf returns the submodule that holds a file, or "".
func (i *isolation) submoduleOf(file string) string {
	for _, step := range lineage(file) {
		if mode, _ := i.head[step].Split(); mode == submodule {
			return step
		}
	}
	return ""
}

// lstat returns nil for a name that no agent could open either, such as a word of prose that is too long for a file.
func (i *isolation) lstat(name string) fs.FileInfo {
	info, err := i.root.Lstat(name)
	if err != nil {
		return nil
	}
	return info
}

func (i *isolation) isLink(name string) bool {
	info := i.lstat(name)
	return info != nil && info.Mode()&fs.ModeSymlink != 0
}

// isInside reports whether a name is that of something in the project, and not of git's own files.
func isInside(name string) bool {
	return name != "." && filepath.IsLocal(name) && !slices.Contains(strings.Split(name, "/"), ".git")
}

// lineage returns a, a/b and a/b/c for a/b/c.
func lineage(name string) []string {
	var steps []string
	for at, char := range name {
		if char == '/' {
			steps = append(steps, name[:at])
		}
	}
	return append(steps, name)
}
