package verbs

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"acop/internal/board"
	"acop/internal/engine"
	"acop/internal/set"
	"acop/internal/text"
	"acop/lease"
)

// NeedKind says why an item needs a person.
type NeedKind string

// The kinds of need, most pressing first.
const (
	NeedAnswer   NeedKind = "question"
	NeedDecision NeedKind = "set_aside"
	NeedLanding  NeedKind = "cannot_land"
	NeedResume   NeedKind = "paused"
	NeedReview   NeedKind = "review"
)

// Need is an item that waits for a person.
type Need struct {
	Kind  NeedKind `json:"kind"`
	ID    string   `json:"work_item_id"`
	Title string   `json:"title"`
	// Reason is the question, or why the item waits.
	Reason string `json:"reason"`
	// Hint is the command that moves the item on.
	Hint string `json:"hint"`
}

// Only an item's file says that its review is set aside. A limited status reads this many, and more only to fill its
// list.
const reviewsSearched = 200

// NeedsPerson reports whether a blocker stays until somebody acts on it.
func NeedsPerson(item *lease.Item, blocker lease.Blocker) bool {
	return !board.IsUnlanded(blocker) && (!item.Derives(blocker) || blocker.SuggestedResolution != "")
}

// InReviewElsewhere is why an item that was imported as completed waits.
const InReviewElsewhere = "was imported while in review, and its change is not on this board"

func noVerdict(review *lease.Review) string {
	return fmt.Sprintf("%d runs of its review gave no verdict", review.Undecided)
}

func whyAside(blockers []lease.Blocker) string {
	var reasons []string
	for _, blocker := range blockers {
		reasons = append(reasons, blocker.Summary)
	}
	return cmp.Or(strings.Join(reasons, "; "), "requires attention")
}

// needOf returns what an item needs from a person. Its kind is empty if that is nothing.
func needOf(v *engine.View, item *lease.Item) Need {
	need := func(kind NeedKind, reason, command string) Need {
		return Need{
			kind,
			item.ID(),
			item.WorkItem.Title,
			reason,
			"acop " + fmt.Sprintf(command, text.ShellWord(item.ID())),
		}
	}
	if slices.ContainsFunc(item.Blockers, IsWithdrawn) || item.HeldByPlan() {
		return Need{}
	}
	if item.IsPaused() {
		return need(NeedResume, "paused by "+item.Pause.Agent, "resume %s")
	}
	if item.Hold != nil && item.Status() == lease.Accepted {
		return need(NeedLanding, item.Hold.Reason, "land %s")
	}
	if item.Hold != nil {
		return need(NeedDecision, item.Hold.Reason, "show %s")
	}
	if item.AwaitsRepair() {
		return need(NeedLanding, "its checks fail on the branch before any of the work; repair the branch", "notes %s")
	}
	if item.Status() == lease.Completed {
		switch {
		case item.Review.Live(v.Now):
			return Need{}
		case item.Review.SetAside():
			return need(NeedDecision, noVerdict(item.Review), "accept %s")
		case item.Completion != nil:
			return need(NeedReview, "completed by "+item.Completion.Worker, "accept %s")
		}
		return need(NeedDecision, InReviewElsewhere, "reject %s --reason TEXT")
	}
	stored := item.Blocking()
	blockers, remedy := v.Explained(item, stored), ""
	for i, blocker := range blockers {
		// Only acop's own suggestion is a command. A stored one is somebody's text.
		if blocker.SuggestedResolution != stored[i].SuggestedResolution {
			remedy = cmp.Or(remedy, blocker.SuggestedResolution)
		}
	}
	blockers = slices.DeleteFunc(blockers, func(b lease.Blocker) bool { return !NeedsPerson(item, b) })
	questions := slices.DeleteFunc(slices.Clone(blockers), func(b lease.Blocker) bool { return !IsQuestion(b) })
	switch {
	case len(questions) > 0:
		return need(NeedAnswer, whyAside(questions), "answer %s TEXT")
	case remedy != "":
		return Need{NeedDecision, item.ID(), item.WorkItem.Title, whyAside(blockers), remedy}
	case len(blockers) > 0 || item.Status() == lease.RequiresAttention:
		return need(NeedDecision, whyAside(blockers), "unblock %s")
	}
	return Need{}
}

