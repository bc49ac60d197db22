// Package enroll lets an agent with no account ask for a token, after RFC 8628.
// Requests live in one server's memory; the board's record of a request's key decides its outcome.
package enroll

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"acop/internal/engine"
	"acop/internal/secret"
	"acop/lease"
)

// How long a request lasts, and how often it may be polled.
const (
	Lifetime = 30 * time.Minute
	Interval = 5 * time.Second
)

const (
	longestName = 120
	// Approved requests do not count, so a fleet of any size can join from one address.
	asksPerHour = 100
	// Anybody may ask, so memory needs a bound of its own.
	mostRequests = 10_000
	// A poller that sleeps for the interval still arrives a little early at times.
	pollSlack = 500 * time.Millisecond
)

// Status is where a request stands.
type Status string

// The statuses. SlowDown is only ever the answer to a poll.
const (
	Pending   Status = "authorization_pending"
	Approving Status = "approving"
	Ready     Status = "ready"
	Denied    Status = "access_denied"
	Expired   Status = "expired_token"
	Failed    Status = "failed"
	SlowDown  Status = "slow_down"
)

// Request is what anybody with the approve link may know.
type Request struct {
	engine.Reply
	Agent   string `json:"agent_name"`
	Address string `json:"address"`
	// Roles are what was granted, or until then what an approval grants by default.
	Roles     []lease.Role `json:"roles"`
	Status    Status       `json:"status"`
	AskedAt   time.Time    `json:"requested_at_utc"`
	ExpiresAt time.Time    `json:"expires_at_utc"`
	DecidedBy string       `json:"decided_by,omitempty"`
	// Reason says why it failed.
	Reason string `json:"reason,omitempty"`
	// Unconfirmed says that a decision was sent to the board, and that nobody knows yet whether it arrived.
	Unconfirmed bool `json:"unconfirmed,omitempty"`
}

type entry struct {
	Request
	approveToken string
	// key is empty once the agent has it.
	key, keyHash string
	polledAt     time.Time
	// busy is set while somebody asks the board about the request. Nobody else changes it then.
	busy bool
	// unconfirmed is the last decision, if its lead got no answer from the board.
	// Only the board can end such a request.
	unconfirmed *attempt
	// approval is the decision that made the request ready. It is taken back if nobody collects the key.
	approval *attempt
}

// uncollected reports whether the board has a live token whose key nobody has had. The caller holds the lock.
func (e *entry) uncollected() bool { return e.Status == Ready && e.key != "" }

// view is the request as others may see it. The caller holds the lock.
func (e *entry) view() *Request {
	request := e.Request
	request.Unconfirmed = e.unconfirmed != nil && e.Status == Pending
	if e.busy {
		request.Status = Approving
	}
	return &request
}

// Queue holds the requests. It is safe for concurrent use.
type Queue struct {
	now func() time.Time

	mu                sync.Mutex
	byApprove, byPoll map[string]*entry
}

// NewQueue returns an empty queue.
func NewQueue(now func() time.Time) *Queue {
	return &Queue{now: now, byApprove: map[string]*entry{}, byPoll: map[string]*entry{}}
}

// Ticket is a new request's two secrets: one for the lead, and one that stays with the agent.
type Ticket struct {
	Approve, Poll string
	ExpiresAt     time.Time
}

