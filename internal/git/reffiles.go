package git

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"acop/lease"
)

// Beyond these sizes git is quicker, since it searches the packed refs in place of reading them.
const (
	mostPackedRefBytes = 256 << 10
	mostLooseRefs      = 2000
)

// refsFromFiles answers [Repo.Refs] without a process. It reports false for anything out of the ordinary, a failure
// included, and git then answers or says what is wrong.
func (r *Repo) refsFromFiles(patterns []string) (map[string]string, bool) {
	if r.CommonDir == "" || len(patterns) == 0 || isDir(filepath.Join(r.CommonDir, "reftable")) {
		return nil, false
	}
	for _, pattern := range patterns {
		if !isSharedRefPrefix(pattern) {
			return nil, false
		}
	}
	// git packs a ref before it deletes the loose file, so reading in this order misses none.
	refs := map[string]string{}
	if !r.readLooseRefs("refs", patterns, refs) || !r.readPackedRefs(patterns, refs) {
		return nil, false
	}
	for name, value := range refs {
		if target, symbolic := strings.CutPrefix(value, "ref: "); symbolic {
			value = refs[target]
		}
		if !lease.IsObjectID(value) || strings.Trim(value, "0") == "" {
			return nil, false
		}
		refs[name] = value
	}
	return refs, true
}

// isSharedRefPrefix reports whether a pattern has no glob, and names only refs that all worktrees have in common.
func isSharedRefPrefix(pattern string) bool {
	below := func(prefix string) bool { return strings.HasPrefix(pattern, prefix) }
	return !strings.ContainsAny(pattern, `*?[\`) &&
		slices.ContainsFunc([]string{"refs/heads/", "refs/tags/", "refs/remotes/", "refs/acop/"}, below)
}

func matchesRef(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		rest, ok := strings.CutPrefix(name, pattern)
		return ok && (rest == "" || rest[0] == '/' || strings.HasSuffix(pattern, "/"))
	})
}

func (r *Repo) readLooseRefs(dir string, patterns []string, refs map[string]string) bool {
	entries, err := os.ReadDir(filepath.Join(r.CommonDir, dir))
	if err != nil || len(refs) > mostLooseRefs || len(entries) > mostLooseRefs {
		return false
	}
	for _, entry := range entries {
		name := dir + "/" + entry.Name()
		leadsThere := func(pattern string) bool { return strings.HasPrefix(pattern, name+"/") }
		matches := matchesRef(patterns, name)
		switch {
		case strings.HasSuffix(name, ".lock"):
		case !matches && !slices.ContainsFunc(patterns, leadsThere):
		case entry.IsDir():
			if !r.readLooseRefs(name, patterns, refs) {
				return false
			}
		case !entry.Type().IsRegular() || !ValidBranchName(name):
			return false
		case matches:
			value, err := os.ReadFile(filepath.Join(r.CommonDir, name))
			if err != nil {
				return false
			}
			refs[name] = strings.TrimSpace(string(value))
		}
	}
	return true
}

// readPackedRefs adds the refs that have no loose file.
func (r *Repo) readPackedRefs(patterns []string, refs map[string]string) bool {
	file := filepath.Join(r.CommonDir, "packed-refs")
	info, err := os.Stat(file)
	if err != nil || info.Size() > mostPackedRefBytes {
		return errors.Is(err, fs.ErrNotExist)
	}
	packed, err := os.ReadFile(file)
	if err != nil {
		return false
	}
	for line := range strings.Lines(string(packed)) {
		if line[0] == '#' || line[0] == '^' {
			continue
		}
		line, whole := strings.CutSuffix(line, "\n")
		id, name, _ := strings.Cut(line, " ")
		if !whole || !lease.IsObjectID(id) || name == "" {
			return false
		}
		if _, loose := refs[name]; !loose && matchesRef(patterns, name) {
			refs[name] = id
		}
	}
	return true
}
