package httpapi

import (
	"net/http"
	"time"

	"acop/internal/engine"
	"acop/lease"
	"acop/verbs"
)

// entryBody is a lease.Entry in which all that the board can fill in is optional.
type entryBody struct {
	ProtocolVersion string            `json:"protocol_version,omitempty"`
	ID              string            `json:"entry_id,omitempty"`
	WorkItemID      string            `json:"work_item_id"`
	Kind            lease.EntryKind   `json:"entry_kind,omitempty"`
	Author          string            `json:"author_agent_uid,omitempty"`
	CreatedAt       time.Time         `json:"created_at_utc,omitzero"`
	Status          lease.EntryStatus `json:"status,omitempty"`
	Summary         string            `json:"summary,omitempty"`
	Details         string            `json:"details,omitempty"`
	ArtifactIDs     []string          `json:"artifact_ids,omitempty"`
	OperationIDs    []string          `json:"operation_ids,omitempty"`
	Confidence      *float64          `json:"confidence,omitempty"`
	Supersedes      []string          `json:"supersedes_entry_ids,omitempty"`
}

func post(c *call) (int, engine.Result, error) {
	var nested struct {
		ProtocolVersion string    `json:"protocol_version"`
		Entry           entryBody `json:"entry"`
	}
	e := &nested.Entry
	if err := c.decodeEither("entry", &nested, e); err != nil {
		return 0, nil, err
	}
	if err := c.checkSelf("author_agent_uid", e.Author); err != nil {
		return 0, nil, err
	}
	result, err := verbs.Post.Call(c.Context(), c.board, lease.Entry{
		ID: e.ID, WorkItemID: e.WorkItemID, Kind: e.Kind, CreatedAt: e.CreatedAt, Status: e.Status,
		Summary: e.Summary, Details: e.Details, ArtifactIDs: e.ArtifactIDs, OperationIDs: e.OperationIDs,
		Confidence: e.Confidence, Supersedes: e.Supersedes,
	})
	return http.StatusCreated, result, err
}
