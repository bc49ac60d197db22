package httpapi

import (
	"net/http"
	"net/url"
	"time"

	"acop/internal/engine"
	"acop/lease"
	"acop/verbs"
)

type intentBody struct {
	ProtocolVersion string    `json:"protocol_version,omitempty"`
	ID              string    `json:"claim_intent_id,omitempty"`
	WorkItemID      string    `json:"work_item_id"`
	Worker          string    `json:"worker_agent_uid,omitempty"`
	RequestedAt     time.Time `json:"requested_at_utc,omitzero"`
	TTLSeconds      *int64    `json:"requested_ttl_seconds,omitempty"`
	Scope           string    `json:"scope,omitempty"`
}

// nestedIntent may be a core document, which shows the item and a claim beside the intent.
// Only the intent asks for anything.
type nestedIntent struct {
	ProtocolVersion string          `json:"protocol_version"`
	Intent          intentBody      `json:"claim_intent"`
	WorkItem        *lease.WorkItem `json:"work_item,omitempty"`
	Claim           *lease.Claim    `json:"claim,omitempty"`
}

// checkAgreement refuses a document whose records are about different items or workers.
func (n *nestedIntent) checkAgreement(c *call) error {
	switch id := n.Intent.WorkItemID; {
	case n.WorkItem != nil && n.WorkItem.ID != id:
		return lease.Invalid("work_item.work_item_id", "must be %q, as in claim_intent", id)
	case n.Claim == nil:
		return nil
	case n.Claim.WorkItemID != id:
		return lease.Invalid("claim.work_item_id", "must be %q, as in claim_intent", id)
	}
	return c.checkSelf("claim.worker_agent_uid", n.Claim.Worker)
}

func claim(c *call) (int, engine.Result, error) {
	var nested nestedIntent
	intent := &nested.Intent
	if err := c.decodeEither("claim_intent", &nested, intent); err != nil {
		return 0, nil, err
	}
	if err := c.checkSelf("worker_agent_uid", intent.Worker); err != nil {
		return 0, nil, err
	}
	if err := lease.CheckID("work_item_id", intent.WorkItemID); err != nil {
		return 0, nil, err
	}
	if err := nested.checkAgreement(c); err != nil {
		return 0, nil, err
	}
	ttl, err := requestedTTL(intent.TTLSeconds)
	if err != nil {
		return 0, nil, err
	}
	result, err := verbs.Claim.Call(c.Context(), c.board, verbs.ClaimRequest{
		ID: intent.WorkItemID, TTLSeconds: ttl, IntentID: intent.ID, RequestedAt: intent.RequestedAt,
		Scope: intent.Scope,
	})
	if err != nil {
		return 0, nil, err
	}
	// A relative reference stays right under any base path.
	c.replyHeader.Set("Location", "claims/"+url.PathEscape(result.Claim.ID))
	return http.StatusCreated, result, nil
}

// showClaim serves the Location of a granted claim.
func showClaim(c *call) (int, engine.Result, error) {
	result, err := verbs.ShowClaim(c.Context(), c.board, c.PathValue("id"))
	return http.StatusOK, result, err
}

// requestedTTL keeps an explicit zero, which the schema forbids, from reading as "the default".
func requestedTTL(seconds *int64) (int64, error) {
	switch {
	case seconds == nil:
		return 0, nil
	case *seconds < 1:
		return 0, lease.Invalid("requested_ttl_seconds", "must be at least 1")
	}
	return *seconds, nil
}

func (c *call) claimRef() engine.ClaimRef { return engine.ClaimRef{Ref: c.PathValue("id")} }

// fromWorker starts the body of a verb on a claim.
type fromWorker struct {
	ProtocolVersion string `json:"protocol_version"`
	Worker          string `json:"worker_agent_uid,omitempty"`
}

// decodeOwn refuses a body whose worker is not the caller.
func (c *call) decodeOwn(body any, worker *string) error {
	if err := c.decode(body); err != nil {
		return err
	}
	return c.checkSelf("worker_agent_uid", *worker)
}

type renewBody struct {
	fromWorker
	TTLSeconds *int64 `json:"requested_ttl_seconds,omitempty"`
	Progress   string `json:"progress_summary,omitempty"`
}

func renew(c *call) (int, engine.Result, error) {
	var body renewBody
	if err := c.decodeOwn(&body, &body.Worker); err != nil {
		return 0, nil, err
	}
	ttl, err := requestedTTL(body.TTLSeconds)
	if err != nil {
		return 0, nil, err
	}
	result, err := verbs.Renew.Call(c.Context(), c.board, verbs.RenewRequest{
		ClaimRef: c.claimRef(), TTLSeconds: ttl, Progress: body.Progress,
	})
	return http.StatusOK, result, err
}

type releaseBody struct {
	fromWorker
	Reason string `json:"release_reason,omitempty"`
}

func release(c *call) (int, engine.Result, error) {
	var body releaseBody
	if err := c.decodeOwn(&body, &body.Worker); err != nil {
		return 0, nil, err
	}
	result, err := verbs.Release.Call(c.Context(), c.board, verbs.ReleaseRequest{
		ClaimRef: c.claimRef(), Reason: body.Reason,
	})
	return http.StatusOK, result, err
}

type completeBody struct {
	fromWorker
	Evidence struct {
		Results     []string `json:"validation_results,omitempty"`
		ArtifactIDs []string `json:"artifact_ids,omitempty"`
	} `json:"completion_evidence,omitzero"`
}

func complete(c *call) (int, engine.Result, error) {
	var body completeBody
	if err := c.decodeOwn(&body, &body.Worker); err != nil {
		return 0, nil, err
	}
	result, err := verbs.Complete.Call(c.Context(), c.board, verbs.CompleteRequest{
		ClaimRef: c.claimRef(), Evidence: body.Evidence.Results, ArtifactIDs: body.Evidence.ArtifactIDs,
	})
	return http.StatusOK, result, err
}
