package checkout

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"acop/internal/secret"
	"acop/internal/strict"
)

const (
	// includeFile names, as .gitignore would, the clone's untracked files that every directory gets a copy of.
	includeFile = ".worktreeinclude"
	// Secrets are in small files, and a directory of dependencies must not be searched whole.
	largestSecretFile = 64 << 10
	mostSecretFiles   = 200
)

// toInclude goes by the clone's own list, so a change cannot ask for a file.
func (d *Dir) toInclude(ctx context.Context) ([]string, error) {
	if d.clone.Root == "" {
		return nil, nil
	}
	patterns, err := os.ReadFile(filepath.Join(d.clone.Root, includeFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err == nil {
		patterns, err = strict.Text(patterns)
	}
	if err != nil {
		return nil, strict.InFile(includeFile, err)
	}
	// git would read lines that end in a bare carriage return as one.
	if !bytes.Contains(patterns, []byte("\n")) {
		patterns = bytes.ReplaceAll(patterns, []byte("\r"), []byte("\n"))
	}
	decoded := filepath.Join(d.repo.GitDir, "acop-include")
	if err := os.WriteFile(decoded, patterns, 0o600); err != nil {
		return nil, err
	}
	return d.clone.UntrackedMatching(ctx, decoded)
}

// Include copies in those files of .worktreeinclude that the directory lacks. Under a runner it renews old copies.
func (d *Dir) Include(ctx context.Context) error { return d.include(ctx, false) }

// include never writes to a tracked path, where a secret would become work. With replace it renews earlier copies.
func (d *Dir) include(ctx context.Context, replace bool) error {
	names, err := d.toInclude(ctx)
	if len(names) == 0 || err != nil {
		return err
	}
	tracked, err := d.repo.Files(ctx, "HEAD")
	if err != nil {
		return err
	}
	if d.state.Included == nil {
		d.state.Included = map[string]bool{}
	}
	var wanted []string
	for i, name := range names {
		if i < mostSecretFiles {
			learnSecretsIn(filepath.Join(d.clone.Root, name))
		}
		// A name that ends in a slash is a repository of its own.
		if _, isTracked := tracked[name]; isTracked || strings.HasSuffix(name, "/") || isDir(d.path(name)) {
			continue
		}
		if !replace && d.state.Run != nil && isNewer(filepath.Join(d.clone.Root, name), d.path(name)) {
			d.state.Setup = "" // It may have read the old copy, or added to it.
			wanted = append(wanted, name)
		} else if replace || !exists(d.path(name)) {
			wanted = append(wanted, name)
		}
	}
	// They are recorded first, so that a kill leaves no copy that looks like work.
	copies := map[string]generated{}
	for _, name := range wanted {
		d.state.Included[name], copies[name] = true, generated{Untracked: true}
	}
	if err := d.recordGenerated(copies); err != nil {
		return err
	}
	for _, name := range wanted {
		if err := d.copyIn(name); err != nil {
			return fmt.Errorf("cannot copy %s, which %s names: %w", name, includeFile, err)
		}
		copied, err := fingerprint(d.path(name))
		if err != nil {
			return err
		}
		d.state.Generated[name] = generated{Fingerprint: copied, Untracked: true}
	}
	return d.save()
}

// isNewer reports whether a person has edited a file since it was copied.
func isNewer(file, copied string) bool {
	source, err := os.Lstat(file)
	if err != nil {
		return false
	}
	target, err := os.Lstat(copied)
	return err == nil && source.ModTime().After(target.ModTime())
}

func learnSecretsIn(file string) {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || info.Size() > largestSecretFile {
		return
	}
	// What cannot be read is reported when it is copied.
	if content, err := os.ReadFile(file); err == nil {
		secret.Learn(string(content))
	}
}

// makeParents reports false if a link or a file is in the way, through which a change could have a copy put elsewhere.
func (d *Dir) makeParents(name string) (bool, error) {
	parent := path.Dir(name)
	if parent == "." {
		return true, nil
	}
	if ok, err := d.makeParents(parent); !ok || err != nil {
		return false, err
	}
	if exists(d.path(parent)) {
		return isDir(d.path(parent)), nil
	}
	d.state.Ignored = append(d.state.Ignored, parent+"/")
	return true, os.Mkdir(d.path(parent), 0o777)
}

func (d *Dir) copyIn(name string) error {
	reachable, err := d.makeParents(name)
	if err != nil {
		return err
	}
	if !reachable {
		d.warn("%s is not copied in, since a link or a file has the name of its directory", name)
		return nil
	}
	from, to := filepath.Join(d.clone.Root, name), d.path(name)
	if err := os.Remove(to); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	info, err := os.Stat(from)
	target, notLink := os.Readlink(from)
	// A link among a directory's files, as in node_modules/.bin, only works as a link.
	isInner := notLink == nil && path.Dir(name) != "." && !filepath.IsAbs(target) &&
		filepath.IsLocal(filepath.Join(path.Dir(name), target))
	switch {
	case isInner || (notLink == nil && err != nil):
		return os.Symlink(target, to)
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return os.Symlink(from, to)
	}
	return copyFile(from, to, info.Mode().Perm())
}

func copyFile(from, to string, mode fs.FileMode) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	copied, err := os.OpenFile(to, os.O_CREATE|os.O_EXCL|os.O_WRONLY, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(copied, source)
	return errors.Join(err, copied.Close())
}
