package enroll

import (
	"cmp"
	"context"

	"acop/internal/admin"
	"acop/internal/engine"
	"acop/internal/secret"
	"acop/lease"
)

// Decision is a lead's answer to a request.
type Decision struct {
	// Verdict is "approve", the default, or "deny".
	Verdict string `json:"decision,omitempty"`
	// Roles defaults to worker.
	Roles []lease.Role `json:"roles,omitempty"`
}

// Decide answers a request, once. lead is the board as the one who decides.
func (q *Queue) Decide(ctx context.Context, lead *engine.Board, approveToken string, decision Decision) (*Request, error) {
	decision.Verdict = cmp.Or(decision.Verdict, "approve")
	if err := lease.OneOf("decision", decision.Verdict, []string{"approve", "deny"}); err != nil {
		return nil, err
	}
	// Only a lead lists tokens, and the answer is never from before a revocation.
	if _, err := admin.Tokens.Call(ctx, lead, struct{}{}); err != nil {
		return nil, err
	}
	e, err := q.take(approveToken)
	if err != nil {
		return nil, err
	}
	var token *admin.TokenResult
	if decision.Verdict == "approve" {
		// A lead who closes the page must not leave the request half decided.
		token, err = admin.CreateToken.Call(context.WithoutCancel(ctx), lead, admin.TokenRequest{
			Agent: e.Agent, Roles: decision.Roles, SHA256: secret.Hash(e.key), NewAgent: true,
		})
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	switch {
	case lease.HasCode(err, lease.CodeNameTaken):
		e.Status, e.Reason = Failed, err.Error()
	case err != nil:
		e.Status = Pending
		if lease.HasCode(err, lease.CodeOutcomeUnknown) {
			err = lease.Errorf(lease.CodeOutcomeUnknown, "%v", err).Hint("approve the request again; it makes one token at most")
		}
	case token == nil:
		e.Status, e.DecidedBy = Denied, lead.Agent()
	default:
		e.Status, e.DecidedBy, e.Roles = Ready, lead.Agent(), token.Roles
	}
	if err != nil {
		return nil, err
	}
	return new(e.Request), nil
}

// take keeps a pending request from every other decision.
func (q *Queue) take(approveToken string) (*entry, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	e, err := q.find(q.byApprove, approveToken)
	if err != nil {
		return nil, err
	}
	if e.Status != Pending {
		return nil, lease.Errorf(lease.CodeNotActionable, "the request of %s is no longer open: it is %s", e.Agent, e.Status)
	}
	e.Status = Approving
	return e, nil
}
