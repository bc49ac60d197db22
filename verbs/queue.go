package verbs

import (
	"cmp"
	"fmt"
	"slices"

	"acop/internal/board"
	"acop/internal/engine"
	"acop/internal/set"
	"acop/lease"
)

// Queue says who goes first among items that touch the same files. It serves one view of the board.
//
// A round that follows a conflict has a place: the files of the change that conflicted, in the order in which such
// rounds were made. The place holds others up only while the round is claimed or in review. Before that the round has
// no start that a landing could spoil, and afterwards others can start from it. Neither a claim nor a review waits for
// a landing, so the waits cannot form a circle.
type Queue struct {
	v *engine.View
	// unlanded and claimed are nil until they are needed.
	unlanded []board.Unlanded
	claimed  []*lease.Item
	upstream map[string]*upstreamWork
}

// NewQueue reads nothing until it is asked.
func NewQueue(v *engine.View) *Queue { return &Queue{v: v, upstream: map[string]*upstreamWork{}} }

// Wait is the work that an item has to let go first.
type Wait struct {
	Reason string
	// Attended says that somebody holds that work, or its review.
	Attended bool
}

// Turn is what a claim on an item would come to.
type Turn struct {
	// StartsOn lists the unlanded work that the item takes on as upstream.
	StartsOn []string
	// Wait is set if starting now would risk a conflict.
	Wait *Wait
}

// place is a conflict round, and the files that it is expected to change.
type place struct {
	round *lease.Item
	files []string
}

// upstreamWork is all the unlanded work that an item comes after, however indirectly.
type upstreamWork struct {
	ids set.Set[string]
	// open says that some of it is not even completed, so the item may have long to wait.
	open bool
}

// TurnOf works out what a ready item would start from, and what it had better wait for.
// ahead is [ClaimRequest.Ahead].
func (q *Queue) TurnOf(item *lease.Item, ahead int) (turn Turn, err error) {
	if item.IsTaking() {
		return Turn{
			Wait: &Wait{Reason: "takes what is on its pull request's branch, with no agent", Attended: true},
		}, nil
	}
	own, err := q.placeOf(item)
	if err != nil || (own == nil && len(item.WorkItem.Paths) == 0) {
		return turn, err
	}
	if item.Checkpoint != nil {
		turn.StartsOn = slices.Clone(item.StartsOn) // Resumed work stays on its start.
	}
	before, err := q.workBefore(item, own)
	if err != nil {
		return turn, err
	}
	for _, other := range before {
		covered, err := q.v.MayBuildOn(other, ahead)
		if err != nil {
			return turn, err
		}
		if other.Status() == lease.Accepted || covered {
			if !slices.Contains(turn.StartsOn, other.ID()) {
				turn.StartsOn = append(turn.StartsOn, other.ID())
			}
			continue
		}
		moves, err := q.isMoving(other)
		if err != nil {
			return turn, err
		}
		if moves && turn.Wait == nil {
			turn.Wait = q.waitFor(other)
		}
	}
	return turn, nil
}

// workBefore returns the changes on an item's declared paths and, if it has a place, the other rounds that have one on
// the same files. It leaves out the item's own dependents.
func (q *Queue) workBefore(item *lease.Item, own *place) ([]*lease.Item, error) {
	found, err := q.changesOn(item.WorkItem.Paths)
	if err != nil {
		return nil, err
	}
	if own != nil {
		places, err := q.placesOn(own.files)
		if err != nil {
			return nil, err
		}
		for _, other := range places {
			if other.round.Status() == lease.Accepted || !overtakes(item, other.round) {
				found = append(found, other.round)
			}
		}
	}
	var before []*lease.Item
	for _, other := range found {
		related, err := q.isRival(other, item)
		if err != nil {
			return nil, err
		}
		if related {
			before = append(before, other)
		}
	}
	return before, nil
}

// LandingWait returns the place that an accepted item has to let go first, or nil.
func (q *Queue) LandingWait(item *lease.Item) (*Wait, error) {
	if item.Completion == nil {
		return nil, nil
	}
	places, err := q.placesOn(item.Completion.Change.Paths())
	if err != nil || len(places) == 0 {
		return nil, err
	}
	own, err := q.placeOf(item)
	if err != nil {
		return nil, err
	}
	for _, other := range places {
		round := other.round
		if round.Status() == lease.Accepted || overtakes(item, round) || (own != nil && byAge(item, round) < 0) {
			continue
		}
		related, err := q.isRival(round, item)
		if err != nil {
			return nil, err
		}
		moves, err := q.isMoving(round)
		if err != nil {
			return nil, err
		}
		if related && moves {
			return q.waitFor(round), nil
		}
	}
	return nil, nil
}

// InLandingOrder sorts accepted items: urgent work, then conflict rounds, which have lost one race already, and then
// the rest by priority. Equals keep their order.
func (q *Queue) InLandingOrder(items []*lease.Item) error {
	ranks := map[string]int{}
	for _, item := range items {
		own, err := q.placeOf(item)
		if err != nil {
			return err
		}
		rank := 2 * slices.Index(lease.Priorities(), item.WorkItem.Priority)
		if own != nil {
			rank = min(rank-1, 1)
		}
		ranks[item.ID()] = rank
	}
	slices.SortStableFunc(items, func(a, b *lease.Item) int { return ranks[a.ID()] - ranks[b.ID()] })
	return nil
}

// overtakes reports whether an item is urgent, and a round is not.
func overtakes(item, round *lease.Item) bool {
	urgent := lease.Priorities()[0]
	return item.WorkItem.Priority == urgent && round.WorkItem.Priority != urgent
}

