package git

import (
	"context"
	"slices"
	"strings"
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

// fetchQuietly brings in objects, and touches nothing else.
var fetchQuietly = []string{
	"fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc", "--refmap=",
}

// FetchCommits brings in commits with their history, and moves no ref.
func (r *Repo) FetchCommits(ctx context.Context, remote string, commits ...string) error {
	if len(commits) == 0 {
		return nil
	}
	_, err := r.run(ctx, slices.Concat(fetchQuietly, []string{"--", remote}, commits)...)
	return err
}
