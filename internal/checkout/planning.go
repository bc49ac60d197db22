package checkout

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"acop/internal/git"
	"acop/internal/process/started"
	"acop/lease"
)

// ForPlanner checks out, in a temporary directory, what new work would start from: into, or else the main branch.
// It also returns the environment in which git pushes nothing from there. The caller calls [Dir.Discard].
func ForPlanner(ctx context.Context, repo *git.Repo, into string) (_ *Dir, env []string, err error) {
	branches, err := ReadBranches(ctx, repo, repo.Remote())
	if lease.HasCode(err, lease.CodeUnavailable) {
		branches, err = KnownBranches(ctx, repo)
	}
	if err != nil {
		return nil, nil, err
	}
	commit := cmp.Or(branches.Tips[into], branches.Tips[branches.Main], repo.Head)
	if commit == "" {
		return nil, nil, lease.Errorf(lease.CodeUsage, "there is no commit for the planner to read").
			Hint("make a first commit, even an empty one")
	}
	present, err := repo.HasCommits(ctx, commit)
	if err == nil && !present {
		err = repo.FetchCommits(ctx, repo.Remote(), commit)
	}
	if err != nil {
		return nil, nil, err
	}
	d, err := Scratch(ctx, repo, commit)
	if err != nil {
		return nil, nil, err
	}
	d.state.Job = started.Job{Plans: true}
	var refs []string
	for name := range branches.Tips {
		refs = append(refs, "refs/heads/"+name)
	}
	env, err = d.repo.GuardPushes(ctx, repo.Remotes(), refs, "acop: a planner changes nothing")
	// The hook sees a remote's own push URL, and this holds where hooks are skipped. Every URL starts with "".
	noPush := d.repo.SetConfig(ctx, "url.a-planner-pushes-nothing://.pushInsteadOf", "")
	if err = errors.Join(err, noPush, d.save()); err != nil {
		d.Discard()
		return nil, nil, err
	}
	return d, env, nil
}

// MayBeScratch reports, from its name alone, whether an absolute path may lie in a temporary directory of acop's.
func MayBeScratch(path string) bool { return strings.Contains(path, scratchPrefix[1:]) }
