package render

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"acop/internal/ui"
	"acop/lease"
	"acop/verbs"
)

func (pg page) show(r *verbs.ShowResult) {
	pg.task(r)
	for _, p := range threadParts(r, func(whole string) string { return whole }) {
		pg.part(p, func(func(page)) bool { return true })
	}
	pg.currentRound(r.CurrentRound)
}

// task is the item without its past.
func (pg page) task(r *verbs.ShowResult) {
	item := &r.WorkItem
	pg.Say(ui.Joined("  ", ui.Strong(item.ID), ui.Plain(item.Title)))
	pg.Gap()
	pg.Fields(slices.Concat(pg.standing(r), pg.scope(r))...)
	if item.Summary != "" {
		pg.Section("Summary")
		pg.Block(ui.Spaces(ui.Indent), ui.TonePlain, item.Summary)
	}
	if r.Checkpoint != nil {
		pg.Section("Checkpoint")
		pg.Hang(ui.Spaces(ui.Indent), ui.Plain(r.Checkpoint.Describe()))
		pg.Hang(ui.Spaces(ui.Indent), ui.Command("checkout", item.ID))
	}
	pg.blockers(r.Blockers)
	pg.requirements(r.Requirements, r.Completion)
	pg.review(r)
	pg.operations(r.Operations)
	pg.artifacts(r.Artifacts)
}

func (pg page) standing(r *verbs.ShowResult) []ui.Field {
	status := ui.StatusOf(r.WorkItem.Status)
	if r.Imported {
		status = ui.Concat(status, ui.Faint(" (imported as done, not on this board)"))
	}
	fields := []ui.Field{ui.Named("Status", status), ui.Named("Reason", ui.Plain(r.Reason))}
	if r.Claim != nil {
		fields = append(fields,
			ui.Named("Held by", pg.Holder(r.Claim)),
			ui.Named("Claim", ui.Concat(ui.Plain(r.Claim.ID),
				ui.Faint(fmt.Sprintf(", fencing token %d", r.FencingToken)))),
			ui.Named("Heartbeat", pg.Heartbeat(r.Heartbeat)),
		)
	}
	fields = append(fields, ui.Named("Reviewer", pg.reviewer(r.Review)))
	if r.Pause != nil {
		fields = append(fields, ui.Named("Paused", ui.Joined("; ", paused(r.WorkItem.ID, r.Pause),
			ui.Toned(ui.ToneCommand, r.Pause.Remedy()))))
	}
	if r.Activity != nil {
		fields = append(fields,
			ui.Named("Activity", ui.Joined(", ", ui.Plain(r.Activity.Text), ui.Faint(pg.When(r.Activity.At)))))
	}
	fields = append(fields, ui.Named("Usage", ui.Cost(r.Usage)))
	if !r.Unpaid.IsZero() {
		fields = append(fields, ui.Named("Reserved", ui.Plain(r.Unpaid.String())))
	}
	if r.Hold != nil {
		fields = append(fields, ui.Named("Held up", ui.Toned(ui.ToneWarning, r.Hold.Reason)))
	}
	if request := r.PullRequest; request != nil {
		fields = append(fields, ui.Named("Pull request", pullLink(request)),
			ui.Named("Waits for", ui.Plain(request.WaitsFor)))
	}
	fields = append(fields, ui.Named("Landed in", ui.Plain(r.LandedIn)))
	return append(fields, ui.Named("Supersedes", ui.Plain(r.Supersedes)),
		ui.Named("Superseded by", ui.Plain(r.SupersededBy)))
}

func (pg page) scope(r *verbs.ShowResult) []ui.Field {
	item := &r.WorkItem
	return []ui.Field{
		ui.Named("Priority", ui.Concat(ui.Plain(string(item.Priority)),
			ui.Faint(fmt.Sprintf(", actionability %g", item.Actionability)))),
		ui.Named("Kind", ui.Plain(string(item.Kind))),
		ui.Named("Lane", ui.Plain(r.Lane)),
		ui.Named("Parent", ui.Plain(r.Parent)),
		ui.Named("Children", progress(r.Progress)),
		ui.Named("Labels", ui.Commas(r.Labels)),
		ui.Named("Found in", ui.Plain(r.FoundIn)),
		ui.Named("After", ui.Commas(r.After)),
		ui.Named("Starts on", ui.Commas(r.StartsOn)),
		ui.Named("Paths", ui.Commas(item.Paths)),
		ui.Named("Symbols", ui.Commas(item.Symbols)),
		ui.Named("For", ui.Plain(item.TargetAgent)),
		ui.Named("Participants", ui.Commas(item.Participants)),
		ui.Named("Repository", ui.Plain(item.Repo)),
		ui.Named("Branch", ui.Plain(item.Branch)),
		ui.Named("Workspace", ui.Plain(item.WorkspaceRoot)),
		ui.Named("Worktree", ui.Plain(item.Worktree)),
		ui.Named("Handoff", ui.Plain(item.SourceHandoffID)),
		ui.Named("Correlation", ui.Plain(item.CorrelationID)),
		ui.Named("Created", pg.Signature(item.Producer, item.CreatedAt)),
	}
}

