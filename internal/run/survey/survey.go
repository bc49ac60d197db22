// Package survey is the one read from which a runner plans: what is on offer, what is under way, and what is left.
package survey

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"acop/internal/board"
	"acop/internal/engine"
	"acop/internal/set"
	"acop/internal/text"
	"acop/lease"
	"acop/verbs"
)

var ownVerbs engine.Table

// Extension adds the verb.
var Extension = engine.Extension{Verbs: &ownVerbs}

// Survey is the verb. It never answers from a stale board.
var Survey = engine.Define(&ownVerbs, survey, engine.Row{
	Name: "survey", Route: "GET survey", Summary: "What a runner could take, and what it would wait for",
})

// Request narrows a survey to the work of one run.
type Request struct {
	Label  string `json:"label,omitempty"`
	Parent string `json:"parent,omitempty"`
	Branch string `json:"target_branch,omitempty"`
	Repo   string `json:"target_repo_id,omitempty"`
	// For is a second name whose work the caller takes.
	For string `json:"also_for,omitempty"`
	// Ahead is that of the run's claims.
	Ahead int `json:"ahead,omitempty"`
	// InTurn is that of the run's claims.
	InTurn bool `json:"in_turn,omitempty"`
	// ReviewRoom says that the run's claims keep room in the budget for reviews.
	ReviewRoom bool `json:"review_room,omitempty"`
	// Limit bounds the ready and the blocked items that are read, so that the cost does not grow with the plan.
	// With zero, all are read, and Opening is worked out.
	Limit int `json:"limit,omitempty"`
}

// Snapshot is the board at one commit, as one run sees it.
type Snapshot struct {
	engine.Reply
	Tip string `json:"tip"`
	// Paused says that the whole board is. Nothing is on offer then.
	Paused bool `json:"paused,omitempty"`
	// Pauses counts the items in Left that a pause of their own, or of an epic, holds.
	Pauses int `json:"pauses,omitempty"`
	// Claimable, Reviewable and Accepted are what the stages could take.
	Claimable  []string `json:"claimable,omitempty"`
	Reviewable []string `json:"reviewable,omitempty"`
	Accepted   []string `json:"accepted,omitempty"`
	// Unread counts further items that a claim may get.
	Unread int `json:"unread,omitempty"`
	// Claims and Reviews are the live leases on the run's items.
	Claims  []Lease `json:"claims,omitempty"`
	Reviews []Lease `json:"reviews,omitempty"`
	// OthersAtWork says that an item is held which the request leaves out.
	OthersAtWork bool `json:"others_at_work,omitempty"`
	// Queued says that an item waits its turn behind work that somebody holds or reviews.
	Queued bool `json:"queued,omitempty"`
	// Opening says that work which is held or in review will unblock some of the run's.
	Opening bool `json:"opening,omitempty"`
	// BehindReviews says that nothing is claimable, and that something would be if the run went ahead.
	BehindReviews bool `json:"behind_reviews,omitempty"`
	// Left lists the items that are not on their branch.
	Left   []Left `json:"left,omitempty"`
	Counts Counts `json:"counts"`
	Budget Budget `json:"budget,omitzero"`
}

// Budget is where the day's budget stands. Items that it cannot cover are neither claimable nor reviewable.
type Budget struct {
	verbs.Funds
	// Refusal is set if the day's budget cannot cover a run on one of the items.
	Refusal *lease.Error `json:"refusal,omitempty"`
	// Awaited says that an item waits for what live runs may give back.
	Awaited bool `json:"awaited,omitempty"`
	// Spent says that no run can start, and that no live run may give some back.
	Spent bool `json:"spent,omitempty"`
}

// WaitsForBudget is the reason of an item that is left because the day's budget cannot cover a run on it.
const WaitsForBudget = "needs more than is left of the daily budget"

