package lease

// WorkerFor is the name under which acop works for a person on an open board, so that the person can judge the work.
func WorkerFor(person string) string { return person + "-worker" }

// CompleteRevert completes a new item with a reverse that git has computed, which takes no claim.
func (it *Item) CompleteRevert(done *Completion) error {
	if err := it.CheckEvidence(done.Evidence); err != nil {
		return err
	}
	if err := it.move("completed", Claimed, InProgress, Completed); err != nil {
		return err
	}
	it.Completion = done
	return nil
}
