package code

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"acop/lease"
)

// Remote is where the code comes from: origin, or else the first remote, or "".
func (r Repo) Remote() string {
	switch remotes := r.Remotes(); {
	case slices.Contains(remotes, "origin"):
		return "origin"
	case len(remotes) > 0:
		return remotes[0]
	}
	return ""
}

// Fetch brings in commits by ID, and changes no ref. Only a shallow clone takes a depth.
func (r Repo) Fetch(ctx context.Context, depth int, commits ...string) error {
	if r.Remote() == "" {
		return lease.Errorf(lease.CodeUsage, "this repository lacks commit %.12s, and has no remote to fetch it from", commits[0])
	}
	args := []string{"fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc"}
	if r.Shallow {
		args = append(args, "--depth="+strconv.Itoa(depth))
	}
	if _, err := r.Git(ctx, slices.Concat(args, []string{"--", r.Remote()}, commits)...); err != nil {
		return unreachable(err)
	}
	return nil
}

// RemoteTip asks the remote for a branch's commit, or for HEAD's. It is "" if there is none.
func (r Repo) RemoteTip(ctx context.Context, branch string) (string, error) {
	if r.Remote() == "" {
		return "", nil
	}
	ref := branch
	if ref != "HEAD" && !strings.HasPrefix(ref, "refs/") {
		ref = "refs/heads/" + branch
	}
	out, err := r.Git(ctx, "ls-remote", "--", r.Remote(), ref)
	if err != nil {
		return "", unreachable(err)
	}
	for line := range strings.Lines(out) {
		if id, name, _ := strings.Cut(strings.TrimSpace(line), "\t"); name == ref {
			return id, nil
		}
	}
	return "", nil
}

func unreachable(err error) error {
	return lease.Errorf(lease.CodeUnavailable, "cannot fetch the code: %v", err).Hint("give this clone read access to its remote: acop doctor")
}

// MainBranches returns the commits of the main branch as this clone knows it: on
// the remote, and locally unless it is the branch named except. An empty name
// means the remote's default branch, or else main or master.
func (r Repo) MainBranches(ctx context.Context, name, except string) (remote, local []string, err error) {
	tracking, names := "refs/remotes/"+r.Remote()+"/", []string{name}
	if name == "" {
		names = []string{"main", "master", "trunk"}
	}
	args := []string{"for-each-ref", "--format=%(refname) %(objectname) %(symref)", tracking + "HEAD"}
	for _, name := range names {
		args = append(args, tracking+name, "refs/heads/"+name)
	}
	listed, err := r.Git(ctx, args...)
	if err != nil {
		return nil, nil, err
	}
	tips, chosen := map[string]string{}, ""
	for line := range strings.Lines(listed) {
		fields := strings.Fields(line)
		if tips[fields[0]] = fields[1]; fields[0] == tracking+"HEAD" && len(fields) == 3 && name == "" {
			chosen = strings.TrimPrefix(fields[2], tracking)
		}
	}
	if slices.Contains(names, chosen) {
		names = []string{chosen}
	} else if chosen != "" {
		return r.MainBranches(ctx, chosen, except)
	}
	for _, name := range names {
		if id := tips[tracking+name]; id != "" {
			remote = append(remote, id)
		}
		if id := tips["refs/heads/"+name]; id != "" && name != except {
			local = append(local, id)
		}
		if len(remote)+len(local) > 0 || name == except {
			break
		}
	}
	return remote, local, nil
}
