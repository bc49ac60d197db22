package verbs

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"acop/internal/engine"
	"acop/internal/set"
	"acop/internal/text"
	"acop/lease"
)

// BlockRequest raises a blocker. The code defaults to external_decision_pending,
// or to dependency_work_item_pending with After.
type BlockRequest struct {
	ItemRequest
	Code     string         `json:"blocker_code,omitempty" flag:"code,blocker" help:"a reserved blocker <CODE>, or x.VENDOR.NAME (default external_decision_pending)"`
	Severity lease.Severity `json:"severity,omitempty" flag:"severity" help:"the blocker's <SEVERITY> (default medium)"`
	// After makes the blocker a dependency, which that item's acceptance resolves.
	After string `json:"depends_on_work_item_id,omitempty" flag:"after,nonempty" items:"unfinished" help:"block until item <ID> is accepted"`
}

var blockCommand = &engine.Command{
	Usage: "block ID [REASON]", Group: "Plan",
	Short: "Raise a blocker on an item",
	Help:  "Raise a blocker. Nobody can claim a blocked item, and a holder cannot complete one.",
	Example: `  acop block api "Waiting for the vendor's answer"
  acop block api --after schema
  acop block api --code x.acme.freeze --severity high --reason "Release freeze"`,
	Items: engine.ItemsIn(),
	Flags: map[string]string{"reason": "<TEXT> that says what stands in the way"},
}

// block raises a blocker on an item. On claimed work it stops completion.
func block(ctx context.Context, b *engine.Board, req BlockRequest) (*ItemResult, error) {
	req.Code = lease.FullBlockerCode(req.Code)
	blocker := lease.Blocker{
		Code: cmp.Or(req.Code, lease.BlockerDecision), Severity: cmp.Or(req.Severity, "medium"),
		Summary: req.Reason,
	}
	if req.After != "" {
		blocker.Code, blocker.DependsOn = cmp.Or(req.Code, lease.BlockerDependency), req.After
		blocker.Summary = cmp.Or(req.Reason, "waits for "+req.After)
	}
	return changeItem(ctx, b, "block", req, req.ItemRequest, func(tx *engine.Tx, item *lease.Item) error {
		blocker, before := blocker, item.Clone()
		blocker.Summary = cmp.Or(blocker.Summary, "blocked by "+tx.Agent)
		if err := item.Block(blocker); err != nil {
			return err
		}
		if err := item.CheckLimits(before); err != nil || req.After == "" {
			return err
		}
		item.After = append(item.After, req.After)
		if _, err := tx.Link(item); err != nil {
			return err
		}
		if err := item.Validate(); err != nil {
			return err
		}
		if err := item.CheckLimits(before); err != nil {
			return err
		}
		return tx.CheckAcyclic(item)
	})
}

// UnblockRequest resolves the blockers with one code, or all that a person can resolve.
type UnblockRequest struct {
	ItemRequest
	Code string `json:"blocker_code,omitempty" flag:"code,nonempty,blocker" help:"resolve only the blockers with this <CODE>"`
	// IDs are further items, for the same write. It may repeat ID.
	IDs []string `json:"work_item_ids,omitempty" arg:"ID"`
}

var unblockCommand = &engine.Command{
	Usage: "unblock ID...",
	Group: "Plan",
	Short: "Resolve an item's blockers",
	Help: `Resolve the blockers of some items: of all, or if one is refused, of none. A dependency stays until its item is
accepted, or edit --drop-after removes it.`,
	Example: `  acop unblock api docs
  acop unblock api --code x.acme.freeze --reason "The release is out"`,
	Items: engine.ItemsIn(lease.Blocked, lease.RequiresAttention, lease.Claimed, lease.InProgress),
	Flags: map[string]string{"reason": "<TEXT> for the next worker's brief"},
}

// unblock resolves blockers, and takes an item out of requires_attention.
// A dependency or a closed lane is not its to resolve: only acceptance or an edit removes that.
func unblock(ctx context.Context, b *engine.Board, req UnblockRequest) (*ItemResult, error) {
	req.Code = lease.FullBlockerCode(req.Code)
	named := set.Of([]string{req.ID})
	req.IDs = slices.DeleteFunc(slices.Clone(req.IDs), func(id string) bool { return !named.Add(id) })
	if err := lease.CheckLength("work_item_ids", req.IDs); err != nil {
		return nil, err
	}
	return changeItem(ctx, b, "unblock", req, req.ItemRequest, func(tx *engine.Tx, item *lease.Item) error {
		if !item.Status().Open() {
			return item.Refuse("unblocked")
		}
		before := item.Clone()
		chosen := func(blocker lease.Blocker) bool { return req.Code == "" || blocker.Code == req.Code }
		cleared := item.Resolve(func(blocker lease.Blocker) bool { return chosen(blocker) && !item.Derives(blocker) })
		if cleared > 0 || item.Status() == lease.RequiresAttention {
			item.Decide()
			if strings.TrimSpace(req.Reason) == "" {
				return nil
			}
			_, err := postAnswer(tx, before, item, req.Reason)
			return err
		}
		for _, blocker := range item.Blockers {
			if chosen(blocker) && blocker.OfEpic() {
				return lease.Errorf(lease.CodeNotActionable, "unblock does not resolve this blocker of %s: %s", item.ID(), blocker.Summary).
					Hint("acop show %s", text.ShellWord(item.ID())).
					About(item.ID())
			}
			if chosen(blocker) && blocker.DependsOn == "" {
				return lease.Errorf(lease.CodeGateBlocked, "%s %s, which unblock does not resolve", item.ID(), blocker.Summary).
					Hint("acop show %s", text.ShellWord(item.ID())).
					About(item.ID())
			}
			if chosen(blocker) {
				return lease.Errorf(lease.CodeNotActionable, "%s waits for %s, which unblock does not resolve", item.ID(), blocker.DependsOn).
					Hint("accept that item, or: acop edit %s --drop-after %s", text.ShellWord(item.ID()), text.ShellWord(blocker.DependsOn)).
					About(item.ID())
			}
		}
		if len(item.Blockers) > 0 {
			return lease.Invalid("blocker_code", "%s has no blocker %s", item.ID(), req.Code).
				Hint("acop show %s", text.ShellWord(item.ID()))
		}
		return nil
	}, req.IDs...)
}
