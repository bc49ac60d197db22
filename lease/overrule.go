package lease

import "acop/internal/text"

// Overrule gives the item, which is the live round of rejected work, that round's completion, and accepts it. Its claim
// must have been ended first. It is the decision that a set-aside item or a question waits for; any other blocker
// stands.
func (it *Item) Overrule(rejected *Item, acceptance *Acceptance, policy Policy) error {
	it.Decide()
	it.Resolve(func(b Blocker) bool {
		return !it.Derives(b) && (b.Code == BlockerDecision || b.Code == BlockerQuestion)
	})
	if len(it.Blocking()) > 0 {
		return it.Refuse("accepted")
	}
	if err := it.CheckEvidence(rejected.Completion.Evidence); err != nil {
		return AsError(
			err,
		).Hint("%s did not meet that; drop it with acop edit %s --drop-require REQ, or let the work go on",
			rejected.ID(), text.ShellWord(it.ID()))
	}
	if err := it.move("accepted", Claimed, InProgress, Completed); err != nil {
		return err
	}
	it.Completion = rejected.Completion
	acceptance.Overrules = rejected.ID()
	return it.Accept(acceptance, policy)
}

// WasSentBack reports whether the item was completed, and then gave way to another round.
func (it *Item) WasSentBack() bool {
	return it.Status() == Superseded && it.Completion != nil && !it.FinishedAsEpic()
}
