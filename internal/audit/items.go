package audit

import (
	"errors"
	"reflect"
	"slices"

	"acop/internal/board"
	"acop/internal/set"
	"acop/lease"
)

type itemChange = Change[lease.Item]

var items = &Files[lease.Item]{
	Path: board.ItemsDir, Code: "illegal_item_change", Decode: (*board.View).DecodeItem,
	Added: creation,
	Changed: slices.Concat(holding, unlessUnclaimed(statusChange...), unlessUnclaimed(review...), reviewLease,
		definition, pauses, attempts, costs, pullRequest),
	Present: slices.Concat(ahead, dependencies, epics, undo),
	Removed: Forbidden[lease.Item]("item-kept", "a work item was removed"),
}

var creation = []Invariant[lease.Item]{
	Needs[lease.Item]("creation-verb", "this verb creates no item", Plans, Rejects, Supersedes),
	Check("successor-copy", copied),
	Never("item-fresh", "a new item has a claim, a completion, an acceptance or a successor", func(c *itemChange) bool {
		return c.Is.ClaimID != "" || c.Is.FencingToken != 0 ||
			((c.Is.Completion != nil || c.Is.Acceptance != nil) && !epicEnds(c) && !startsRevert(c)) ||
			c.Is.Checkpoint != nil || c.Is.Review != nil || c.Is.LandedIn != "" || c.Is.SupersededBy != "" ||
			c.Is.LandingChecks != nil
	}),
	Never("item-untried", "a new item has attempts or a hold", func(c *itemChange) bool {
		return len(c.Is.Attempts) > 0 || c.Is.DroppedFailures != 0 || c.Is.Hold != nil ||
			c.Is.DroppedCost != (lease.Cost{}) || !c.Is.Unpaid.IsZero()
	}),
	firstPause,
	firstPullRequest,
	Never("import-verb", "only import brings in finished work", func(c *itemChange) bool {
		return c.Is.Imported && !c.May(ImportsDone)
	}),
	Check("first-status", func(c *itemChange) error {
		spared := c.Is.Imported || epicEnds(c) || startsRevert(c)
		return ErrorIf(!spared && !lease.CanMove("", c.Is.Status()), "a new item cannot be %s", c.Is.Status())
	}),
}

// copied checks that a successor takes over all that its predecessor was and waited for.
func copied(c *itemChange) error {
	if c.May(Plans) {
		return nil
	}
	item, earlier := c.Is, c.item(c.Is.Supersedes)
	if earlier == nil {
		return errors.New("the new item supersedes none")
	}
	want := earlier.Successor(item.ID(), c.Agent, c.At)
	want.WorkItem.Status = item.Status()
	if c.May(Supersedes) {
		want.WorkItem.Title = item.WorkItem.Title
	}
	same := reflect.DeepEqual(want.WorkItem, item.WorkItem) && want.SameTerms(item) && want.Lane == item.Lane &&
		want.ReviewAtAcceptance == item.ReviewAtAcceptance && len(difference(want, item)) == 0 &&
		want.Parent == item.Parent && want.FoundIn == item.FoundIn && slices.Equal(want.Labels, item.Labels) &&
		slices.Equal(want.Children, item.Children)
	if earlier.SupersededBy != item.ID() || !same {
		return errors.New("the new item is not a copy of the one that it supersedes")
	}
	return c.keepsUpstream(want, item)
}

