package verbs

import (
	"cmp"
	"slices"
	"time"

	"acop/gitstore"
	"acop/internal/board"
	"acop/internal/engine"
	"acop/internal/set"
	"acop/lease"
)

// tally works out a Period from the records that each commit changed, since a commit's message shortens reasons and
// lists of items.
type tally struct {
	Period
	v *engine.View
	// only, unless it is nil, holds the items that count.
	only   set.Set[string]
	claims set.Set[string]
	// changed is the time up to which each item's waits are counted.
	changed       map[string]time.Time
	items, agents map[string]*TimeSpent
	costs         costTally
	damage        error
}

func (t *tally) counts(id string) bool { return t.only == nil || t.only[id] }

// skipDamage keeps a record that somebody once broke from hiding all the rest.
func (t *tally) skipDamage(err error) error {
	if lease.HasCode(err, lease.CodeDamaged) {
		t.damage = err
		return nil
	}
	return err
}

func (t *tally) readHistory() error {
	type step struct {
		commit, parent gitstore.Hash
		record         board.Record
	}
	var steps []step
	for commit, err := range t.v.History().Since(t.v.Context, t.From) {
		if err != nil {
			return err
		}
		// Most of a night's commits only keep a claim alive, and the claim's last record covers those.
		if record := board.ParseRecord(
			commit,
		); commit.Parent != "" && record.Verb != "renew" &&
			record.Verb != "heartbeat" {
			steps = append(steps, step{commit.Hash, commit.Parent, record})
		}
	}
	for _, s := range slices.Backward(steps) {
		if err := t.v.Context.Err(); err != nil {
			return err
		}
		if err := t.readCommit(s.commit, s.parent, &s.record); err != nil {
			return err
		}
	}
	return nil
}

