package web

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"acop/internal/engine"
	"acop/internal/fleet"
	"acop/internal/transcript"
	"acop/internal/ui"
	"acop/lease"
	"acop/verbs"
)

// jobStages are the stages that a job passes through, in order.
var jobStages = []string{lease.StageSetup, lease.StageWork, lease.StageChecks, lease.StageReview, lease.StageLand}

func stageName(stage string) string {
	return cmp.Or(map[string]string{lease.StageSetup: "set-up", lease.StageLand: "landing"}[stage], stage)
}

// jobRow is a job as every page shows it.
type jobRow struct {
	fleet.Job
	now        time.Time
	Transcript *transcriptPart
}

func readJobs(v *engine.View, local *transcript.Store, limit int) (rows []jobRow, total int, err error) {
	jobs, total, err := fleet.Jobs(v, local, limit)
	for _, job := range jobs {
		rows = append(rows, newJobRow(job, v.Now))
	}
	return rows, total, err
}

func newJobRow(job fleet.Job, now time.Time) jobRow {
	// The stage is the holder's word, and becomes a class.
	if !slices.Contains(jobStages, job.Stage) {
		job.Stage = job.Kind
	}
	return jobRow{Job: job, now: now}
}

// StageName is the stage in a page's words.
func (j jobRow) StageName() string { return stageName(j.Stage) }

// Since says how long ago something was, to the second at first.
func (j jobRow) Since(then time.Time) string { return ui.Roughly(j.now.Sub(then)) }

// Agent names the preset and its models, as far as the job has said.
func (j jobRow) Agent() string {
	var names []string
	if j.Preset != "" {
		names = append(names, j.Preset)
	}
	for _, usage := range j.Usage {
		if usage.Model != "" {
			names = append(names, usage.Model)
		}
	}
	return strings.Join(names, ", ")
}

// CostSoFar is that of the attempt under way. It is "" for a landing, which runs no agent.
func (j jobRow) CostSoFar() string {
	if j.Kind == lease.StageLand {
		return ""
	}
	return costWords(lease.CostOfRun(j.Usage.Total()))
}

// EarlierCost is "" before the item's first run has ended.
func (j jobRow) EarlierCost() string {
	if j.Earlier.Runs == 0 {
		return ""
	}
	return ui.Counted(j.Earlier.Runs, "earlier run") + ": " + costWords(j.Earlier)
}

// runs is what the item page says of an item's agents.
type runs struct {
	// Job is nil unless something runs the item.
	Job        *jobRow
	Usage      string
	Transcript *transcriptPart
}

func (s *Site) readRuns(v *visit, shown *verbs.ShowResult) (runs, error) {
	ctx, id := v.r.Context(), shown.WorkItem.ID
	local, err := s.transcripts(ctx)
	if err != nil {
		return runs{}, err
	}
	rounds := []string{id}
	for _, round := range shown.Earlier {
		rounds = append(rounds, round.ID)
	}
	slices.Reverse(rounds)
	found := runs{Usage: ui.Screen{}.Paint(ui.Cost(shown.Usage)), Transcript: v.transcriptOf(local, rounds, longRead)}
	err = s.lastSeen(v, func(view *engine.View) error {
		item, err := view.Get(id)
		if err != nil {
			return err
		}
		job, err := fleet.JobOn(view, local, item)
		if job != nil {
			found.Job = new(newJobRow(*job, view.Now))
		}
		return err
	})
	return found, err
}
