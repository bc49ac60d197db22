package deliver

import (
	"slices"
	"strings"

	"acop/internal/host"
	"acop/lease"
)

// GateStatus names the status that acop posts on a request's head.
const GateStatus = "acop/gate"

// action is one step on a request. Each can be taken again after a kill.
type action int

const (
	doWait action = iota
	doOpen
	doNoteClosed
	doReplace
	doTakePush
	doRevoke
	doCompletePush
	doAccept
	doConsume
	doReturnFault
	doReturnFeedback
	doPush
	doRetarget
	doAnswer
	doPassGate
	doMerge
)

// decision is the next step. One that waits says for what, and who can end the wait.
type decision struct {
	action   action
	waitsFor string
	// queued is a wait for other work on the board, and stuck one for a person there. Any other is for the host.
	queued, stuck bool
	// gated says that the request may be merged as far as acop is concerned.
	gated bool
}

// standing is all that decides a request's next step.
type standing struct {
	item   *lease.Item
	record lease.PullRequest
	// request is nil while the record has no number.
	request *host.Request
	// tip is that of the request's branch, or "". target is where the item lands.
	tip, target string
	paused      string

	// The rest is known only of a round that is completed. waits and stuck are as in a unit.
	hasCode, landed bool
	waits           string
	stuck           bool
	// base is the branch that the request is to be based on, and below the item whose branch that is, if any.
	base, below string
	// faulty says that the change cannot go on that base, and fits that the head is just the change on a commit of it.
	faulty, fits bool
	// level says that the head has the base's newest commit.
	level bool
	votes
}

// votes is what people with write access, and checks, say of a request.
type votes struct {
	// approver has approved the change that the head holds, and objector still asks for changes.
	approver, objector string
	// objections and failures have not started a round yet.
	objections []host.Review
	failures   []failure
}

// holdsRound reports whether the branch was last given the item's present round.
func (s *standing) holdsRound() bool {
	change := changeOf(s.item)
	return s.record.Round == s.item.ID() && (!s.record.Taking || change == nil || change.Commit == s.record.Head)
}

// isDue reports whether the round is far enough to go to the host.
func (s *standing) isDue() bool {
	return s.item.Status() == lease.Accepted || (s.item.Status() == lease.Completed && s.record.HostReviews)
}

func (s *standing) is(state host.State) bool { return s.request != nil && s.request.State == state }

func queuedBehind(what string) decision { return decision{waitsFor: what, queued: true} }

// next decides from state alone, so it does not matter what happened while nobody looked.
func next(s *standing) decision {
	switch {
	case s.paused != "":
		return queuedBehind(s.paused)
	case s.record.Head != "" && s.request == nil:
		return decision{action: doOpen}
	case s.landed && s.item.Status() == lease.Accepted:
		return decision{action: doConsume}
	case s.is(host.Merged):
		return nextOnceMerged(s)
	case s.is(host.Closed):
		return nextOnceClosed(s)
	case s.request != nil && s.tip != "" && s.tip != s.record.Head && !s.item.Status().Held():
		return decision{action: doTakePush}
	case s.item.IsTaking() && s.item.Status() == lease.Ready:
		return decision{action: doCompletePush}
	case s.item.Status().Open():
		return queuedBehind("its next round")
	case !s.isDue():
		return queuedBehind("its review")
	case s.waits != "":
		return decision{waitsFor: s.waits, queued: true, stuck: s.stuck}
	case (!s.hasCode || s.landed) && s.item.Status() == lease.Completed:
		return decision{waitsFor: "acop accept, since it has no change for a request to show", stuck: true}
	case !s.hasCode:
		return decision{action: doConsume}
	case s.faulty && s.below != "":
		// The request below may only be behind the branch that this work began on.
		return queuedBehind(s.below + " to be merged")
	case s.faulty:
		return decision{action: doReturnFault}
	case !s.holdsRound() || !s.fits || (s.request.Readiness == host.Behind && !s.level):
		return decision{action: doPush}
	}
	return nextOnceCurrent(s)
}

func nextOnceMerged(s *standing) decision {
	switch status := s.item.Status(); {
	case s.landed:
		return decision{action: doAccept}
	case status.Held() && !s.item.IsTaking():
		return decision{action: doRevoke}
	case !s.holdsRound() || s.request.Head != s.record.Head:
		return decision{action: doTakePush}
	case status == lease.Ready:
		return decision{action: doCompletePush}
	case status.Open():
		return queuedBehind("its next round")
	case s.request.Base != s.target:
		return queuedBehind(s.request.Base + ", into which it was merged, to reach " + s.target)
	}
	return decision{stuck: true, waitsFor: "a person: it was merged, but its change is not on " + s.target +
		"; bring the change there, or acop cancel the item"}
}

func nextOnceClosed(s *standing) decision {
	switch {
	case !s.isDue():
		return queuedBehind("its next round")
	case s.record.ClosedIn == "":
		return decision{action: doNoteClosed}
	case s.record.ClosedIn != s.item.ID():
		return decision{action: doReplace}
	}
	return decision{stuck: true, waitsFor: "a person: it was closed; reopen it, acop reject the item " +
		"for another round with a new request, or acop cancel the item"}
}

// nextOnceCurrent is for an open request whose head holds the round.
func nextOnceCurrent(s *standing) decision {
	request := s.request
	gated := s.below == "" && s.item.Status() == lease.Accepted
	switch {
	case request.Base != s.base:
		return decision{action: doRetarget}
	case len(s.record.Unanswered) > 0:
		return decision{action: doAnswer}
	case request.Head != s.record.Head:
		return decision{waitsFor: "the host to see its new head", gated: gated}
	case len(s.objections)+len(s.failures) > 0:
		return decision{action: doReturnFeedback}
	case s.item.Status() == lease.Completed && s.approver != "" && s.objector == "":
		return decision{action: doAccept}
	case s.below != "" && s.item.Status() == lease.Accepted:
		return queuedBehind(s.below + " to be merged")
	case gated && gateOf(request) != host.Passed:
		return decision{action: doPassGate}
	}
	if what := lacks(request, s.votes); what != "" {
		return decision{waitsFor: what, gated: gated}
	}
	return decision{action: doMerge}
}

// lacks says what an open request needs on the host before acop merges it, or returns "".
func lacks(request *host.Request, v votes) string {
	var needs []string
	switch {
	case v.objector != "":
		needs = append(needs, v.objector+" to review it again")
	case v.approver == "":
		needs = append(needs, "an approval")
	}
	for _, check := range request.Checks {
		switch {
		case check.Optional || check.Name == GateStatus:
		case check.State == host.Pending:
			needs = append(needs, "the check "+check.Name)
		case check.State == host.Failed:
			needs = append(needs, "another run of the check "+check.Name)
		}
	}
	slices.Sort(needs)
	switch {
	case request.Readiness == host.Queued:
		return "the host's merge queue"
	case len(needs) > 0:
		return strings.Join(needs, " and ")
	case request.Readiness != host.Ready:
		return hostsRules
	}
	return ""
}

const hostsRules = "the host to find its rules met"

// gateOf returns the state of acop's own status on a request's head, or "".
func gateOf(request *host.Request) host.CheckState {
	at := slices.IndexFunc(request.Checks, func(c host.Check) bool { return c.Name == GateStatus })
	if at < 0 {
		return ""
	}
	return request.Checks[at].State
}
