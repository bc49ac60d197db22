package audit

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"acop/gitstore"
	"acop/internal/board"
	"acop/internal/set"
	"acop/lease"
)

func (s *step) item(change gitstore.Change) error {
	was, is, err := decoded(s, change, (*board.View).DecodeItem)
	switch {
	case err != nil:
		return err
	case is == nil:
		return errors.New("a work item was removed")
	case was == nil:
		return cmp.Or(s.created(is), s.dependencies(nil, is), s.inLane(nil, is))
	case was.Status().Terminal():
		return fmt.Errorf("the item was %s, which is final", was.Status())
	}
	return cmp.Or(s.holding(was, is), s.moved(was, is), s.reviewed(was, is), s.redefined(was, is), s.dependencies(was, is), s.inLane(was, is))
}

func (s *step) created(item *lease.Item) error {
	if s.is("reject", "supersede") {
		if err := s.copied(item); err != nil {
			return err
		}
	}
	return firstBroken(
		rule{!s.is("create", "import", "reject", "supersede", "edit"), "this verb creates no item"},
		rule{item.ClaimID != "" || item.FencingToken != 0 || item.Completion != nil || item.Acceptance != nil || item.SupersededBy != "",
			"a new item has a claim, a completion, an acceptance or a successor"},
		rule{item.Imported && !s.is("import"), "only import brings in finished work"},
		rule{!item.Imported && !lease.CanMove("", item.Status()), "a new item cannot be " + string(item.Status())},
	)
}

// copied checks that a successor takes over all that its predecessor was and waited for.
func (s *step) copied(item *lease.Item) error {
	earlier, err := s.after.Item(item.Supersedes)
	if err != nil || earlier == nil {
		return cmp.Or(err, errors.New("the new item supersedes none"))
	}
	want := earlier.Successor(item.ID(), s.Agent, s.At)
	if want.WorkItem.Status = item.Status(); s.is("supersede") {
		want.WorkItem.Title = item.WorkItem.Title
	}
	same := reflect.DeepEqual(want.WorkItem, item.WorkItem) && want.SameTerms(item) && want.Lane == item.Lane &&
		want.ReviewAtAcceptance == item.ReviewAtAcceptance && len(difference(want, item)) == 0
	return cmp.Or(
		firstBroken(rule{earlier.SupersededBy != item.ID() || !same, "the new item is not a copy of the one that it supersedes"}),
		s.dependencies(want, item),
	)
}

// succeeded reports whether this verb may hand an item over to its successor. Only a
// producer's may choose one that exists, which can be accepted work.
func (s *step) succeeded(was, is *lease.Item) bool {
	successor, err := s.after.Item(is.SupersededBy)
	existed, unreadable := board.ItemVersion(s.before.Tree, is.SupersededBy)
	if err != nil || unreadable != nil || successor == nil || !is.KeepsLane(successor) {
		return false
	}
	if s.is("supersede") {
		return successor.Status() != lease.Superseded && successor.Status() != lease.Cancelled
	}
	return s.is("reject") && (was.Status() == lease.Completed || was.Status() == lease.Accepted) && existed == "" && successor.Supersedes == is.ID()
}

// holding checks that the item and its claims change together.
func (s *step) holding(was, is *lease.Item) error {
	granted := is.ClaimID != "" && is.ClaimID != was.ClaimID
	if was.ClaimID != "" && was.ClaimID != is.ClaimID {
		if ended, err := s.after.Lookup(board.EndedPath(was.ClaimID)); ended == "" {
			return cmp.Or(err, errors.New("the item left its claim without ending it"))
		}
	}
	if _, err := s.after.GrantOf(is); err != nil {
		return err
	}
	token := was.FencingToken
	if granted {
		token++
	}
	offered := was.Status() == lease.Ready || was.Status().Held()
	return firstBroken(
		rule{is.FencingToken != token, "the fencing token must rise by one with each grant, and only then"},
		rule{was.ClaimID == is.ClaimID && !slices.Equal(was.PastClaims, is.PastClaims), "the item's past claims were changed"},
		rule{granted && (!offered || len(was.Blocking()) > 0), "the item was claimed while it was not ready"},
	)
}

// moved checks the status against the protocol's table, and against the verb.
func (s *step) moved(was, is *lease.Item) error {
	from, to := was.Status(), is.Status()
	if from.Held() && was.ClaimID != is.ClaimID && to != lease.Completed {
		from = lease.Ready // The end of a claim puts the item back on offer first.
	}
	if from == to {
		return nil
	}
	// Completing a fresh claim passes through in_progress.
	if !lease.CanMove(from, to) && (from != lease.Claimed || to != lease.Completed) {
		return fmt.Errorf("%s cannot become %s", was.Status(), to)
	}
	var allowed bool
	switch to {
	case lease.Claimed:
		allowed = s.is("claim")
	case lease.InProgress:
		holder, err := s.after.GrantOf(is)
		allowed = err == nil && s.is("heartbeat", "renew") && holder.Claim.Worker == s.Agent
	case lease.Completed:
		allowed = s.is("complete")
	case lease.Accepted:
		allowed = s.is("accept") && is.Acceptance != nil
	case lease.Consumed:
		allowed = s.is("consume")
	case lease.Cancelled:
		allowed = s.is("cancel")
	case lease.Superseded:
		allowed = s.succeeded(was, is)
	default:
		allowed = (from != lease.RequiresAttention || s.is("unblock")) && (to != lease.Blocked || len(is.Blocking()) > 0)
	}
	if !allowed {
		return fmt.Errorf("this commit cannot take the item from %s to %s", was.Status(), to)
	}
	return s.after.CheckPolicyGates(is, from, s.At)
}

