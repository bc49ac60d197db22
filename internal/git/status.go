package git

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Status is the state of a working tree.
type Status struct {
	// Head is "" before the first commit, and Branch is "" on a detached HEAD.
	Head, Branch string
	// Changed lists the paths that differ from HEAD, tracked or not.
	Changed []Changed
	// Ignored lists ignored files and directories, if they were asked for.
	Ignored []string
}

// Changed is one path that differs from HEAD.
type Changed struct {
	// Path ends in a slash for an untracked repository.
	Path      string
	Untracked bool
	// Conflict is git's two letters for an unresolved conflict, such as UU, or "".
	Conflict string
	// DirtySubmodule says that a submodule has uncommitted changes to its tracked files, or untracked files.
	DirtySubmodule bool
}

// Scope says how far [Repo.Status] looks.
type Scope int

// The scopes, each of which includes those before it.
const (
	Tracked Scope = iota
	Untracked
	Ignored
)

// Status compares the working tree with HEAD.
func (r *Repo) Status(ctx context.Context, scope Scope) (*Status, error) {
	args := []string{"status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames",
		"--ignore-submodules=none", "--untracked-files=all"}
	switch scope {
	case Tracked:
		args = append(args, "--untracked-files=no")
	case Ignored:
		args = append(args, "--ignored=matching")
	}
	out, err := r.run(ctx, args...)
	if err != nil {
		return nil, err
	}
	status := &Status{}
	for _, entry := range splitNUL(out) {
		if err := status.read(entry); err != nil {
			return nil, err
		}
	}
	return status, nil
}

func (s *Status) read(entry string) error {
	kind, rest, _ := strings.Cut(entry, " ")
	switch kind {
	case "#":
		name, value, _ := strings.Cut(rest, " ")
		if name == "branch.oid" && value != "(initial)" {
			s.Head = value
		}
		if name == "branch.head" && value != "(detached)" {
			s.Branch = value
		}
		return nil
	case "?":
		s.Changed = append(s.Changed, Changed{Path: rest, Untracked: true})
		return nil
	case "!":
		s.Ignored = append(s.Ignored, rest)
		return nil
	}
	count := map[string]int{"1": 8, "u": 10}[kind]
	fields := strings.SplitN(rest, " ", count)
	if count == 0 || len(fields) != count {
		return fmt.Errorf("git status printed %q", entry)
	}
	changed := Changed{Path: fields[count-1], DirtySubmodule: strings.ContainsAny(fields[1], "MU")}
	if kind == "u" {
		changed.Conflict = fields[0]
	}
	s.Changed = append(s.Changed, changed)
	return nil
}

// StatusAt is [Repo.Status] for the working tree in a directory.
func StatusAt(ctx context.Context, dir string, scope Scope) (*Status, error) {
	return at(dir).Status(ctx, scope)
}

// Paths lists the changed paths.
func (s *Status) Paths() []string {
	paths := make([]string, len(s.Changed))
	for i, changed := range s.Changed {
		paths[i] = changed.Path
	}
	return paths
}

// Operation is a git command that has stopped half-way.
type Operation string

// One commit ends a merge, a cherry-pick or a revert. The others may have more commits to come.
const (
	Merge      Operation = "merge"
	CherryPick Operation = "cherry-pick"
	Revert     Operation = "revert"
	Rebase     Operation = "rebase"
	Am         Operation = "am"
	Series     Operation = "series of cherry-picks or reverts"
	Bisect     Operation = "bisect"
)

// EndsWithCommit reports whether committing the index is all that is left of the operation.
func (o Operation) EndsWithCommit() bool { return o == Merge || o == CherryPick || o == Revert }

// OpenOperation returns what is under way in the working tree, or "".
func (r *Repo) OpenOperation() (Operation, error) {
	signs := []struct {
		file      string
		operation Operation
	}{
		{"rebase-apply/applying", Am}, {"rebase-apply", Rebase}, {"rebase-merge", Rebase}, {"sequencer", Series},
		{"BISECT_LOG", Bisect}, {"MERGE_HEAD", Merge}, {"CHERRY_PICK_HEAD", CherryPick}, {"REVERT_HEAD", Revert},
	}
	for _, sign := range signs {
		_, err := os.Stat(filepath.Join(r.GitDir, sign.file))
		if err == nil {
			return sign.operation, nil
		}
		if !errors.Is(err, fs.ErrNotExist) {
			return "", err
		}
	}
	return "", nil
}

// IgnoredAmong returns those of the paths that are untracked, and that an ignore rule catches.
func (r *Repo) IgnoredAmong(ctx context.Context, paths []string) ([]string, error) {
	out, err := r.pipe(ctx, joinNUL(paths), "check-ignore", "-z", "--stdin")
	if exitStatus(err) == exitNo {
		return nil, nil
	}
	return splitNUL(string(out)), err
}

// UntrackedFiles lists the files that are neither tracked nor ignored.
func (r *Repo) UntrackedFiles(ctx context.Context) ([]string, error) {
	out, err := r.run(ctx, "ls-files", "-z", "--others", "--exclude-standard")
	return splitNUL(out), err
}

// UntrackedMatching lists the untracked files, ignored or not, that the patterns in a file like .gitignore match.
func (r *Repo) UntrackedMatching(ctx context.Context, patternFile string) ([]string, error) {
	out, err := r.run(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-from="+patternFile)
	return splitNUL(out), err
}

// ExcludesFile returns the path of the user's own ignore file, or "" if none is configured.
func (r *Repo) ExcludesFile(ctx context.Context) (string, error) {
	return r.ask(ctx, "config", "--type=path", "core.excludesFile")
}

func joinNUL(paths []string) *strings.Reader {
	return strings.NewReader(strings.Join(paths, "\x00") + "\x00")
}
