package git

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"acop/lease"
)

// Resolve returns the commit that a revision names, or "" if this clone has none.
func (r *Repo) Resolve(ctx context.Context, revision string) (string, error) {
	return r.objectID(ctx, revision+"^{commit}")
}

// TreeOf returns the tree that a revision names, or "" if this clone has none.
func (r *Repo) TreeOf(ctx context.Context, revision string) (string, error) {
	return r.objectID(ctx, revision+"^{tree}")
}

func (r *Repo) objectID(ctx context.Context, revision string) (string, error) {
	id, err := r.ask(ctx, "rev-parse", "--quiet", "--verify", "--end-of-options", revision)
	// An exclusion such as ^main passes --verify, and names no object.
	if err != nil || !lease.IsObjectID(id) {
		return "", err
	}
	return id, nil
}

// BranchOf returns the local or remote branch that a revision names, or "".
func (r *Repo) BranchOf(ctx context.Context, revision string) (string, error) {
	full, err := r.ask(ctx, "rev-parse", "--quiet", "--verify", "--symbolic-full-name", "--end-of-options", revision)
	if err != nil {
		return "", err
	}
	if name, ok := strings.CutPrefix(full, "refs/heads/"); ok {
		return name, nil
	}
	if tracking, ok := strings.CutPrefix(full, "refs/remotes/"); ok {
		_, name, _ := strings.Cut(tracking, "/")
		return name, nil
	}
	return "", nil
}

// Present returns those of the commits that this clone has, in their order.
func (r *Repo) Present(ctx context.Context, commits []string) ([]string, error) {
	var ids, names []string
	here := map[string]bool{}
	for _, commit := range commits {
		switch {
		case r.isLooseCommit(commit):
			here[commit] = true
		case lease.IsObjectID(commit):
			ids = append(ids, commit)
		default:
			names = append(names, commit+"^{commit}")
		}
	}
	if len(ids) > 0 {
		// With --missing, a partial clone does not fetch to find out.
		out, err := r.pipe(ctx, onePerLine(ids), "rev-list", "--no-walk", "--ignore-missing", "--missing=allow-any",
			"--stdin")
		if err != nil {
			return nil, err
		}
		for _, id := range strings.Fields(string(out)) {
			here[id] = true
		}
	}
	named, err := r.lookUp(ctx, names)
	if err != nil {
		return nil, err
	}
	for i, id := range named {
		here[strings.TrimSuffix(names[i], "^{commit}")] = id != ""
	}
	return slices.DeleteFunc(slices.Clone(commits), func(commit string) bool { return !here[commit] }), nil
}

// HasCommits reports whether this clone has all of the commits.
func (r *Repo) HasCommits(ctx context.Context, commits ...string) (bool, error) {
	present, err := r.Present(ctx, commits)
	return err == nil && len(present) == len(commits), err
}

// lookUp returns the object ID of each revision, or "" where there is none, with one process.
func (r *Repo) lookUp(ctx context.Context, revisions []string) ([]string, error) {
	if len(revisions) == 0 {
		return nil, nil
	}
	var input strings.Builder
	for _, revision := range revisions {
		// A revision with a line break names nothing, and an empty line asks for nothing.
		if !strings.ContainsAny(revision, "\r\n\x00") {
			input.WriteString(revision)
		}
		input.WriteString("\n")
	}
	out, err := r.pipe(ctx, strings.NewReader(input.String()), "cat-file", "--batch-check=%(objectname)")
	if err != nil {
		return nil, err
	}
	ids := strings.Split(strings.TrimSuffix(string(out), "\n"), "\n")
	if len(ids) != len(revisions) {
		return nil, fmt.Errorf("git cat-file gave %d answers to %d questions", len(ids), len(revisions))
	}
	for i, id := range ids {
		if !lease.IsObjectID(id) {
			ids[i] = ""
		}
	}
	return ids, nil
}

// unlessMissing returns nil if git gave up because this clone lacks one of the commits, and otherwise the failure.
func (r *Repo) unlessMissing(ctx context.Context, failure error, commits ...string) error {
	if exitStatus(failure) != exitFatal {
		return failure
	}
	hasAll, err := r.HasCommits(ctx, commits...)
	if err != nil || !hasAll {
		return err
	}
	return failure
}

// IsAncestor reports whether the first commit is in the history of the second. It is false if this clone lacks either.
func (r *Repo) IsAncestor(ctx context.Context, ancestor, commit string) (bool, error) {
	_, err := r.run(ctx, "merge-base", "--is-ancestor", "--end-of-options", ancestor, commit)
	switch exitStatus(err) {
	case 0:
		return true, nil
	case exitNo:
		return false, nil
	}
	return false, r.unlessMissing(ctx, err, ancestor, commit)
}

// MergeBase returns the newest commit that commit shares with any of the others, or "".
// A commit that this clone lacks shares nothing.
func (r *Repo) MergeBase(ctx context.Context, commit string, others ...string) (string, error) {
	if len(others) == 0 {
		return "", nil
	}
	if slices.Contains(others, commit) && r.isLooseCommit(commit) {
		return commit, nil
	}
	all := append([]string{commit}, others...)
	id, failure := r.ask(ctx, append([]string{"merge-base", "--end-of-options"}, all...)...)
	if exitStatus(failure) != exitFatal {
		return id, failure
	}
	present, err := r.Present(ctx, all)
	switch {
	case err != nil:
		return "", err
	case len(present) == len(all):
		return "", failure
	case !slices.Contains(present, commit):
		return "", nil
	}
	return r.MergeBase(ctx, commit, present[1:]...)
}

// Parents returns a commit's parents as the commit states them, also at the edge of a shallow clone.
// A commit that this clone lacks has none.
func (r *Repo) Parents(ctx context.Context, commit string) ([]string, error) {
	if commit == "" {
		return nil, nil
	}
	raw, err := r.run(ctx, "cat-file", "commit", "--end-of-options", commit)
	if err != nil {
		return nil, r.unlessMissing(ctx, err, commit)
	}
	header, _, _ := strings.Cut(raw, "\n\n")
	var parents []string
	for line := range strings.SplitSeq(header, "\n") {
		if parent, ok := strings.CutPrefix(line, "parent "); ok {
			parents = append(parents, parent)
		}
	}
	return parents, nil
}
