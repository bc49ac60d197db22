package guard

import (
	"context"
	"maps"
	"slices"
	"strings"

	"acop/internal/checkout"
	"acop/internal/git"
	"acop/internal/text"
	"acop/lease"
	"acop/verbs"
)

// Push refuses to rewind or delete the board, and to overwrite the branch of an item that somebody else has now.
func (g Guard) Push(ctx context.Context, push Push) (*Result, error) {
	if err := g.keepBoard(ctx, push); err != nil {
		return nil, err
	}
	var holdings *verbs.HoldingsResult
	for _, u := range push.updates() {
		branch, isBranch := strings.CutPrefix(u.ref, "refs/heads/")
		if !isBranch {
			continue
		}
		var err error
		if holdings == nil {
			if holdings, err = g.holdings(ctx); err != nil {
				return nil, err
			}
		}
		if err := g.checkUpdate(ctx, holdings, branch, u.from, u.to); err != nil {
			return nil, err
		}
	}
	return Allow(), nil
}

func existing(id string) string {
	if strings.Trim(id, "0") == "" {
		return ""
	}
	return id
}

// overwrites reports whether moving a branch loses commits. An empty ID means that there is no branch.
func (g Guard) overwrites(ctx context.Context, from, to string) (bool, error) {
	if from == "" || to == "" {
		return from != "", nil
	}
	kept, err := g.Repo.IsAncestor(ctx, from, to)
	return !kept, err
}

// itemsOnBranch returns the items that a branch names above main, before or after a push.
func (g Guard) itemsOnBranch(ctx context.Context, from, to string) ([]string, error) {
	const depth = 1 << 10
	// The commits about to be lost say whose branch it is, and a stale worker has not even fetched them.
	fetched, err := g.Repo.HasCommits(ctx, from)
	if err != nil {
		return nil, err
	}
	if !fetched {
		// The push may go to another remote than the one that is asked. The board then still knows the branch's name.
		if err := g.Repo.FetchToDepth(ctx, depth, from); git.Aborted(err) {
			return nil, err
		}
	}
	known, err := checkout.KnownBranches(ctx, g.Repo)
	if err != nil {
		return nil, err
	}
	localMain, err := g.Repo.Resolve(ctx, "refs/heads/"+known.Main)
	if err != nil {
		return nil, err
	}
	tips, err := g.Repo.Present(ctx, strings.Fields(from+" "+to))
	if err != nil {
		return nil, err
	}
	var ids []string
	for _, tip := range tips {
		commits, err := g.Repo.Log(ctx, tip, known.Tips[known.Main], localMain)
		if err != nil {
			return nil, err
		}
		for _, commit := range commits {
			ids = append(ids, checkout.ItemsNamed(commit.Message)...)
		}
	}
	return ids, nil
}

func (g Guard) checkUpdate(ctx context.Context, holdings *verbs.HoldingsResult, branch, from, to string) error {
	overwrites, err := g.overwrites(ctx, from, to)
	if err != nil {
		return err
	}
	lookup := verbs.TraceRequest{Branch: branch, Cached: true}
	if overwrites {
		lookup.IDs, err = g.itemsOnBranch(ctx, from, to)
		if err != nil {
			return err
		}
	}
	traced, err := verbs.Trace.Call(ctx, g.Board, lookup)
	if err != nil {
		return err
	}
	atWorkHere := slices.ContainsFunc(ownClaims(holdings), func(own *lease.Grant) bool {
		return traced.Items[own.Claim.WorkItemID] != nil
	})
	for _, id := range slices.Sorted(maps.Keys(traced.Items)) {
		item, holder := traced.Items[id].Item, holderOf(holdings, id)
		lostIt := slices.ContainsFunc(item.PastClaims, func(p lease.PastClaim) bool {
			return p.Worker == holdings.Agent && p.Status != lease.ClaimReleased
		})
		// A branch stacked on somebody else's item has their trailers too, and is still its own worker's.
		theirs := (overwrites && slices.Contains(traced.OnBranch, id)) || (!atWorkHere && (overwrites || lostIt))
		hint := "leave " + text.ShellWord(branch) + " alone; to keep your commits, push them to another branch"
		switch {
		case !theirs:
		case holder != nil && holder.Claim.Worker != holdings.Agent:
			conflict := holder.Conflict(id, "", holdings.Now)
			conflict.Message = "the branch " + branch + " is not yours to push: " + conflict.Message
			return conflict.Hint("%s", g.advise(holdings, holder, "push", hint))
		case lostIt && overwrites && item.Completion != nil && item.Completion.Worker != holdings.Agent:
			refusal := lease.Errorf(lease.CodeLeaseExpired, "you lost your lease on %s, and %s has completed it on %s",
				id, item.Completion.Worker, branch)
			return refusal.Hint("%s", hint).About(id)
		}
	}
	return nil
}
