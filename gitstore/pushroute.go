package gitstore

import (
	"context"
	"os"
	"path/filepath"

	"acop/internal/git"
	"acop/internal/gitconfig"
	"acop/internal/secret"
	"acop/internal/text"
)

func (o remoteOwner) through(route gitconfig.PushRoute) remoteOwner {
	if route.PushURL != "" {
		o.git = o.git.WithConfig(git.Setting{Key: "remote." + boardRemote + ".pushurl", Value: route.PushURL})
	}
	return o
}

// splitOwner is a remote whose push URLs do not show that they lead where its fetch URL does.
type splitOwner struct {
	remoteOwner
	routes []gitconfig.PushRoute
}

func (o splitOwner) push(ctx context.Context, expected, tip Hash, updates ...RefUpdate) pushResult {
	proven, err := o.prove(ctx)
	if err != nil {
		return pushResult{err: err}
	}
	return proven.push(ctx, expected, tip, updates...)
}

// prove finds a route whose pushes show up at the fetch URL. It asks the remote once for each pair of URLs.
func (o splitOwner) prove(ctx context.Context) (remoteOwner, error) {
	from := o.repo.Configuration().ParseAddress(o.repo.Configuration().Expand(o.url))
	proof := func(route gitconfig.PushRoute) string {
		to := o.repo.Configuration().ParseAddress(route.URL)
		return filepath.Join(o.dir, "same-"+text.Digest(from.String()+" "+to.String(), 16))
	}
	for _, route := range o.routes {
		if _, err := os.Stat(proof(route)); err == nil {
			return o.through(route), nil
		}
	}
	var refusal *Error
	for _, route := range o.routes {
		var arrived bool
		var err error
		// Two real paths are two repositories.
		if from.Scheme != "" || o.repo.Configuration().ParseAddress(route.URL).Scheme != "" {
			arrived, err = o.through(route).probe(ctx, o.remoteOwner, 1)
		}
		if arrived {
			_ = os.WriteFile(proof(route), nil, 0o666) // Without it, the next push asks again.
			return o.through(route), nil
		}
		if refusal == nil || err != nil {
			refusal = o.misrouted(route, err)
		}
	}
	return o.remoteOwner, refusal
}

func (o splitOwner) misrouted(route gitconfig.PushRoute, cause error) *Error {
	setting, from := secret.Redact(route.Setting), o.repo.Configuration().Address(o.options.Remote)
	refusal := failure(
		Refused,
		"git config %s sends pushes to %s, which is not the repository that the board is fetched from, %s",
		setting,
		secret.Redact(route.URL),
		from,
	)
	if cause != nil {
		refusal = asFailure(cause)
		refusal.Message = "cannot establish that git config " + setting + " sends pushes to " + from + ": " + refusal.Message
		if refusal.Kind != Refused {
			return refusal
		}
	}
	refusal.Fix = "remove " + setting + ", or give the board a remote that pushes where it fetches: git remote add board " +
		text.ShellWord(
			from,
		) + " && git config remote.board.pushurl " + text.ShellWord(
		from,
	) + " && git config acop.remote board"
	return refusal
}