// Lease is a live claim or review.
type Lease struct {
	ItemID string `json:"work_item_id"`
	ID     string `json:"lease_id"`
	Holder string `json:"holder"`
	// Intent is the holder's own name for the request.
	Intent string `json:"intent_id,omitempty"`
}

// Left is an item that is not on its branch, and why.
type Left struct {
	ID          string       `json:"work_item_id"`
	Status      lease.Status `json:"status"`
	Reason      string       `json:"reason"`
	NeedsPerson bool         `json:"needs_person,omitempty"`
	// Queued says that its pull request waits for other work on the board.
	Queued bool `json:"queued,omitempty"`
	// Hold is the code of its hold, and Branch the one that it targets, if it has them.
	Hold   string `json:"hold,omitempty"`
	Branch string `json:"target_branch,omitempty"`
}

// Counts is the number of the run's items in some statuses.
type Counts struct {
	Ready     int `json:"ready"`
	Blocked   int `json:"blocked"`
	Completed int `json:"completed"`
	Landed    int `json:"landed"`
}

const longestReason = 1000

func survey(ctx context.Context, b *engine.Board, req Request) (*Snapshot, error) {
	return engine.ReadFresh(ctx, b, req.answer)
}

// Seen is the survey of the last state that a clone has seen. It makes no connection.
func Seen(ctx context.Context, b *engine.Board, req Request) (*Snapshot, error) {
	tree, _, err := b.Store().LastSeen()
	if err != nil {
		return nil, engine.Explain(err)
	}
	return engine.AnswerAt(ctx, b, tree, req.answer)
}

func (req Request) answer(v *engine.View) (*Snapshot, error) {
	s := &surveyor{Snapshot: &Snapshot{Tip: string(v.Commit())}, req: req, v: v, queue: verbs.NewQueue(v)}
	looks := []func() error{s.funds, s.held, s.ready, s.completed, s.accepted, s.blocked, s.behindReviews, s.landed}
	for _, look := range looks {
		if err := look(); err != nil {
			return nil, err
		}
	}
	if err := s.heedPauses(); err != nil {
		return nil, err
	}
	budget := &s.Budget
	budget.Spent = !s.Paused && budget.Refusal != nil && budget.Reserved.IsZero() &&
		len(s.Claimable)+len(s.Reviewable) == 0
	return s.Snapshot, nil
}

type surveyor struct {
	*Snapshot
	req    Request
	v      *engine.View
	grants []*lease.Grant
	// ahead holds the blocked items that are on offer.
	ahead set.Set[string]
	queue *verbs.Queue
}

func (s *surveyor) narrowed() bool { return s.req.Label+s.req.Parent+s.req.Branch+s.req.Repo != "" }

func (s *surveyor) list(limit int, statuses ...lease.Status) ([]*lease.Item, int, error) {
	filter := engine.Narrowed(s.req.Label, s.req.Parent)
	filter.Branch, filter.Repo, filter.Statuses, filter.Limit = s.req.Branch, s.req.Repo, statuses, limit
	return s.v.List(filter)
}

func (s *surveyor) leave(item *lease.Item, needsPerson bool, reason string) {
	left := Left{
		ID: item.ID(), Status: item.Status(), Reason: text.Shorten(reason, longestReason), NeedsPerson: needsPerson,
		Queued: item.PullRequest != nil && item.PullRequest.Queued, Branch: item.WorkItem.Branch,
	}
	if item.Hold != nil {
		left.Hold = item.Hold.Code
	}
	s.Left = append(s.Left, left)
}

// waits reports whether an item has to let other work go first. If so, it leaves the item with the reason.
func (s *surveyor) waits(item *lease.Item, wait *verbs.Wait) bool {
	if wait != nil {
		s.Queued = s.Queued || wait.Attended
		s.leave(item, false, wait.Reason)
	}
	return wait != nil
}

func (s *surveyor) isForCaller(item *lease.Item) bool {
	target := item.WorkItem.TargetAgent
	return target == "" || target == s.v.Agent || target == s.req.For
}

