package engine

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	"acop/gitstore"
	"acop/internal/audit"
	"acop/internal/board"
	"acop/internal/deadline"
	"acop/internal/git"
	"acop/internal/secret"
	"acop/internal/text"
	"acop/lease"
)

// Tx is one attempt at a write. A decision must depend on nothing but its
// Tx and its request: it runs again whenever the board has moved.
type Tx struct {
	*View
	Record board.Record
	// lostRaces counts the earlier attempts that were decided on another tip.
	LostRaces int
	// replaying and replayed are the record and the outcome of a commit that is
	// being decided again for its reply.
	Replaying *board.Record
	Replayed  *board.View
	// Sign is set on a signed board.
	Sign func(payload []byte) ([]byte, error)
	// dryRun discards the changes of a decision that succeeded.
	DryRun  bool
	saved   []*lease.Item
	isSaved map[string]bool
	ids     int
	refs    []gitstore.RefUpdate
	holds   map[string]holdState
}

// Write runs decide until the owner has its changes, or has confirmed the
// state on which it refused. request identifies the call for idempotency.
func Write[R any, P resultOf[R]](
	ctx context.Context,
	b *Board,
	verb string,
	request any,
	decide func(*Tx) (P, error),
) (P, error) {
	ctx, cancel := deadline.After(ctx, b.options.Timeout)
	defer cancel()
	op, err := newOperation(b, verb, request, decide)
	if err != nil {
		return nil, err
	}
	if b.carrying != nil {
		return op.decideCarried(ctx, b.carrying)
	}
	if err := op.prepare(ctx); err != nil {
		return nil, Explain(err)
	}
	op.makeForecast(ctx)
	results := map[*gitstore.Commit]P{}
	attempt := func(tree *gitstore.Tree) (*gitstore.Commit, error) {
		result, commit, err := op.attempt(ctx, tree)
		results[commit] = result
		return commit, err
	}
	accepted, err := b.store.Update(ctx, attempt)
	if errors.Is(err, errOldFormat) {
		if err = b.upgradeOpenBoard(ctx); err == nil {
			accepted, err = b.store.Update(ctx, attempt)
		}
	}
	if failure, ok := errors.AsType[*gitstore.Error](err); ok && failure.Kind == gitstore.Unknown {
		key := cmp.Or(b.caller.IdempotencyKey, retryKey(op.id, failure.Since))
		unknown := lease.Errorf(lease.CodeOutcomeUnknown, "the write may have been applied: %s", failure.Message)
		unknown.Details.IdempotencyKey = key
		return nil, unknown.Hint("run the same command again with --idempotency-key %s", text.ShellWord(key))
	}
	if err != nil {
		return nil, Explain(err)
	}
	result, decidedHere := results[accepted]
	if !decidedHere {
		return op.replyTo(ctx, accepted)
	}
	for _, step := range op.afterwards[accepted] {
		if err := step(ctx); err != nil {
			result.Header().Warnings = append(result.Header().Warnings, err.Error())
		}
	}
	return result, nil
}

// masked is the one way in for text. It comes before the verb, which may cut text short or send the request to
// another clone.
func (b *Board) masked(ctx context.Context, verb *Row, request any) (_ any, warnings []string) {
	if verb.Roles == nil {
		return request, nil
	}
	return secret.RedactAndWarn(request, func() {
		// A server's client has masked the values of its own files.
		if !b.ByToken() {
			git.LearnSecrets(ctx, b.here.Root, b.repo.Root)
		}
	})
}

// NewOperationID returns the ID that a write keeps across its attempts.
func NewOperationID() string { return text.Digest(rand.Text(), 20) }

// operation is one call of a writing verb, across all its attempts.
type operation[R any, P resultOf[R]] struct {
	board  *Board
	id     string
	verb   string
	decide func(*Tx) (P, error)
	// fingerprint is set when the caller gave a key, and retried and since when that is a retry key.
	fingerprint string
	retried     string
	since       string
	lostRaces   int
	// afterwards is what to do for whichever commit the owner takes.
	afterwards map[*gitstore.Commit][]func(context.Context) error
}

func newOperation[R any, P resultOf[R]](
	b *Board,
	verb string,
	request any,
	decide func(*Tx) (P, error),
) (*operation[R, P], error) {
	op := &operation[R, P]{board: b, id: NewOperationID(), verb: verb, decide: decide}
	op.afterwards = map[*gitstore.Commit][]func(context.Context) error{}
	if err := lease.CheckAgent(b.caller.Agent); err != nil {
		return nil, err
	}
	if err := board.CheckVisible(b.caller.Agent); err != nil {
		return nil, err
	}
	return op, op.adoptKey(request)
}

