package web

import (
	"slices"
	"time"

	"acop/internal/engine"
	"acop/internal/fleet"
	"acop/lease"
	"acop/verbs"
)

const (
	fleetRefresh = 2 * time.Second
	jobsShown    = 50
)

// fleetContent is the page to leave open beside a run.
type fleetContent struct {
	*verbs.StatusResult
	Jobs     []jobRow
	JobCount int
	// Paused leaves out the items that are still winding up, and so are among the jobs.
	Paused   []verbs.Need
	Rests    []fleet.Rest
	Spending spending
	// Offers are by item.
	Offers      map[string]offers
	BoardOffers []offer
}

// Until says how long it is until a rest ends.
func (c fleetContent) Until(end time.Time) string { return roughMinutes(end.Sub(c.Now)) }

// Tallies counts the items by status.
func (c fleetContent) Tallies() []tally { return tallies(c.Counts) }

// Needy reports whether anything but a pause waits for a person.
func (c fleetContent) Needy() bool {
	return slices.ContainsFunc(c.NeedsPerson, func(need verbs.Need) bool { return need.Kind != verbs.NeedResume })
}

func (s *Site) showFleet(v *visit) error {
	ctx, board := v.r.Context(), s.board.As(v.session.caller)
	status, err := verbs.Status.Call(ctx, board, verbs.StatusRequest{Limit: rowsPerSection})
	if err != nil {
		return err
	}
	local, err := s.transcripts(ctx)
	if err != nil {
		return err
	}
	content := fleetContent{StatusResult: status}
	err = s.lastSeen(v, func(view *engine.View) (err error) {
		if content.Jobs, content.JobCount, err = readJobs(view, local, jobsShown); err != nil {
			return err
		}
		if content.Rests, err = fleet.Rests(view); err != nil {
			return err
		}
		content.Spending, err = readSpending(view, content.Jobs)
		return err
	})
	if err != nil {
		return err
	}
	for i, job := range content.Jobs {
		if job.Here && job.Kind != lease.StageLand {
			content.Jobs[i].Transcript = v.transcriptOf(local, []string{job.ID}, glimpse)
		}
	}
	for _, need := range status.NeedsPerson {
		running := slices.ContainsFunc(content.Jobs, func(job jobRow) bool { return job.ID == need.ID })
		if need.Kind == verbs.NeedResume && !running {
			content.Paused = append(content.Paused, need)
		}
	}
	if err := s.addButtons(v, &content); err != nil {
		return err
	}
	v.render(page{Template: "fleet", Title: "Fleet", Refresh: fleetRefresh, Reply: status.Reply, Content: content})
	return nil
}

func (s *Site) addButtons(v *visit, content *fleetContent) (err error) {
	var ids []string
	for _, job := range content.Jobs {
		ids = append(ids, job.ID)
	}
	for _, need := range content.Paused {
		ids = append(ids, need.ID)
	}
	if content.Offers, err = s.offersByID(v, ids); err != nil {
		return err
	}
	content.BoardOffers, err = s.boardOffers(v)
	return err
}
