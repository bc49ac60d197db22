package engine

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"acop/gitstore"
	"acop/internal/board"
	"acop/internal/text"
	"acop/lease"
)

// A caller's own key leaves a receipt in the board. A write without one leaves
// only its operation ID in the commit message, so the key that acop offers for
// an unknown outcome names that ID and how far back in history to look for it.

const retryKeyPrefix = "acop-retry-"

func retryKey(operationID string, since gitstore.Hash) string {
	return retryKeyPrefix + operationID + "-" + string(since[:min(len(since), 12)])
}

func (op *operation[R, P]) adoptKey(request any) error {
	key := op.board.caller.IdempotencyKey
	if key == "" {
		return nil
	}
	if err := lease.CheckID("idempotency key", key); err != nil {
		return err
	}
	encoded, err := json.Marshal(request)
	if err != nil {
		return lease.Errorf(lease.CodeSchemaViolation, "the request is not valid JSON: %v", err)
	}
	op.fingerprint = text.Digest(op.verb+string(encoded), 20)
	if rest, ok := strings.CutPrefix(key, retryKeyPrefix); ok {
		if id, since, _ := strings.Cut(rest, "-"); id != "" && since != "" {
			// The key is the caller's word, so a write that it does not find keeps an ID of its own.
			op.retried, op.since = id, since
		}
	}
	return nil
}

// prepare withdraws the request that a retried write may have left, and fetches the history in which to look for that
// write.
func (op *operation[R, P]) prepare(ctx context.Context) error {
	if op.since == "" {
		return nil
	}
	if err := op.board.store.Withdraw(ctx, op.retried); err != nil {
		return err
	}
	return op.board.store.Deepen(ctx)
}

func (op *operation[R, P]) keepReceipt(tx *Tx, result P) error {
	if op.fingerprint == "" {
		return nil
	}
	reply, err := json.Marshal(result)
	if err != nil {
		return err
	}
	return tx.PutReceipt(&board.Receipt{
		Agent:   tx.Agent,
		Key:     board.KeyDigest(op.board.caller.IdempotencyKey),
		Verb:    op.verb,
		Request: op.fingerprint,
		At:      tx.Now,
		Reply:   reply,
	})
}

// earlierReply returns the reply of the write that the caller's key already made, if any.
func (op *operation[R, P]) earlierReply(tx *Tx) (P, error) {
	if op.fingerprint == "" {
		return nil, nil
	}
	receipt, err := tx.Receipt(tx.Agent, op.board.caller.IdempotencyKey)
	if err != nil {
		return nil, err
	}
	var result P
	switch {
	case receipt != nil && receipt.Request != op.fingerprint:
		return nil, KeyReused(receipt.Verb)
	case receipt != nil:
		result = new(R)
		if err := json.Unmarshal(receipt.Reply, result); err != nil {
			return nil, fmt.Errorf("reading the stored reply: %w", err)
		}
	case op.since != "":
		if result, err = op.replay(tx); err != nil {
			return nil, err
		}
	}
	// Repeating "you hold it" after the lease has gone would make two holders.
	held, ok := any(result).(leased)
	if !ok || result == nil {
		return result, nil
	}
	if claim, _ := held.Lease(); claim.Status == lease.ClaimActive {
		if _, _, err := tx.HeldClaim(ClaimRef{Ref: claim.ID}); err != nil {
			return nil, err
		}
	}
	return result, nil
}

// replay finds the operation in history, and gives the reply that was lost.
func (op *operation[R, P]) replay(tx *Tx) (P, error) {
	for commit, err := range op.board.store.History(tx.Commit()) {
		if err != nil || strings.HasPrefix(string(commit.Hash), op.since) {
			return nil, err
		}
		record := board.ParseRecord(commit)
		if record.Operation != op.retried {
			continue
		}
		if record.Verb != op.verb || record.Agent != tx.Agent {
			return nil, KeyReused(record.Verb)
		}
		return op.replayCommit(tx.Context, commit, record)
	}
	return nil, nil
}

// replayCommit decides the operation again on a commit's parent and at its time, which gives that commit's reply.
func (op *operation[R, P]) replayCommit(ctx context.Context, commit *gitstore.Commit, record board.Record) (P, error) {
	parent, err := op.board.store.At(commit.Parent)
	if err != nil {
		return nil, err
	}
	past, err := op.begin(ctx, parent, record.At)
	if err != nil {
		return nil, err
	}
	defer past.Close()
	outcome, err := op.board.store.At(commit.Hash)
	if err != nil {
		return nil, err
	}
	past.Agent, past.Record.Agent, past.Record.Operation = record.Agent, record.Agent, record.Operation
	past.Replaying, past.Replayed = &record, op.board.files.Unchecked(outcome)
	result, err := op.run(past)
	if err != nil {
		return nil, err
	}
	return result, past.checkSameWrite()
}

// checkSameWrite refuses a replay that has not come to the files of its commit, since it is another request.
func (tx *Tx) checkSameWrite() error {
	if tx.Replaying.NamesAllItems() && !slices.Equal(tx.Record.Items, tx.Replaying.Items) {
		return KeyReused(tx.Replaying.Verb)
	}
	changes, err := tx.Replayed.Diff(tx.Root(), "")
	for _, change := range changes {
		if again, err := tx.Lookup(change.Path); err != nil {
			return err
		} else if again != change.New && !strings.HasPrefix(change.Path, board.ReceiptsDir+"/") {
			return KeyReused(tx.Replaying.Verb)
		}
	}
	return err
}

// KeyReused refuses a request whose idempotency key belongs to another.
func KeyReused(verb string) error {
	return lease.Errorf(lease.CodeKeyReused, "this idempotency key was already used for a different request (%s)", verb).
		Hint("repeat that request exactly, or choose a new key")
}

// leased is a result that may tell the caller that it holds a claim.
type leased interface {
	// Lease returns the claim, and the length of the lease if it was just granted or renewed.
	Lease() (claim lease.Claim, ttlSeconds int64)
}