// holding is that an item and its claims change together.
var holding = []Invariant[lease.Item]{
	Check("item-final", func(c *itemChange) error {
		return ErrorIf(c.Was.Status().Terminal() && !onlyPays(c) && !onlyRemembers(c),
			"the item was %s, which is final", c.Was.Status())
	}),
	Never("claim-ended", "the item left its claim without ending it", func(c *itemChange) bool {
		return c.Was.ClaimID != "" && c.Was.ClaimID != c.Is.ClaimID && !c.has(c.After, board.EndedPath(c.Was.ClaimID))
	}),
	Check("claim-exists", func(c *itemChange) error {
		_, err := c.After.GrantOf(c.Is)
		return err
	}),
	Never("fencing-token", "the fencing token must rise by one with each grant, and only then",
		func(c *itemChange) bool {
			rise := c.Is.FencingToken - c.Was.FencingToken
			return (granted(c) && rise != 1) || (!granted(c) && rise != 0)
		}),
	Never("past-claims", "the item's past claims were changed", func(c *itemChange) bool {
		return c.Was.ClaimID == c.Is.ClaimID && !slices.Equal(c.Was.PastClaims, c.Is.PastClaims)
	}),
	Never("checkpoint-by-holder", "the checkpoint was not made by the holder, with a renewal",
		func(c *itemChange) bool {
			if reflect.DeepEqual(c.Was.Checkpoint, c.Is.Checkpoint) {
				return false
			}
			holder := c.grant(c.After, c.Is.ClaimID)
			return !c.May(Renews) || holder == nil || holder.Claim.Worker != c.Agent || c.Is.Checkpoint == nil ||
				c.Is.Checkpoint.Worker != c.Agent
		}),
	Never("claimed-ready", "the item was claimed while it was not ready", func(c *itemChange) bool {
		offered := c.Was.Status() == lease.Ready || c.Was.Status().Held() ||
			(c.Was.Status() == lease.Blocked && goesAhead(c))
		stands := func(b lease.Blocker) bool { return !isWaived(c, b) }
		return granted(c) && (!offered || slices.ContainsFunc(c.Was.Blocking(), stands))
	}),
}

// onlyRemembers reports whether an import has changed nothing but what the item remembers of its task.
func onlyRemembers(c *itemChange) bool {
	is := *c.Is
	is.Task = c.Was.Task
	return c.May(FollowsPlan) && c.After.ListsAttempts() && reflect.DeepEqual(c.Was, &is)
}

func granted(c *itemChange) bool { return c.Is.ClaimID != "" && c.Is.ClaimID != c.Was.ClaimID }

var statusChange = []Invariant[lease.Item]{
	Check("status-table", func(c *itemChange) error {
		from, to := Statuses(c)
		// Completing a fresh claim passes through in_progress.
		legal := from == to || lease.CanMove(from, to) || (from == lease.Claimed && to == lease.Completed)
		return ErrorIf(!legal, "%s cannot become %s", c.Was.Status(), to)
	}),
	Check("status-verb", func(c *itemChange) error {
		from, to := Statuses(c)
		return ErrorIf(from != to && !mayMove(c, from, to), "this commit cannot take the item from %s to %s",
			c.Was.Status(), to)
	}),
}

// Statuses returns the move that a changed item has made.
func Statuses(c *Change[lease.Item]) (from, to lease.Status) {
	from, to = c.Was.Status(), c.Is.Status()
	if from.Held() && c.Was.ClaimID != c.Is.ClaimID && to != lease.Completed {
		from = lease.Ready // The end of a claim puts the item back on offer first.
	}
	if from == lease.Blocked && goesAhead(c) {
		from = lease.Ready // The completion of its upstream work has resolved its blockers, for this claim.
	}
	return from, to
}

func mayMove(c *itemChange, from, to lease.Status) bool {
	switch to {
	case lease.Claimed:
		return c.May(Claims)
	case lease.InProgress:
		holder := c.grant(c.After, c.Is.ClaimID)
		return c.May(Reports) && holder != nil && holder.Claim.Worker == c.Agent
	case lease.Completed:
		return c.May(Completes)
	case lease.Accepted:
		return c.May(Accepts) && c.Is.Acceptance != nil
	case lease.Consumed:
		return c.May(Consumes)
	case lease.Cancelled:
		return c.May(Cancels)
	case lease.Superseded:
		return mayHandOver(c, from)
	default:
		return (from != lease.RequiresAttention || c.May(Unblocks)) && (to != lease.Blocked || len(c.Is.Blocking()) > 0)
	}
}