// reviewed checks the completion and the acceptance, which are written once each.
func (s *step) reviewed(was, is *lease.Item) error {
	becomes := func(status lease.Status) bool { return is.Status() == status && was.Status() != status }
	switch {
	case becomes(lease.Completed):
		ended, err := s.after.Grant(was.ClaimID)
		if err != nil || ended == nil || is.Completion == nil {
			return cmp.Or(err, errors.New("the item was completed without a claim"))
		}
		return cmp.Or(s.trespass(is), firstBroken(
			rule{is.Completion.Worker != s.Agent || is.Completion.ClaimID != was.ClaimID || ended.Claim.Status != lease.ClaimReleased,
				"the completion is not by the claim's holder"},
			rule{len(was.Blocking()) > 0, "the item was completed while blocked"},
			rule{is.CheckEvidence(is.Completion.Evidence) != nil, "the item was completed without its evidence"},
			rule{is.Acceptance != nil, "the item was accepted as it was completed"},
		))
	case !reflect.DeepEqual(was.Completion, is.Completion):
		return errors.New("the completion was changed")
	case becomes(lease.Accepted) && is.Acceptance != nil:
		policy, err := s.before.PolicyInForce()
		return cmp.Or(err, was.Clone().Accept(is.Acceptance, policy),
			firstBroken(rule{is.Acceptance.Agent != s.Agent, "the acceptance names " + is.Acceptance.Agent}))
	case !reflect.DeepEqual(was.Acceptance, is.Acceptance):
		return errors.New("the acceptance was changed")
	}
	return nil
}

func (s *step) trespass(item *lease.Item) error {
	if item.Completion == nil {
		return nil
	}
	err := item.CheckTrespass(item.Completion.Change, s.Agent, s.before.ActiveGrants, s.At)
	if lease.HasCode(err, lease.CodeClaimConflict) {
		// A comparison that was given up is no evidence of damage.
		found := lease.AsError(err).Details
		if rival, err := s.before.Grant(found.CurrentClaimID); rival == nil || !lease.Covers(rival.Paths, found.Overlap) {
			return err
		}
	}
	return err
}

// redefined checks what the item says, as against where it stands.
func (s *step) redefined(was, is *lease.Item) error {
	described := is.WorkItem
	described.Status = was.Status()
	same := reflect.DeepEqual(was.WorkItem, described) && was.SameTerms(is) &&
		reflect.DeepEqual(was.Operations, is.Operations) && reflect.DeepEqual(was.Artifacts, is.Artifacts)
	raised, cleared := difference(is, was), difference(was, is)
	if s.is("accept") && is.Status() == lease.Accepted {
		cleared = slices.DeleteFunc(cleared, func(b lease.Blocker) bool { return b.Code == lease.BlockerReview })
	}
	plans := s.is("create", "import", "edit")
	unclaimed := was.Status().Waiting() || (was.Status().Held() && is.Status().Waiting())
	return firstBroken(
		rule{!same && !plans, "this verb does not change what an item says"},
		rule{!unclaimed && !was.SameTerms(is), "the paths, symbols, requirements or kind changed after the item was claimed"},
		rule{len(raised) > 0 && !plans && !s.is("block"), "this verb raises no blocker"},
		rule{len(cleared) > 0 && !s.is("unblock"), "this verb resolves no blocker"},
		rule{!slices.Equal(was.Resolved, is.Resolved) && !s.is("unblock", "accept"), "this verb resolves no blocker"},
		rule{was.ReviewAtAcceptance != is.ReviewAtAcceptance && (is.ReviewAtAcceptance || !s.is("block")), "a review blocker was put off"},
		rule{was.Imported != is.Imported || was.Supersedes != is.Supersedes || was.WorkItem.Producer != is.WorkItem.Producer,
			"the item's origin was changed"},
		rule{is.SupersededBy != "" && is.Status() != lease.Superseded, "the item has a successor but is not superseded"},
	)
}

// difference returns the blockers of a, other than derived ones, that b lacks.
func difference(a, b *lease.Item) []lease.Blocker {
	inB := set.Of(b.Blockers)
	return slices.DeleteFunc(slices.Clone(a.Blockers), func(x lease.Blocker) bool { return a.Derives(x) || b.Derives(x) || inB[x] })
}

// dependencies checks that the item waits for exactly the upstream work that is not delivered.
func (s *step) dependencies(was, is *lease.Item) error {
	if was != nil && slices.Equal(was.After, is.After) && slices.Equal(was.Blockers, is.Blockers) {
		return nil
	}
	after, awaited := set.Of(is.After), set.By(is.Blockers, func(b lease.Blocker) string { return b.DependsOn })
	if was != nil && !s.is("create", "import", "edit") {
		for _, id := range was.After {
			current, _, err := board.Current(s.after.Item, id)
			if err != nil || (!after[id] && !after[current] && current != is.ID()) {
				return cmp.Or(err, fmt.Errorf("the dependency on %s was dropped", id))
			}
		}
		if len(is.After) > len(was.After) && !s.is("block") {
			return errors.New("this verb adds no dependency")
		}
	}
	if !is.Status().Open() {
		return nil
	}
	for _, id := range is.After {
		upstream, err := s.after.Item(id)
		if err != nil {
			return err
		}
		if !awaited[id] && (upstream == nil || !upstream.Status().Delivered()) {
			return fmt.Errorf("the item does not wait for %s, which is not accepted", id)
		}
	}
	invented := slices.ContainsFunc(is.Blockers, func(b lease.Blocker) bool { return b.DependsOn != "" && !after[b.DependsOn] })
	return firstBroken(rule{invented, "the item waits for work that is not upstream of it"})
}
