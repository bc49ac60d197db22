package settings

import (
	"cmp"
	"context"
	"slices"

	"acop/gitstore"
	"acop/internal/git"
	"acop/lease"
)

// Move is what init is to do: From is where the repository looks for its board
// now, or zero if nowhere, and To is where it will.
type Move struct {
	From, To Location
	file     *File
}

// Plan works out init's move from its flags and the settings.
func Plan(ctx context.Context, repo *git.Repo, remote, ref string, local bool) (Move, error) {
	if local && remote != "" {
		return Move{}, lease.Errorf(lease.CodeUsage, "a board has one owner: give --remote or --local, not both")
	}
	file, err := Load(ctx, repo)
	if err != nil {
		return Move{}, err
	}
	move := Move{file: file}
	current, nowhere := file.Location(repo)
	if lease.HasCode(nowhere, lease.CodeSchemaViolation) {
		return move, nowhere
	}
	if nowhere == nil {
		move.From = current
	}
	move.To = Location{cmp.Or(remote, current.Remote), cmp.Or(ref, current.Ref), current.Trust}
	if err := gitstore.CheckRef(move.To.Ref); err != nil {
		return move, lease.Errorf(lease.CodeUsage, "the board's ref: %v", err)
	}
	switch {
	case remote != "" && !slices.Contains(repo.Remotes(), remote):
		return Move{}, unknownRemote(remote)
	case remote != "" || (nowhere == nil && !local):
	case local || (len(repo.Remotes()) == 0 && current.Remote == ""):
		move.To.Remote = ""
		if nowhere != nil {
			return move, refuseOrphan(ctx, repo)
		}
	default:
		return move, nowhere
	}
	return move, nil
}

// refuseOrphan keeps the copy of a remote's board from becoming a second owner
// after that remote was removed.
func refuseOrphan(ctx context.Context, repo *git.Repo) error {
	copied, err := repo.Resolve(ctx, DefaultRef)
	if err != nil || copied == "" {
		return err
	}
	return lease.Errorf(lease.CodeNoBoard,
		"this repository has a copy of a board that a remote owns, and that remote is gone").
		Hint("add the remote again; or, to make this copy the owner for good: git config acop.local true")
}

// Save records the new place, and returns the path of .acop.yaml if it had to be written.
func (m Move) Save(ctx context.Context, repo *git.Repo) (string, error) {
	var shared [][2]string
	local, remote, ref := "", "", ""
	if m.To.Remote == "" {
		local = "true"
	} else if m.To.Remote != DefaultRemote && len(repo.Remotes()) > 1 {
		remote = m.To.Remote
	}
	if m.To.Ref != DefaultRef {
		ref = m.To.Ref
	}
	if m.To.Remote != "" && m.To.Remote != m.file.Remote && remote+m.file.Remote != "" {
		shared = append(shared, [2]string{"remote", m.To.Remote})
	}
	if m.To.Ref != cmp.Or(m.file.Ref, DefaultRef) {
		shared = append(shared, [2]string{"ref", m.To.Ref})
	}
	if m.To.Trust != "" && m.To.Trust != m.file.Trust {
		shared = append(shared, [2]string{"trust", m.To.Trust})
	}
	for key, value := range map[string]string{
		"acop.local": local, "acop.remote": remote, "acop.ref": ref, "acop.trust": m.To.Trust,
	} {
		var err error
		switch {
		case value == repo.Config(key):
		case value == "":
			err = repo.UnsetConfig(ctx, key)
		default:
			err = repo.SetConfig(ctx, key, value)
		}
		// Where the file records it, a read-only .git is no obstacle.
		if err != nil && (git.Aborted(err) || key == "acop.local" || repo.Root == "") {
			return "", err
		}
	}
	if len(shared) == 0 || repo.Root == "" {
		return "", nil
	}
	return Set(repo, shared...)
}