func (op *operation[R, P]) attempt(ctx context.Context, tree *gitstore.Tree) (P, *gitstore.Commit, error) {
	tx, err := op.begin(ctx, tree, op.board.Now())
	if err != nil {
		return nil, nil, err
	}
	defer tx.Close()
	if err := op.board.IdentifyWriter(tx); err != nil {
		return nil, nil, err
	}
	if err := tx.Authorize(op.verb); err != nil {
		return nil, nil, err
	}
	tx.Record.Agent = tx.Agent
	if result, err := op.earlierReply(tx); result != nil || err != nil {
		return result, nil, err
	}
	if err := tx.CheckWritable(); err != nil {
		return nil, nil, err
	}
	if op.board.condition != nil {
		if err := op.board.condition(tx.View); err != nil {
			return nil, nil, err
		}
	}
	tx.LostRaces = op.lostRaces
	result, err := op.run(tx)
	if err != nil || (!tree.Changed() && len(tx.refs) == 0) {
		return result, nil, err
	}
	if err := tx.checkNewestFormat(); err != nil {
		return nil, nil, err
	}
	if err := op.keepReceipt(tx, result); err != nil {
		return nil, nil, err
	}
	if err := op.board.check(tx); err != nil {
		return nil, nil, err
	}
	if tx.DryRun {
		return result, nil, nil
	}
	op.lostRaces++
	commit := tx.Record.Commit()
	commit.Sign, commit.Refs = tx.Sign, tx.refs
	if op.afterwards[commit], err = tx.afterWrite(); err != nil {
		return nil, nil, err
	}
	if len(tx.refs)+len(op.afterwards[commit]) == 0 {
		commit.Request = op.request(tx, result)
	}
	return result, commit, nil
}

// check runs the invariants on what a transaction has changed.
func (b *Board) check(tx *Tx) error {
	parent, err := b.store.At(tx.Commit())
	if err != nil {
		return err
	}
	step := &audit.Step{Record: tx.Record, Roles: tx.Roles, Before: b.files.Unchecked(parent), After: tx.View.View}
	return b.trust.Write(step, tx.saved)
}

func (op *operation[R, P]) begin(ctx context.Context, tree *gitstore.Tree, now time.Time) (*Tx, error) {
	v, err := op.board.ViewAt(ctx, tree, now)
	if err != nil {
		return nil, err
	}
	record := board.Record{Verb: op.verb, Agent: v.Agent, Operation: op.id, At: now}
	return &Tx{View: v, Record: record, isSaved: map[string]bool{}}, nil
}

func (op *operation[R, P]) run(tx *Tx) (P, error) {
	result, err := op.decide(tx)
	if err != nil {
		return nil, err
	}
	result.Header().ProtocolVersion = lease.Version
	return result, tx.flush()
}

// Save marks an item as written by this transaction. The first one saved is its subject.
func (tx *Tx) Save(item *lease.Item) {
	tx.items[item.ID()] = item
	if !tx.isSaved[item.ID()] {
		tx.isSaved[item.ID()] = true
		tx.saved = append(tx.saved, item)
	}
}

// MoveRef creates, moves or deletes a ref of the board's owner in the same push as this write, once for each ref.
// If the owner refuses that, the write fails with a [*RefRefusal]. A dry run or a replayed reply moves nothing.
func (tx *Tx) MoveRef(update gitstore.RefUpdate) { tx.refs = append(tx.refs, update) }

// MovesRef reports whether the write has a [Tx.MoveRef] for a ref.
func (tx *Tx) MovesRef(ref string) bool {
	return slices.ContainsFunc(tx.refs, func(update gitstore.RefUpdate) bool { return update.Ref == ref })
}

// Saved returns the IDs of the items that the write has saved so far.
func (tx *Tx) Saved() []string {
	ids := make([]string, len(tx.saved))
	for i, item := range tx.saved {
		ids[i] = item.ID()
	}
	return ids
}

func (tx *Tx) flush() error {
	if _, err := tx.UpdateEpics(); err != nil {
		return err
	}
	if err := tx.beforeStore(); err != nil {
		return err
	}
	for i, saved := range tx.saved {
		item, ended := tx.ToStore(tx.items[saved.ID()])
		if ended != nil {
			if err := tx.PutGrant(ended); err != nil {
				return err
			}
		}
		if err := tx.PutItem(item); err != nil {
			return err
		}
		tx.saved[i] = item
		tx.Record.Items = append(tx.Record.Items, item.ID())
	}
	return nil
}

// Describe sets the commit's subject to the verb, the item and a detail.
func (tx *Tx) Describe(item *lease.Item, detail string) {
	tx.Record.Subject = tx.Record.Verb + " " + item.ID()
	if detail = cmp.Or(detail, item.WorkItem.Title); detail != "" {
		tx.Record.Subject += ": " + detail
	}
}

// NewID derives an ID from the operation, so that a replay derives the same one.
func (tx *Tx) NewID(prefix string, length int) string {
	tx.ids++
	return prefix + text.Digest(fmt.Sprint(tx.Record.Operation, tx.ids), length)
}

// IsSaved reports whether the write has saved an item.
func (tx *Tx) IsSaved(id string) bool { return tx.isSaved[id] }
