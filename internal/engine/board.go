// Package engine is the table of verbs and the loop that runs them: decide on a
// snapshot, check the invariants, commit, and push with the expected old tip.
//
// Start with table.go, then claim.go and write.go.
package engine

import (
	"cmp"
	"context"
	"os"
	"time"

	"acop/gitstore"
	"acop/internal/audit"
	"acop/internal/board"
	"acop/internal/git"
	"acop/internal/settings"
	"acop/internal/signing"
	"acop/lease"
)

// DefaultTimeout bounds one verb when Options.Timeout is zero.
const DefaultTimeout = 2 * time.Minute

// Options says which board to open, and how.
type Options struct {
	// Dir is any directory of the repository; empty means the current one.
	Dir string
	// Agent overrides ACOP_AGENT, git config acop.agent and the generated name.
	Agent string
	// KeyFile overrides ACOP_KEY, git's user.signingkey and ssh-agent.
	KeyFile string
	// SettingsFrom is a commit whose .acop.yaml counts in place of the working tree's.
	SettingsFrom string
	// Offline makes reads answer from the last state seen.
	Offline bool
	// Timeout bounds each verb.
	Timeout time.Duration
	// PushInterval is the least time between two pushes. Writes that arrive meanwhile share the next.
	PushInterval time.Duration
	// Now is the clock that ends leases; nil means the system's.
	Now func() time.Time
	// Progress, if set, is told about long work. An empty line means it is over.
	Progress func(line string)
	// Guard, if set, says what this process may ask for.
	Guard Guard
}

// Caller is on whose behalf verbs run.
type Caller struct {
	Agent string
	// IdempotencyKey makes a repeated write return the first reply and change nothing.
	IdempotencyKey string
	// TokenHash, if set, is the SHA-256 of a bearer token, whose agent and roles then count.
	TokenHash string
}

// Board is an open board. It is safe for concurrent use, and concurrent writes share pushes.
type Board struct {
	repo     *git.Repo
	here     *git.Repo
	store    *gitstore.Store
	files    *board.Files
	keys     *signing.Keyring
	trust    audit.Trust
	location settings.Location
	options  Options
	caller   Caller

	extensions  Extensions
	tokenLookup *tokenLookup

	// call is set while a verb runs that may travel, and carrying while it runs for another clone.
	call     *call
	carrying *carrying
	// condition, if set, can refuse each attempt at a write.
	condition func(*View) error
}

// Open finds the board of a repository. It does not touch the network.
func Open(ctx context.Context, options Options, extensions Extensions) (*Board, error) {
	return OpenAt(ctx, options, extensions, func(repo *git.Repo) (settings.Location, error) {
		return settings.Locate(ctx, repo, options.SettingsFrom)
	})
}

// OpenAt is Open for the place that locate gives.
func OpenAt(ctx context.Context, options Options, extensions Extensions,
	locate func(*git.Repo) (settings.Location, error),
) (*Board, error) {
	if len(extensions) == 0 {
		return nil, Explain(audit.ErrNoExtensions)
	}
	if options.Now == nil {
		options.Now = time.Now
	}
	if options.Progress == nil {
		options.Progress = func(string) {}
	}
	options.Timeout = cmp.Or(options.Timeout, DefaultTimeout)
	here, err := git.Discover(ctx, options.Dir)
	if err != nil {
		return nil, Explain(err)
	}
	// A command in one of acop's directories shares the clone's board, whatever it has done to its own repository.
	repo, err := here.Clone(ctx)
	if err != nil {
		return nil, Explain(err)
	}
	b := &Board{repo: repo, here: here, options: options, extensions: extensions}
	b.caller.Agent = settings.Agent(here, options.Agent)
	if err := lease.CheckAgent(b.caller.Agent); err != nil {
		return nil, err
	}
	if b.location, err = locate(repo); err != nil {
		return nil, b.suggestRemote(ctx, Explain(err))
	}
	tipOnly, err := settings.TipOnly(repo)
	if err != nil {
		return nil, err
	}
	b.tokenLookup = &tokenLookup{}
	b.keys = signing.NewKeyring(repo, cmp.Or(options.KeyFile, os.Getenv("ACOP_KEY")))
	b.trust = extensions.Trust(b.location.Trust, options.Progress)
	b.store, err = gitstore.Open(ctx, repo, gitstore.Options{
		Remote:       b.location.Remote,
		Ref:          b.location.Ref,
		Inspector:    b.trust,
		Progress:     options.Progress,
		PushInterval: options.PushInterval,
		// A signed board is checked from its root, so its tip would never do.
		TipOnly:  tipOnly && b.location.Trust == "",
		Delegate: delegate{b},
	})
	if err != nil {
		return nil, Explain(err)
	}
	b.files = board.New(b.store.Dir(), options.Progress)
	return b, nil
}