func (t *tally) readCommit(commit, parent gitstore.Hash, record *board.Record) error {
	before, err := t.v.Board.Store().At(parent)
	if err != nil {
		return err
	}
	tree, err := t.v.Board.Store().At(commit)
	if err != nil {
		return err
	}
	after := t.v.Board.Files().Unchecked(tree)
	after.Lenient = true
	for dir, read := range map[string]func(*board.View, gitstore.Change, *board.Record) error{
		board.ItemsDir: t.readItem, board.EndedDir: t.readEndedClaim,
	} {
		changes, err := tree.Diff(before.Root(), dir)
		if err != nil {
			return err
		}
		for _, change := range changes {
			if change.New == "" || change.Irregular {
				continue
			}
			if err := t.skipDamage(read(after, change, record)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t *tally) readItem(v *board.View, change gitstore.Change, record *board.Record) error {
	if change.Old == "" {
		return nil
	}
	var versions [2]*lease.Item
	for i, hash := range []gitstore.Hash{change.Old, change.New} {
		data, err := v.Blob(hash)
		if err != nil {
			return err
		}
		if versions[i], err = v.DecodeItem(change.Path, data); err != nil {
			return err
		}
	}
	if was, is := versions[0], versions[1]; t.counts(is.ID()) {
		t.addWaits(was, record.At)
		t.addOutcome(was, is, record)
		return t.addRun(was, is)
	}
	return nil
}

func outcomeOf(item *lease.Item, at time.Time, agent string) Outcome {
	outcome := Outcome{ID: item.ID(), Title: item.WorkItem.Title, At: at, Agent: agent}
	if item.Completion != nil {
		outcome.Worker = item.Completion.Worker
	}
	return outcome
}

func (t *tally) addOutcome(was, is *lease.Item, record *board.Record) {
	outcome, from, to := outcomeOf(is, record.At, record.Agent), was.Status(), is.Status()
	raised := slices.DeleteFunc(
		is.Blocking(),
		func(b lease.Blocker) bool { return slices.Contains(was.Blockers, b) || !NeedsPerson(is, b) },
	)
	if was.Review != nil && is.Review != nil && is.Review.Number > was.Review.Number {
		t.addLapsedReview(was, record.At)
	}
	switch {
	case to != from && to == lease.Consumed:
		outcome.LandedIn = is.LandedIn
		t.Landed = append(t.Landed, outcome)
	case to != from && to == lease.Accepted:
		t.Accepted = append(t.Accepted, outcome)
	case to == lease.Superseded && (from == lease.Completed || from == lease.Accepted):
		outcome.Reason, outcome.Successor = is.Reason, is.SupersededBy
		t.Returned = append(t.Returned, outcome)
	case is.Review.SetAside() && !was.Review.SetAside():
		outcome.Reason = noVerdict(is.Review)
		t.SetAside = append(t.SetAside, outcome)
	case to.Open() && (len(raised) > 0 || (to != from && to == lease.RequiresAttention)):
		outcome.Reason = whyAside(raised)
		t.SetAside = append(t.SetAside, outcome)
	}
}

func (t *tally) addLapsedReview(item *lease.Item, by time.Time) {
	if review := item.Review; review != nil && !review.ExpiresAt.IsZero() && !review.Live(by) &&
		!review.ExpiresAt.Before(t.From) {
		outcome := outcomeOf(item, review.ExpiresAt, review.Reviewer)
		outcome.Reason = "the lease on its review"
		t.Lapsed = append(t.Lapsed, outcome)
	}
}

// addWaits counts the time from an item's last change until then, which it spent in the given state.
func (t *tally) addWaits(item *lease.Item, until time.Time) {
	id, from := item.ID(), t.changed[item.ID()]
	if until.After(from) {
		t.changed[id] = until
	}
	switch {
	case item.Status() == lease.Accepted && engine.ChangeOf(item) != nil:
		t.spend(id, "", TimeSpent{AwaitingLanding: t.seconds(from, until)})
	case item.Status() == lease.Completed && item.Completion != nil:
		var reviewing int64
		if review := item.Review; review != nil {
			reviewing = min(t.seconds(from, until), t.seconds(from, review.ExpiresAt))
			t.spend(id, review.Reviewer, TimeSpent{Reviewing: reviewing})
		}
		t.spend(id, "", TimeSpent{AwaitingReview: t.seconds(from, until) - reviewing})
	}
}

func (t *tally) readEndedClaim(v *board.View, change gitstore.Change, _ *board.Record) error {
	data, err := v.Blob(change.New)
	if err != nil {
		return err
	}
	grant, err := v.DecodeGrant(change.Path, data)
	if err != nil {
		return err
	}
	return t.addClaim(v, grant, grant.Claim.Status, cmp.Or(grant.EndedAt, grant.Claim.ExpiresAt))
}

func (t *tally) addClaim(v *board.View, grant *lease.Grant, status lease.ClaimStatus, end time.Time) error {
	claim := &grant.Claim
	if end.Before(t.From) || !t.counts(claim.WorkItemID) || !t.claims.Add(claim.ID) {
		return nil
	}
	item, err := v.Item(claim.WorkItemID)
	if item == nil {
		return err
	}
	spent := TimeSpent{Claims: 1, Working: t.seconds(claim.GrantedAt, end)}
	outcome := Outcome{ID: item.ID(), Title: item.WorkItem.Title, At: end, Agent: claim.Worker, Reason: grant.EndReason}
	switch {
	case status == lease.ClaimExpired:
		if spent.Lapsed = spent.Working; grant.Heartbeat != nil && grant.Heartbeat.ProgressSummary != "" {
			outcome.Reason = "last heartbeat: " + grant.Heartbeat.ProgressSummary
		}
		t.Lapsed = append(t.Lapsed, outcome)
	case status != lease.ClaimActive && (item.Completion == nil || item.Completion.ClaimID != claim.ID):
		t.GivenBack = append(t.GivenBack, outcome)
	}
	t.spend(item.ID(), claim.Worker, spent)
	return nil
}

// readPresent adds what no commit has ended yet. A lease lapses without one.
func (t *tally) readPresent() error {
	active, err := t.v.ActiveGrants()
	if err != nil {
		return err
	}
	for _, grant := range active {
		status, end := lease.ClaimActive, t.To
		if !grant.Live(t.To) {
			if status = lease.ClaimExpired; grant.Claim.ExpiresAt.Before(end) {
				end = grant.Claim.ExpiresAt
			}
		}
		if err := t.skipDamage(t.addClaim(t.v.View, grant, status, end)); err != nil {
			return err
		}
	}
	// Accepted work may never be meant to land, so only that of this period counts as waiting.
	var ids []string
	for _, outcome := range t.Accepted {
		ids = append(ids, outcome.ID)
	}
	err = t.v.ScanNow(lease.Completed, func(row *board.Row) bool {
		if t.counts(row.ID) {
			ids = append(ids, row.ID)
		}
		return true
	})
	if err != nil {
		return err
	}
	for _, id := range ids {
		item, err := t.v.Item(id)
		if err := t.skipDamage(err); err != nil {
			return err
		}
		if item == nil {
			continue
		}
		t.addWaits(item, t.To)
		if item.Status() == lease.Completed {
			t.addLapsedReview(item, t.To)
		}
	}
	return nil
}

// seconds is the length of the part of an interval that lies in the period.
func (t *tally) seconds(from, to time.Time) int64 {
	return max(0, min(to.Unix(), t.To.Unix())-max(from.Unix(), t.From.Unix()))
}

// spend adds time to an item, to the total, and to the agent if there is one.
func (t *tally) spend(id, agent string, spent TimeSpent) {
	if spent == (TimeSpent{}) {
		return
	}
	t.Total.add(spent)
	t.items[id] = cmp.Or(t.items[id], &TimeSpent{ID: id})
	if t.items[id].add(spent); agent != "" {
		t.agents[agent] = cmp.Or(t.agents[agent], &TimeSpent{Agent: agent})
		t.agents[agent].add(spent)
	}
}
