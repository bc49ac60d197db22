package ship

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
)

// A survey reads at most this many of the ready and of the blocked items that it has no use for, so that its cost does not grow with the plan.
const surveyed = 50

// survey is the board at one commit, as one run sees it.
type survey struct {
	engine.Reply
	tip string
	// claimable, reviewable and accepted are what the stages could take.
	claimable, reviewable, accepted []string
	// unseen counts further items that a claim may get.
	unseen int
	// leased has the run's turns whose leases are on the board, and abandoned the leases of this clone that nobody uses.
	leased    map[int]bool
	abandoned []held
	// underWay says that somebody is doing something after which the run may have more to do.
	underWay bool
	needs    []Wait

	atWork, inReview, readyTotal, blockedTotal, landed int
}

// held is a lease on an item's work, or on its review.
type held struct {
	stage           stage
	itemID, leaseID string
}

func (s *survey) abandonedIDs() (ids []string) {
	for _, h := range s.abandoned {
		ids = append(ids, h.leaseID)
	}
	return ids
}

// survey looks at the last state seen. A final one lists under needs all that has not landed.
func (r *run) survey(ctx context.Context, final bool) (*survey, error) {
	tree, _, err := r.Worker.Store().LastSeen()
	if err != nil {
		return nil, engine.Explain(err)
	}
	return engine.AnswerAt(ctx, r.Worker, tree, func(v *engine.View) (*survey, error) {
		s := &surveyor{survey: &survey{tip: string(tree.Commit()), leased: map[int]bool{}}, run: r, v: v, final: final}
		for _, look := range []func() error{s.held, s.ready, s.completed, s.delivered, s.blocked} {
			if err := look(); err != nil {
				return nil, err
			}
		}
		// Work outside a narrowed run matters only while some of its own may be waiting for that.
		s.underWay = s.underWay || (s.othersAtWork && s.readyTotal+s.blockedTotal > 0)
		return s.survey, nil
	})
}

type surveyor struct {
	*survey
	run    *run
	v      *engine.View
	final  bool
	grants []*lease.Grant
	// othersAtWork says that an item is held which the run's label and parent leave out.
	othersAtWork bool
}

// need lists an item that only a person can move.
func (s *surveyor) need(id, reason string) { s.needs = append(s.needs, Wait{id, reason}) }

// left lists an item that needs nobody as long as the run goes on.
func (s *surveyor) left(id, reason string) {
	if s.final {
		s.need(id, reason)
	}
}

func (s *surveyor) list(req engine.ListRequest, statuses ...lease.Status) ([]*lease.Item, int, error) {
	narrowed := engine.Narrowed(s.run.Label, s.run.Parent)
	if narrowed.Statuses = statuses; !s.final {
		narrowed.Limit = req.Limit
	}
	return s.v.List(narrowed)
}

// hold notes a live lease that bears a mark.
func (s *surveyor) hold(h held, mark string) {
	s.underWay = true
	number, ours := s.run.record.turnOf(mark)
	if _, running := s.run.turns.running[number]; ours && running {
		s.leased[number] = true
	} else if ours || s.run.record.died(mark) {
		s.abandoned = append(s.abandoned, h)
	}
}

func (s *surveyor) held() (err error) {
	if s.grants, err = s.v.LiveGrants(); err != nil {
		return err
	}
	items, _, err := s.list(engine.ListRequest{}, lease.Claimed, lease.InProgress)
	ours := set.By(items, (*lease.Item).ID)
	for _, grant := range s.grants {
		if s.run.narrowed() && !ours[grant.Claim.WorkItemID] {
			s.othersAtWork = true
			continue
		}
		s.atWork++
		s.hold(held{working, grant.Claim.WorkItemID, grant.Claim.ID}, grant.Intent.ID)
		s.left(grant.Claim.WorkItemID, "is held by "+grant.Claim.Worker)
	}
	return err
}

