package verbs

import (
	"acop/internal/board"
	"acop/internal/engine"
	"acop/lease"
)

// The functions of this file return the refusal that a verb would give on a view, so that a surface offers only what
// will work. They ask neither git nor the remote, and the verb decides again when it is called.

// MayCall refuses a caller who cannot write with a verb at all. It makes the view that of the writer, who on a signed
// board is known by a key.
func MayCall(v *engine.View, verb *engine.Row) error {
	if err := v.Board.IdentifyWriter(&engine.Tx{View: v}); err != nil {
		return err
	}
	return engine.FirstFault(v.Authorize(verb.Name), v.CheckWritable())
}

// MayAccept is for completed work.
func MayAccept(v *engine.View, item *lease.Item) error {
	policy, err := v.PolicyInForce()
	if err != nil {
		return err
	}
	accepted := item.Clone()
	if err := engine.FirstFault(
		v.CheckAcceptor(v.Agent, item), checkStack(v, item), MayJudge(v, item),
		accepted.Accept(&lease.Acceptance{Agent: v.Agent, At: v.Now}, policy),
	); err != nil {
		return err
	}
	return v.MayMove(accepted, lease.Completed, accepted.Status())
}

// MayJudge refuses a verdict while the review is somebody else's.
func MayJudge(v *engine.View, item *lease.Item) error {
	return board.CheckVerdict(item, v.Agent, v.Roles, v.Now)
}

// MayTell refuses an item that no agent will hear.
func MayTell(v *engine.View, item *lease.Item) error {
	return engine.FirstFault(checkListens(item), MayOrder(v))
}

// MayOrder refuses a board that cannot record a pause or a tell.
func MayOrder(v *engine.View) error {
	if v.ListsAttempts() || v.Members == nil {
		return nil
	}
	return refuseUntilUpgrade("a pause or a tell")
}

// mayUndo refuses a board that cannot record a revert or an overrule.
func mayUndo(v *engine.View, record string) error {
	isLead := lease.CheckStandsFor(v.Agent, v.Roles, "lead") == nil
	if v.Members == nil || (v.ListsAttempts() && (v.ListsUndo() || isLead)) {
		return nil
	}
	return refuseUntilUpgrade(record)
}

func refuseUntilUpgrade(record string) error {
	return lease.Errorf(lease.CodeUsage, "this signed board cannot record %s until a lead upgrades it", record).
		Hint("acop upgrade")
}

// MayOverrule is for a rejected round.
func MayOverrule(v *engine.View, item *lease.Item) error {
	rejected, live, err := overruledRounds(v, item.ID())
	if err != nil {
		return err
	}
	policy, err := v.PolicyInForce()
	if err != nil {
		return err
	}
	accepted := live.Clone()
	if accepted.Status().Held() {
		accepted.WorkItem.Status = lease.Ready // The verb ends the claim first.
	}
	if err := engine.FirstFault(
		mayUndo(v, "an overrule"), checkStack(v, rejected),
		accepted.Overrule(rejected, &lease.Acceptance{Agent: v.Agent, At: v.Now}, policy),
	); err != nil {
		return err
	}
	return engine.FirstFault(v.CheckOverruler(v.Agent, accepted), v.MayMove(accepted, lease.Ready, accepted.Status()))
}

// MayRevert refuses work that has not landed, or that has a revert already.
func MayRevert(v *engine.View, item *lease.Item) error {
	landed, err := landedRound(v, item.ID())
	if err != nil {
		return err
	}
	switch earlier, err := board.RevertOf(v.Find, landed); {
	case err != nil:
		return err
	case earlier != nil:
		return refuseSecondRevert(landed, earlier)
	}
	return mayUndo(v, "a revert")
}

// ShowIn is show on a view that the caller already has.
func ShowIn(v *engine.View, id string) (*ShowResult, error) { return showing(id)(v) }
