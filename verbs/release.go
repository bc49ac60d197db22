package verbs

import (
	"context"

	"acop/internal/engine"
	"acop/lease"
)

// ReleaseRequest gives up a claim.
type ReleaseRequest struct {
	engine.ClaimRef
	Reason string `json:"release_reason,omitempty" flag:"reason" help:"<TEXT> that says why"`
	// Attempt is the run that this ends. It does not identify the request.
	Attempt *lease.Attempt `json:"attempt,omitempty" tool:"-"`
	// Note is posted, and Blocker raised, in the same commit.
	Note    *Note          `json:"note,omitempty" tool:"-"`
	Blocker *lease.Blocker `json:"blocker,omitempty" tool:"-"`
	// MaxAttempts is how many failed runs set the item aside. Zero is no limit.
	MaxAttempts int `json:"max_attempts,omitempty" tool:"-"`
	// SetAside, if set, is why the item goes to a person at once.
	SetAside string `json:"set_aside_reason,omitempty" tool:"-"`
}

// Note is what a run leaves for the next worker.
type Note struct {
	Summary string `json:"summary"`
	Details string `json:"details,omitempty"`
}

var releaseCommand = &engine.Command{
	Usage: "release [REF]", Group: "Work", Items: engine.HeldItems,
	Short:   "Give up your claim",
	Help:    "Give up your claim and put the item back on offer." + engine.ClaimRefHelp,
	Example: `  acop release api --reason "Needs a database that I do not have"`,
}

// release puts the caller's item back on offer. Releasing twice is not an error.
func release(ctx context.Context, b *engine.Board, req ReleaseRequest) (*ClaimResult, error) {
	if req.Blocker != nil && req.Blocker.DependsOn != "" {
		return nil, lease.Invalid("blocker", "a release cannot add a dependency").Hint("acop block ID --after ID")
	}
	asked := req
	asked.Attempt = nil
	return engine.Write(ctx, b, "release", asked, func(tx *engine.Tx) (*ClaimResult, error) {
		item, grant, err := tx.HeldClaim(req.ClaimRef)
		if lease.HasCode(err, lease.CodeClaimReleased) {
			result := claimResult(item, grant)
			last := item.LastAttempt(lease.StageWork)
			result.SetAside = last != nil && last.SetAside && last.EndedAt.Equal(grant.EndedAt)
			return result, nil
		}
		if err != nil {
			return nil, err
		}
		from := item.Status()
		item.End(grant, lease.ClaimReleased, req.Reason, tx.Now)
		setAside, warnings, err := endRun(tx, item, req)
		if err != nil {
			return nil, err
		}
		result, err := saveClaim(tx, item, from, grant, req.Reason)
		result.SetAside = setAside
		result.Warnings = warnings
		return result, err
	})
}

// endRun records what a release says about the run that it ends.
func endRun(tx *engine.Tx, item *lease.Item, req ReleaseRequest) (setAside bool, warnings []string, err error) {
	attempt := req.Attempt
	if attempt == nil && req.SetAside != "" {
		// The count starts again at an attempt.
		attempt = &lease.Attempt{Stage: lease.StageWork, Outcome: lease.OutcomeAsked, NoCommand: true}
	}
	if _, err := recordAttempt(tx, item, lease.StageWork, attempt); err != nil {
		return false, nil, err
	}
	reason := req.SetAside
	if reason == "" && attempt != nil && attempt.Outcome == lease.OutcomeFailed && !attempt.Pending {
		reason = limitReached(item, req.MaxAttempts)
	}
	if req.Note == nil && req.Blocker == nil && reason == "" {
		return false, nil, nil
	}
	usable, err := useAttempts(tx)
	if err != nil {
		return false, nil, err
	}
	if !usable {
		warning := "released " + item.ID() + " without its note or blocker, until a lead runs: acop upgrade"
		return false, []string{warning}, nil
	}
	if req.Note != nil {
		note := lease.Entry{WorkItemID: item.ID(), Summary: req.Note.Summary, Details: req.Note.Details}
		if _, err := postEntry(tx, &note); err != nil {
			return false, nil, err
		}
	}
	before := item.Clone()
	if req.Blocker != nil {
		if err := item.Block(*req.Blocker); err != nil {
			return false, nil, err
		}
	}
	if reason != "" {
		if err := putAside(tx, item, reason); err != nil {
			return false, nil, err
		}
	}
	return reason != "", nil, item.CheckLimits(before)
}
