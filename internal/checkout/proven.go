package checkout

import (
	"context"

	"acop/internal/board"
	"acop/internal/engine"
	"acop/internal/git"
	"acop/internal/text"
)

// CheckDigest identifies a check's command together with the set-up that it ran after.
func CheckDigest(setup, command string) string { return text.Digest(setup+"\x00"+command, 24) }

// PassedAtLanding returns the digests of the checks that a lander saw pass on the tree of a commit. The record is on an
// item that the commit names. It reads the board as this clone last saw it, and knows nothing through a server.
func PassedAtLanding(ctx context.Context, service engine.Service, repo *git.Repo, commit string) ([]string, error) {
	direct := engine.Direct(service)
	if direct == nil {
		return nil, nil
	}
	commits, err := repo.Log(ctx, commit, commit+"^@")
	if err != nil || len(commits) == 0 {
		return nil, err
	}
	named := ItemsNamed(commits[0].Message)
	if len(named) == 0 {
		return nil, nil
	}
	tree, err := repo.TreeOf(ctx, commit)
	if err != nil {
		return nil, err
	}
	var passed []string
	_, err = engine.ReadCached(ctx, direct, func(v *engine.View) (*engine.Reply, error) {
		for _, id := range named {
			_, item, err := board.Current(v.Find, id)
			if err != nil {
				return nil, err
			}
			if item != nil && item.LandingChecks != nil && item.LandingChecks.Tree == tree {
				passed = item.LandingChecks.Passed
			}
		}
		return &engine.Reply{}, nil
	})
	return passed, err
}