// Ask opens a request. Whether the name is free is not told to a stranger.
func (q *Queue) Ask(address, name string) (Ticket, error) {
	if length := utf8.RuneCountInString(name); length < 1 || length > longestName || name != strings.TrimSpace(name) {
		return Ticket{}, lease.Invalid("agent_name", "must be 1 to %d characters, with no space at either end",
			longestName)
	}
	if err := lease.CheckAgent(name); err != nil {
		return Ticket{}, err
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	now := q.now().UTC()
	if err := q.admit(address, now); err != nil {
		return Ticket{}, err
	}
	ticket := Ticket{secret.New(""), secret.New("acop_poll_"), now.Add(Lifetime)}
	key := secret.NewToken()
	e := &entry{approveToken: ticket.Approve, key: key, keyHash: secret.Hash(key), Request: Request{
		Reply: engine.Reply{ProtocolVersion: lease.Version}, Agent: name, Address: address,
		Roles:  []lease.Role{lease.RoleWorker},
		Status: Pending, AskedAt: now, ExpiresAt: ticket.ExpiresAt,
	}}
	q.byApprove[secret.Hash(ticket.Approve)], q.byPoll[secret.Hash(ticket.Poll)] = e, e
	return ticket, nil
}

// admit forgets what is over an hour old, and counts the rest against the limits.
func (q *Queue) admit(address string, now time.Time) error {
	old := func(_ string, e *entry) bool { return now.Sub(e.AskedAt) >= time.Hour && e.unconfirmed == nil }
	maps.DeleteFunc(q.byApprove, old)
	maps.DeleteFunc(q.byPoll, old)
	var asked []time.Time
	for _, e := range q.byPoll {
		if e.Address == address && e.Status != Ready && now.Sub(e.AskedAt) < time.Hour {
			asked = append(asked, e.AskedAt)
		}
	}
	switch {
	case len(asked) >= asksPerHour:
		why := fmt.Sprintf("this address has made %d requests for access in an hour that no lead approved", asksPerHour)
		return tooFast(slices.MinFunc(asked, time.Time.Compare).Add(time.Hour).Sub(now), why)
	case len(q.byPoll) >= mostRequests:
		return tooFast(time.Minute, "this server holds too many requests for access")
	}
	return nil
}

func tooFast(wait time.Duration, why string) *lease.Error {
	err := lease.Errorf(lease.CodeRateLimited, "%s", why)
	err.RetryAfterSeconds = int(math.Ceil(wait.Seconds()))
	return err.Hint("try again in %d seconds", err.RetryAfterSeconds)
}

// find returns a request as it stands now. The caller holds the lock.
func (q *Queue) find(index map[string]*entry, token string) (*entry, error) {
	e := index[secret.Hash(token)]
	if e == nil {
		return nil, lease.Errorf(lease.CodeRecordNotFound,
			"this server knows no such request: it is old, was made at another server, or came before a restart").
			Hint("ask for access again")
	}
	q.expire(e)
	return e, nil
}

func (q *Queue) isOver(e *entry) bool { return !q.now().Before(e.ExpiresAt) }

// expire ends a request whose time is over, unless an approval may have reached the board. The caller holds the lock.
func (q *Queue) expire(e *entry) {
	if e.Status == Pending && !e.busy && e.unconfirmed == nil && q.isOver(e) {
		e.Status = Expired
	}
}

func (q *Queue) peek(approveToken string) (*entry, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.find(q.byApprove, approveToken)
}

// Look returns the request behind an approve link. It decides nothing.
func (q *Queue) Look(ctx context.Context, approveToken string) (*Request, error) {
	e, err := q.peek(approveToken)
	if err != nil {
		return nil, err
	}
	q.confirm(ctx, e)
	q.mu.Lock()
	defer q.mu.Unlock()
	return e.view(), nil
}

// Listed is a request, with the secret of its approve link.
type Listed struct {
	*Request
	ApproveToken string
}

// List returns the requests of the last hour, oldest first. Show them to leads alone.
func (q *Queue) List(ctx context.Context) []Listed {
	q.mu.Lock()
	entries := slices.Collect(maps.Values(q.byApprove))
	q.mu.Unlock()
	ctx, cancel := context.WithTimeout(ctx, lookupTime)
	defer cancel()
	var listed []Listed
	for _, e := range entries {
		if ctx.Err() == nil {
			q.confirm(ctx, e)
		}
		q.mu.Lock()
		q.expire(e)
		if e.unconfirmed != nil || q.now().Sub(e.AskedAt) < time.Hour {
			listed = append(listed, Listed{e.view(), e.approveToken})
		}
		q.mu.Unlock()
	}
	slices.SortFunc(listed, func(a, b Listed) int {
		return cmp.Or(a.AskedAt.Compare(b.AskedAt), cmp.Compare(a.Agent, b.Agent))
	})
	return listed
}

// Waiting counts the requests that need a lead. It does not ask the board.
func (q *Queue) Waiting() (count int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, e := range q.byApprove {
		if e.Status == Pending && !q.isOver(e) {
			count++
		}
	}
	return count
}

// Poll returns a request, with the key if it is ready and nobody has had it yet.
func (q *Queue) Poll(ctx context.Context, pollToken string) (request *Request, key string, err error) {
	e, err := q.admitPoll(pollToken)
	if err != nil {
		return nil, "", err
	}
	q.confirm(ctx, e)
	q.mu.Lock()
	defer q.mu.Unlock()
	if e.Status == Ready && e.unconfirmed != nil && e.key != "" && q.isOver(e) {
		e.Status = Pending // Its token is still to be revoked.
	}
	// A poller that has hung up must not use up the key.
	request = e.view()
	if request.Status == Ready && ctx.Err() == nil {
		key, e.key = e.key, ""
	}
	return request, key, nil
}

// admitPoll throttles only waiting: an answer that is final comes at once.
func (q *Queue) admitPoll(pollToken string) (*entry, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	e, err := q.find(q.byPoll, pollToken)
	if err != nil || e.Status != Pending {
		return e, err
	}
	if wait := e.polledAt.Add(Interval).Sub(q.now()); wait > pollSlack {
		return nil, tooFast(wait, "slow_down: poll every 5 seconds at most")
	}
	e.polledAt = q.now()
	return e, nil
}
