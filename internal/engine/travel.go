package engine

import (
	"context"
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strings"
	"time"

	"acop/gitstore"
	"acop/internal/board"
	"acop/lease"
)

// Travel says whether another clone may decide a verb's request, when many clones write at once.
// That takes a verb that makes one write, whose decision depends on nothing in the clone, and whose reply a replay
// gives.
// A write that moves a ref, or has something to do afterwards, stays in its clone whatever its row says.
type Travel int

// Requests that travel are decided oldest first, after the urgent ones.
const (
	Stays Travel = iota
	Travels
	TravelsUrgently
)

// call is the row and the request with which a verb that may travel was run.
type call struct {
	row     *Row
	request any
}

// travelling is the body of a request. It holds no idempotency key and no token.
type travelling struct {
	Verb    string          `json:"verb"`
	Request json.RawMessage `json:"request"`
	Agent   string          `json:"agent"`
	// At is the time of the decision. It is by the caller's clock, so that no other clone's can end or stretch a lease
	// for it.
	At time.Time `json:"at_utc"`
}

// carrying is set on a board that decides another clone's request. Its one write leaves the commit here, and pushes
// nothing.
type carrying struct {
	travelling
	operation string
	tree      *gitstore.Tree
	// retryKey is what the caller was given if it could not find out what became of the request.
	retryKey string
	commit   *gitstore.Commit
}

var errStays = errors.New("only the caller's clone can decide this request")

// takesRequests is false for a signed board, where a commit needs its author's key.
func (v *View) takesRequests() bool { return v.Members == nil }

// request describes a write that has been decided here, or is nil if it cannot travel.
// One with a key cannot: a retry under that key could not withdraw the request, which might land after the retry had
// been refused.
// Nor can one with a condition, which only this process can check.
func (op *operation[R, P]) request(tx *Tx, result P) *gitstore.Request {
	call := op.board.call
	if call == nil || op.board.condition != nil || call.row.Name != op.verb || !tx.takesRequests() ||
		op.board.ByToken() ||
		op.fingerprint != "" {
		return nil
	}
	encoded, err := json.Marshal(call.request)
	if err != nil {
		return nil
	}
	// JSON cannot hold every value, such as text that is not UTF-8.
	if decoded, err := call.row.decode(encoded); err != nil || !reflect.DeepEqual(decoded, call.request) {
		return nil
	}
	body, err := json.Marshal(travelling{Verb: op.verb, Request: encoded, Agent: tx.Agent, At: tx.Now})
	if err != nil {
		return nil
	}
	request := &gitstore.Request{
		ID: op.id, Urgent: call.row.Travel == TravelsUrgently, Lifetime: op.board.options.Timeout, Body: string(body),
	}
	// A lease counts from the request, so at least half of it must be left when that is decided.
	if held, ok := any(result).(leased); ok {
		if _, ttl := held.Lease(); ttl > 0 {
			request.Lifetime = min(request.Lifetime, time.Duration(ttl)*time.Second/2)
		}
	}
	return request
}

// decode refuses a field that it does not know, which a newer acop may have sent.
func (r *Row) decode(encoded []byte) (any, error) {
	request := reflect.New(r.Request)
	err := decodeKnown(string(encoded), request.Interface())
	return request.Elem().Interface(), err
}

func decodeKnown(encoded string, into any) error {
	decoder := json.NewDecoder(strings.NewReader(encoded))
	decoder.DisallowUnknownFields()
	return decoder.Decode(into)
}

// delegate decides the requests that the store finds, through the same rows, roles and invariants as this clone's own.
type delegate struct{ board *Board }

func (d delegate) Identify(commit *gitstore.Commit) (string, time.Time) {
	record := board.ParseRecord(commit)
	return record.Operation, record.At
}

func (d delegate) Decide(tree *gitstore.Tree, request gitstore.Request) (*gitstore.Commit, error) {
	c := &carrying{operation: request.ID, tree: tree, retryKey: retryKey(request.ID, request.Since)}
	if err := FirstFault(decodeKnown(request.Body, &c.travelling), lease.CheckID("operation", request.ID)); err != nil {
		return nil, err
	}
	verbs := d.board.extensions.Verbs()
	at := slices.IndexFunc(verbs, func(row *Row) bool { return row.Name == c.Verb && row.Travel != Stays })
	if at < 0 || c.At.IsZero() {
		return nil, errStays
	}
	asked, err := verbs[at].decode(c.Request)
	if err != nil {
		return nil, err
	}
	b := d.board.As(Caller{Agent: c.Agent})
	b.carrying, b.options.Now = c, func() time.Time { return c.At }
	_, err = verbs[at].run(context.Background(), b, asked)
	return c.commit, err
}

// decideCarried is the write of a board that is carrying a request.
func (op *operation[R, P]) decideCarried(ctx context.Context, c *carrying) (P, error) {
	op.id = c.operation
	v, err := op.board.ViewAt(ctx, c.tree, op.board.Now())
	if err != nil {
		return nil, err
	}
	retried, err := v.Receipt(v.Agent, c.retryKey)
	allowed := v.takesRequests()
	v.Close()
	if err != nil || retried != nil || !allowed {
		return nil, errStays
	}
	result, commit, err := op.attempt(ctx, c.tree)
	if len(op.afterwards[commit]) > 0 {
		return nil, errStays
	}
	c.commit = commit
	return result, err
}

// replyTo gives the reply to a write that was decided as a request. Only another version of acop decides it
// differently.
func (op *operation[R, P]) replyTo(ctx context.Context, commit *gitstore.Commit) (P, error) {
	result, err := op.replayCommit(context.WithoutCancel(ctx), commit, board.ParseRecord(commit))
	if err != nil {
		return nil, lease.Errorf(lease.CodeOutcomeUnknown,
			"another clone made this write, in commit %.12s, but its reply cannot be worked out: %v", commit.Hash, err).
			Hint("acop log shows what was written; give every clone the same version of acop")
	}
	return result, nil
}
