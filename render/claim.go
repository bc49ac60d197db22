package render

import (
	"fmt"

	"acop/internal/ui"
	"acop/lease"
	"acop/verbs"
)

func (pg page) claim(verb string, r *verbs.ClaimResult) {
	itemID := r.Claim.WorkItemID
	id, left := ui.Strong(itemID), ui.Plain(pg.Until(r.Claim.ExpiresAt))
	now := ui.Concat(ui.Plain("; it is now "), ui.StatusOf(r.Status))
	switch {
	case verb == "renew":
		pg.Done(ui.Plain("Renewed "), id, ui.Plain(", "), left)
	case verb == "heartbeat":
		pg.Done(ui.Plain("Recorded a heartbeat on "), id, ui.Plain("; the lease is unchanged, "), left)
		pg.Suggest("Extend the lease", ui.Command("renew", itemID))
	case r.Completion != nil:
		pg.Done(ui.Plain("Completed "), id, ui.Plain("; it awaits review"))
		pg.Suggest("A reviewer runs", ui.Command("accept", itemID))
	case r.Claim.Status == lease.ClaimRevoked:
		pg.Done(ui.Plain("Revoked the claim of "+r.Claim.Worker+" on "), id, now)
	case r.Claim.Status != lease.ClaimActive:
		pg.Done(ui.Plain("Released "), id, now)
	default:
		pg.claimed(r)
	}
}

func (pg page) claimed(r *verbs.ClaimResult) {
	var title ui.Phrase
	if r.WorkItem != nil {
		title = ui.Plain(r.WorkItem.Title)
	}
	terms := fmt.Sprintf(" (%s, claim %s)", pg.Until(r.Claim.ExpiresAt), r.Claim.ID)
	pg.Done(ui.Plain("Claimed "), ui.Joined(": ", ui.Strong(r.Claim.WorkItemID), title), ui.Faint(terms))
	if r.Checkpoint != nil {
		pg.Say(ui.Plain(r.Checkpoint.Describe()))
		pg.Suggest("Get it", ui.Command("checkout", r.Claim.WorkItemID))
	}
	complete := []string{"complete", r.Claim.WorkItemID}
	for _, requirement := range r.Requirements {
		complete = append(complete, "--evidence", requirement.ID)
	}
	pg.Suggest("When done", ui.Command(complete...))
}
