package verbs

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"acop/gitstore"
	"acop/internal/board"
	"acop/internal/engine"
	"acop/internal/set"
	"acop/internal/text"
	"acop/internal/ui"
	"acop/lease"
)

// RevertRequest takes back a landed item. ID may be that of any of its rounds.
type RevertRequest struct {
	ID     string `json:"work_item_id" arg:"ID"`
	Reason string `json:"reason,omitempty" flag:"reason" help:"<TEXT> that says why, for the reviewer and the commit"`
}

// RevertResult is the new item.
type RevertResult struct {
	engine.Reply
	// WorkItem is completed, or else open work for an agent. A warning then says why.
	WorkItem lease.WorkItem `json:"work_item"`
	// Reverts is the round that landed.
	Reverts string `json:"reverts"`
	// Held lists the items that came after it, and got a blocker.
	Held []string `json:"held"`
}

var revertCommand = &engine.Command{
	Usage: "revert ID", Group: "Review", Items: engine.ItemsIn(lease.Consumed),
	Short: "Take back a landed item",
	Help: `Make a new item, completed with the reverse of a landed change. It is reviewed and lands like any other.
If the reverse conflicts with later work, the new item is open work for an agent. What comes after the old item waits
until a person lets it go on.`,
	Example: `  acop revert api --reason "It breaks the login"`,
}

// beforeObstacle leads, in a revert's summary, to why it is left to an agent.
const beforeObstacle = "\n\nacop could not do this by itself: "

// revert makes the item that takes back a landed one, and holds what comes after that.
func revert(ctx context.Context, b *engine.Board, req RevertRequest) (*RevertResult, error) {
	// A refusal waits for the decision, so that a repeated request still gets its first reply.
	planned, refusal := planRevert(ctx, b, req)
	if engine.OutOfReach(refusal) {
		return nil, refusal
	}
	if refusal == nil {
		defer planned.reverse.CleanUp()
	}
	return engine.Write(ctx, b, "revert", req, func(tx *engine.Tx) (*RevertResult, error) {
		if tx.Replaying != nil {
			return replayedRevert(tx, req)
		}
		if refusal != nil {
			return nil, refusal
		}
		return planned.store(tx)
	})
}

// plannedRevert is what the board and git showed before the write.
type plannedRevert struct {
	engine.Reply
	landed  *lease.Item
	draft   lease.Draft
	reverse *engine.Reverse
	// author is set in a replay, which does not know whether the caller's name was proved.
	author string
}

func planRevert(ctx context.Context, b *engine.Board, req RevertRequest) (*plannedRevert, error) {
	var earlier *lease.Item
	p, err := engine.ReadFresh(ctx, b, func(v *engine.View) (p *plannedRevert, err error) {
		if err := v.Authorize("revert"); err != nil {
			return nil, err
		}
		p = &plannedRevert{}
		if p.landed, err = landedRound(v, req.ID); err != nil {
			return nil, err
		}
		if earlier, err = board.RevertOf(v.Find, p.landed); err != nil {
			return nil, err
		}
		if earlier != nil && earlier.Status() != lease.Consumed {
			return nil, refuseSecondRevert(p.landed, earlier)
		}
		_, id, err := board.RevertsOf(v.Find, p.landed)
		p.draft = revertDraft(id, p.landed, req.Reason)
		return p, err
	})
	if err != nil {
		return nil, err
	}
	p.reverse, err = b.Code().
		Reverse(ctx, b, engine.Reversal{Landed: p.landed, Earlier: earlier, Item: p.draft.WorkItem})
	return p, engine.Explain(err)
}

// landedRound returns the round of an item that put code on a branch.
func landedRound(v *engine.View, named string) (*lease.Item, error) {
	rounds, err := liveRounds(v, []string{named})
	if err != nil {
		return nil, err
	}
	item := rounds[0]
	id, arg := item.ID(), text.ShellWord(item.ID())
	refuse := func(why, hint string) error {
		return lease.Errorf(lease.CodeNotActionable, "%s %s", id, why).Hint(hint, arg).About(id)
	}
	unlanded := fmt.Sprintf("is %s and has not landed, so there is nothing to revert", item.Status())
	switch {
	case item.FinishedAsEpic():
		return nil, refuse(
			"is an epic, with no code of its own to revert",
			"revert its children: acop list --all --parent %s",
		)
	case item.Status().Open():
		return nil, refuse(unlanded, "to abandon it: acop cancel %s")
	case item.Status() == lease.Completed || item.Status() == lease.Accepted:
		return nil, refuse(unlanded, "to send it back: acop reject %s --reason TEXT")
	case item.Status() != lease.Consumed:
		return nil, refuse(unlanded, "acop show %s")
	case !engine.ChangeOf(item).HasCode():
		return nil, refuse("has no code on record, so there is nothing to revert", "acop show %s")
	}
	return item, nil
}