func (pg page) blockers(blockers []lease.Blocker) {
	if len(blockers) > 0 {
		pg.Section("Blockers")
	}
	for _, blocker := range blockers {
		pg.Bullet(ui.Plain(blocker.Summary), ui.Faint(fmt.Sprintf(" (%s, %s)", blocker.Code, blocker.Severity)))
		pg.Block(ui.Spaces(2*ui.Indent), ui.ToneFaint, blocker.SuggestedResolution)
	}
}

func (pg page) requirements(required []lease.Requirement, done *lease.Completion) {
	var evidence []lease.Evidence
	if done != nil {
		evidence = slices.Clone(done.Evidence)
	}
	t := ui.IndentedTable(ui.Key, ui.Key, ui.Remark)
	for _, requirement := range required {
		answers := func(e lease.Evidence) bool { return e.RequirementID == requirement.ID }
		state := ui.Faint("no evidence")
		if i := slices.IndexFunc(evidence, answers); i >= 0 {
			state = evidenceKind(evidence[i])
			evidence = slices.Delete(evidence, i, i+1)
		}
		var summary ui.Phrase
		if requirement.Summary != requirement.ID {
			summary = ui.Plain(requirement.Summary)
		}
		t.Add(ui.Plain(requirement.ID), state, summary)
	}
	for _, extra := range evidence {
		t.Add(ui.Plain(extra.RequirementID), evidenceKind(extra), ui.Faint("not required"))
	}
	if len(t.Rows) > 0 {
		pg.Section("Requirements")
		pg.Table(t)
	}
}

func evidenceKind(e lease.Evidence) ui.Phrase {
	if e.Kind == lease.EvidenceAsserted {
		return ui.Concat(ui.Toned(ui.ToneWarning, e.Kind), ui.Faint(", not checked"))
	}
	if e.Kind == lease.EvidenceSkipped {
		return ui.Concat(ui.Plain(e.Kind), ui.Faint(", since nothing changed under the check's paths"))
	}
	if e.Check == nil {
		return ui.Toned(ui.ToneGood, e.Kind)
	}
	took := time.Duration(e.Check.DurationMillis) * time.Millisecond
	return ui.Concat(ui.Toned(ui.ToneGood, e.Kind), ui.Faint(fmt.Sprintf(" in %s: %s", took, e.Check.Command)))
}

func (pg page) review(r *verbs.ShowResult) {
	done, acceptance := r.Completion, r.Acceptance
	if done == nil {
		return
	}
	pg.Section("Review")
	fields := []ui.Field{
		ui.Named("Completed", ui.Joined(": ", pg.Signature(done.Worker, done.At), ui.Plain(done.Summary))),
		ui.Named("Artifacts", ui.Commas(done.ArtifactIDs)),
	}
	if change := done.Change; change != nil {
		var size ui.Phrase
		if stat := r.Diffstat; stat != nil {
			size = ui.Diffstat(stat.Files, stat.Added, stat.Removed)
		}
		fields = append(fields,
			ui.Named("Change", ui.Joined(" on ",
				ui.Plain(ui.Counted(len(change.Files)+change.Omitted, "file")+fmt.Sprintf(" in %.12s",
					change.Commit)), ui.Plain(change.Branch))),
			ui.Named("Size", size),
			ui.Named("See it", ui.Command("diff", r.WorkItem.ID)),
			ui.Named("With git", ui.Toned(ui.ToneCommand, r.ReviewCommand)),
			ui.Named("Includes", ui.Commas(change.Includes)),
			ui.Named("Outside its paths", ui.Toned(ui.ToneWarning, strings.Join(r.Outside, ", "))),
		)
	}
	if acceptance != nil {
		fields = append(fields, ui.Named("Accepted", ui.Joined(": ", pg.Signature(acceptance.Agent, acceptance.At),
			ui.Plain(acceptance.Notes))))
		if acceptance.Unseen {
			fields = append(fields,
				ui.Named("Unseen", ui.Toned(ui.ToneWarning, "the acceptor could not get the commit")))
		}
	}
	pg.Fields(fields...)
}

func (pg page) operations(operations []lease.Operation) {
	if len(operations) > 0 {
		pg.Section("Operations")
	}
	for _, op := range operations {
		pg.Bullet(ui.Joined("  ", ui.Strong(op.ID), ui.Faint(op.Kind), ui.Plain(op.Description),
			ui.Labelled("after", ui.Commas(op.DependsOn))))
	}
}

func (pg page) artifacts(artifacts []lease.Artifact) {
	if len(artifacts) > 0 {
		pg.Section("Artifacts")
	}
	for _, a := range artifacts {
		traits := ui.Joined(", ", ui.Faint(a.Kind), ui.Faint(a.Role), ui.Faint(a.Readiness))
		pg.Bullet(ui.Joined("  ", ui.Strong(a.ID), traits, ui.Plain(a.Path), ui.Plain(a.ResourceURI)))
	}
}

func pullLink(request *verbs.PullLink) ui.Phrase {
	if request == nil {
		return nil
	}
	return ui.Joined(" ", ui.Plain(fmt.Sprintf("#%d", request.Number)), ui.Plain(request.URL))
}
