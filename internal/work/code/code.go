// Package code answers questions about the user's code and its history.
package code

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"acop/internal/git"
	"acop/internal/text"
	"acop/lease"
)

// Trailer is the commit trailer that names a work item.
const Trailer = "Work-Item"

// Repo is the user's repository.
type Repo struct{ *git.Repo }

// Resolve returns the commit that a revision names, or "" if this clone has none.
func (r Repo) Resolve(ctx context.Context, revision string) string {
	id, _ := r.Git(ctx, "rev-parse", "--quiet", "--verify", "--end-of-options", revision+"^{commit}")
	return id
}

// Branch returns the local or remote branch that a revision names, or "".
func (r Repo) Branch(ctx context.Context, revision string) string {
	full, _ := r.Git(ctx, "rev-parse", "--quiet", "--verify", "--symbolic-full-name", "--end-of-options", revision)
	if name, ok := strings.CutPrefix(full, "refs/heads/"); ok {
		return name
	}
	if tracking, ok := strings.CutPrefix(full, "refs/remotes/"); ok {
		_, name, _ := strings.Cut(tracking, "/")
		return name
	}
	return ""
}

// IsAncestor reports whether the first commit is known to be in the history of the second.
func (r Repo) IsAncestor(ctx context.Context, ancestor, commit string) bool {
	_, err := r.Git(ctx, "merge-base", "--is-ancestor", ancestor, commit)
	return err == nil
}

// MergeBase returns the newest commit that commit shares with any of the others, or "".
func (r Repo) MergeBase(ctx context.Context, commit string, others ...string) string {
	if len(others) == 0 {
		return ""
	}
	id, _ := r.Git(ctx, append([]string{"merge-base", commit}, others...)...)
	return id
}

// Commit is a commit with the items that its message names.
type Commit struct {
	ID      string
	Parents []string
	Items   []string
}

// Log returns the commits of head that none of the others has, newest first.
func (r Repo) Log(ctx context.Context, head string, others ...string) ([]Commit, error) {
	args := []string{"rev-list", "--topo-order", "--format=%P%n%B%x00", head}
	for _, other := range others {
		args = append(args, "^"+other)
	}
	out, err := r.Git(ctx, append(args, "--")...)
	var commits []Commit
	for entry := range strings.SplitSeq(out, "\x00") {
		if lines := strings.Split(strings.TrimLeft(entry, "\n"), "\n"); len(lines) >= 2 {
			commits = append(commits, Commit{strings.TrimPrefix(lines[0], "commit "), strings.Fields(lines[1]), ItemsNamed(lines[2:])})
		}
	}
	return commits, err
}

// ItemsNamed reads Work-Item lines anywhere in a message, since a squash indents
// the trailers of its commits or leaves them in the middle.
func ItemsNamed(lines []string) []string {
	var ids []string
	for _, line := range lines {
		key, value, _ := strings.Cut(strings.TrimSpace(line), ":")
		if id := text.Unquote(strings.TrimSpace(value)); strings.EqualFold(key, Trailer) && id != "" && !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return ids
}

// Diff returns the files that differ between two commits; an empty base is an empty tree.
// It uses plumbing, which no diff driver or whitespace setting can blind.
func (r Repo) Diff(ctx context.Context, base, commit string, findRenames bool, pathspecs ...string) ([]lease.FileChange, error) {
	if base == "" {
		var err error
		if base, err = r.Git(ctx, "hash-object", "-t", "tree", "--stdin"); err != nil {
			return nil, err
		}
	}
	renames := "--no-renames"
	if findRenames {
		renames = "--find-renames"
	}
	args := []string{"diff-tree", "-r", "-z", "--raw", "--no-abbrev", "--ignore-submodules=none", renames, base, commit, "--"}
	out, err := r.Git(ctx, append(args, pathspecs...)...)
	var files []lease.FileChange
	for fields := strings.Split(out, "\x00"); len(fields) >= 2; fields = fields[2:] {
		meta := strings.Fields(strings.TrimPrefix(fields[0], ":"))
		if len(meta) != 5 {
			return nil, fmt.Errorf("git diff-tree printed %q", fields[0])
		}
		file := lease.FileChange{Path: fields[1], Old: version(meta[0], meta[2]), New: version(meta[1], meta[3])}
		if meta[4][0] == 'R' {
			file.From, file.Path, fields = fields[1], fields[2], fields[1:]
		}
		files = append(files, file)
	}
	return files, err
}

func version(mode, id string) lease.FileVersion {
	if mode == "000000" {
		return ""
	}
	return lease.FileVersion(mode + " " + id)
}

// Tree returns every file of a commit.
func (r Repo) Tree(ctx context.Context, commit string) (map[string]lease.FileVersion, error) {
	out, err := r.Git(ctx, "ls-tree", "-r", "-z", "--full-tree", commit)
	files := map[string]lease.FileVersion{}
	for entry := range strings.SplitSeq(out, "\x00") {
		meta, path, _ := strings.Cut(entry, "\t")
		if fields := strings.Fields(meta); len(fields) == 3 {
			files[path] = version(fields[0], fields[2])
		}
	}
	return files, err
}

// Parents returns a commit's parents as the commit states them, also at the edge of a shallow clone.
func (r Repo) Parents(ctx context.Context, commit string) []string {
	if commit == "" {
		return nil
	}
	raw, _ := r.Git(ctx, "cat-file", "commit", commit)
	header, _, _ := strings.Cut(raw, "\n\n")
	var parents []string
	for line := range strings.SplitSeq(header, "\n") {
		if parent, ok := strings.CutPrefix(line, "parent "); ok {
			parents = append(parents, parent)
		}
	}
	return parents
}
