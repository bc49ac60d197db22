// Package fleet reads what a board's agents are doing and have done. No read grows with the size of the board.
package fleet

import (
	"cmp"
	"slices"
	"time"

	"acop/internal/board"
	"acop/internal/engine"
	"acop/internal/transcript"
	"acop/lease"
	"acop/verbs"
)

// Only an item's file says that its review is held. Reviewers take the best items first, so this many are read.
const reviewsSearched = 200

// Job is one item that somebody works on, reviews or lands at this moment.
type Job struct {
	ID, Title string
	// Kind is the stage that the job's attempt will be recorded under: work, review or land.
	Kind string
	// Holder has the lease, which was last renewed at RenewedAt and lasts until ExpiresAt. A landing has no lease.
	Holder               string
	RenewedAt, ExpiresAt time.Time
	// Activity always has a stage. The rest of it is empty where the job has not said.
	lease.Activity
	// Here says that the job runs in this clone, so that its activity is newer than its last renewal.
	Here bool
	// Pause is that of the item, or of an epic above it.
	Pause *lease.Paused
	// Earlier is the cost of the runs that have ended, in all the item's rounds.
	Earlier lease.Cost
}

// Jobs lists up to limit jobs, those at work first, and counts them all. local is nil outside a clone.
func Jobs(v *engine.View, local *transcript.Store, limit int) (jobs []Job, total int, err error) {
	held, total, err := v.List(engine.ListRequest{
		Statuses: []lease.Status{lease.Claimed, lease.InProgress}, Limit: limit,
	})
	if err != nil {
		return nil, 0, err
	}
	completed, _, err := v.List(engine.ListRequest{Statuses: []lease.Status{lease.Completed}, Limit: reviewsSearched})
	if err != nil {
		return nil, 0, err
	}
	inReview := slices.DeleteFunc(completed, func(item *lease.Item) bool { return !item.Review.Live(v.Now) })
	landing, doing, err := landingHere(v, local)
	if err != nil {
		return nil, 0, err
	}
	total += len(inReview) + len(landing)
	items := slices.Concat(held, inReview, landing)
	for _, item := range items[:min(len(items), limit)] {
		job := Job{Kind: lease.StageLand, Activity: doing, Here: true}
		if item.Status() != lease.Accepted {
			if job, err = underLease(v, local, item); err != nil {
				return nil, 0, err
			}
		}
		job.ID, job.Title = item.ID(), item.WorkItem.Title
		if job.Pause, err = board.PauseOf(v.Peek, item); err != nil {
			return nil, 0, err
		}
		if job.Earlier, _, err = verbs.CostOfRounds(v, item); err != nil {
			return nil, 0, err
		}
		jobs = append(jobs, job)
	}
	return jobs, total, nil
}

// JobOn returns the job under an item's claim or review, or nil.
func JobOn(v *engine.View, local *transcript.Store, item *lease.Item) (*Job, error) {
	inReview := item.Status() == lease.Completed && item.Review.Live(v.Now)
	if !inReview && !item.Status().Held() {
		return nil, nil
	}
	job, err := underLease(v, local, item)
	return &job, err
}

// underLease describes an item that is held or in review.
func underLease(v *engine.View, local *transcript.Store, item *lease.Item) (job Job, err error) {
	var leaseID string
	if item.Status() == lease.Completed {
		job, leaseID = ofReview(item.Review), verbs.ReviewID(item)
	} else {
		grant, err := v.GrantOf(item)
		if grant == nil {
			return Job{}, err
		}
		job, leaseID = ofClaim(grant), grant.Claim.ID
	}
	if local != nil {
		doing, err := local.Doing(item.ID(), job.Kind, leaseID)
		if err != nil {
			return Job{}, err
		}
		if doing != nil {
			job.Activity, job.Here = *doing, true
		}
	}
	job.Stage = cmp.Or(job.Stage, job.Kind)
	return job, nil
}

func ofReview(review *lease.Review) Job {
	job := Job{
		Kind: lease.StageReview, Holder: review.Reviewer, ExpiresAt: review.ExpiresAt,
		RenewedAt: review.ExpiresAt.Add(-time.Duration(review.TTLSeconds) * time.Second),
	}
	if review.Activity != nil {
		job.Activity = *review.Activity
	}
	return job
}

func ofClaim(grant *lease.Grant) Job {
	job := Job{
		Kind: lease.StageWork, Holder: grant.Claim.Worker, ExpiresAt: grant.Claim.ExpiresAt,
		RenewedAt: cmp.Or(grant.RenewedAt, grant.Claim.GrantedAt),
	}
	if grant.Activity != nil {
		job.Activity = *grant.Activity
	}
	// An agent that claims by itself reports through heartbeats.
	if beat := grant.Heartbeat; beat != nil && beat.ObservedAt.After(job.At) {
		job.Text, job.At = cmp.Or(beat.ProgressSummary, beat.ProgressStatus, job.Text), beat.ObservedAt
	}
	job.StartedAt = cmp.Or(job.StartedAt, grant.Claim.GrantedAt)
	return job
}

// landingHere returns the items that this clone is landing, and what it is doing for them.
func landingHere(v *engine.View, local *transcript.Store) (items []*lease.Item, doing lease.Activity, _ error) {
	if local == nil {
		return nil, doing, nil
	}
	live, err := local.Landing()
	if live == nil {
		return nil, doing, err
	}
	for _, id := range live.Items {
		item, err := v.Find(id)
		if err != nil {
			return nil, doing, err
		}
		if item != nil && item.Status() == lease.Accepted {
			items = append(items, item)
		}
	}
	return items, live.Activity, nil
}