// needs lists what waits for a person, at most limit of each kind, and says whether there is more.
func needs(v *engine.View, limit int) (all []Need, more bool, err error) {
	asked, stopped, completed, err := mayNeedPerson(v)
	if err != nil {
		return nil, false, err
	}
	searched := 0
	if limit > 0 {
		searched = max(limit, reviewsSearched)
	}
	if completed, err = bottomFirst(v, completed, searched); err != nil {
		return nil, false, err
	}
	var held []string
	for _, status := range []lease.Status{lease.Accepted, lease.Ready} {
		err := v.ScanNow(status, func(row *board.Row) bool {
			if slices.Contains(row.BlockerCodes, board.HoldCode) {
				held = append(held, row.ID)
			}
			return true
		})
		if err != nil {
			return nil, false, err
		}
	}
	found := map[NeedKind][]Need{}
	for _, group := range []struct {
		ids     []string
		fills   NeedKind
		atLeast int
	}{{asked, NeedAnswer, 0}, {stopped, NeedDecision, 0}, {held, NeedLanding, 0}, {completed, NeedReview, reviewsSearched}} {
		for i, id := range group.ids {
			if limit > 0 && i >= group.atLeast && len(found[group.fills]) > limit {
				break
			}
			item, err := v.Get(id)
			if err != nil {
				return nil, false, err
			}
			need, err := stackNeed(v, item, needOf(v, item))
			if err != nil {
				return nil, false, err
			}
			if need.Kind != "" {
				found[need.Kind] = append(found[need.Kind], need)
			}
		}
	}
	spent, err := outOfBudget(v, limit)
	if err != nil {
		return nil, false, err
	}
	found[NeedDecision] = append(found[NeedDecision], spent...)
	for _, kind := range []NeedKind{NeedAnswer, NeedDecision, NeedLanding, NeedResume, NeedReview} {
		kept, omitted := firstOf(found[kind], limit)
		all, more = append(all, kept...), more || omitted > 0
	}
	return engine.OrEmpty(all), more, nil
}

// outOfBudget lists the ready items whose budget is spent. With a limit, it looks at the best few hundred.
func outOfBudget(v *engine.View, limit int) (spent []Need, err error) {
	funds, err := ReadFunds(v)
	if err != nil || funds.ItemBudget.IsZero() {
		return nil, err
	}
	ready := engine.ListRequest{Statuses: []lease.Status{lease.Ready}}
	if limit > 0 {
		ready.Limit = reviewsSearched
	}
	items, _, err := v.List(ready)
	for _, item := range items {
		switch _, err := funds.itemLeft(v, item); {
		case IsItemBudgetSpent(err):
			hint := lease.AsError(err).Details.Hint
			spent = append(spent, Need{NeedDecision, item.ID(), item.WorkItem.Title, err.Error(), hint})
		case err != nil:
			return nil, err
		}
	}
	return spent, err
}

// mayNeedPerson asks the index for the items worth reading, which spares those that only wait for other work.
func mayNeedPerson(v *engine.View) (asked, stopped, completed []string, err error) {
	raised := func(code string) bool {
		return !slices.Contains(
			[]string{lease.BlockerDependency, board.BlockerUnlanded, lease.BlockerChildren, lease.BlockerEpic},
			code,
		)
	}
	var epics, waiting []string
	for _, status := range []lease.Status{lease.RequiresAttention, lease.Blocked, lease.InProgress, lease.Claimed, lease.Completed} {
		err := v.ScanNow(status, func(row *board.Row) bool {
			switch {
			case status == lease.Completed:
				completed = append(completed, row.ID)
			case slices.Contains(row.BlockerCodes, BlockerQuestion):
				asked = append(asked, row.ID)
			case status == lease.RequiresAttention || slices.ContainsFunc(row.BlockerCodes, raised):
				stopped = append(stopped, row.ID)
			case len(row.BlockerCodes) > 0:
				if waiting = append(waiting, row.ID); slices.Contains(row.BlockerCodes, lease.BlockerChildren) {
					epics = append(epics, row.ID)
				}
			}
			return true
		})
		if err != nil {
			return nil, nil, nil, err
		}
	}
	stranded, err := leftByCancelled(v, waiting, epics)
	return asked, append(stopped, stranded...), completed, err
}

// leftByCancelled returns those of the waiting items whose epic, upstream item or every child was cancelled. It reads
// only the index.
func leftByCancelled(v *engine.View, waiting, epics []string) ([]string, error) {
	if len(waiting) == 0 {
		return nil, nil
	}
	var cancelled []string
	err := v.ScanNow(lease.Cancelled, func(row *board.Row) bool {
		cancelled = append(cancelled, row.ID)
		return true
	})
	if err != nil || len(cancelled) == 0 {
		return nil, err
	}
	left := set.Set[string]{}
	for _, id := range cancelled {
		children, err := v.Below(id)
		if err != nil {
			return nil, err
		}
		dependents, err := v.Dependents(id)
		if err != nil {
			return nil, err
		}
		for _, other := range slices.AppendSeq(dependents, maps.Keys(children)) {
			left.Add(other)
		}
	}
	for _, id := range epics {
		children, err := v.Below(id)
		if err != nil {
			return nil, err
		}
		if engine.ProgressOf(children).Total == 0 {
			left.Add(id)
		}
	}
	return slices.DeleteFunc(waiting, func(id string) bool { return !left[id] }), nil
}

// BlockerFollowUp holds work that an agent has proposed, until a person wants it done.
const BlockerFollowUp = "x.acop.follow_up"

// IsFollowUp reports whether a blocker has that code.
func IsFollowUp(blocker lease.Blocker) bool { return blocker.Code == BlockerFollowUp }

// BlockerWithdrawn holds work whose issue is closed, or has lost its label, until the issue is back.
const BlockerWithdrawn = "x.acop.issue_withdrawn"

// IsWithdrawn reports whether a blocker has that code.
func IsWithdrawn(blocker lease.Blocker) bool { return blocker.Code == BlockerWithdrawn }
