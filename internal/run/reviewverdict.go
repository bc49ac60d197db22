package run

import (
	"bytes"
	"cmp"
	"context"
	"os"
	"strings"

	"acop/internal/agent"
	"acop/internal/checkout"
	"acop/internal/process/started"
	"acop/internal/settings"
	"acop/internal/text"
	"acop/lease"
	"acop/verbs"
)

// The codes of the holds on work that no command may accept.
const (
	// holdSettings is for a change to the settings that the plan did not ask for.
	holdSettings = "changes_settings"
	holdGate     = "gate_closed"
	holdUnseen   = "change_unknown"
)

// powers is what the command may do. A preset's answer is its only verdict.
func (t *reviewTask) powers() started.Job {
	if t.command.Preset != nil {
		return started.Job{}
	}
	return started.Job{Reviews: t.ID(), VerdictFile: t.file(handedInFile)}
}

// ask runs the command, and returns its verdict if that counts. dir may be nil.
func (t *reviewTask) ask(ctx context.Context, dir *checkout.Dir) (givenVerdict, error) {
	changes := func(context.Context) ([]string, error) { return nil, nil }
	if dir != nil {
		var err error
		if changes, err = dir.Watch(ctx, t.powers()); err != nil {
			return givenVerdict{}, err
		}
	}
	failure := t.runCommand(ctx, dir)
	t.answered = failure == nil
	given, err := t.readVerdict(failure)
	if err != nil {
		return givenVerdict{}, err
	}
	changed, err := changes(context.WithoutCancel(ctx))
	if err == nil && len(changed) > 0 {
		err = commandFailed("the review changed tracked files, so its verdict is not about the commit: %s",
			text.Shorten(text.Line(strings.Join(changed, ", ")), 300))
	}
	return given, err
}

// readVerdict takes the failure of the command, if any.
func (t *reviewTask) readVerdict(failure error) (givenVerdict, error) {
	verdict, reason, unread := agent.ReadVerdict(t.file(verdictFile))
	rejects := unread == nil && verdict == agent.Reject
	if _, err := os.Stat(t.file(handedInFile)); err == nil && t.command.Preset == nil && !rejects {
		// acop accept or acop reject has succeeded, whatever became of the command afterwards.
		return readHandedIn(t.file(handedInFile))
	}
	switch {
	case unread != nil:
		return givenVerdict{}, cmp.Or(failure, error(commandFailed("%v", unread)))
	case failure != nil && (!rejects || isInterrupted(failure) || asUnavailable(failure) != nil):
		// A command that fails may have meant to reject, but its acceptance is in doubt.
		return givenVerdict{}, failure
	}
	return givenVerdict{verdict, reason}, nil
}

// readHandedIn reads a file that acop itself has written, so no word of the reason can cast doubt on the verdict.
func readHandedIn(path string) (givenVerdict, error) {
	data, err := os.ReadFile(path)
	verdict, reason, _ := strings.Cut(string(data), "\n")
	if err == nil && verdict != agent.Accept && verdict != agent.Reject {
		err = commandFailed("the review command was stopped while it gave its verdict")
	}
	return givenVerdict{verdict, reason}, err
}

// leaveSettingsToPerson refuses to accept a change to the settings that the item does not own by name, and holds the
// item for a person. The settings say what checks and reviews all later work.
func (t *reviewTask) leaveSettingsToPerson(ctx context.Context) error {
	change := t.taken.Completion.Change
	if !change.HasCode() || t.taken.WorkItem.OwnsByName(settings.FileName) {
		return nil
	}
	// The recorded list of files is the worker's word, and may be cut short.
	var versions [2][]byte
	for i, commit := range []string{change.Base, change.Commit} {
		if commit == "" {
			continue
		}
		var err error
		if versions[i], _, err = t.stage.Repo.ReadFile(ctx, commit, settings.FileName); err != nil {
			return err
		}
	}
	if bytes.Equal(versions[0], versions[1]) {
		return nil
	}
	reason := "it changes " + settings.FileName + ", which it does not own by name, so only a person can accept it"
	return t.leaveToPerson(ctx, holdSettings, reason)
}

// leaveToPerson holds the item, and returns the review's failure.
func (t *reviewTask) leaveToPerson(ctx context.Context, code, reason string) error {
	hold := verbs.ItemHold{ID: t.ID(), Code: code, Reason: reason}
	if _, err := verbs.Hold.Call(ctx, t.stage.Board, verbs.HoldRequest{Items: []verbs.ItemHold{hold}}); err != nil {
		return err
	}
	t.leftToPerson = true
	return lease.Errorf(lease.CodeNotActionable, "%s", reason).
		Hint("read acop diff %s, then accept or reject it", text.ShellWord(t.ID()))
}