func refuseSecondRevert(landed, revert *lease.Item) error {
	return lease.Errorf(lease.CodeNotActionable, "%s is already being reverted by %s, which is %s",
		landed.ID(), revert.ID(), revert.Status()).Hint("acop show %s", text.ShellWord(revert.ID())).About(landed.ID())
}

func revertDraft(id string, landed *lease.Item, reason string) lease.Draft {
	old := &landed.WorkItem
	summary := "Take back the change of " + old.ID
	if landed.LandedIn != "" {
		summary += fmt.Sprintf(", which landed by commit %.12s", landed.LandedIn)
	}
	summary += ", and keep all later work.\n\n" + reason
	draft := lease.Draft{FoundIn: old.ID, Labels: landed.Labels}
	draft.WorkItem = lease.WorkItem{
		ID: id, Title: `Revert "` + text.Line(cmp.Or(old.Title, old.ID)) + `"`, Summary: strings.TrimSpace(summary),
		Kind: "repair", Priority: "urgent", Paths: old.Paths, Symbols: old.Symbols, Repo: old.Repo,
	}
	return draft
}

func (p *plannedRevert) store(tx *engine.Tx) (*RevertResult, error) {
	draft := p.draft
	draft.WorkItem.Branch = p.reverse.Branch
	switch rival, err := tx.Find(draft.WorkItem.ID); {
	case err != nil:
		return nil, err
	case rival != nil:
		return nil, refuseSecondRevert(p.landed, rival)
	}
	if err := needUndo(tx, "a revert"); err != nil {
		return nil, err
	}
	if _, err := upsert(tx, []lease.Draft{draft}, false); err != nil {
		return nil, err
	}
	item := tx.Loaded(draft.WorkItem.ID)
	item.Reverts = p.landed.ID()
	obstacle, err := p.complete(tx, item)
	if err != nil {
		return nil, err
	}
	result := &RevertResult{Reverts: item.Reverts}
	if obstacle != "" {
		item.WorkItem.Summary += beforeObstacle + obstacle + "."
		result.Warnings = []string{item.ID() + " is open work for an agent: " + obstacle}
	}
	tx.Describe(item, "")
	result.WorkItem = item.WorkItem
	result.Held, err = holdDependents(tx, p.landed, item)
	return result, err
}

// complete gives a new item the reverse, or says why that is left to an agent.
func (p *plannedRevert) complete(tx *engine.Tx, item *lease.Item) (obstacle string, err error) {
	if p.reverse.Change == nil {
		return p.reverse.Obstacle, nil
	}
	done := &lease.Completion{
		Worker: tx.Agent, At: tx.Now, Summary: "the reverse of " + item.Reverts + ", as git computes it",
		Change: shortened(item, p.reverse.Change), Ref: p.reverse.Ref,
	}
	// Where names are proved, whoever asks for the revert is its author, and somebody else accepts it.
	if tx.Roles == nil {
		done.Worker = cmp.Or(p.author, lease.WorkerFor(tx.Agent))
	}
	completed := item.Clone()
	if err := completed.CompleteRevert(done); err != nil {
		return lease.AsError(err).Message, nil
	}
	switch refusal, err := tx.Objections(completed, lease.Ready, lease.Completed); {
	case err != nil:
		return "", err
	case refusal != nil:
		return refusal.Message, nil
	}
	*item = *completed
	tx.MoveRef(gitstore.RefUpdate{Ref: done.Ref, New: gitstore.Hash(done.Change.Commit), AnyOld: true})
	return "", nil
}

