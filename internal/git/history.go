package git

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"acop/internal/set"
	"acop/lease"
)

// Beyond returns the commits that any of the heads has and floor lacks, children first. floor may be "".
func (r *Repo) Beyond(ctx context.Context, floor string, heads []string) ([]Commit, error) {
	if len(heads) == 0 {
		return nil, nil
	}
	revisions := strings.Join(heads, "\n") + "\n"
	if floor != "" {
		revisions += "^" + floor + "\n"
	}
	return r.listCommits(ctx, strings.NewReader(revisions), "--stdin")
}

// Mentioning returns the commits of head whose message holds a text, newest first.
func (r *Repo) Mentioning(ctx context.Context, head, text string) ([]Commit, error) {
	return r.listCommits(ctx, nil, "--fixed-strings", "--grep="+text, "--end-of-options", head)
}

// PathCommit is a commit, with what it changes of some paths against its first parent. It has no author or date.
type PathCommit struct {
	Commit
	Files []lease.FileChange
}

// PathHistory is what happened to some paths between a base and a tip.
type PathHistory struct {
	// Commits are all that the tip has and the base lacks, parents first.
	Commits []PathCommit
	// Touched is false only if no commit changes the paths, on either side of the fork.
	Touched bool
}

// mostWithoutBase bounds a history that has no base to stop at.
const mostWithoutBase = 1000

// PathHistory reads the history of some paths with one process. With no base it gives the newest commits.
func (r *Repo) PathHistory(ctx context.Context, base, tip string, paths []string) (PathHistory, error) {
	args := []string{"--full-history", "--sparse", "--diff-merges=first-parent"}
	if base == "" {
		args = append(args, fmt.Sprint("--max-count=", mostWithoutBase), "--end-of-options", tip, "--")
	} else {
		args = append(args, "--end-of-options", base+"..."+tip, "--")
	}
	ofTip, ofBase, err := r.logFiles(ctx, append(args, asArguments(paths)...)...)
	if err != nil {
		return PathHistory{}, err
	}
	history := PathHistory{Touched: base == ""}
	wanted := set.Of(paths)
	isOther := func(file lease.FileChange) bool { return !wanted[file.Path] }
	for _, side := range [][]PathCommit{ofTip, ofBase} {
		for i, commit := range side {
			side[i].Files = slices.DeleteFunc(commit.Files, isOther)
			history.Touched = history.Touched || len(side[i].Files) > 0
		}
	}
	slices.Reverse(ofTip)
	history.Commits = ofTip
	return history, nil
}

// PathsTouched lists the paths that any commit between base and head changes, apart from merges. base may be "".
func (r *Repo) PathsTouched(ctx context.Context, base, head string) ([]string, error) {
	args := []string{"--no-merges", "--end-of-options", head}
	if base != "" {
		args = append(args, "^"+base)
	}
	commits, _, err := r.logFiles(ctx, append(args, "--")...)
	var paths []string
	for _, commit := range commits {
		for _, file := range commit.Files {
			paths = append(paths, file.Path)
		}
	}
	return paths, err
}

// logFiles returns commits with their files, children first. Those on the left of a symmetric range come apart.
// Each setting that would change what git log prints is overridden.
func (r *Repo) logFiles(ctx context.Context, selection ...string) (right, left []PathCommit, err error) {
	args := []string{"--literal-pathspecs", "log", "-z", "--topo-order", "--format=%m %H %T %P%x00%B",
		"--raw", "--root", "--no-abbrev", "--no-renames", "--no-relative", "--ignore-submodules=none",
		"--encoding=UTF-8", "--no-follow", "--no-color", "--no-show-signature"}
	out, err := r.run(ctx, append(args, selection...)...)
	if err != nil {
		return nil, nil, err
	}
	// Fields come in pairs: a commit and its message, or a file's versions and its path.
	var current *PathCommit
	for fields := strings.Split(out, "\x00"); len(fields) > 1; fields = fields[2:] {
		words := strings.Fields(fields[0])
		switch {
		case len(words) == 5 && words[0][0] == ':' && current != nil:
			current.Files = append(current.Files, lease.FileChange{
				Path: fields[1], Old: fileVersion(words[0][1:], words[2]), New: fileVersion(words[1], words[3]),
			})
		case len(words) >= 3 && lease.IsObjectID(words[1]):
			side := &right
			if words[0] == "<" {
				side = &left
			}
			*side = append(*side, PathCommit{
				Commit: Commit{ID: words[1], Tree: words[2], Parents: words[3:], Message: fields[1]},
			})
			current = &(*side)[len(*side)-1]
		default:
			return nil, nil, fmt.Errorf("git log printed %q", fields[0])
		}
	}
	return right, left, nil
}

// FilesAt returns a commit's versions of some paths, and perhaps of others.
func (r *Repo) FilesAt(ctx context.Context, commit string, paths []string) (map[string]lease.FileVersion, error) {
	return r.listTree(ctx, commit, true, asArguments(paths)...)
}

// asArguments returns the paths if every system's command line can hold them. Otherwise git is asked about all paths.
func asArguments(paths []string) []string {
	const mostBytes = 16 << 10
	if len(strings.Join(paths, " ")) > mostBytes {
		return nil
	}
	return paths
}

// HasContent reports whether this clone has the content of all the versions. A submodule has none to lack.
func (r *Repo) HasContent(ctx context.Context, versions []lease.FileVersion) (bool, error) {
	var blobs []string
	for _, version := range versions {
		if mode, id := version.Split(); id != "" && mode != "160000" {
			blobs = append(blobs, id+"^{blob}")
		}
	}
	found, err := r.lookUp(ctx, blobs)
	return err == nil && !slices.Contains(found, ""), err
}

// SymbolicTarget returns the full name of the ref that a symbolic one points to, or "".
func (r *Repo) SymbolicTarget(ctx context.Context, ref string) (string, error) {
	return r.ask(ctx, "symbolic-ref", "--quiet", "--", ref)
}