// mayHandOver lets only a producer's verb choose a successor that exists, which can be accepted work.
func mayHandOver(c *itemChange, from lease.Status) bool {
	successor := c.item(c.Is.SupersededBy)
	if successor == nil || !c.Is.KeepsLane(successor) {
		return false
	}
	if c.May(Supersedes) {
		return successor.Status() != lease.Superseded && successor.Status() != lease.Cancelled
	}
	fresh := !c.has(c.Before, board.ItemPath(successor.ID())) && successor.Supersedes == c.Is.ID()
	return c.May(Rejects) && (from == lease.Completed || from == lease.Accepted) && fresh
}

// review is about the completion and the acceptance, which are written once each.
var review = []Invariant[lease.Item]{
	Never("completion-by-holder", "the completion is not by the claim's holder", func(c *itemChange) bool {
		if !becomes(c, lease.Completed) {
			return false
		}
		ended, done := c.grant(c.After, c.Was.ClaimID), c.Is.Completion
		return ended == nil || done == nil || done.Worker != c.Agent || done.ClaimID != c.Was.ClaimID ||
			ended.Claim.Status != lease.ClaimReleased
	}),
	Never("completion-ref", "the completion names a ref that is not its item's, or no commit for it",
		func(c *itemChange) bool {
			done := c.Is.Completion
			return becomes(c, lease.Completed) && done != nil && done.Ref != "" &&
				(done.Change == nil || !board.IsWorkRef(done.Ref, c.Is.ID()))
		}),
	Check("completion-trespass", trespass),
	Check("completion-due", func(c *itemChange) error {
		if !becomes(c, lease.Completed) {
			return nil
		}
		if len(c.Was.Blocking()) > 0 {
			return c.Was.Refuse("completed")
		}
		return c.Is.CheckEvidence(c.Is.Completion.Evidence)
	}),
	Never("completion-final", "the completion was changed", func(c *itemChange) bool {
		return !becomes(c, lease.Completed) && !reflect.DeepEqual(c.Was.Completion, c.Is.Completion)
	}),
	Check("acceptance-allowed", func(c *itemChange) error {
		if !becomes(c, lease.Accepted) {
			return nil
		}
		return c.Was.Clone().Accept(c.Is.Acceptance, c.policy())
	}),
	Check("gates-kept", func(c *itemChange) error {
		if becomes(c, lease.Accepted) {
			return c.Before.CheckAcceptor(c.Is.Acceptance.Agent, c.Was)
		}
		return c.After.CheckReplan(c.Was, c.Is, c.Agent, c.Roles)
	}),
	Never("acceptance-own", "the acceptance names another agent", func(c *itemChange) bool {
		return becomes(c, lease.Accepted) && c.Is.Acceptance.Agent != c.Agent
	}),
	Never("landing-by-consume", "only consuming an item says where it landed", func(c *itemChange) bool {
		return c.Was.LandedIn != c.Is.LandedIn && !becomes(c, lease.Consumed)
	}),
	Never("checked-by-landing", "only landing says which checks passed there", func(c *itemChange) bool {
		lands := c.May(Lands) && becomes(c, lease.Consumed)
		return !lands && !reflect.DeepEqual(c.Was.LandingChecks, c.Is.LandingChecks)
	}),
	Never("acceptance-final", "the acceptance was changed", func(c *itemChange) bool {
		return !becomes(c, lease.Accepted) && !reflect.DeepEqual(c.Was.Acceptance, c.Is.Acceptance)
	}),
}

func becomes(c *itemChange, status lease.Status) bool {
	return c.Is.Status() == status && c.Was.Status() != status
}

