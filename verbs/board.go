// Package verbs is everything one can do with a board: a typed request goes
// in, and a typed result or a *lease.Error comes out. It never prints.
//
// Start with [Open], then call a verb such as [Board.Claim]. A write that
// returns no error is on the board's owner.
package verbs

import (
	"context"

	"acop/internal/engine"
	"acop/internal/git"
	"acop/internal/table"
	"acop/lease"
)

// Board is an open board. It is safe for concurrent use, and concurrent writes share pushes.
type Board engine.Board

func (b *Board) inner() *engine.Board { return (*engine.Board)(b) }

// Open finds the board of a repository. It does not touch the network.
func Open(ctx context.Context, options Options) (*Board, error) {
	b, err := table.Open(ctx, options)
	return (*Board)(b), err
}

// Init creates a board, adopts the one that is there, moves this repository's to a new place, or follows one that has moved.
func Init(ctx context.Context, options Options, req InitRequest) (*InitResult, error) {
	return table.Init(ctx, options, req)
}

// Doctor checks git, the caller's identity, the remote, push permission and the clock. It writes nothing.
func Doctor(ctx context.Context, options Options) *DoctorResult { return table.Doctor(ctx, options) }

// Close releases the board, and every view of it made with [Board.As].
func (b *Board) Close() error { return b.inner().Close() }

// As returns a view of the board that acts for another caller.
func (b *Board) As(caller Caller) *Board { return (*Board)(b.inner().As(caller)) }

// Agent is the name under which verbs run. On a signed board, a key's name replaces a generated one.
func (b *Board) Agent() string { return b.inner().Agent() }

// Repo is the repository in which the board was opened.
func (b *Board) Repo() *git.Repo { return b.inner().Repo() }

// Authenticate returns what the token with this hash stands for. Every verb checks [Caller.TokenHash] again.
func (b *Board) Authenticate(ctx context.Context, tokenHash string) (*lease.Token, error) {
	return b.inner().Authenticate(ctx, tokenHash)
}

// CheckRelay refuses unless this process can write for the holders of tokens.
func (b *Board) CheckRelay(ctx context.Context) error { return b.inner().CheckRelay(ctx) }
