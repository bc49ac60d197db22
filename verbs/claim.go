package verbs

import (
	"cmp"
	"context"
	"time"

	"acop/internal/engine"
	"acop/lease"
)

// ClaimRequest asks for one item by ID, or for the next one.
type ClaimRequest struct {
	ID   string `json:"work_item_id,omitempty" arg:"ID"`
	Next bool   `json:"next,omitempty" flag:"next" help:"claim the best ready item that overlaps no live claim"`
	// Branch and Repo narrow Next to the items that target them.
	Branch string `json:"target_branch,omitempty" flag:"branch" help:"with --next, only work that targets <BRANCH>"`
	Repo   string `json:"target_repo_id,omitempty" flag:"repo" help:"with --next, only work that targets <REPO>"`
	// Label and Parent narrow Next too.
	Label  string `json:"label,omitempty" flag:"label,nonempty" help:"with --next, only work that has <LABEL>"`
	Parent string `json:"parent,omitempty" flag:"parent,nonempty" items:"unfinished" help:"with --next, only work under the epic <ID>"`
	// LongestChain and Except are for Next too: the first changes its order, and the second names items to pass over.
	// Except is a pointer so that requests can still be compared with ==.
	LongestChain bool      `json:"longest_chain,omitempty" flag:"longest-chain" help:"with --next, long chains of dependents first"`
	Except       *[]string `json:"except_work_item_ids,omitempty"`
	// Ahead is how many levels of completed work that is not accepted yet the claim may build on.
	Ahead int `json:"ahead,omitempty" tool:"-"`
	// For is a second name whose targeted work Next also takes.
	For string `json:"also_for_agent_uid,omitempty" tool:"-"`
	// TTLSeconds of zero asks for the board's default.
	TTLSeconds int64 `json:"requested_ttl_seconds,omitempty" flag:"ttl" help:"hold it for <DURATION> (default: the board's default-ttl)"`

	// InTurn makes Next pass over items that had better wait for other work on the same files. See [Queue].
	InTurn bool `json:"in_turn,omitempty" tool:"-"`
	// ForRun says that the lease is for a run of an agent, and reserves its budget.
	ForRun bool `json:"for_run,omitempty" tool:"-"`
	// ReviewRoom, with ForRun, keeps some of the day's budget for reviews.
	ReviewRoom *ReviewRoom `json:"review_room,omitempty" tool:"-"`
	// StartCommit is where the caller's checkout stands, for work done on the main branch itself.
	StartCommit string `json:"start_commit,omitempty"`

	// The rest of a claim intent, generated where it is missing.
	IntentID    string    `json:"claim_intent_id,omitempty"`
	RequestedAt time.Time `json:"requested_at_utc,omitzero"`
	Scope       string    `json:"scope,omitempty"`
}

// ClaimResult is a claim after claim, renew, heartbeat, release, complete or revoke.
type ClaimResult struct {
	engine.Reply
	Claim        lease.Claim  `json:"claim"`
	Status       lease.Status `json:"work_item_status"`
	FencingToken int64        `json:"fencing_token"`
	// TTLSeconds is the length of a lease that was just granted or renewed.
	TTLSeconds int64 `json:"ttl_seconds,omitempty"`
	// WorkItem, Requirements and Checkpoint come with a new claim only.
	WorkItem     *lease.WorkItem     `json:"work_item,omitempty"`
	Requirements []lease.Requirement `json:"validation_requirements,omitzero"`
	Checkpoint   *lease.Checkpoint   `json:"checkpoint,omitempty"`
	Heartbeat    *lease.Heartbeat    `json:"lease_heartbeat,omitempty"`
	Completion   *lease.Completion   `json:"completion,omitempty"`
	// SetAside says that a release has left the item to a person.
	SetAside bool `json:"set_aside,omitempty"`
	// Budget is what was reserved for the run.
	Budget lease.Budget `json:"budget,omitzero"`
}

// Lease lets the engine see that a repeated or travelling request still holds what it says.
func (r *ClaimResult) Lease() (lease.Claim, int64) { return r.Claim, r.TTLSeconds }

func claimResult(item *lease.Item, grant *lease.Grant) *ClaimResult {
	return &ClaimResult{
		Claim:        grant.Claim,
		Status:       item.Status(),
		FencingToken: grant.FencingToken,
		Heartbeat:    grant.Heartbeat,
	}
}

// saveClaim stores a changed claim with its item, if the extensions allow the item's move from a status.
func saveClaim(
	tx *engine.Tx,
	item *lease.Item,
	from lease.Status,
	grant *lease.Grant,
	detail string,
) (*ClaimResult, error) {
	tx.Save(item)
	tx.Describe(item, detail)
	return claimResult(item, grant), cmp.Or(tx.PutGrant(grant), tx.MayMove(item, from, item.Status()))
}

