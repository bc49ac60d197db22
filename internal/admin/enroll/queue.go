// Package enroll lets an agent with no account ask for a token, after RFC 8628.
// Requests live in one server's memory; only an approval is written to the board.
package enroll

import (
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
	asksPerHour = 10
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
}

type entry struct {
	Request
	// key outlives an approval of unknown outcome, so that the next one registers the same token.
	key      string
	polledAt time.Time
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
		return Ticket{}, lease.Invalid("agent_name", "must be 1 to %d characters, with no space at either end", longestName)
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
	e := &entry{key: secret.NewToken(), Request: Request{
		Reply: engine.Reply{ProtocolVersion: lease.Version}, Agent: name, Address: address, Roles: []lease.Role{lease.RoleWorker},
		Status: Pending, AskedAt: now, ExpiresAt: ticket.ExpiresAt,
	}}
	q.byApprove[secret.Hash(ticket.Approve)], q.byPoll[secret.Hash(ticket.Poll)] = e, e
	return ticket, nil
}

// admit forgets what is over an hour old, and counts the rest against the limits.
func (q *Queue) admit(address string, now time.Time) error {
	old := func(_ string, e *entry) bool { return now.Sub(e.AskedAt) >= time.Hour }
	maps.DeleteFunc(q.byApprove, old)
	maps.DeleteFunc(q.byPoll, old)
	var asked []time.Time
	for _, e := range q.byPoll {
		if e.Address == address {
			asked = append(asked, e.AskedAt)
		}
	}
	switch {
	case len(asked) >= asksPerHour:
		return tooFast(slices.MinFunc(asked, time.Time.Compare).Add(time.Hour).Sub(now), "an address may ask for access 10 times an hour")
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
		return nil, lease.Errorf(lease.CodeRecordNotFound, "this server knows no such request: it is old, was made at another server, or came before a restart").
			Hint("ask for access again")
	}
	if e.Status == Pending && !q.now().Before(e.ExpiresAt) {
		e.Status = Expired
	}
	return e, nil
}

// Look returns the request behind an approve link, and changes nothing.
func (q *Queue) Look(approveToken string) (*Request, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	e, err := q.find(q.byApprove, approveToken)
	if err != nil {
		return nil, err
	}
	return new(e.Request), nil
}

// Poll returns a request, with the key if it is ready and nobody has had it yet.
// Only waiting is throttled: an answer that is final comes at once.
func (q *Queue) Poll(pollToken string) (_ *Request, key string, err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	e, err := q.find(q.byPoll, pollToken)
	if err != nil {
		return nil, "", err
	}
	switch e.Status {
	case Pending, Approving:
		if wait := e.polledAt.Add(Interval).Sub(q.now()); wait > pollSlack {
			return nil, "", tooFast(wait, "slow_down: poll every 5 seconds at most")
		}
		e.polledAt = q.now()
	case Ready:
		key, e.key = e.key, ""
	}
	return new(e.Request), key, nil
}