func (s *surveyor) funds() (err error) {
	var room *verbs.ReviewRoom
	if s.req.ReviewRoom {
		room = &verbs.ReviewRoom{Label: s.req.Label, Parent: s.req.Parent}
	}
	s.Budget.Funds, err = verbs.ReadFundsFor(s.v, room)
	return err
}

// covered reports whether the budgets let a run start on an item. If not, it leaves the item with the reason.
func (s *surveyor) covered(item *lease.Item) (bool, error) {
	_, err := s.Budget.Cover(s.v, item)
	switch {
	case verbs.IsBudgetSpent(err):
		s.Budget.Refusal = lease.AsError(err)
		s.Budget.Awaited = !s.Budget.Reserved.IsZero()
		s.leave(item, false, WaitsForBudget)
	case verbs.IsItemBudgetSpent(err):
		// A run whose command has ended the lease by itself is about to pay.
		ledger, failure := s.v.Ledger()
		if failure != nil {
			return false, failure
		}
		paying := slices.ContainsFunc(ledger.Reservations, func(r lease.Reservation) bool {
			return s.v.Now.Before(r.Until) && (r.ItemID == item.ID() || r.ItemID == item.Supersedes)
		})
		s.Budget.Awaited = s.Budget.Awaited || paying
		s.leave(item, !paying, err.Error()+": acop config item-budget AMOUNT")
	default:
		return err == nil, err
	}
	return false, nil
}

func (s *surveyor) held() (err error) {
	if s.grants, err = s.v.LiveGrants(); err != nil {
		return err
	}
	items, _, err := s.list(0, lease.Claimed, lease.InProgress)
	if err != nil {
		return err
	}
	ours := set.By(items, (*lease.Item).ID)
	for _, grant := range s.grants {
		claim := grant.Claim
		if !ours[claim.WorkItemID] {
			s.OthersAtWork = true
			continue
		}
		s.Claims = append(s.Claims, Lease{claim.WorkItemID, claim.ID, claim.Worker, grant.Intent.ID})
		s.Left = append(s.Left, Left{ID: claim.WorkItemID, Status: lease.Claimed, Reason: "is held by " + claim.Worker})
	}
	return nil
}

func (s *surveyor) ready() error {
	items, total, err := s.list(s.req.Limit, lease.Ready)
	if err != nil {
		return err
	}
	items, err = s.withAhead(items)
	total += len(s.ahead)
	for _, item := range items {
		work := &item.WorkItem
		if !s.isForCaller(item) {
			s.leave(item, true, "is meant for "+work.TargetAgent)
			continue
		}
		if covered, err := s.covered(item); err != nil {
			return err
		} else if !covered {
			continue
		}
		if s.req.InTurn {
			turn, err := s.queue.TurnOf(item, s.req.Ahead)
			if err != nil {
				return err
			}
			if s.waits(item, turn.Wait) {
				continue
			}
		}
		s.leave(item, false, "is ready for the next run")
		overlaps := func(grant *lease.Grant) bool { return grant.Overlap(work.Paths, work.Symbols) != "" }
		if !slices.ContainsFunc(s.grants, overlaps) {
			s.Claimable = append(s.Claimable, work.ID)
		}
	}
	s.Counts.Ready, s.Unread = total, total-len(items)
	return err
}

