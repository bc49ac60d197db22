package enroll

import (
	"context"
	"sync"
	"time"

	"acop/internal/admin"
	"acop/internal/engine"
	"acop/lease"
)

const (
	// A poll or a page waits no longer than this for the board.
	lookupTime = 5 * time.Second
	retryPause = time.Minute
	// An approval in the last moment still leaves this long for a poll.
	timeToCollect = time.Minute
)

// attempt is a decision on its way to the board.
type attempt struct {
	lead *engine.Board
	Decision
	// refusedAs is the status that a revoked token stands for.
	refusedAs Status
}

// write takes an attempt to the board, and copies the board's outcome to the requests, which the caller has taken.
func (q *Queue) write(ctx context.Context, a attempt, taken []*entry) error {
	answers, needsBoard := make([]admin.Answer, len(taken)), a.granted() != nil
	for i, e := range taken {
		answers[i] = admin.Answer{
			Agent: e.Agent, SHA256: e.keyHash, Roles: a.granted(), Replace: a.Replace, InDoubt: e.unconfirmed != nil,
		}
		needsBoard = needsBoard || e.unconfirmed != nil
	}
	// A key that was never sent to the board has no token to revoke.
	outcomes, err := make([]admin.Outcome, len(taken)), error(nil)
	if needsBoard {
		outcomes, err = admin.AnswerRequests(ctx, a.lead, answers)
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	for i, e := range taken {
		switch {
		case err == nil:
			e.adopt(a, outcomes[i])
			if e.uncollected() {
				if soonest := q.now().UTC().Add(timeToCollect); e.ExpiresAt.Before(soonest) {
					e.ExpiresAt = soonest
				}
				q.confirmAfter(e, e.ExpiresAt.Sub(q.now()))
			}
		case lease.HasCode(err, lease.CodeOutcomeUnknown):
			if e.unconfirmed == nil {
				q.confirmAfter(e, e.ExpiresAt.Sub(q.now()))
			}
			e.unconfirmed, e.Status = &a, Pending
		}
	}
	return err
}

// adopt ends a request as the board has it. The caller holds the lock.
func (e *entry) adopt(a attempt, outcome admin.Outcome) {
	e.unconfirmed = nil
	switch token := outcome.Token; {
	case outcome.Refusal != nil:
		e.Status, e.Reason = Failed, outcome.Refusal.Error()
	case token != nil && token.RevokedAt.IsZero():
		e.Status, e.DecidedBy, e.Roles = Ready, token.CreatedBy, token.Roles
		e.approval = &a
	case a.refusedAs == Expired:
		e.Status, e.DecidedBy = Expired, ""
	default:
		e.Status, e.DecidedBy = Denied, a.lead.Agent()
	}
}

// confirmAfter ends an unconfirmed or uncollected request even if nobody comes back to it.
func (q *Queue) confirmAfter(e *entry, wait time.Duration) {
	time.AfterFunc(wait, func() {
		q.confirm(context.Background(), e)
		q.mu.Lock()
		defer q.mu.Unlock()
		if e.unconfirmed != nil || e.uncollected() {
			q.confirmAfter(e, retryPause)
		}
	})
}

// Close ends every request, and revokes the tokens whose keys would be lost with this process.
func (q *Queue) Close(ctx context.Context) {
	var ending sync.WaitGroup
	q.mu.Lock()
	for _, e := range q.byPoll {
		e.ExpiresAt = q.now()
		if e.unconfirmed != nil || e.uncollected() {
			ending.Go(func() { q.confirm(ctx, e) })
		}
	}
	q.mu.Unlock()
	ending.Wait()
}

// confirm asks the board about an unconfirmed request. If the board does not answer, it stays unconfirmed.
func (q *Queue) confirm(ctx context.Context, e *entry) {
	a, ok := q.takeUnconfirmed(e)
	if !ok {
		return
	}
	defer q.release(e)
	ctx, cancel := context.WithTimeout(ctx, lookupTime)
	defer cancel()
	refuses := a.granted() == nil
	if refuses {
		// If this lead can no longer write, the request ends as the board has it.
		if err := q.write(ctx, a, []*entry{e}); !lease.HasCode(err, lease.CodeUnauthenticated) &&
			!lease.HasCode(err, lease.CodeForbidden) {
			return
		}
	}
	token, err := admin.FindToken(ctx, a.lead.As(engine.Caller{Agent: a.lead.Agent()}), e.keyHash)
	if err != nil || (token == nil && !refuses) {
		return
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	e.adopt(a, admin.Outcome{Token: token})
	if e.Status == Ready && !refuses {
		e.unconfirmed = &a // The lead has not heard of it, and may still deny.
	}
}

// takeUnconfirmed returns what is left to do for an unconfirmed request, and keeps the request from every
// other decision.
func (q *Queue) takeUnconfirmed(e *entry) (a attempt, ok bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if !e.busy && e.unconfirmed == nil && e.uncollected() && q.isOver(e) {
		e.unconfirmed = e.approval
	}
	if e.busy || e.unconfirmed == nil {
		return a, false
	}
	a = *e.unconfirmed
	switch {
	case a.granted() == nil:
	case q.isOver(e) && e.key == "":
		e.unconfirmed = nil // The agent has its key, so the approval is complete.
		return a, false
	case q.isOver(e):
		a.Verdict, a.refusedAs = "deny", Expired
	case e.Status == Ready:
		return a, false
	}
	e.busy = true
	return a, true
}
