package verbs

import (
	"slices"

	"acop/internal/board"
	"acop/internal/engine"
	"acop/internal/set"
	"acop/internal/text"
	"acop/lease"
)

// NeedAhead refuses a signed board on which an agent with these roles cannot start work ahead.
func NeedAhead(v *engine.View, roles []lease.Role) error {
	if v.Members == nil || v.ListsAhead() || lease.CheckStandsFor(v.Agent, roles, "lead") == nil {
		return nil
	}
	return lease.Errorf(lease.CodeUsage, "on this signed board no work starts ahead until a lead has allowed it").
		Hint("have a lead run: acop upgrade --ahead")
}

// goAhead makes an item ready for the claim that this write grants, if it waits only for work that it may build on.
func goAhead(tx *engine.Tx, item *lease.Item, levels int) error {
	if may, err := tx.MayStartAhead(item, levels); !may || err != nil {
		return err
	}
	if err := NeedAhead(tx.View, tx.Roles); err != nil {
		return err
	}
	item.GoAhead()
	return tx.ListAhead()
}

// StackRefusal says why an item that was started ahead cannot be accepted yet, and whether only a person can change
// that. It is nil if nothing below the item stands in the way.
func StackRefusal(v *engine.View, item *lease.Item) (refusal *lease.Error, needsPerson bool, err error) {
	stack, err := board.Awaiting(v.Find, item)
	if err != nil || stack.IsEmpty() {
		return nil, false, err
	}
	if stack.Lost != nil {
		return refuseLost(item, stack), true, nil
	}
	bottom, next := stack.Items[0], "accept"
	if bottom.Status() != lease.Completed {
		next = "show"
	}
	return lease.Errorf(lease.CodeNotActionable, "%s is built on %s, which is %s and must be accepted first",
		item.ID(), bottom.ID(), bottom.Status()).
		Hint("acop %s %s", next, text.ShellWord(bottom.ID())).About(item.ID()), false, nil
}

func refuseLost(item *lease.Item, stack *board.Stack) *lease.Error {
	refusal := lease.Errorf(lease.CodeNotActionable, "%s is built on %s, which was cancelled", item.ID(), stack.Lost.ID()).
		About(item.ID())
	above := text.ShellWord(stack.LostTo.ID())
	if len(stack.LostTo.StartsOn) > 0 && !slices.Contains(stack.LostTo.After, stack.Lost.ID()) {
		// It only shared files with that work, and its next round starts without it.
		return refusal.Hint("acop reject %s --reason TEXT", above)
	}
	return refusal.Hint("acop edit %s --drop-after %s", above, text.ShellWord(stack.Lost.ID()))
}

// ReasonUpstreamCancelled stands against accepted work that was started ahead, once something below it is cancelled.
const ReasonUpstreamCancelled = "upstream_cancelled"

func cancelledUpstream(v *engine.View, item *lease.Item) ([]lease.Reason, error) {
	if item.Status() != lease.Accepted {
		return nil, nil
	}
	refusal, lost, err := StackRefusal(v, item)
	if !lost {
		return nil, err
	}
	hint := refusal.Details.Hint
	return []lease.Reason{{
		Code: ReasonUpstreamCancelled, WorkItemID: item.ID(), Message: refusal.Message + ": " + hint, Hint: hint,
	}}, nil
}

// checkStack is [StackRefusal] as an error.
func checkStack(v *engine.View, item *lease.Item) error {
	refusal, _, err := StackRefusal(v, item)
	if refusal != nil {
		return refusal
	}
	return err
}

// stackNeed amends what a finished item needs from a person by what it is built on.
func stackNeed(v *engine.View, item *lease.Item, need Need) (Need, error) {
	stack, err := board.Awaiting(v.Find, item)
	switch {
	case err != nil || stack.IsEmpty() || item.Status() != lease.Completed:
	case stack.Lost != nil:
		refusal := refuseLost(item, stack)
		need = Need{NeedDecision, item.ID(), item.WorkItem.Title, refusal.Message, refusal.Details.Hint}
	case need.Kind != NeedReview:
	case !stack.IsCompleted():
		need = Need{} // Its turn comes when the rework below it is done.
	default:
		need.Reason += ", on top of " + stack.Items[len(stack.Items)-1].ID()
	}
	return need, err
}

// bottomFirst puts completed items in an order in which they can be accepted, and adds the completed work below them.
// With a limit, it orders only so many.
func bottomFirst(v *engine.View, ids []string, limit int) (ordered []string, err error) {
	if !v.ListsAhead() {
		return ids, nil
	}
	placed := set.Set[string]{}
	for _, id := range ids {
		if !placed[id] && (limit == 0 || len(ordered) < limit) {
			item, err := v.Get(id)
			if err != nil {
				return nil, err
			}
			stack, err := board.Awaiting(v.Find, item)
			if err != nil {
				return nil, err
			}
			for _, below := range stack.Items {
				if below.Status() == lease.Completed && placed.Add(below.ID()) {
					ordered = append(ordered, below.ID())
				}
			}
		}
		if placed.Add(id) {
			ordered = append(ordered, id)
		}
	}
	return ordered, nil
}

// stacksFirst is [bottomFirst] for a section of the status, which keeps its length.
func stacksFirst(v *engine.View, items []*lease.Item) error {
	var ids []string
	for _, item := range items {
		ids = append(ids, item.ID())
	}
	ids, err := bottomFirst(v, ids, len(items))
	for i := 0; err == nil && i < len(items); i++ {
		items[i], err = v.Get(ids[i])
	}
	return err
}