// holdDependents blocks the first waiting item on each way on from landed work; the rest wait for those. Work that is
// under way or done is held when it comes to land.
func holdDependents(tx *engine.Tx, landed, revert *lease.Item) ([]string, error) {
	by, err := board.RevertedByItem(tx.Find, revert)
	if err != nil {
		return nil, err
	}
	held, seen := []string{}, set.Of([]string{landed.ID()})
	for queue := []*lease.Item{landed}; len(queue) > 0; queue = queue[1:] {
		ids, err := tx.Dependents(queue[0].ID())
		if err != nil {
			return nil, err
		}
		epic, err := board.EpicOf(tx.Find, queue[0])
		if err != nil {
			return nil, err
		}
		if epic != nil && epic.Status().Delivered() {
			ids = append(ids, epic.ID())
		}
		for _, id := range ids {
			item, err := tx.Get(id)
			switch {
			case err != nil:
				return nil, err
			case !seen.Add(id) || item.Status() == lease.Cancelled || item.Status() == lease.Superseded:
			case !item.Status().Waiting():
				queue = append(queue, item)
			default:
				reason := board.RevertReason(id, board.RevertWords(landed.ID(), by))
				if err := item.Block(
					lease.Blocker{Code: board.BlockerReverted, Severity: "high", Summary: reason},
				); err != nil {
					return nil, err
				}
				tx.Save(item)
				held = append(held, id)
			}
		}
	}
	return held, nil
}

// releaseHeld lifts the blockers that name an item as a revert, once it is cancelled or undone. That waives nothing, so
// work that another revert still affects is held again when it starts or lands.
func releaseHeld(tx *engine.Tx, revert *lease.Item) error {
	if revert.Reverts == "" {
		return nil
	}
	by, err := board.RevertedByItem(tx.Find, revert)
	if err != nil {
		return err
	}
	var held []string
	for _, status := range []lease.Status{lease.Blocked, lease.RequiresAttention} {
		err := tx.Scan(status, func(row *board.Row) bool {
			if slices.Contains(row.BlockerCodes, board.BlockerReverted) {
				held = append(held, row.ID)
			}
			return true
		})
		if err != nil {
			return err
		}
	}
	namesRevert := func(b lease.Blocker) bool {
		return b.Code == board.BlockerReverted && strings.Contains(b.Summary, board.RevertWords(revert.Reverts, by))
	}
	for _, id := range held {
		item, err := tx.Get(id)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(item.Blockers, namesRevert) {
			item.Blockers = slices.DeleteFunc(slices.Clone(item.Blockers), namesRevert)
			item.UpdateStatus()
			tx.Save(item)
		}
	}
	return nil
}

// replayedRevert decides a revert again. Its reverse is the one that was stored, since git may answer otherwise by now.
func replayedRevert(tx *engine.Tx, req RevertRequest) (*RevertResult, error) {
	stored, err := tx.ReplayedItem(tx.Replaying.MainItem())
	if err != nil {
		return nil, err
	}
	landed, err := landedRound(tx.View, req.ID)
	if err != nil {
		return nil, err
	}
	p := &plannedRevert{
		landed: landed, draft: revertDraft(stored.ID(), landed, req.Reason),
		reverse: &engine.Reverse{Branch: stored.WorkItem.Branch},
	}
	if done := stored.Completion; done != nil {
		p.reverse.Change, p.reverse.Ref, p.author = done.Change, done.Ref, done.Worker
	} else {
		obstacle := strings.TrimPrefix(stored.WorkItem.Summary, p.draft.WorkItem.Summary+beforeObstacle)
		p.reverse.Obstacle = strings.TrimSuffix(obstacle, ".")
	}
	return p.store(tx)
}

// Render writes the result for people.
func (r *RevertResult) Render(pg *ui.Page) {
	state := ", which waits for an agent"
	if r.WorkItem.Status == lease.Completed {
		state = ", completed with the reverse of " + r.Reverts
	}
	pg.Done(ui.Plain("Created "), ui.Strong(r.WorkItem.ID), ui.Plain(state))
	if len(r.Held) > 0 {
		pg.Say(ui.Plain("Held until acop unblock: " + pg.Some(r.Held, ", ")))
	}
	if r.WorkItem.Status == lease.Completed {
		pg.Suggest("Read it", ui.Command("diff", r.WorkItem.ID))
	}
	pg.Suggest("Take it to the branch", ui.Command("ship"))
}
