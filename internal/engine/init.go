package engine

import (
	"context"
	"strings"

	"acop/gitstore"
	"acop/internal/board"
	"acop/internal/deadline"
	"acop/internal/settings"
	"acop/lease"
)

// InitRequest says where the board is to live. The zero value means where the
// repository's settings say, or in the repository itself if it has no remote.
type InitRequest struct {
	Remote string `json:"remote,omitempty"`
	Local  bool   `json:"local,omitempty"`
	Ref    string `json:"ref,omitempty"`
	// Signed starts a roster with the caller as its lead, if the board has none, and pins its root of trust.
	Signed bool `json:"signed,omitempty"`
}

// InitResult says where the board is.
type InitResult struct {
	Reply
	// Outcome is "created", "adopted" for a board that was already there,
	// "published" for one that this repository brought to a new place, or "switched" for one that is signed from now on.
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

// Init creates a board, adopts the one that is there, moves this repository's to a new place, or follows one that has moved.
func Init(ctx context.Context, options Options, req InitRequest) (*InitResult, error) {
	var move settings.Move
	b, err := open(ctx, options, func(repo *gitstore.Repo) (_ settings.Location, err error) {
		move, err = settings.Plan(ctx, repo, req.Remote, req.Ref, req.Local)
		return move.To, err
	})
	if err != nil {
		return nil, err
	}
	defer func() { _ = b.release() }()
	ctx, cancel := deadline.After(ctx, b.options.Timeout)
	defer cancel()
	result := &InitResult{Reply: Reply{ProtocolVersion: lease.Version}, Agent: b.Agent()}
	if result.Outcome, err = b.arrive(ctx, move.From, req); err != nil {
		return nil, Explain(err)
	}
	moved := result.Outcome != ""
	if !moved {
		if result.Outcome, err = b.establish(ctx, req.Signed); err != nil {
			return nil, Explain(err)
		}
	}
	move.To = b.location
	result.Remote, result.URL, result.Ref = move.To.Remote, b.store.URL(), move.To.Ref
	if req.Signed {
		if move.To.Trust, err = b.requireSignatures(ctx, result); err != nil {
			return nil, Explain(err)
		}
	}
	result.Trust = move.To.Trust
	if tree, _, err := b.store.LastSeen(); err == nil {
		// On a signed board, the caller's key may know it by another name.
		_, _ = AnswerAt(ctx, b, tree, func(v *View) (*Reply, error) { result.Agent = v.Agent; return &Reply{}, nil })
	}
	if moved && move.From.Remote == "" && move.To.Remote != "" && strings.HasPrefix(move.From.Ref, "refs/acop/") {
		// The ref is about to become a copy, and clones of this repository must not take that for the board.
		if _, err := b.repo.Git(ctx, "config", "--add", "transfer.hideRefs", move.From.Ref); err != nil {
			return nil, Explain(err)
		}
	}
	if result.SettingsFile, err = move.Save(ctx, b.repo); err != nil {
		return nil, Explain(err)
	}
	if moved {
		b.store.Succeed(ctx, move.From.Remote, move.From.Ref)
	}
	return result, nil
}

func (b *Board) establish(ctx context.Context, signed bool) (string, error) {
	record := board.Record{Verb: "init", Subject: "init: start the board", Agent: b.Agent(), Operation: NewOperationID(), At: b.Now()}
	created, err := b.store.Update(ctx, func(tree *gitstore.Tree) (*gitstore.Commit, error) {
		if tree.Commit() != "" {
			_, err := b.files.At(tree)
			return nil, err
		}
		commit := record.Commit()
		if err := b.files.Unchecked(tree).Start(1); err != nil || !signed {
			return commit, err
		}
		roster, key, err := b.founder()
		if err != nil {
			return nil, err
		}
		commit.Sign = key.Sign
		return commit, b.files.Unchecked(tree).PutRoster(roster)
	})
	if created == nil {
		return "adopted", err
	}
	return "created", err
}
