package verbs

import (
	"context"
	"fmt"
	"strings"

	"acop/internal/engine"
	"acop/internal/text"
	"acop/lease"
)

// holdReasonLength bounds a reason, which may quote a host or a check.
const holdReasonLength = 500

// HoldRequest says why completed or accepted items cannot go on, or that they can again.
type HoldRequest struct {
	Items []ItemHold `json:"items"`
}

// ItemHold is the hold that an item is to have. An empty code clears it.
type ItemHold struct {
	ID     string `json:"work_item_id"`
	Code   string `json:"code,omitempty"`
	Reason string `json:"reason,omitempty"`
}

// Changes reports whether a write would change the hold that the item has, which may be nil.
func (h ItemHold) Changes(current *lease.Hold) bool {
	if current == nil {
		return h.Code != ""
	}
	return current.Code != h.Code || current.Reason != text.Shorten(h.Reason, holdReasonLength)
}

// hold sets and clears holds in one commit. It passes over items that have moved on, and writes only what differs.
func hold(ctx context.Context, b *engine.Board, req HoldRequest) (*engine.Reply, error) {
	for _, wanted := range req.Items {
		if wanted.Code != "" && strings.TrimSpace(wanted.Reason) == "" {
			return nil, lease.Invalid("reason", "the hold on %s needs one", wanted.ID)
		}
	}
	return engine.Write(ctx, b, "hold", req, func(tx *engine.Tx) (*engine.Reply, error) {
		for _, wanted := range req.Items {
			item, err := tx.Get(wanted.ID)
			if err != nil {
				return nil, err
			}
			if !item.Status().CanHold() || !wanted.Changes(item.Hold) {
				continue
			}
			usable, err := useAttempts(tx)
			if !usable || err != nil {
				return &engine.Reply{}, err
			}
			item.Hold = nil
			detail := "cleared"
			if wanted.Code != "" {
				detail = text.Shorten(wanted.Reason, holdReasonLength)
				item.Hold = &lease.Hold{Code: wanted.Code, Reason: detail, Agent: tx.Agent, At: tx.Now}
			}
			tx.Save(item)
			tx.Describe(item, detail)
		}
		if changed := len(tx.Saved()); changed > 1 {
			tx.Record.Subject = fmt.Sprintf("hold: %d items", changed)
		}
		return &engine.Reply{}, nil
	})
}
