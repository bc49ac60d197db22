package audit

import (
	"errors"
	"reflect"
	"slices"

	"acop/internal/board"
	"acop/lease"
)

// undo is about the two completions that need no claim: a revert's, and the one that an overrule brings back.
var undo = []Invariant[lease.Item]{
	Never("undo-listed", "the board lacks the feature for reverts and overrules", func(c *itemChange) bool {
		return (c.Is.Reverts != "" || overrules(c)) && !c.After.ListsUndo()
	}),
	Check("revert-of-landed", revertsLanded),
	Check("overrule-faithful", overrulesRound),
}

// startsRevert reports whether the commit makes the first round of a revert.
func startsRevert(c *itemChange) bool { return c.Was == nil && c.Is.Reverts != "" && c.May(Reverts) }

func revertsLanded(c *itemChange) error {
	if !startsRevert(c) {
		earlier := c.Was
		if earlier == nil && c.Is.Supersedes != "" {
			earlier = c.item(c.Is.Supersedes)
		}
		kept := (earlier == nil && c.Is.Reverts == "") || (earlier != nil && earlier.Reverts == c.Is.Reverts)
		return ErrorIf(!kept, "only revert says what an item reverts")
	}
	if landed := c.item(c.Is.Reverts); landed == nil || landed.Status() != lease.Consumed {
		return errors.New("the item reverts work that has not landed")
	}
	done := c.Is.Completion
	if done == nil {
		return ErrorIf(!lease.CanMove("", c.Is.Status()), "a new item cannot be %s", c.Is.Status())
	}
	own := done.Worker == c.Agent || (c.Roles == nil && done.Worker == lease.WorkerFor(c.Agent))
	if !own || c.Is.Status() != lease.Completed || c.Is.Acceptance != nil || len(done.Evidence) > 0 ||
		done.ClaimID != "" || !board.IsWorkRef(done.Ref, c.Is.ID()) {
		return errors.New("a revert is completed in its agent's name, with no evidence, and waits for its review")
	}
	return c.Is.CheckEvidence(nil)
}

// overrules reports whether the commit accepts an item with the work of a rejected round.
func overrules(c *itemChange) bool {
	return c.Was != nil && c.Was.Acceptance == nil && c.Is.Acceptance != nil && c.Is.Acceptance.Overrules != ""
}

// overrulesRound takes the overrule's steps again.
func overrulesRound(c *itemChange) error {
	if !overrules(c) {
		return nil
	}
	rounds, err := board.Rounds(c.Before.Item, c.Was)
	if err != nil {
		return err
	}
	at := slices.IndexFunc(rounds, func(round *lease.Item) bool { return round.ID() == c.Is.Acceptance.Overrules })
	if !c.May(Accepts) || at < 1 || !rounds[at].WasSentBack() || !c.Was.Status().Open() {
		return errors.New("only accept overrules, and only a rejected round of open work")
	}
	want, acceptance := c.Was.Clone(), *c.Is.Acceptance
	if held := c.grant(c.Before, want.ClaimID); held != nil {
		ended := *held
		want.End(&ended, lease.ClaimRevoked, "", c.At)
	}
	if err := want.Overrule(rounds[at], &acceptance, c.policy()); err != nil {
		return err
	}
	same := c.Is.Status() == lease.Accepted && acceptance.Agent == c.Agent && c.Is.LandedIn == "" &&
		c.Is.LandingChecks == nil && reflect.DeepEqual(want.Completion, c.Is.Completion) &&
		slices.Equal(want.Blockers, c.Is.Blockers)
	if !same {
		return errors.New("the item does not have the rejected round's completion, accepted in the agent's name")
	}
	return c.Before.CheckOverruler(c.Agent, c.Is)
}

// revokedByOverrule reports whether a claim ends because its item gets the work of a rejected round.
func revokedByOverrule(c *claimChange) bool {
	item := c.item(c.Is.Claim.WorkItemID)
	return c.May(Accepts) && item != nil && item.Acceptance != nil && item.Acceptance.Overrules != ""
}

// firstUndoes reports whether an open board gains the feature for reverts and overrules, which a token may need.
func (s *Step) firstUndoes() bool {
	roster, err := s.Before.Roster()
	return err == nil && roster == nil && s.May(Reverts, Accepts) && !s.Before.ListsUndo() && s.After.ListsUndo()
}
