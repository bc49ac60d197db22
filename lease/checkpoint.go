package lease

import "fmt"

// Checkpoint is unfinished work that a holder has published, and from which the next one carries on.
type Checkpoint struct {
	Worker string `json:"worker_agent_uid"`
	Commit string `json:"commit"`
	// Base is where the item's own change begins, if that is known.
	Base string `json:"base,omitempty"`
	// Saved is a child of Commit that holds what was not committed.
	Saved string `json:"saved,omitempty"`
	// AfterDiscard is the number of the [Discard] after which this work began, if there was one.
	AfterDiscard int `json:"after_discard,omitempty"`
}

// Tip returns the commit that leads to all of the checkpoint.
func (c *Checkpoint) Tip() string {
	if c.Saved != "" {
		return c.Saved
	}
	return c.Commit
}

// Describe tells the next worker about the checkpoint.
func (c *Checkpoint) Describe() string {
	saved := ""
	if c.Saved != "" {
		saved = ", with uncommitted changes"
	}
	return fmt.Sprintf("The work carries on from the checkpoint of %s: commit %.12s%s.", c.Worker, c.Commit, saved)
}

func (c *Checkpoint) validate() error {
	if c != nil && (!IsObjectID(c.Commit) || !IsObjectID(c.Tip()) || (c.Base != "" && !IsObjectID(c.Base))) {
		return Invalid("checkpoint", "its commit, base and saved must be full git object IDs")
	}
	return nil
}
