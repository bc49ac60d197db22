package settings

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"acop/gitstore"
	"acop/internal/git"
	"acop/internal/secret"
	"acop/lease"
)

// Where a board is unless the settings say otherwise.
const (
	DefaultRemote = "origin"
	DefaultRef    = "refs/acop/state"
)

// Location is the place of a board. An empty Remote means the local repository.
type Location struct {
	Remote, Ref string
	// Trust is the pinned root of trust, or "".
	Trust string
}

func (l Location) String() string {
	return l.Ref + " in " + cmp.Or(l.Remote, "this repository")
}

// Locate says where a repository's board is, by the settings in a commit or, with none, in the working tree.
func Locate(ctx context.Context, repo *git.Repo, commit string) (Location, error) {
	file, err := At(ctx, repo, commit)
	if err != nil {
		return Location{}, err
	}
	return file.Location(repo)
}

// Location says where the board is under these settings. git's configuration
// fills in for worktrees whose branch does not have the file yet.
func (f *File) Location(repo *git.Repo) (Location, error) {
	at := Location{
		Remote: cmp.Or(f.Remote, repo.Config("acop.remote")), Ref: cmp.Or(f.Ref, repo.Config("acop.ref"), DefaultRef),
		Trust: cmp.Or(f.Trust, repo.Config("acop.trust")),
	}
	if configured := repo.Config("acop.ref"); configured != "" && configured != at.Ref {
		at.Trust = f.Trust // The configuration pins another board.
	}
	if at.Trust != "" && !lease.IsObjectID(at.Trust) {
		return at, lease.Invalid("trust", "%q is not the full ID of a commit", at.Trust).
			Hint("correct trust in %s", FileName)
	}
	if err := gitstore.CheckRef(at.Ref); err != nil {
		return at, lease.Errorf(lease.CodeUsage, "the board's ref: %v", err).Hint("correct ref in %s", FileName)
	}
	remotes := repo.Remotes()
	switch {
	case repo.Config("acop.local") == "true":
		at.Remote = ""
		return at, nil
	case at.Remote != "" && !slices.Contains(remotes, at.Remote):
		return at, unknownRemote(at.Remote)
	case at.Remote != "":
	case slices.Contains(remotes, DefaultRemote):
		at.Remote = DefaultRemote
	case len(remotes) == 1:
		at.Remote = remotes[0]
	case len(remotes) > 1:
		return at, lease.Errorf(lease.CodeNoBoard, "this repository has no origin, and several other remotes: %s",
			strings.Join(remotes, ", ")).
			Hint("acop init --remote NAME")
	default:
		return at, lease.Errorf(lease.CodeNoBoard,
			"there is no board here: the repository has no remote, and does not own one itself").
			Hint("%s", noRemoteHint())
	}
	return at, nil
}

func unknownRemote(name string) error {
	return lease.Errorf(lease.CodeNoBoard, "the board's remote is %q, and this repository has no remote of that name",
		secret.Redact(name)).
		Hint("git remote add NAME URL; acop takes a remote's name, not its URL")
}
