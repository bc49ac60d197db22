package admin

import (
	"context"
	"strings"

	"acop/gitstore"
	"acop/internal/board"
	"acop/internal/deadline"
	"acop/internal/engine"
	"acop/internal/git"
	"acop/internal/settings"
	"acop/lease"
)

// InitRequest says where the board is to live. The zero value means where the
// repository's settings say, or in the repository itself if it has no remote.
type InitRequest struct {
	Remote string `json:"remote,omitempty" flag:"remote,nonempty" help:"keep the board on the git remote <NAME>"`
	Local  bool   `json:"local,omitempty" flag:"local" help:"keep the board in this repository, shared by its worktrees"`
	Ref    string `json:"ref,omitempty" flag:"ref,nonempty" help:"keep the board in <REF> (default refs/acop/state)"`
	// Signed starts a roster with the caller as its lead, if the board has none, and pins its root of trust.
	Signed bool `json:"signed,omitempty" flag:"signed" help:"require SSH signatures from now on, with you as the first lead"`
}

// InitResult says where the board is.
type InitResult struct {
	engine.Reply
	// Outcome is "created", "adopted" for a board that was already there,
	// "published" for one that this repository brought to a new place, or "switched" for one that is
	// signed from now on.
	Outcome string `json:"outcome"`
	// Remote and URL are empty when the local repository is the owner.
	Remote string `json:"remote,omitempty"`
	URL    string `json:"url,omitempty"`
	Ref    string `json:"ref"`
	Agent  string `json:"agent"`
	// Trust is the pinned root of a signed board.
	Trust string `json:"trust,omitempty"`
	// SettingsFile is set when init wrote .acop.yaml, which should be committed.
	SettingsFile string `json:"settings_file,omitempty"`
}

// Init creates a board, adopts the one that is there, moves this repository's to a new place, or follows
// one that has moved.
func Init(
	ctx context.Context, options engine.Options, extensions engine.Extensions, req InitRequest,
) (*InitResult, error) {
	var move settings.Move
	b, err := engine.OpenAt(ctx, options, extensions, func(repo *git.Repo) (_ settings.Location, err error) {
		move, err = settings.Plan(ctx, repo, req.Remote, req.Ref, req.Local)
		return move.To, err
	})
	if err != nil {
		return nil, err
	}
	defer func() { _ = b.Abandon() }()
	ctx, cancel := deadline.After(ctx, b.Options().Timeout)
	defer cancel()
	if err := board.CheckVisible(b.Agent()); err != nil {
		return nil, err
	}
	result := &InitResult{Reply: engine.Reply{ProtocolVersion: lease.Version}, Agent: b.Agent()}
	result.Outcome, err = arrive(ctx, b, move.From, req)
	if err != nil {
		return nil, engine.Explain(err)
	}
	moved := result.Outcome != ""
	if !moved {
		result.Outcome, err = establish(ctx, b, req)
		if err != nil {
			return nil, engine.Explain(err)
		}
	}
	move.To = b.Location()
	result.Remote, result.URL, result.Ref = move.To.Remote, b.Store().URL(), move.To.Ref
	if req.Signed {
		move.To.Trust, err = requireSignatures(ctx, b, result)
		if err != nil {
			return nil, engine.Explain(err)
		}
	}
	result.Trust = move.To.Trust
	if tree, _, err := b.Store().LastSeen(); err == nil {
		// On a signed board, the caller's key may know it by another name.
		_, _ = engine.AnswerAt(ctx, b, tree, func(v *engine.View) (*engine.Reply, error) {
			result.Agent = v.Agent
			return &engine.Reply{}, nil
		})
	}
	if moved && move.From.Remote == "" && move.To.Remote != "" && strings.HasPrefix(move.From.Ref, "refs/acop/") {
		// The ref is about to become a copy, and clones of this repository must not take that for the board.
		if err := b.Repo().AddConfig(ctx, "transfer.hideRefs", move.From.Ref); err != nil {
			return nil, engine.Explain(err)
		}
	}
	result.SettingsFile, err = move.Save(ctx, b.Repo())
	if err != nil {
		return nil, engine.Explain(err)
	}
	if moved {
		b.Store().Succeed(ctx, move.From.Remote, move.From.Ref)
	}
	return result, nil
}

func establish(ctx context.Context, b *engine.Board, req InitRequest) (string, error) {
	record := board.Record{
		Verb: "init", Subject: "init: start the board", Agent: b.Agent(), Operation: engine.NewOperationID(),
		At: b.Now(),
	}
	created, err := b.Store().Update(ctx, func(tree *gitstore.Tree) (*gitstore.Commit, error) {
		if tree.Commit() != "" {
			_, err := b.Files().At(tree)
			return nil, err
		}
		commit := record.Commit()
		if err := b.Files().Unchecked(tree).Start(); err != nil || !req.Signed {
			return commit, err
		}
		roster, key, err := founder(b)
		if err != nil {
			return nil, err
		}
		commit.Sign = key.Sign
		return commit, b.Files().Unchecked(tree).PutRoster(roster)
	})
	if created == nil {
		return "adopted", err
	}
	return "created", err
}
