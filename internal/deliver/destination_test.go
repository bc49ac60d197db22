package deliver_test

import (
	"context"
	"testing"

	"acop/fixtures"
	"acop/internal/deliver"
)

// mailbox is a whole destination. It keeps what it is given, and moves no branch.
type mailbox struct{ candidates []deliver.Candidate }

func (m *mailbox) Submit(_ context.Context, c deliver.Candidate) (*deliver.Receipt, error) {
	m.candidates = append(m.candidates, c)
	return &deliver.Receipt{}, nil
}

func TestADestinationGetsProvenWork(t *testing.T) {
	w := newWorld(t, "", true)
	w.simple("api")
	before, box := w.atOwner("rev-parse", "main"), &mailbox{}
	w.ok(deliver.Lander{Board: w.lander, Destination: box}.Pass(t.Context(), deliver.Request{}))
	w.is(len(box.candidates), 1)
	sent := box.candidates[0]
	w.is(sent.Branch+" "+sent.From+" "+sent.Items[0].ID, "main "+before+" api")
	w.is(fixtures.Git(t, w.lander.Repo().Root, "diff", "--name-only", before, sent.Head), "api")
	w.is(w.atOwner("rev-parse", "main"), before)
}
