package authority

import (
	"context"
	"sync"

	"acop/internal/engine"
	"acop/internal/extension/compliance"
	"acop/lease"
	"acop/verbs"
)

// Connection is one client that may change its name. It cannot judge an item whose claim it has held.
type Connection struct {
	// held has the name under which each item was claimed.
	held sync.Map
}

// Board returns a board for one call under a name.
func (c *Connection) Board(board engine.Service, name string) engine.Service {
	return connected{c, board, name}
}

type connected struct {
	*Connection
	board engine.Service
	name  string
}

func (c connected) Do(ctx context.Context, verb *engine.Row, request any) (engine.Result, error) {
	id := itemOf(request)
	if worker, held := c.held.Load(id); held && Judges(verb, request) {
		// Under the worker's own name the board refuses, unless it allows self-acceptance.
		if worker != c.name || verb == verbs.Reject.Row {
			return nil, lease.Errorf(lease.CodeForbidden, "this connection held the claim on %s, so it cannot judge it", id).
				Hint("leave that to another agent, or to a person").
				About(id)
		}
	}
	result, err := c.board.Do(ctx, verb, request)
	if claimed, ok := result.(*verbs.ClaimResult); ok && err == nil && verb.Roles != nil {
		c.held.Store(claimed.Claim.WorkItemID, c.name)
	}
	return result, err
}

// itemOf returns the item that a request gives a verdict on, or "".
func itemOf(request any) string {
	switch req := request.(type) {
	case verbs.AcceptRequest:
		return req.ID
	case verbs.RejectRequest:
		return req.ID
	case verbs.ReviewRequest:
		return req.ID
	case compliance.EvidenceRequest:
		return req.ID
	}
	return ""
}