func (s *surveyor) completed() error {
	items, total, err := s.list(0, lease.Completed)
	s.Counts.Completed = total
	for _, item := range items {
		review, arg := item.Review, text.ShellWord(item.ID())
		below, stranded, err := verbs.StackRefusal(s.v, item)
		switch {
		case err != nil:
			return err
		case review.Live(s.v.Now):
			s.Reviews = append(s.Reviews, Lease{item.ID(), verbs.ReviewID(item), review.Reviewer, review.IntentID})
			s.leave(item, false, "is being reviewed by "+review.Reviewer)
		case item.ReviewedElsewhere():
			s.leave(item, true, verbs.InReviewElsewhere+"; to have it built here: acop reject "+arg+" --reason TEXT")
		case item.Hold != nil:
			s.leave(item, true, item.Hold.Reason)
		case below != nil:
			s.leave(item, stranded, strings.TrimPrefix(below.Message, item.ID()+" ")+": "+below.Details.Hint)
		case review.SetAside():
			s.leave(item, true, "its reviews gave no verdict: acop notes "+arg+", then accept or reject it")
		default:
			if covered, err := s.covered(item); err != nil {
				return err
			} else if !covered {
				continue
			}
			s.Reviewable = append(s.Reviewable, item.ID())
			s.leave(item, false, "awaits review: acop diff "+arg+", then accept or reject it")
		}
	}
	return err
}

func (s *surveyor) accepted() error {
	items, _, err := s.list(0, lease.Accepted)
	if err != nil {
		return err
	}
	for _, item := range items {
		if item.Imported {
			continue
		}
		wait, err := s.queue.LandingWait(item)
		if err != nil {
			return err
		}
		if s.waits(item, wait) {
			continue
		}
		s.Accepted = append(s.Accepted, item.ID())
		if item.Hold != nil {
			s.leave(item, true, item.Hold.Reason)
		} else {
			s.leave(item, false, "is accepted, and has not landed")
		}
	}
	if !s.narrowed() {
		return nil
	}
	// A narrowed run lands every finished epic. One has no code, and what comes after it cannot land first.
	items, _, err = s.v.List(engine.ListRequest{Statuses: []lease.Status{lease.Accepted}})
	for _, item := range items {
		if item.FinishedAsEpic() && !slices.Contains(s.Accepted, item.ID()) {
			s.Accepted = append(s.Accepted, item.ID())
		}
	}
	return err
}

func (s *surveyor) landed() (err error) {
	if s.narrowed() {
		_, s.Counts.Landed, err = s.list(1, lease.Consumed)
	} else {
		s.Counts.Landed, err = s.v.Count(lease.Consumed)
	}
	return err
}

func (s *surveyor) blocked() error {
	items, total, err := s.list(s.req.Limit, lease.RequiresAttention, lease.Blocked)
	if err != nil {
		return err
	}
	s.Counts.Blocked = total - len(s.ahead)
	for _, item := range items {
		if s.ahead[item.ID()] {
			continue
		}
		if slices.ContainsFunc(item.Blockers, verbs.IsFollowUp) || item.HeldByPlan() ||
			slices.ContainsFunc(item.Blockers, verbs.IsWithdrawn) {
			s.Counts.Blocked-- // It is no run's work until a person says so.
			continue
		}
		s.leaveBlocked(item)
	}
	if s.req.Limit == 0 {
		if s.Opening, err = s.anyOpening(items); err != nil {
			return err
		}
	}
	// A claim lifts this blocker where the landing came just before it.
	waiting := engine.ListRequest{BlockerCode: board.BlockerUnlanded, Statuses: []lease.Status{lease.Blocked}, Limit: 1}
	unlanded, _, err := s.v.List(waiting)
	if len(s.Accepted) == 0 {
		s.Unread += len(unlanded)
	}
	return err
}

func (s *surveyor) leaveBlocked(item *lease.Item) {
	var reasons []string
	needsPerson := item.Status() == lease.RequiresAttention
	if needsPerson {
		reasons = append(reasons, "requires attention")
	}
	for _, blocker := range s.v.Explained(item, item.Blocking()) {
		if verbs.IsQuestion(blocker) {
			blocker.Summary = "waits for acop answer " + text.ShellWord(item.ID()) + " TEXT: " + blocker.Summary
		}
		reasons = append(reasons, blocker.Summary)
		needsPerson = needsPerson || verbs.NeedsPerson(item, blocker)
	}
	s.leave(item, needsPerson, cmp.Or(strings.Join(reasons, "; "), "is blocked"))
}