// At opens another place for the same caller. Close its store alone.
func (b *Board) At(ctx context.Context, place settings.Location) (_ *Board, err error) {
	other := *b
	other.location = place
	other.store, err = gitstore.Open(ctx, b.repo, gitstore.Options{
		Remote: place.Remote, Ref: place.Ref, Inspector: b.trust, Progress: b.options.Progress,
		// A move needs both places in one repository.
		TipOnly: b.store.InTipHome(),
	})
	if err != nil {
		return nil, err
	}
	other.files = board.New(other.store.Dir(), b.options.Progress)
	return &other, nil
}

// Close releases the board, and every view of it made with [Board.As].
func (b *Board) Close() error {
	b.store.Inherit()
	return b.Abandon()
}

// Abandon is Close for a place that may not have become the board.
func (b *Board) Abandon() error {
	b.keys.Close()
	return b.store.Close()
}

// As returns a view of the board that acts for another caller.
func (b *Board) As(caller Caller) *Board {
	view := *b
	view.caller = caller
	return &view
}

// Agent is the name under which verbs run. On a signed board, a key's name replaces a generated one.
func (b *Board) Agent() string { return b.caller.Agent }

// Here is the repository in which the board was opened: the clone, or one of the directories that acop has made for it.
func (b *Board) Here() *git.Repo { return b.here }

// Repo is the user's clone.
func (b *Board) Repo() *git.Repo { return b.repo }

// The parts of a board are behind methods, since verbs.Board would make exported fields public.

// Store is the ref that holds the board.
func (b *Board) Store() *gitstore.Store { return b.store }

// Files reads the store's trees as records.
func (b *Board) Files() *board.Files { return b.files }

// Keys are the caller's signing keys.
func (b *Board) Keys() *signing.Keyring { return b.keys }

// Trust judges the board's history.
func (b *Board) Trust() audit.Trust { return b.trust }

// Location is the board's remote and ref.
func (b *Board) Location() settings.Location { return b.location }

// Options are those that the board was opened with, and the defaults.
func (b *Board) Options() Options { return b.options }

// ByToken reports whether the caller is the holder of a token.
func (b *Board) ByToken() bool { return b.caller.TokenHash != "" }

// Now is the board's clock, at the precision that records keep.
func (b *Board) Now() time.Time { return b.options.Now().UTC().Truncate(time.Millisecond) }

// Reply is what every result starts with.
type Reply struct {
	ProtocolVersion string `json:"protocol_version"`
	// Stale marks a read that was answered from the last state seen.
	Stale bool `json:"stale,omitempty"`
	// StaleAgeSeconds is how long ago that state was seen.
	StaleAgeSeconds *int64 `json:"stale_age_seconds,omitempty"`
	// Warnings are for people; nothing that a program needs is only here.
	Warnings []string `json:"warnings,omitempty"`
}

// Header returns the common part of any result.
func (r *Reply) Header() *Reply { return r }

// Result is a pointer to any verb's result.
type Result interface{ Header() *Reply }

type resultOf[R any] interface {
	*R
	Result
}

// OrEmpty makes a list encode as [] and never as null.
func OrEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

// HasIdempotencyKey reports whether the caller's writes may be repetitions.
func (b *Board) HasIdempotencyKey() bool { return b.caller.IdempotencyKey != "" }

// Provided returns a view of the board on which a write goes ahead only if the condition holds in its attempt.
func (b *Board) Provided(condition func(*View) error) *Board {
	view := *b
	view.condition = condition
	return &view
}
