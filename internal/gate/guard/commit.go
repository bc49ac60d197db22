// Package guard stops, in git's hooks, the commits and pushes that would collide with somebody else's work.
package guard

import (
	"context"
	"os"
	"slices"
	"strings"
	"time"

	"acop/internal/checkout"
	"acop/internal/engine"
	"acop/internal/git"
	"acop/internal/text"
	"acop/lease"
	"acop/verbs"
)

// Guard judges what git is about to do in one repository.
type Guard struct {
	Board engine.Service
	Repo  *git.Repo
	// Claim is ACOP_CLAIM, and AllowStale is --offline.
	Claim      string
	AllowStale bool
}

// Result is a commit or a push that may go ahead.
type Result struct {
	engine.Reply
	Allowed bool `json:"allowed"`
}

// Allow is the result where there is nothing to refuse.
func Allow() *Result {
	return &Result{Reply: engine.Reply{ProtocolVersion: lease.Version}, Allowed: true}
}

// For this long after losing its only lease, a worker is taken to be still working under it.
const stillAtWork = time.Hour

func (g Guard) holdings(ctx context.Context) (*verbs.HoldingsResult, error) {
	holdings, err := verbs.Holdings.Call(ctx, g.Board, verbs.HoldingsRequest{Inherited: g.Claim})
	if err == nil && holdings.Stale && !g.AllowStale {
		return nil, lease.Errorf(lease.CodeUnavailable, "cannot tell who holds what: %s", strings.Join(holdings.Warnings, "; ")).
			Hint("try again; to go ahead unguarded, give git --no-verify")
	}
	return holdings, err
}

// Commit refuses staged changes under somebody else's live claim, or made under a lost lease.
func (g Guard) Commit(ctx context.Context) (*Result, error) {
	paths, err := g.Repo.PathsToCommit(ctx)
	if err != nil {
		return nil, err
	}
	holdings, err := g.holdings(ctx)
	if err != nil {
		return nil, err
	}
	mine := ownClaims(holdings)
	for _, lost := range holdings.Lost {
		again := slices.ContainsFunc(mine, func(own *lease.Grant) bool {
			return own.Claim.WorkItemID == lost.Claim.WorkItemID || own.Overlap(lost.Paths, nil) != ""
		})
		recent := len(mine) == 0 && holdings.Now.Sub(lost.EndedAt) < stillAtWork
		if lost.Claim.ID == g.Claim || (!again && (recent || lost.Touched(paths) >= 0)) {
			return nil, lostLease(lost, holdings)
		}
	}
	for _, grant := range holdings.Live {
		if at := grant.Touched(paths); at >= 0 && grant.Claim.Worker != holdings.Agent {
			conflict := grant.Conflict("this commit", paths[at], holdings.Now).About(grant.Claim.WorkItemID)
			return nil, conflict.Hint(
				"%s",
				g.advise(holdings, grant, "commit", "git restore --staged -- "+text.ShellWord(paths[at])),
			)
		}
	}
	return &Result{Reply: holdings.Reply, Allowed: true}, nil
}

func ownClaims(holdings *verbs.HoldingsResult) []*lease.Grant {
	return slices.DeleteFunc(
		slices.Clone(holdings.Live),
		func(g *lease.Grant) bool { return g.Claim.Worker != holdings.Agent },
	)
}

func holderOf(holdings *verbs.HoldingsResult, itemID string) *lease.Grant {
	at := slices.IndexFunc(holdings.Live, func(g *lease.Grant) bool { return g.Claim.WorkItemID == itemID })
	if at < 0 {
		return nil
	}
	return holdings.Live[at]
}

func lostLease(lost *lease.Grant, holdings *verbs.HoldingsResult) error {
	refusal := lease.AsError(lost.CheckHolder(holdings.Agent))
	if holder := holderOf(holdings, lost.Claim.WorkItemID); holder != nil {
		refusal.Message += "; " + holder.Claim.Worker + " holds it now"
		refusal.Details.Holder, refusal.Details.CurrentClaimID = holder.Claim.Worker, holder.Claim.ID
		refusal.Details.Hint = "acop claim --next"
	}
	return refusal
}

// Tag adds a Work-Item trailer to a commit message that has none, if the caller
// is working on exactly one item. itemID is ACOP_WORK_ITEM.
func (g Guard) Tag(ctx context.Context, messageFile, itemID string) (*Result, error) {
	message, err := os.ReadFile(messageFile)
	if err != nil {
		return nil, lease.Errorf(lease.CodeUsage, "cannot read the commit message: %v", err)
	}
	written, _, _ := strings.Cut(string(message), "------------------------ >8")
	lines := slices.DeleteFunc(
		strings.Split(written, "\n"),
		func(line string) bool { return strings.TrimSpace(line) == "" || line[0] == '#' },
	)
	// An empty message must stay empty, so that git aborts the commit.
	if len(lines) == 0 || len(checkout.ItemsNamed(strings.Join(lines, "\n"))) > 0 {
		return Allow(), nil
	}
	if itemID == "" {
		g.AllowStale = true
		holdings, err := g.holdings(ctx)
		if err != nil {
			return nil, err
		}
		mine := slices.DeleteFunc(
			ownClaims(holdings),
			func(own *lease.Grant) bool { return g.Claim != "" && own.Claim.ID != g.Claim },
		)
		if len(mine) != 1 {
			return Allow(), nil
		}
		itemID = mine[0].Claim.WorkItemID
	}
	if err := g.Repo.AddTrailerToFile(ctx, messageFile, checkout.TrailerFor(itemID)); err != nil {
		return nil, err
	}
	return Allow(), nil
}
