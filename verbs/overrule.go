package verbs

import (
	"context"

	"acop/internal/engine"
	"acop/internal/text"
	"acop/lease"
)

// overrule accepts the work of a rejected round after all. That round is final, so the live one gets its completion.
func overrule(ctx context.Context, b *engine.Board, req AcceptRequest) (*AcceptResult, error) {
	seen, err := lookBeforeAccepting(ctx, b, req.ID, lease.Superseded)
	if err != nil {
		return nil, err
	}
	return engine.Write(ctx, b, "accept", req, func(tx *engine.Tx) (*AcceptResult, error) {
		rejected, item, err := overruledRounds(tx.View, req.ID)
		if err != nil {
			return nil, err
		}
		if err := checkCompletedUnder(rejected, req.ClaimID); err != nil {
			return nil, err
		}
		policy, err := tx.PolicyInForce()
		if err != nil {
			return nil, err
		}
		if err := needUndo(tx, "an overrule"); err != nil {
			return nil, err
		}
		if err := tx.CheckOverruler(tx.Agent, rejected); err != nil {
			return nil, err
		}
		if err := checkStack(tx.View, rejected); err != nil {
			return nil, err
		}
		if err := evict(tx, item, "the rejection of "+rejected.ID()+" was overruled"); err != nil {
			return nil, err
		}
		if err := checkStack(tx.View, item); err != nil {
			return nil, err
		}
		acceptance := &lease.Acceptance{Agent: tx.Agent, At: tx.Now, Notes: req.Notes}
		if err := item.Overrule(rejected, acceptance, policy); err != nil {
			return nil, err
		}
		if err := tx.CheckOverruler(tx.Agent, item); err != nil {
			return nil, err
		}
		result, err := seen.finishAccepting(tx, item, lease.Ready, req.Unseen)
		tx.Describe(item, "overrules the rejection of "+rejected.ID())
		return result, err
	})
}

// overruledRounds returns a rejected round, and the open one that now stands for it.
func overruledRounds(v *engine.View, id string) (rejected, live *lease.Item, err error) {
	if rejected, err = v.Get(id); err != nil {
		return nil, nil, err
	}
	if !rejected.WasSentBack() {
		refusal := lease.Errorf(lease.CodeNotActionable, "%s is %s, and no rejected round to overrule",
			id, rejected.Status()).Hint("acop show %s", text.ShellWord(id))
		if rejected.Supersedes != "" && rejected.Status().Open() {
			refusal = refusal.Hint("name the round whose work you want: acop accept %s --overrule",
				text.ShellWord(rejected.Supersedes))
		}
		return nil, nil, refusal.About(id)
	}
	rounds, err := liveRounds(v, []string{id})
	if err != nil {
		return nil, nil, err
	}
	live = rounds[0]
	if live.Status().Open() {
		return rejected, live, nil
	}
	arg := text.ShellWord(live.ID())
	refusal := lease.Errorf(lease.CodeNotActionable, "%s cannot be overruled, since its last round, %s, is %s",
		id, live.ID(), live.Status()).Hint("acop show %s", arg)
	if live.Status() == lease.Completed {
		refusal = refusal.Hint("review that round; to go back to %s, first: acop reject %s --reason TEXT", id, arg)
	}
	return nil, nil, refusal.About(id)
}

// needUndo lists the features that a revert or an overrule needs. On a signed board that takes a lead.
func needUndo(tx *engine.Tx, record string) error {
	if err := mayUndo(tx.View, record); err != nil {
		return err
	}
	if err := tx.NeedFeature(record); err != nil || tx.ListsUndo() {
		return err
	}
	return tx.ListUndo()
}