func byAge(a, b *lease.Item) int {
	return cmp.Or(a.WorkItem.CreatedAt.Compare(b.WorkItem.CreatedAt), cmp.Compare(a.ID(), b.ID()))
}

func (q *Queue) waitFor(other *lease.Item) *Wait {
	if other.Status().Held() {
		return &Wait{fmt.Sprintf("waits for %s, which is resolving a conflict in the same files", other.ID()), true}
	}
	reason := fmt.Sprintf("waits for the review of %s, which changes the same files", other.ID())
	return &Wait{reason, other.Review.Live(q.v.Now)}
}

// isRival reports whether other is for the same branch as an item, and is not built on it.
func (q *Queue) isRival(other, item *lease.Item) (bool, error) {
	theirs, ours := &other.WorkItem, &item.WorkItem
	if theirs.ID == ours.ID || theirs.Branch != ours.Branch || theirs.Repo != ours.Repo {
		return false, nil
	}
	upstream, err := q.upstreamOf(other)
	return err == nil && !upstream.ids[ours.ID], err
}

// isMoving reports whether claimed or completed work can get as far as its acceptance with no more than a review.
func (q *Queue) isMoving(item *lease.Item) (bool, error) {
	if item.Hold != nil || item.Review.SetAside() || len(item.Blocking()) > 0 {
		return false, nil
	}
	paused, err := board.PauseOf(q.v.Peek, item)
	if paused != nil || err != nil {
		return false, err
	}
	upstream, err := q.upstreamOf(item)
	return err == nil && !upstream.open, err
}

func (q *Queue) upstreamOf(item *lease.Item) (*upstreamWork, error) {
	if known := q.upstream[item.ID()]; known != nil {
		return known, nil
	}
	work := &upstreamWork{ids: set.Set[string]{}}
	for next := []*lease.Item{item}; len(next) > 0; next = next[1:] {
		implied, err := board.Implied(q.v.Peek, next[0])
		if err != nil {
			return nil, err
		}
		for _, named := range slices.Concat(next[0].Upstream(), implied) {
			id, upstream, err := board.Current(q.v.Peek, named)
			if err != nil {
				return nil, err
			}
			if upstream != nil && !upstream.Status().Terminal() && work.ids.Add(id) {
				work.open = work.open || upstream.Status().Open()
				next = append(next, upstream)
			}
		}
	}
	q.upstream[item.ID()] = work
	return work, nil
}

// placeOf returns nil for a round that no conflict has made.
func (q *Queue) placeOf(round *lease.Item) (*place, error) {
	if round.Supersedes == "" {
		return nil, nil
	}
	earlier, err := q.v.Peek(round.Supersedes)
	if earlier == nil || !earlier.Conflicted() {
		return nil, err
	}
	if round.Completion != nil {
		return &place{round, round.Completion.Change.Paths()}, nil
	}
	return &place{round, earlier.Completion.Change.Paths()}, nil
}

// placesOn returns the places of the claimed, completed and accepted rounds that touch any of the files, oldest first.
func (q *Queue) placesOn(files []string) ([]*place, error) {
	if err := cmp.Or(q.readUnlanded(), q.readClaimed()); err != nil {
		return nil, err
	}
	wanted := set.Of(files)
	isWanted := func(file string) bool { return wanted[file] }
	rounds := slices.Clone(q.claimed)
	for _, change := range q.unlanded {
		if !change.LaterRound || !slices.ContainsFunc(change.Files, isWanted) {
			continue
		}
		round, err := q.v.Get(change.ID)
		if err != nil {
			return nil, err
		}
		rounds = append(rounds, round)
	}
	slices.SortFunc(rounds, byAge)
	var places []*place
	for _, round := range rounds {
		found, err := q.placeOf(round)
		if err != nil {
			return nil, err
		}
		if found != nil && slices.ContainsFunc(found.files, isWanted) {
			places = append(places, found)
		}
	}
	return places, nil
}

// changesOn returns the completed and accepted items that change a file under the paths, oldest completion first.
func (q *Queue) changesOn(paths []string) ([]*lease.Item, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	if err := q.readUnlanded(); err != nil {
		return nil, err
	}
	var items []*lease.Item
	for _, change := range q.unlanded {
		if !lease.CoversAny(paths, change.Files) {
			continue
		}
		item, err := q.v.Get(change.ID)
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	slices.SortStableFunc(items, func(a, b *lease.Item) int { return a.Completion.At.Compare(b.Completion.At) })
	return items, nil
}

func (q *Queue) readUnlanded() error {
	if q.unlanded != nil {
		return nil
	}
	changes, err := q.v.Unlanded()
	q.unlanded = engine.OrEmpty(changes)
	return err
}

// readClaimed finds the later rounds that are under a live claim.
func (q *Queue) readClaimed() error {
	if q.claimed != nil {
		return nil
	}
	grants, err := q.v.LiveGrants()
	if err != nil {
		return err
	}
	q.claimed = []*lease.Item{}
	for _, grant := range grants {
		item, err := q.v.Peek(grant.Claim.WorkItemID)
		if err != nil {
			return err
		}
		if item != nil && item.Supersedes != "" {
			q.claimed = append(q.claimed, item)
		}
	}
	return nil
}

// takeOnUpstream records on a ready item the unlanded work that it is to start from.
func takeOnUpstream(tx *engine.Tx, item *lease.Item, ahead int) error {
	turn, err := NewQueue(tx.View).TurnOf(item, ahead)
	if err != nil || slices.Equal(turn.StartsOn, item.StartsOn) {
		return err
	}
	usable, err := useAttempts(tx)
	if usable {
		item.StartsOn = turn.StartsOn
	}
	return err
}
