package engine

import (
	"cmp"
	"context"
	"fmt"
	"regexp"

	"acop/lease"
)

// SupersedeRequest replaces an item.
type SupersedeRequest struct {
	ItemRequest
	// By names an existing successor. Without it, a fresh copy of the item is made.
	By string `json:"superseded_by,omitempty" flag:"by,nonempty" arg:"NEW" items:"any" help:"the <ID> of the existing item that takes over"`
	// Title is the fresh copy's title, if it is to differ.
	Title string `json:"title,omitempty" flag:"title" help:"the <TITLE> of the fresh copy"`
}

// SupersedeResult is a retired item and the one that took over.
type SupersedeResult struct {
	Reply
	WorkItem  lease.WorkItem `json:"work_item"`
	Successor lease.WorkItem `json:"successor"`
}

var supersedeCommand = &Command{
	Usage: "supersede ID [NEW]", Group: "Plan", Items: ItemsIn(),
	Short: "Replace an item with another",
	Help:  "Retire an item, revoke its claim, and hand its dependents to NEW, or to a fresh copy of it.",
	Example: `  acop supersede api api-v2
  acop supersede api --title "Build the API on gRPC"`,
}

// supersede retires an item, revokes its claim, and hands its dependents to the successor.
func supersede(ctx context.Context, b *Board, req SupersedeRequest) (*SupersedeResult, error) {
	return Write(ctx, b, "supersede", req, func(tx *Tx) (*SupersedeResult, error) {
		item, err := tx.Get(req.ID)
		if err != nil {
			return nil, err
		}
		var successor *lease.Item
		if req.By != "" {
			successor, err = tx.Get(req.By)
		} else if successor, err = tx.freshSuccessor(item); err == nil {
			successor.WorkItem.Title = cmp.Or(req.Title, successor.WorkItem.Title)
		}
		switch {
		case err != nil:
			return nil, err
		case successor == item:
			return nil, lease.Invalid("superseded_by", "an item cannot supersede itself")
		case successor.Status() == lease.Cancelled || successor.Status() == lease.Superseded:
			return nil, successor.Refuse("a successor")
		}
		return tx.handOver(item, successor, req.Reason)
	})
}

// freshSuccessor names the rounds of one piece of work ID, ID-r2, ID-r3 and so on.
func (tx *Tx) freshSuccessor(item *lease.Item) (*lease.Item, error) {
	stem := item.ID()
	if item.Supersedes != "" {
		stem = regexp.MustCompile(`-r\d+$`).ReplaceAllString(stem, "")
	}
	for round := 2; ; round++ {
		id := fmt.Sprintf("%s-r%d", stem, round)
		if len(id) > lease.MaxIDBytes {
			id = tx.NewID("w-", 6)
		}
		if taken, err := tx.Find(id); taken == nil {
			return item.Successor(id, tx.Agent, tx.Now), err
		}
	}
}

func (tx *Tx) handOver(item, successor *lease.Item, reason string) (*SupersedeResult, error) {
	if err := tx.evict(item, reason); err != nil {
		return nil, err
	}
	if err := item.Supersede(successor.ID(), reason); err != nil {
		return nil, err
	}
	tx.Save(item)
	tx.Save(successor)
	tx.Describe(item, reason)
	if err := tx.passPlace(item, successor); err != nil {
		return nil, err
	}
	if successor.Lane == "" && successor.Status().Waiting() {
		successor.Join(item.Lane)
	}
	if !item.KeepsLane(successor) {
		return nil, lease.Errorf(lease.CodeNotActionable, "%s cannot join the lane %s, which would then stop waiting for this work", successor.ID(), item.Lane).
			Hint("choose a successor that is in that lane, is unclaimed and in none, or is accepted").About(item.ID())
	}
	if !successor.Status().Terminal() {
		if _, err := tx.link(successor); err != nil {
			return nil, err
		}
	}
	if _, err := tx.relinkDependents(item.ID()); err != nil {
		return nil, err
	}
	if _, err := tx.followLanes(); err != nil {
		return nil, err
	}
	if err := tx.checkAcyclic(successor); err != nil {
		return nil, err
	}
	if err := tx.reopenEpic(successor); err != nil {
		return nil, err
	}
	_, err := tx.updateEpics()
	return &SupersedeResult{WorkItem: item.WorkItem, Successor: successor.WorkItem}, err
}
