package git

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"acop/lease"
)

// Remote is where the code comes from: origin, or else the first remote, or "".
func (r *Repo) Remote() string {
	remotes := r.Remotes()
	switch {
	case slices.Contains(remotes, "origin"):
		return "origin"
	case len(remotes) > 0:
		return remotes[0]
	}
	return ""
}

// RemoteRefs is what a remote says that it has.
type RemoteRefs struct {
	// Tips holds each ref's object by the ref's full name, or by "HEAD".
	Tips map[string]string
	// Head is the name of the branch that HEAD points to. It is empty unless the patterns cover HEAD.
	Head string
}

// ListRemote asks a remote for the refs whose names end in one of the patterns, or for all.
func (r *Repo) ListRemote(ctx context.Context, remote string, patterns ...string) (RemoteRefs, error) {
	out, err := r.run(ctx, append([]string{"ls-remote", "--symref", "--", remote}, patterns...)...)
	if err != nil {
		return RemoteRefs{}, err
	}
	refs := RemoteRefs{Tips: map[string]string{}}
	for line := range strings.Lines(out) {
		value, name, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
		target, symbolic := strings.CutPrefix(value, "ref: ")
		if !symbolic {
			refs.Tips[name] = value
		} else if name == "HEAD" {
			refs.Head = strings.TrimPrefix(target, "refs/heads/")
		}
	}
	return refs, nil
}

// FetchCommits brings in commits with their history, and moves no ref.
func (r *Repo) FetchCommits(ctx context.Context, remote string, commits ...string) error {
	return r.fetchObjects(ctx, remote, commits)
}

// FetchToDepth brings in commits from [Repo.Remote], and moves no ref. Only a shallow clone takes the depth.
// Its errors are worded for people.
func (r *Repo) FetchToDepth(ctx context.Context, depth int, commits ...string) error {
	if r.Remote() == "" && len(commits) > 0 {
		return lease.Errorf(lease.CodeUsage,
			"this repository lacks commit %.12s, and has no remote to fetch it from", commits[0])
	}
	var options []string
	if r.Shallow {
		options = append(options, "--depth="+strconv.Itoa(depth))
	}
	return Unreachable(r.fetchObjects(ctx, r.Remote(), commits, options...))
}

func (r *Repo) fetchObjects(ctx context.Context, remote string, commits []string, options ...string) error {
	if len(commits) == 0 {
		return nil
	}
	args := []string{"fetch", "--quiet", "--no-tags", "--no-prune", "--no-write-fetch-head", "--refmap=",
		"--no-recurse-submodules", "--no-auto-gc", "--stdin"}
	_, err := r.pipe(ctx, onePerLine(commits), slices.Concat(args, options, []string{"--", remote})...)
	return err
}

// RemoteTip asks [Repo.Remote] for the commit of a branch, a full ref or HEAD. It is "" if there is none.
// Its errors are worded for people.
func (r *Repo) RemoteTip(ctx context.Context, branch string) (string, error) {
	if r.Remote() == "" {
		return "", nil
	}
	ref := branch
	if ref != "HEAD" && !strings.HasPrefix(ref, "refs/") {
		ref = "refs/heads/" + branch
	}
	listed, err := r.ListRemote(ctx, r.Remote(), ref)
	return listed.Tips[ref], Unreachable(err)
}

// Unreachable words a failure to read from a remote, and keeps it as the cause. Nil stays nil.
func Unreachable(cause error) error {
	if cause == nil {
		return nil
	}
	worded := lease.Errorf(lease.CodeUnavailable, "cannot fetch the code: %v", cause)
	return &wordedError{worded.Hint("give this clone read access to its remote: acop doctor"), cause}
}

type wordedError struct{ worded, cause error }

func (e *wordedError) Error() string   { return e.worded.Error() }
func (e *wordedError) Unwrap() []error { return []error{e.worded, e.cause} }
