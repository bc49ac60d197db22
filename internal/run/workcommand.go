package run

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"acop/internal/agent"
	"acop/internal/checkout"
	"acop/internal/process/started"
	"acop/internal/text"
	"acop/internal/ui"
	"acop/lease"
	"acop/verbs"
)

const (
	// notesRead is how many notes a brief chooses from.
	notesRead      = 500
	longestSummary = 2000
)

// isRework reports whether an attempt at the item has failed, or was sent back.
func (t *workTask) isRework() bool {
	failed := func(a lease.Attempt) bool { return a.Stage == lease.StageWork && a.Outcome == lease.OutcomeFailed }
	return timesRejected(t.item) > 0 || slices.ContainsFunc(t.item.Attempts, failed)
}

// runCommand makes one attempt. env is what the command needs in its directory.
func (t *workTask) runCommand(ctx context.Context, env []string) error {
	w := t.stage
	var awake bool
	if t.command, awake = w.commandFor(t.isRework()); !awake {
		return errResting(w.preferred(t.isRework()))
	}
	files, err := os.MkdirTemp("", "acop-brief-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(files) }()
	brief, err := t.writeBrief(ctx, filepath.Join(files, briefFile))
	if err != nil {
		return err
	}
	c := &call{command: t.command, dir: w.Dir, files: files}
	if t.dir != nil {
		c.dir = t.dir.Path
	}
	c.env = slices.Concat(environ(c.dir), t.identity(), env, []string{"ACOP_BRIEF=" + filepath.Join(files, briefFile)})
	place, release, err := checkout.JobEnv(t.dir, w.Repo, t.startCommit)
	if err != nil {
		return err
	}
	defer release()
	c.env = started.Job{}.Environ(append(c.env, place...))
	t.openTab(t.newAttempt(lease.OutcomeInterrupted))
	if t.command.Preset == nil {
		t.conversation = nil // It would not know what this command has done.
		_, err = t.invoke(ctx, c)
	} else {
		err = t.runPreset(ctx, c, brief)
	}
	if (isUnstartable(err) || isDenied(err)) && t.command.key() == w.fallback.key() {
		// The agent that it stands in for will be back.
		failure := commandFailed("fleet.fallback cannot be started: %s", t.output.lastWords(err))
		return &unavailable{error: failure, command: t.command, until: time.Now().Add(farthestReset)}
	}
	if asUnavailable(err) == nil && !isInterrupted(err) {
		w.rests.served(t.command, time.Now())
	}
	return err
}

// writeBrief also sets began.
func (t *workTask) writeBrief(ctx context.Context, path string) (string, error) {
	brief, err := t.brief(ctx)
	if err != nil {
		return "", err
	}
	dir := t.stage.Dir
	if t.dir != nil {
		dir = t.dir.Path
	}
	documents, err := describeDocuments(ctx, t.stage.Board, t.item.Artifacts, dir, filepath.Dir(path))
	if err != nil {
		return "", err
	}
	brief += documents
	if err := os.WriteFile(path, []byte(brief), 0o600); err != nil {
		return "", err
	}
	written, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	t.began = written.ModTime()
	t.briefed(t.item.Told)
	return brief, nil
}

func (t *workTask) brief(ctx context.Context) (string, error) {
	if t.item.EntriesTotal > len(t.item.Entries) {
		// The brief chooses by size. Without these it still has the newest notes, and says that there are more.
		notes, err := verbs.Notes.Call(ctx, t.stage.Board, verbs.NotesRequest{ID: t.ID(), Limit: notesRead})
		if err == nil {
			t.item.Entries, t.item.EntriesTotal = lease.WithoutDocuments(notes.Entries, notes.Total)
		}
	}
	var brief strings.Builder
	if t.dir != nil {
		for _, note := range t.dir.Notes {
			brief.WriteString(text.Line(note) + "\n")
		}
	}
	err := t.stage.Brief(&brief, t.item, t.command.Preset != nil)
	return brief.String(), err
}

// checks returns the commands that the work has to pass.
func (t *workTask) checks() (commands []string) {
	file := t.stage.file
	var ids []string
	for _, required := range t.claim.Requirements {
		ids = append(ids, required.ID)
	}
	if t.stage.landsHere {
		ids = append(ids, file.LandChecks()...)
	}
	for _, id := range ids {
		if command := file.Checks[id].Run; command != "" && !slices.Contains(commands, command) {
			commands = append(commands, command)
		}
	}
	return commands
}

// runPreset gives a preset its prompt, and acts on its answer.
func (t *workTask) runPreset(ctx context.Context, c *call, brief string) error {
	checks, allow := t.checks(), t.stage.file.Fleet.Allow
	c.turn = agent.Turn{Prompt: c.command.Preset.WorkPrompt(brief, checks, allow), Checks: checks, Allow: allow}
	c.again, c.conversation = agent.WorkAgain, t.conversation
	c.news = "Carry on with this item. Its brief now has all that has happened since your last turn:\n\n" + brief
	answer, err := t.invoke(ctx, c)
	t.conversation = c.conversation
	if err == nil {
		t.stopUnpriced(c.command, &t.stage.blame)
	}
	if err != nil {
		return err
	}
	work := answer.Work()
	t.fileFollowUps(ctx, work.FollowUps)
	switch {
	case work.Question != "":
		question := verbs.AskRequest{ID: t.ID(), Question: work.Question, Inherited: t.claim.Claim.ID}
		_, err = verbs.Ask.Call(ctx, t.stage.Board, question)
		return err
	case !work.Done:
		return commandFailed("%s could not do the work: %s", c.command.name(), shortLine(work.Summary))
	}
	t.summary, t.message = text.Shorten(work.Summary, longestSummary), work.CommitMessage
	return nil
}

// mayRunAgain is false for one plain command on one item, which its user expects to run once.
func (t *workTask) mayRunAgain() bool { return t.stage.Loop || t.stage.Command.Preset != nil }

// tryAgain reports whether work that could not be completed goes back to the command under this claim. It has then
// recorded the failed attempt. Otherwise the release does.
func (t *workTask) tryAgain(ctx context.Context, failure error) bool {
	w := t.stage
	if !lease.HasCode(failure, lease.CodeValidationRequired) || ctx.Err() != nil || !t.mayRunAgain() {
		return false
	}
	if lease.HasReason(failure, checkout.CheckRewrites) {
		return false
	}
	refusal, end := lease.AsError(failure), t.judge(ctx, failure, false)
	if end.outcome != lease.OutcomeFailed || end.pending || refusal.Details.Field == lease.EvidenceField {
		return false
	}
	retried, err := verbs.Retry.Call(ctx, w.Board, verbs.RetryRequest{
		ClaimRef: t.ref(), Attempt: t.newAttempt(lease.OutcomeFailed), MaxAttempts: w.MaxAttempts,
		Note:       &verbs.Note{Summary: text.Shorten(refusal.Message, 500), Details: t.details(refusal)},
		ReviewRoom: w.Claim.ReviewRoom,
	})
	if err != nil {
		return false
	}
	t.begin(retried.Budget)
	t.startedAt = w.Patience.Now()
	w.record(func(r *WorkResult) { r.FailedRuns++ })
	w.View.Event(ui.ToneWarning, t.ID(), refusal.Message+"; trying again")
	return true
}
