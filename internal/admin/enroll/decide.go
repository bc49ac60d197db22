package enroll

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"acop/internal/admin"
	"acop/internal/engine"
	"acop/lease"
)

// Decision is a lead's answer to a request.
type Decision struct {
	// Verdict is "approve", the default, or "deny".
	Verdict string `json:"decision,omitempty"`
	// Roles defaults to worker.
	Roles []lease.Role `json:"roles,omitempty"`
	// Replace is the lead's consent to give out a name that the board knows. That name's other tokens are revoked.
	Replace bool `json:"replace,omitempty"`
}

// granted is empty for a denial.
func (d Decision) granted() []lease.Role {
	switch {
	case d.Verdict == "deny":
		return nil
	case len(d.Roles) == 0:
		return []lease.Role{lease.RoleWorker}
	}
	return slices.Compact(slices.Sorted(slices.Values(d.Roles)))
}

// Holds reports whether a request has ended as this decision would have it.
func (d Decision) Holds(r *Request) bool {
	if d.Verdict == "deny" {
		return r.Status == Denied
	}
	return r.Status == Ready && slices.Equal(r.Roles, d.granted())
}

// CheckLead refuses anybody who may not decide.
// Only a lead lists tokens, and the answer is never from before a revocation.
func CheckLead(ctx context.Context, b *engine.Board) error {
	_, err := admin.Tokens.Call(ctx, b, struct{}{})
	return err
}

// Decide answers a request, once. lead is the board as the one who decides.
func (q *Queue) Decide(
	ctx context.Context, lead *engine.Board, approveToken string, decision Decision,
) (*Request, error) {
	taken, err := q.decide(ctx, lead, []string{approveToken}, decision)
	if err != nil {
		return nil, err
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	e := taken[0]
	request := new(e.Request)
	switch {
	case e.Status == Failed:
		return nil, lease.Errorf(lease.CodeNameTaken, "%s", e.Reason).
			Hint("the agent can ask under another name; " +
				"if it lost its key, it asks again and you approve with --replace")
	case decision.Holds(request):
	case e.Status == Ready:
		request.Warnings = []string{"an earlier approval had reached the board, and stands: " + e.standing()}
	default:
		return nil, e.closed()
	}
	return request, nil
}

// DecideAll answers several requests with one commit, and passes over those that are no longer open.
func (q *Queue) DecideAll(ctx context.Context, lead *engine.Board, approveTokens []string, decision Decision) error {
	_, err := q.decide(ctx, lead, approveTokens, decision)
	return err
}

func (q *Queue) decide(
	ctx context.Context, lead *engine.Board, approveTokens []string, decision Decision,
) ([]*entry, error) {
	if err := lease.OneOf("decision", cmp.Or(decision.Verdict, "approve"), []string{"approve", "deny"}); err != nil {
		return nil, err
	}
	if err := CheckLead(ctx, lead); err != nil {
		return nil, err
	}
	for _, token := range approveTokens {
		if e, err := q.peek(token); err == nil && q.isOver(e) {
			q.confirm(ctx, e)
		}
	}
	taken, err := q.take(approveTokens)
	if len(taken) == 0 {
		return nil, err
	}
	defer q.release(taken...)
	// A lead who closes the page must not leave a request half decided.
	err = q.write(context.WithoutCancel(ctx), attempt{lead, decision, Denied}, taken)
	switch {
	case lease.HasCode(err, lease.CodeOutcomeUnknown):
		return nil, lease.Errorf(lease.CodeOutcomeUnknown, "the board's host did not confirm the decision: %v", err).
			Hint("decide again: an approval that did arrive keeps its role, and a denial revokes it")
	case lease.HasCode(err, lease.CodeForbidden):
		return nil, lease.Errorf(lease.CodeForbidden, "the board did not take the decision: %v", err).
			Hint("the request is still open; decide again once the server may push")
	}
	return taken, err
}

// take keeps the open requests from every other decision. Its error is about one that it passed over.
func (q *Queue) take(approveTokens []string) (taken []*entry, skipped error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, token := range approveTokens {
		e, err := q.find(q.byApprove, token)
		switch {
		case err != nil:
			skipped = err
		case e.busy || (e.Status != Pending && e.unconfirmed == nil) || (e.unconfirmed != nil && q.isOver(e)):
			skipped = e.closed()
		default:
			e.busy, taken = true, append(taken, e)
		}
	}
	return taken, skipped
}

func (q *Queue) release(taken ...*entry) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, e := range taken {
		e.busy = false
	}
}

func (e *entry) closed() error {
	return lease.Errorf(lease.CodeNotActionable, "the request of %s is no longer open: %s", e.Agent, e.standing())
}

// standing is the status in plain words.
func (e *entry) standing() string {
	switch {
	case e.busy:
		return "it is being decided"
	case e.Status == Ready:
		return fmt.Sprintf("%s approved it as %s", e.DecidedBy, joinRoles(e.Roles))
	case e.Status == Denied:
		return e.DecidedBy + " denied it"
	case e.Status == Failed:
		return e.Reason
	}
	return "its time is over"
}

func joinRoles(roles []lease.Role) (joined string) {
	for i, role := range roles {
		if i > 0 {
			joined += " and "
		}
		joined += string(role)
	}
	return joined
}