func trespass(c *itemChange) error {
	if !becomes(c, lease.Completed) {
		return nil
	}
	err := c.Is.CheckTrespass(c.Is.Completion.Change, c.Agent, c.Before.ActiveGrants, c.At)
	if lease.HasCode(err, lease.CodeClaimConflict) {
		// A comparison that was given up is no evidence of damage.
		found := lease.AsError(err).Details
		if rival := c.grant(c.Before, found.CurrentClaimID); rival == nil || !lease.Covers(rival.Paths, found.Overlap) {
			return nil
		}
	}
	return err
}

// definition is about what an item says, as against where it stands.
var definition = []Invariant[lease.Item]{
	Never("edit-verb", "this verb does not change what an item says", func(c *itemChange) bool {
		described := c.Is.WorkItem
		described.Status = c.Was.Status()
		return !c.May(Plans) && (!reflect.DeepEqual(c.Was.WorkItem, described) || !c.Was.SameTerms(c.Is) ||
			!reflect.DeepEqual(c.Was.Operations, c.Is.Operations) ||
			!reflect.DeepEqual(c.Was.Artifacts, c.Is.Artifacts))
	}),
	Never("task-verb", "only import changes an item's task", func(c *itemChange) bool {
		return !c.May(FollowsPlan) && !reflect.DeepEqual(c.Was.Task, c.Is.Task)
	}),
	Never("terms-fixed", "the paths, symbols, requirements or kind changed after the item was claimed",
		func(c *itemChange) bool {
			unclaimed := c.Was.Status().Waiting() || (c.Was.Status().Held() && c.Is.Status().Waiting())
			return !unclaimed && !c.Was.SameTerms(c.Is)
		}),
	Never("block-verb", "this verb raises no blocker", func(c *itemChange) bool {
		return !c.May(Plans, Blocks) && len(difference(c.Is, c.Was)) > 0
	}),
	Never("block-open", "work that is done was blocked", func(c *itemChange) bool {
		return !c.Was.Status().Open() && len(c.Is.Blockers) > len(c.Was.Blockers)
	}).Since(2),
	Never("unblock-verb", "this verb resolves no blocker", func(c *itemChange) bool {
		accepts := c.May(Accepts) && c.Is.Status() == lease.Accepted
		cleared := slices.ContainsFunc(difference(c.Was, c.Is), func(b lease.Blocker) bool {
			return (!accepts || b.Code != lease.BlockerReview) && (!c.May(Consumes) || !board.IsUnlanded(b)) &&
				(!c.May(FollowsPlan) || !b.OfPlan()) && (!c.May(Cancels, Consumes) || b.Code != board.BlockerReverted)
		})
		return !c.May(Unblocks) && !overrules(c) &&
			(cleared || (!c.May(Accepts) && !slices.Equal(c.Was.Resolved, c.Is.Resolved)))
	}),
	Never("review-not-deferred", "a review blocker was put off", func(c *itemChange) bool {
		return c.Was.ReviewAtAcceptance != c.Is.ReviewAtAcceptance && (c.Is.ReviewAtAcceptance || !c.May(Blocks))
	}),
	Never("origin-fixed", "the item's origin was changed", func(c *itemChange) bool {
		return c.Was.Imported != c.Is.Imported || c.Was.Supersedes != c.Is.Supersedes ||
			c.Was.WorkItem.Producer != c.Is.WorkItem.Producer
	}),
	Never("successor-status", "the item has a successor but is not superseded", func(c *itemChange) bool {
		return c.Is.SupersededBy != "" && c.Is.Status() != lease.Superseded
	}),
}

// difference returns the blockers of a, other than derived ones, that b lacks.
func difference(a, b *lease.Item) []lease.Blocker {
	inB := set.Of(b.Blockers)
	return slices.DeleteFunc(slices.Clone(a.Blockers), func(x lease.Blocker) bool {
		return a.Derives(x) || b.Derives(x) || inB[x]
	})
}
