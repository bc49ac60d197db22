// Package connect finds the host of a repository's remote, and a token for it.
//
// Only git's configuration says where the host is, so no committed file can send the token elsewhere.
package connect

import (
	"context"

	"acop/internal/git"
	"acop/internal/host"
	"acop/internal/host/gitea"
	"acop/internal/host/github"
	"acop/internal/host/gitlab"
	"acop/internal/secret"
)

// The values of git config acop.host.
const (
	kindGitHub = "github"
	kindGitLab = "gitlab"
	kindGitea  = "gitea"
)

// Connect returns the remote's repository on its host. It does not try the token.
func Connect(ctx context.Context, repo *git.Repo) (host.Host, error) {
	kind, address, err := resolve(ctx, repo)
	if err != nil {
		return nil, err
	}
	switch kind {
	case kindGitLab:
		return gitlab.New(address)
	case kindGitHub:
		return github.New(address)
	default:
		return gitea.New(address)
	}
}

func resolve(ctx context.Context, repo *git.Repo) (kind string, address host.Address, err error) {
	at, err := locate(ctx, repo)
	if err != nil {
		return "", address, err
	}
	if address.User, address.Token, err = findToken(ctx, repo, at); err != nil {
		return "", address, err
	}
	secret.Remember(address.Token)
	address.Site, address.Repository, err = at.split(ctx)
	return at.kind, address, err
}