func (s *surveyor) ready() error {
	items, total, err := s.list(engine.ListRequest{Limit: surveyed + s.run.Jobs}, lease.Ready)
	for _, item := range items {
		w := &item.WorkItem
		if cmp.Or(w.TargetAgent, s.v.Agent) != s.v.Agent {
			s.need(w.ID, "is meant for "+w.TargetAgent)
			continue
		}
		s.left(w.ID, cmp.Or(s.run.refusals[working], "is ready for the next run"))
		if !slices.ContainsFunc(s.grants, func(grant *lease.Grant) bool { return grant.Overlap(w.Paths, w.Symbols) != "" }) {
			s.claimable = append(s.claimable, w.ID)
		}
	}
	s.readyTotal, s.unseen = total, total-len(items)
	return err
}

func (s *surveyor) completed() error {
	items, total, err := s.list(engine.ListRequest{}, lease.Completed)
	s.inReview = total
	for _, item := range items {
		id := item.ID()
		switch arg := text.ShellWord(id); {
		case item.Review.Live(s.v.Now):
			s.hold(held{reviewing, id, engine.ReviewID(item)}, item.Review.IntentID)
			s.left(id, "is being reviewed by "+item.Review.Reviewer)
		case s.run.Review == "":
			s.underWay = true
			s.need(id, "awaits review: acop diff "+arg+", then accept or reject it")
		case item.Review.SetAside():
			s.need(id, "its reviews gave no verdict: acop notes "+arg+", then accept or reject it")
		default:
			s.reviewable = append(s.reviewable, id)
			s.left(id, cmp.Or(s.run.refusals[reviewing], "awaits review, which this run could not give"))
		}
	}
	return err
}

func (s *surveyor) delivered() error {
	items, _, err := s.list(engine.ListRequest{}, lease.Accepted)
	if err != nil {
		return err
	}
	for _, item := range items {
		if item.Imported {
			continue
		}
		s.accepted = append(s.accepted, item.ID())
		if setback := s.run.unlandable[item.ID()]; setback.Stuck {
			s.need(item.ID(), setback.Reason)
		} else {
			s.left(item.ID(), cmp.Or(setback.Reason, "is accepted, and has not landed"))
		}
	}
	if s.run.narrowed() {
		return s.otherEpics()
	}
	s.landed, err = s.v.Count(lease.Consumed)
	return err
}

// otherEpics lets a narrowed run land every finished epic. One has no code, and what comes after it cannot land first.
func (s *surveyor) otherEpics() error {
	items, _, err := s.v.List(engine.ListRequest{Statuses: []lease.Status{lease.Accepted}})
	if err != nil {
		return err
	}
	ours := set.Of(s.accepted)
	for _, item := range items {
		if item.FinishedAsEpic() && !ours[item.ID()] {
			s.accepted = append(s.accepted, item.ID())
		}
	}
	landed := engine.Narrowed(s.run.Label, s.run.Parent)
	landed.Statuses, landed.Limit = []lease.Status{lease.Consumed}, 1
	_, s.landed, err = s.v.List(landed)
	return err
}

func (s *surveyor) blocked() error {
	items, total, err := s.list(engine.ListRequest{Limit: surveyed}, lease.RequiresAttention, lease.Blocked)
	if err != nil {
		return err
	}
	s.blockedTotal = total
	for _, item := range items {
		var reasons []string
		report := s.left
		if item.Status() == lease.RequiresAttention {
			reasons, report = append(reasons, "requires attention"), s.need
		}
		for _, blocker := range s.v.Explained(item, item.Blocking()) {
			if engine.IsQuestion(blocker) {
				blocker.Summary = "waits for acop answer " + text.ShellWord(item.ID()) + " TEXT: " + blocker.Summary
			}
			reasons = append(reasons, blocker.Summary)
			if engine.NeedsPerson(item, blocker) {
				report = s.need
			}
		}
		report(item.ID(), text.Shorten(cmp.Or(strings.Join(reasons, "; "), "is blocked"), longestReason))
	}
	// A claim lifts this blocker where the landing came just before it.
	unlanded, _, err := s.v.List(engine.ListRequest{BlockerCode: board.BlockerUnlanded, Statuses: []lease.Status{lease.Blocked}, Limit: 1})
	if len(s.accepted) == 0 {
		s.unseen += len(unlanded)
	}
	return err
}

const longestReason = 1000
