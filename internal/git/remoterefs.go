package git

import (
	"context"
	"errors"
	"slices"
	"strings"
)

// ForcePush sets a ref of the remote to a commit. It runs the pre-push hook, and returns its standard output.
func (r *Repo) ForcePush(ctx context.Context, remote, commit, ref string) (string, error) {
	return r.pushOnly(ctx, "--quiet", "--", remote, "+"+commit+":"+ref)
}

// Deletion is a ref to delete. With At set, the ref stays if it has moved on from that commit.
type Deletion struct{ Ref, At string }

// DeleteRemoteRefs deletes refs of the remote, and runs no hook. It also deletes those whose names start with one of
// the prefixes, and which this clone lacks.
func (r *Repo) DeleteRemoteRefs(ctx context.Context, remote string, deletions []Deletion, prefixes []string) error {
	options := []string{"--no-verify", "--porcelain", "--recurse-submodules=no", "--prune"}
	var refspecs []string
	for _, deletion := range deletions {
		refspecs = append(refspecs, ":"+deletion.Ref)
		if deletion.At != "" {
			options = append(options, "--force-with-lease="+deletion.Ref+":"+deletion.At)
		}
	}
	// Pruning by pattern asks the host to delete only refs that it has.
	for _, prefix := range prefixes {
		refspecs = append(refspecs, prefix+"*:"+prefix+"*")
	}
	if len(refspecs) == 0 {
		return nil
	}
	out, err := r.pushOnly(ctx, slices.Concat(options, []string{"--", remote}, refspecs)...)
	if exitStatus(err) != exitNo {
		return err
	}
	someMoved := false
	for line := range strings.Lines(out) {
		fields := strings.Split(strings.TrimSpace(line), "\t")
		if len(fields) != 3 || fields[0] != "!" {
			continue
		}
		if fields[2] != "[rejected] (stale info)" {
			return errors.New(Complaint(fields[2]))
		}
		someMoved = true
	}
	if someMoved {
		return nil
	}
	return err
}

// pushOnly sends only the refs that it is given, whatever the user has configured.
func (r *Repo) pushOnly(ctx context.Context, args ...string) (string, error) {
	var unmirror []Setting
	for _, remote := range r.Remotes() {
		if key := "remote." + remote + ".mirror"; r.Config(key) != "" {
			unmirror = append(unmirror, Setting{key, "false"})
		}
	}
	return r.withConfig(unmirror...).run(ctx, append([]string{"push", "--no-follow-tags"}, args...)...)
}
