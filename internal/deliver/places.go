package deliver

import (
	"context"
	"slices"

	"acop/internal/engine"
	"acop/lease"
	"acop/verbs"
)

// inLandingOrder sorts the items as the board's queue has them.
func (p *pass) inLandingOrder(ctx context.Context, items []*lease.Item) error {
	_, err := engine.ReadCached(ctx, p.board, func(v *engine.View) (*engine.Reply, error) {
		return &engine.Reply{}, verbs.NewQueue(v).InLandingOrder(items)
	})
	return err
}

// placeBefore returns the conflict round that a unit has to let go first, or nil. Work that a person names goes anyway.
func (p *pass) placeBefore(queue *verbs.Queue, u *unit) (*verbs.Wait, error) {
	if !u.hasCodeToLand() || u.fault != "" || slices.Contains(p.named, u.id) {
		return nil, nil
	}
	return queue.LandingWait(u.item)
}

// holdForPlace makes a unit wait that would spoil the start of a conflict round.
func (p *pass) holdForPlace(queue *verbs.Queue, u *unit) error {
	wait, err := p.placeBefore(queue, u)
	if wait != nil && u.waits == "" {
		u.waits = "it " + wait.Reason
	}
	return err
}

// yielding returns the board on which a candidate lands only if no conflict round has begun on its files since the
// batch was made. The board's order of writes decides, so this holds between clones.
func (p *pass) yielding(c Candidate) *engine.Board {
	return p.board.Provided(func(v *engine.View) error {
		queue := verbs.NewQueue(v)
		for _, u := range c.withCode {
			wait, err := p.placeBefore(queue, u)
			if err != nil {
				return err
			}
			if wait != nil {
				return errOvertaken
			}
		}
		return nil
	})
}
