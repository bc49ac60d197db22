package guard

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"acop/internal/board"
	"acop/internal/engine"
	"acop/internal/git"
	"acop/internal/settings"
	"acop/lease"
)

// Push is what git tells a pre-push hook.
type Push struct {
	// Remote and URL are empty if the hook does not pass its arguments on.
	Remote, URL string
	// Updates is the hook's standard input.
	Updates string
}

// update moves a ref of the remote. An empty ID means that there is no such ref.
type update struct{ ref, from, to string }

func (p Push) updates() (updates []update) {
	for line := range strings.Lines(p.Updates) {
		fields := strings.Fields(line)
		if len(fields) < 4 {
			continue
		}
		fields = fields[len(fields)-3:] // The local ref is any revision, spaces and all.
		if lease.IsObjectID(fields[0]) && lease.IsObjectID(fields[2]) {
			updates = append(updates, update{ref: fields[1], from: existing(fields[2]), to: existing(fields[0])})
		}
	}
	return updates
}

// keepBoard refuses a push that would rewind or delete the board.
func (g Guard) keepBoard(ctx context.Context, push Push) error {
	remote, refs := g.Repo.Remote(), []string{settings.DefaultRef, "refs/heads/acop-state"}
	if direct := engine.Direct(g.Board); direct != nil {
		remote, refs = cmp.Or(direct.Location().Remote, remote), []string{direct.Location().Ref}
	}
	setting := strings.ToLower(g.Repo.Config("remote." + cmp.Or(push.Remote, remote) + ".mirror"))
	mirrors := slices.Contains([]string{"true", "yes", "on", "1"}, setting)
	for _, u := range push.updates() {
		mirrors = mirrors || u.ref == board.MirrorMark || strings.HasPrefix(u.ref, "refs/remotes/")
		if !slices.Contains(refs, u.ref) {
			continue
		}
		overwrites, err := g.overwrites(ctx, u.from, u.to)
		switch {
		case err != nil:
			return err
		case overwrites && u.to == "":
			return wouldLose("delete the board", u.ref)
		case overwrites:
			return wouldLose("rewind the board", u.ref)
		}
	}
	target := cmp.Or(push.URL, remote)
	if !mirrors || target == "" {
		return nil
	}
	listed, err := g.Repo.ListRemote(ctx, target, refs...)
	if err != nil {
		return git.Unreachable(err)
	}
	for _, ref := range refs {
		if listed.Tips[ref] != "" {
			return wouldLose("mirror this clone over others' work and the board", ref)
		}
	}
	return nil
}

func wouldLose(what, ref string) error {
	return lease.Errorf(lease.CodeForbidden, "this push would %s, in %s", what, ref).
		Hint("push branches by name, or with --all and --tags, and not with --mirror; acop recover restores a board")
}
