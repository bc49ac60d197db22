package engine

import (
	"context"
	"slices"
	"time"

	"acop/gitstore"
	"acop/internal/board"
	"acop/internal/settings"
	"acop/internal/text"
	"acop/lease"
)

// A better hint is not worth a long wait.
const suggestionTimeout = 10 * time.Second

// suggestRemote adds a URL to the refusal that a fresh clone gets when the settings name a remote that it lacks.
// It only suggests: the board that the clone's own remote has may be another one.
func (b *Board) suggestRemote(ctx context.Context, refusal error) error {
	name, remotes := b.location.Remote, b.repo.Remotes()
	if !lease.HasCode(refusal, lease.CodeNoBoard) || name == "" || slices.Contains(remotes, name) || b.options.Offline {
		return refusal
	}
	ctx, cancel := context.WithTimeout(ctx, min(b.options.Timeout, suggestionTimeout))
	defer cancel()
	config, err := b.repo.ReadConfig(ctx)
	if err != nil {
		return refusal
	}
	suggest := func(reason, url string) error {
		return lease.AsError(refusal).
			Hint("%s: git remote add -- %s %s", text.Line(reason), text.ShellWord(name), text.ShellWord(url))
	}
	for _, remote := range remotes {
		for _, ref := range slices.Compact([]string{b.location.Ref, settings.DefaultRef}) {
			switch pointer, found := b.peek(ctx, remote, ref); {
			case pointer != nil && !pointer.Pending && pointer.URL != "":
				return suggest("the board has moved away from "+remote, pointer.URL)
			case found && pointer == nil && ref == b.location.Ref:
				return suggest(remote+" has a board in "+ref+"; if that is the one", config.Address(remote))
			}
		}
	}
	return refusal
}

// peek reports whether a place has a board, and its pointer if it is closed. It accepts nothing from there.
func (b *Board) peek(ctx context.Context, remote, ref string) (pointer *board.Move, found bool) {
	store, err := gitstore.Open(
		ctx,
		b.repo,
		gitstore.Options{Remote: remote, Ref: ref, TipOnly: b.store != nil && b.store.InTipHome()},
	)
	if err != nil {
		return nil, false
	}
	defer func() { _ = store.Close() }()
	there, err := store.Compare(ctx)
	if err != nil {
		return nil, false
	}
	tree, err := store.At(there.Theirs)
	if err != nil || !IsBoard(tree) {
		return nil, false
	}
	return board.New(store.Dir(), b.options.Progress).Unchecked(tree).Move(), true
}

// IsBoard tells a board, sound or not, from any other tree.
func IsBoard(tree *gitstore.Tree) bool {
	format, err := tree.Read(board.FormatFile)
	return err == nil && len(format) > 0
}
