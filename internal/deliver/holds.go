package deliver

import (
	"context"
	"errors"

	"acop/internal/text"
	"acop/lease"
	"acop/verbs"
)

// The codes of the holds that a pass puts on accepted items.
const (
	// HoldProtected is a refusal in which the host calls the branch protected.
	HoldProtected = "branch_protected"
	// HoldChangeRefused is a refusal after which the branch took other work, so it is about the item's content.
	HoldChangeRefused = "change_refused"
	// HoldRefused is any other refusal. It may be about the item, or about every push.
	HoldRefused   = "push_refused"
	holdRedBranch = "red_branch"
	holdStuck     = "cannot_land"
)

// IsRefusal reports whether the code of a hold is that of a refused push.
func IsRefusal(code string) bool {
	return code == HoldProtected || code == HoldChangeRefused || code == HoldRefused
}

// refusedPrefix comes before the host's own words.
const refusedPrefix = "its push is refused: "

// obstacles is what the last look at the accepted items found in their way.
type obstacles struct {
	// examined are the items, as the board had them. It is nil until the look has come to a conclusion.
	examined []*lease.Item
	// ofBranch has the items whose whole branch takes nothing.
	ofBranch map[string]verbs.ItemHold
	// inconclusive has the items whose branch failed for another reason, such as an outage.
	inconclusive map[string]bool
}

// noteBranchFailure records why nothing could land on a branch.
func (p *pass) noteBranchFailure(name string, items []*lease.Item, failure error) {
	var hold verbs.ItemHold
	refused := p.refusals[name]
	switch {
	case errors.Is(failure, ErrRedBranch):
		hold.Code = holdRedBranch
		hold.Reason = name + " fails its checks with nothing merged"
	case refused != nil && refused.first != nil && errors.Is(failure, refused.first):
		hold.Code = HoldRefused
		hold.Reason = refusedPrefix + text.Block(lease.AsError(failure).Message)
	}
	for _, item := range items {
		hold.ID = item.ID()
		if IsRefusal(hold.Code) {
			hold.Code = refused.holdCode(item.ID())
		}
		p.obstacles.ofBranch[item.ID()] = hold
		p.obstacles.inconclusive[item.ID()] = hold.Code == ""
	}
}

// holdFor returns the hold that an item should have after this pass.
func (p *pass) holdFor(id string) verbs.ItemHold {
	for _, waiting := range p.result.Waiting {
		if waiting.ID != id || !waiting.Stuck {
			continue
		}
		hold := verbs.ItemHold{ID: id, Code: holdStuck, Reason: waiting.Reason}
		for _, refused := range p.refusals {
			if _, alone := refused.alone[id]; alone {
				hold.Code = refused.holdCode(id)
			}
		}
		return hold
	}
	hold := p.obstacles.ofBranch[id]
	hold.ID = id
	return hold
}

// recordHolds puts on the board why items cannot land, so that status agrees with the lander. It writes only a change.
func (p *pass) recordHolds(ctx context.Context) {
	var changes []verbs.ItemHold
	for _, item := range p.obstacles.examined {
		wanted := p.holdFor(item.ID())
		if wanted.Changes(item.Hold) && !isStillRefused(item.Hold, wanted.Code) &&
			!p.obstacles.inconclusive[item.ID()] {
			changes = append(changes, wanted)
		}
	}
	if len(changes) == 0 || ctx.Err() != nil {
		return
	}
	if _, err := verbs.Hold.Call(ctx, p.board, verbs.HoldRequest{Items: changes}); err != nil {
		p.result.warn("the board does not say why work cannot land: " + err.Error())
	}
}

// isStillRefused reports whether a refusal adds nothing to the hold that an item has. A host may word each one
// differently, and a write would wake the next pass.
func isStillRefused(hold *lease.Hold, code string) bool {
	if hold == nil || !IsRefusal(code) {
		return false
	}
	return hold.Code == code || (hold.Code == HoldChangeRefused && code == HoldRefused)
}
