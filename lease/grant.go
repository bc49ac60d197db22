package lease

import (
	"cmp"
	"math"
	"slices"
	"time"

	"acop/internal/text"
)

// A lease renewed further in the future than this was written by a clock so
// wrong that honouring it could lock its paths for years.
const clockTolerance = 24 * time.Hour

const pastClaimsKept = 16

// Grant is a claim as the board stores it.
type Grant struct {
	ProtocolVersion string     `json:"protocol_version"`
	Claim           Claim      `json:"claim"`
	Intent          Intent     `json:"claim_intent"`
	Heartbeat       *Heartbeat `json:"lease_heartbeat,omitempty"`
	GrantFacts      `json:"acop"`
}

// GrantFacts is what acop knows about a claim beyond the core records.
type GrantFacts struct {
	FencingToken int64 `json:"fencing_token"`
	// Paths and Symbols repeat the item's, so that an overlap check reads live claims only.
	Paths   []string `json:"owned_paths,omitempty"`
	Symbols []string `json:"owned_symbols,omitempty"`
	// StartCommit is where the worker's checkout stood when it claimed.
	StartCommit string    `json:"start_commit,omitempty"`
	RenewedAt   time.Time `json:"renewed_at_utc,omitzero"`
	EndedAt     time.Time `json:"ended_at_utc,omitzero"`
	EndReason   string    `json:"end_reason,omitempty"`
	// Activity is that of the last renewal, until the claim ends.
	Activity *Activity `json:"activity,omitempty"`
}

// Validate checks g against the schema.
func (g *Grant) Validate() error {
	if g.StartCommit != "" && !IsObjectID(g.StartCommit) {
		return Invalid("start_commit", "%q is not a full git object ID", g.StartCommit)
	}
	return firstError(
		CheckVersion(g.ProtocolVersion),
		CheckID("claim.claim_id", g.Claim.ID),
		CheckID("claim.work_item_id", g.Claim.WorkItemID),
		CheckID("claim.worker_agent_uid", g.Claim.Worker),
		OneOf("claim.claim_status", g.Claim.Status, claimStatuses()),
		checkTime("claim.granted_at_utc", g.Claim.GrantedAt),
		checkTime("claim.expires_at_utc", g.Claim.ExpiresAt),
		checkEach("acop.owned_paths", g.Paths, CheckPath),
		g.Activity.validate(),
	)
}

// Live reports whether the claim holds its item at the given time.
func (g *Grant) Live(now time.Time) bool {
	written := cmp.Or(g.RenewedAt, g.Claim.GrantedAt)
	return g.Claim.Status == ClaimActive && now.Before(g.Claim.ExpiresAt) && written.Before(now.Add(clockTolerance))
}

// Grant claims a ready item. The caller has ruled out overlap with other claims.
func (it *Item) Grant(claimID string, intent Intent, now time.Time) (*Grant, error) {
	if err := it.move("claimed", Claimed); err != nil {
		return nil, err
	}
	it.ClaimID = claimID
	it.FencingToken++
	return &Grant{
		ProtocolVersion: Version,
		Claim: Claim{
			ID: claimID, WorkItemID: it.ID(), Worker: intent.Worker, Status: ClaimActive,
			GrantedAt: now, ExpiresAt: now.Add(time.Duration(intent.TTLSeconds) * time.Second),
		},
		Intent:     intent,
		GrantFacts: GrantFacts{FencingToken: it.FencingToken, Paths: it.WorkItem.Paths, Symbols: it.WorkItem.Symbols},
	}, nil
}

// Renew makes the lease end ttl after now.
func (g *Grant) Renew(ttl time.Duration, now time.Time) {
	g.Claim.ExpiresAt, g.RenewedAt = now.Add(ttl), now
}

// Beat records a sign of life, which also means that work has started.
func (it *Item) Beat(g *Grant, status, summary string, now time.Time) {
	g.Heartbeat = &Heartbeat{ClaimID: g.Claim.ID, ObservedAt: now, ProgressStatus: status, ProgressSummary: summary}
	it.WorkItem.Status = InProgress
}

// End ends the item's active claim. Unfinished work goes back on offer.
func (it *Item) End(g *Grant, how ClaimStatus, reason string, now time.Time) {
	g.Claim.Status, g.EndedAt, g.EndReason = how, now, reason
	g.Activity = nil
	if how == ClaimExpired && g.Claim.ExpiresAt.Before(now) {
		g.EndedAt = g.Claim.ExpiresAt
	}
	past := slices.DeleteFunc(slices.Clone(it.PastClaims), func(p PastClaim) bool { return p.Worker == g.Claim.Worker })
	past = append(past, PastClaim{ClaimID: g.Claim.ID, Worker: g.Claim.Worker, Status: how, EndedAt: g.EndedAt})
	it.ClaimID, it.PastClaims = "", past[max(0, len(past)-pastClaimsKept):]
	if it.Status().Held() {
		it.WorkItem.Status = Ready
		it.fallBack()
		it.UpdateStatus()
	} else if it.Ahead != nil {
		it.Ahead = &Ahead{On: it.Ahead.On} // Finished work has no blockers.
	}
}

// CheckHolder refuses unless the claim is the agent's and still active.
func (g *Grant) CheckHolder(agent string) error {
	c, arg := &g.Claim, text.ShellWord(g.Claim.WorkItemID)
	var err *Error
	switch {
	case c.Worker != agent:
		err = Errorf(CodeUnauthorizedWorker, "the claim on %s belongs to %s, and you are %s",
			c.WorkItemID, c.Worker, agent).
			Hint("acop show %s", arg)
		err.Details.Holder = c.Worker
	case c.Status == ClaimActive:
		return nil
	case c.Status == ClaimExpired:
		err = Errorf(CodeLeaseExpired, "your lease on %s expired at %s; stop working on it",
			c.WorkItemID, g.EndedAt.Format(time.RFC3339)).
			Hint("acop claim %s", arg)
	case c.Status == ClaimRevoked:
		err = Errorf(CodeClaimRevoked, "your claim on %s was revoked (%s); stop working on it",
			c.WorkItemID, g.EndReason).
			Hint("acop show %s", arg)
	default:
		err = Errorf(CodeClaimReleased, "your claim on %s was already released", c.WorkItemID).Hint("acop show %s", arg)
	}
	err.Details.ClaimID = c.ID
	return err.About(c.WorkItemID)
}

// Conflict is the refusal that g causes for a claim on the given item.
// overlap is the path or symbol they share, when the items differ.
func (g *Grant) Conflict(workItemID, overlap string, now time.Time) *Error {
	c := &g.Claim
	held := "is held by " + c.Worker + " until " + c.ExpiresAt.Format(time.RFC3339)
	err := Errorf(CodeClaimConflict, "%s %s", workItemID, held)
	if overlap != "" {
		err.Message = workItemID + " overlaps " + c.WorkItemID + " at " + overlap + ", which " + held
	}
	err.RetryAfterSeconds = int(math.Ceil(c.ExpiresAt.Sub(now).Seconds()))
	err.Details = Details{
		Hint: "acop claim --next", WorkItemID: workItemID, CurrentClaimID: c.ID,
		Holder: c.Worker, HeldItemID: c.WorkItemID, ExpiresAt: c.ExpiresAt, Overlap: overlap,
	}
	return err
}