var claimCommand = &engine.Command{
	Usage: "claim (ID | --next)", Group: "Work", Items: engine.ItemsIn(lease.Ready),
	Short: "Take a time-boxed lease on an item",
	Help: `Take a lease on an item and on its paths and symbols. Exit status 0 means that it is yours until the
lease ends; renew it before then. --next picks by priority, then actionability, then age.`,
	Example: `  acop claim api --ttl 1h
  acop claim --next --json
  acop claim --next --wait 10m`,
}

// claim takes a time-boxed lease on an item.
func claim(ctx context.Context, b *engine.Board, req ClaimRequest) (*ClaimResult, error) {
	if req.Next == (req.ID != "") {
		return nil, lease.Invalid("work_item_id", "name one item, or ask for the next").Hint("acop claim --next")
	}
	b.Store().Warm()
	asked := req
	asked.StartCommit = "" // A retry may come from another checkout.
	return engine.Write(ctx, b, "claim", asked, func(tx *engine.Tx) (*ClaimResult, error) {
		ttl, err := ttl(tx.View, req.TTLSeconds)
		if err != nil {
			return nil, err
		}
		var item *lease.Item
		switch {
		case !req.Next:
			item, err = tx.Get(req.ID)
		case tx.Replaying != nil:
			item, err = tx.Get(tx.Replaying.MainItem())
		default:
			item, err = next(tx, &req)
		}
		if err != nil {
			return nil, err
		}
		if err := goAhead(tx, item, req.Ahead); err != nil {
			return nil, err
		}
		if err := checkClaimable(tx.View, item); err != nil {
			return nil, err
		}
		if err := takeOnUpstream(tx, item, req.Ahead); err != nil {
			return nil, err
		}
		claimID := tx.NewID("c-", 12)
		grant, err := item.Grant(claimID, lease.Intent{
			ID:         cmp.Or(req.IntentID, "intent-"+claimID),
			WorkItemID: item.ID(),
			Worker:     tx.Agent,
			RequestedAt: cmp.Or(
				req.RequestedAt.UTC(),
				tx.Now,
			),
			TTLSeconds: ttl,
			Scope:      cmp.Or(req.Scope, "owned_paths"),
		}, tx.Now)
		if err != nil {
			return nil, err
		}
		if grant.StartCommit = req.StartCommit; tx.Replaying != nil {
			if first, _ := tx.Replayed.Grant(claimID); first != nil {
				grant.StartCommit = first.StartCommit
			}
		}
		var budget lease.Budget
		if req.ForRun {
			if budget, err = reserve(tx, item, claimID, grant.Claim.ExpiresAt, req.ReviewRoom); err != nil {
				return nil, err
			}
		}
		tx.Save(item)
		if err := expireOverlapping(tx, item); err != nil {
			return nil, err
		}
		result, err := saveClaim(tx, item, lease.Ready, grant, "")
		result.WorkItem, result.Requirements, result.TTLSeconds = &item.WorkItem, engine.OrEmpty(item.Requirements), ttl
		result.Checkpoint, result.Budget = item.Checkpoint, budget
		return result, err
	})
}

func ttl(v *engine.View, requested int64) (int64, error) {
	policy, err := v.Policy()
	if err != nil {
		return 0, err
	}
	return policy.TTL(requested)
}

func checkClaimable(v *engine.View, item *lease.Item) error {
	holder, err := v.GrantOf(item)
	switch {
	case err != nil:
		return err
	case holder != nil:
		return holder.Conflict(item.ID(), "", v.Now)
	case item.Status() != lease.Ready:
		shown := item.Clone()
		shown.Blockers = v.Explained(item, item.Blockers)
		return shown.Refuse("claimed")
	}
	if err := v.CheckUnpaused(v.Peek, item, "claimed"); err != nil {
		return err
	}
	rivals, err := overlapping(v, item.WorkItem.Paths, item.WorkItem.Symbols)
	for _, rival := range rivals {
		if rival.Live(v.Now) {
			return rival.Conflict(item.ID(), rival.Overlap(item.WorkItem.Paths, item.WorkItem.Symbols), v.Now)
		}
	}
	return err
}

// overlapping returns the active claims, lapsed or live, that may own any of these.
func overlapping(v *engine.View, paths, symbols []string) ([]*lease.Grant, error) {
	if len(paths)+len(symbols) == 0 {
		return nil, nil
	}
	active, err := v.ActiveGrants()
	var rivals []*lease.Grant
	for _, grant := range active {
		if grant.Overlap(paths, symbols) != "" {
			rivals = append(rivals, grant)
		}
	}
	return rivals, err
}

// expireOverlapping records the end of the lapsed claims that a new one passes
// over. Their holders' clocks may disagree, and they must not finish as well.
func expireOverlapping(tx *engine.Tx, item *lease.Item) error {
	rivals, err := overlapping(tx.View, item.WorkItem.Paths, item.WorkItem.Symbols)
	if err != nil {
		return err
	}
	for _, rival := range rivals {
		lapsed, _, err := tx.ItemAndClaim(rival.Claim.ID)
		if err != nil {
			return err
		}
		tx.RecordLapse(lapsed)
	}
	return nil
}
