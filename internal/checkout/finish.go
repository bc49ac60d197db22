package checkout

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"acop/internal/git"
	"acop/internal/lazy"
	"acop/internal/text"
	"acop/lease"
)

// unfinished is a refusal that the worker has to mend.
func unfinished(format string, args ...any) *lease.Error {
	return lease.Errorf(lease.CodeValidationRequired, format, args...)
}

// Finish returns the change from the start to the files as they are, and brings it to work/NAME in the clone.
// It commits what a runner's command has left uncommitted. What the worker has to mend first is refused.
func (d *Dir) Finish(ctx context.Context, item *lease.WorkItem, supervise Supervisor) (*lease.Change, error) {
	if err := d.load(); err != nil {
		return nil, err
	}
	if err := d.recoverWriting(ctx); err != nil {
		return nil, err
	}
	if err := d.recoverFiles(ctx); err != nil {
		return nil, err
	}
	change, err := d.finish(ctx, item)
	if err != nil || d.state.Run == nil || d.setupCommand() == "" {
		return change, err
	}
	if d.state.Setup == d.setupCommand() && d.state.SetupInputs == setupInputs(d.setupCommand(), change.Files) {
		return change, nil
	}
	return d.finishAfterSetup(ctx, item, supervise)
}

// finishAfterSetup runs set-up on the finished work, and adds what that rewrites because of it.
func (d *Dir) finishAfterSetup(ctx context.Context, item *lease.WorkItem, supervise Supervisor) (*lease.Change, error) {
	err := d.setUpAfterWork(ctx, supervise)
	if _, failed := errors.AsType[*SetupError](err); failed {
		// It may be one that cannot run twice. The checks then get a fresh directory, where a failure is the work's.
		d.state.Setup, err = "", nil
	}
	if err != nil {
		return nil, err
	}
	change, err := d.finish(ctx, item)
	if err != nil {
		return nil, err
	}
	d.setUpOn, d.state.SetupInputs = change.Commit, setupInputs(d.setupCommand(), change.Files)
	return change, d.save()
}

// recoverFiles brings back a directory that its command has removed. The commits outlive it.
func (d *Dir) recoverFiles(ctx context.Context) error {
	if d.repo.HasFiles() {
		return d.attach()
	}
	work, err := d.snapshot(ctx, false)
	if err != nil {
		return err
	}
	if !work.hasWork() {
		return unfinished("the command removed %s, and had committed nothing there", d.Path)
	}
	d.warn("the command removed %s, so the work is what it had committed", d.Path)
	return d.fill(ctx, work, nil)
}

func (d *Dir) finish(ctx context.Context, item *lease.WorkItem) (*lease.Change, error) {
	status, err := d.repo.Status(ctx, git.Ignored)
	if err != nil {
		return nil, err
	}
	if err := d.checkFinished(ctx, item, status); err != nil {
		return nil, err
	}
	head := status.Head
	if d.state.Run != nil {
		if head, err = d.commitLeftovers(ctx, item, status); err != nil {
			return nil, err
		}
	} else if _, _, err := d.sortGenerated(); err != nil {
		return nil, err
	}
	m, err := d.measure(ctx, head, d.subject(item))
	if err != nil {
		return nil, err
	}
	if d.state.Run != nil && !d.unticked {
		// Once only, in case the file cannot be put back.
		if d.unticked, err = d.untickPlan(ctx, item, m.files); err != nil {
			return nil, err
		}
		if d.unticked {
			defer func() { d.unticked = false }()
			return d.finish(ctx, item)
		}
	}
	if err := d.checkMeasured(ctx, m, status); err != nil {
		return nil, err
	}
	mended, err := d.checkSubmodules(ctx, m.files)
	if err != nil {
		return nil, err
	}
	if mended {
		return d.finish(ctx, item)
	}
	if err := d.accountForStrays(ctx, head, m); err != nil {
		return nil, err
	}
	// A person may have chosen a branch of their own.
	chosen := d.state.Run == nil && status.Branch != "" && status.Branch != d.state.Target && m.commit == head
	if m.commit != head || (status.Branch != d.Branch && !chosen) {
		d.state.Seen = append(d.state.Seen, head)
		if err := d.repo.MoveHead(ctx, d.Branch, m.commit); err != nil {
			return nil, err
		}
	}
	if m.start != d.state.Start {
		d.updateSubmodules(ctx)
	}
	if d.state.Run != nil {
		if err := d.settleShared(); err != nil {
			return nil, err
		}
	}
	d.state.Start, d.state.Head, d.state.Conflicts = m.start, m.commit, nil
	if err := d.save(); err != nil {
		return nil, err
	}
	change := &lease.Change{Base: m.start, Commit: m.commit, Files: m.files}
	shared, err := d.share(ctx, m.start, m.commit)
	switch {
	case chosen && status.Branch != d.Branch:
		change.Branch = status.Branch
	case shared:
		change.Branch = d.Branch
	case err == nil:
		d.warn(
			"the clone's branch %s is in other hands: nothing on it is part of the change, and it stays as it is",
			d.Branch,
		)
	}
	return change, err
}

func (d *Dir) subject(item *lease.WorkItem) string {
	return Subject(cmp.Or(d.state.Run, &Run{}).CommitMessage, item)
}

// accountForStrays keeps what is on other branches or in the stash. If that is all there is, the worker has mislaid it.
func (d *Dir) accountForStrays(ctx context.Context, head string, m *measured) error {
	strays, err := d.strays(ctx, nil, head, m.start, d.state.Head)
	if err != nil {
		return err
	}
	if err := d.keepStrays(ctx, strays); err != nil {
		return err
	}
	if len(strays) > 0 && len(m.files) == 0 {
		return unfinished("the files hold no work, but another branch or the stash does (commit %.12s)", strays[0]).
			Hint("switch to that branch or pop the stash, or else delete it")
	}
	// The branch is about to leave work behind that acop has seen before, and that the command has dropped.
	if earlier := d.state.Head; earlier != d.state.Start && len(m.files) == 0 {
		return d.keep(ctx, earlier, "earlier work, which the command has dropped")
	}
	return nil
}

// checkFinished refuses files that are half-way through something, or that lack what the item names.
func (d *Dir) checkFinished(ctx context.Context, item *lease.WorkItem, status *git.Status) error {
	operation, err := d.repo.OpenOperation()
	if err != nil {
		return err
	}
	if operation != "" && !operation.EndsWithCommit() {
		return unfinished("a %s is still open, so the files are only part of the work", operation).
			Hint("finish it or abort it; git status says how")
	}
	suspects := slices.Clone(d.state.Conflicts)
	var unresolved []string
	for _, changed := range status.Changed {
		switch {
		case changed.Conflict == "UU" || changed.Conflict == "AA":
			suspects = append(suspects, changed.Path)
		case changed.Conflict != "":
			// Such a conflict has no markers, so only git add or git rm can say what was chosen.
			unresolved = append(unresolved, changed.Path)
		case changed.DirtySubmodule && !d.isGenerated(changed.Path):
			return unfinished("the submodule %s has changes that are not committed in it", changed.Path).
				Hint("commit them there and push that commit, or undo them")
		}
	}
	for _, path := range suspects {
		unmerged := slices.ContainsFunc(
			status.Changed,
			func(c git.Changed) bool { return c.Path == path && c.Conflict != "" },
		)
		if d.hasMarkers(path, unmerged) && !slices.Contains(unresolved, path) {
			unresolved = append(unresolved, path)
		}
	}
	if len(unresolved) > 0 {
		return unfinished("the conflicts in %s are not resolved and committed", listed(unresolved)).
			Hint("git status names the files; edit them, then: git commit --all")
	}
	if operation != "" && d.state.Run == nil {
		return unfinished("the %s is not resolved and committed", operation).Hint("git commit --all")
	}
	return d.checkNotIgnored(ctx, item)
}

// checkMeasured refuses a change that holds a conflict, and says what has been left out of it.
func (d *Dir) checkMeasured(ctx context.Context, m *measured, status *git.Status) error {
	if err := d.checkNoMarkers(ctx, m.files); err != nil {
		return err
	}
	if len(m.dropped) > 0 && len(m.files) == 0 {
		return unfinished(
			"the commits hold only what set-up or a check wrote, which is no work: %s",
			listed(m.dropped),
		).
			Hint("if that is the task, name the file among the item's paths")
	}
	if len(m.dropped) > 0 {
		d.warn("committed, but left out of the change, since set-up or a check wrote it: %s", listed(m.dropped))
	}
	d.state.Precious = nil
	if len(m.files) > 0 {
		return nil
	}
	for _, path := range status.Ignored {
		if _, generated := d.state.Generated[path]; !generated && !slices.Contains(d.state.Ignored, path) {
			d.state.Precious = append(d.state.Precious, path)
		}
	}
	if len(d.state.Precious) > 0 {
		d.warn("the change is empty, and %s stays, for what git ignores there: %s", d.Path, listed(d.state.Precious))
	}
	return nil
}

// checkNoMarkers refuses markers that a conflict has left, although the files were staged or committed.
// Without a conflict they are text like any other.
func (d *Dir) checkNoMarkers(ctx context.Context, files []lease.FileChange) error {
	conflicted, err := d.repo.HadConflict()
	if !conflicted || err != nil {
		return err
	}
	var unresolved []string
	for _, file := range files {
		if !d.hasMarkers(file.Path, false) {
			continue
		}
		var before []byte
		if _, id := file.Old.Split(); id != "" {
			if before, err = d.clone.Blob(ctx, id); err != nil {
				return err
			}
		}
		if !conflictMarker().Match(before) {
			unresolved = append(unresolved, file.Path)
		}
	}
	if len(unresolved) == 0 {
		return nil
	}
	return unfinished("the conflicts in %s are not resolved: they still have their markers", listed(unresolved)).
		Hint("edit them, and commit")
}

var conflictMarker = lazy.Regexp(`(?m)^(<{7,}|>{7,}) `)

// hasMarkers reports whether a file shows a conflict. One that is unmerged and cannot show it counts too.
func (d *Dir) hasMarkers(path string, unmerged bool) bool {
	content, err := os.ReadFile(d.path(path))
	if err != nil || bytes.IndexByte(content, 0) >= 0 {
		return unmerged
	}
	return conflictMarker().Match(content)
}

// checkNotIgnored refuses where an ignore rule hides a file that the item names. acop does not add it: it may be
// secret.
func (d *Dir) checkNotIgnored(ctx context.Context, item *lease.WorkItem) error {
	var present []string
	for _, named := range item.Paths {
		path := strings.TrimSuffix(strings.TrimSuffix(named, "/**"), "/")
		_, generated := d.state.Generated[path]
		if _, err := os.Lstat(d.path(path)); err == nil && !generated && path != "." {
			present = append(present, path)
		}
	}
	if len(present) == 0 {
		return nil
	}
	declared, err := d.repo.SubmodulePaths(ctx)
	if err != nil {
		return err
	}
	// git refuses to speak of a path inside a submodule, or behind a link.
	present = slices.DeleteFunc(
		present,
		func(path string) bool { return lease.Covers(declared, path) || d.behindLink(path) },
	)
	ignored, err := d.repo.IgnoredAmong(ctx, present)
	if len(ignored) == 0 || err != nil {
		return err
	}
	return unfinished("the item names %s, which an ignore rule keeps out of the change", listed(ignored)).
		Hint("mend the rule in .gitignore, or git add --force it; if it is no work, delete it")
}

func (d *Dir) behindLink(path string) bool {
	for at := strings.LastIndexByte(path, '/'); at > 0; at = strings.LastIndexByte(path[:at], '/') {
		if !isDir(d.path(path[:at])) {
			return true
		}
	}
	return false
}

// commitLeftovers makes what is uncommitted part of the work, and returns HEAD.
// The user's commit hooks run, since they may keep secrets out of history.
func (d *Dir) commitLeftovers(ctx context.Context, item *lease.WorkItem, status *git.Status) (string, error) {
	status, err := d.unnest(ctx, status)
	if err != nil {
		return "", err
	}
	operation, err := d.repo.OpenOperation()
	if err != nil {
		return "", err
	}
	staged, err := d.stageWork(ctx, d.repo, status)
	if err != nil || (!staged && operation == "" && status.Head != "") {
		return status.Head, err
	}
	if operation == "" && len(d.state.Generated) > 0 {
		if empty, err := d.nothingStaged(ctx); empty || err != nil {
			return status.Head, err
		}
	}
	message, err := d.leftoversMessage(ctx, item, status.Head, operation)
	if err != nil {
		return "", err
	}
	if given := d.givenMessage(item); given != "" && operation != git.CherryPick {
		_, err := d.repo.CheckMessage(ctx, given)
		switch refusal, refused := errors.AsType[*git.HookRefusal](err); {
		case refused:
			d.warn("the commit-msg hook refuses the agent's message, so acop wrote its own: %s",
				text.Shorten(text.Line(refusal.Output), 400))
		case err != nil:
			return "", err
		default:
			message = given
		}
	}
	if err := d.commit(ctx, message); err != nil {
		return "", err
	}
	return d.repo.Resolve(ctx, "HEAD")
}

func (d *Dir) nothingStaged(ctx context.Context) (bool, error) {
	staged, err := d.repo.WriteTree(ctx)
	if err != nil {
		return false, err
	}
	committed, err := d.repo.TreeOf(ctx, "HEAD")
	return staged == committed, err
}

// leftoversMessage prefers the worker's own words: those of a change that was carried here, or of its last commit.
func (d *Dir) leftoversMessage(
	ctx context.Context, item *lease.WorkItem, head string, operation git.Operation,
) (string, error) {
	subject, trailer := d.subject(item), TrailerFor(item.ID)
	if operation == git.CherryPick {
		picked, err := d.repo.Log(ctx, "CHERRY_PICK_HEAD", "CHERRY_PICK_HEAD^@")
		if err != nil || len(picked) == 0 {
			return "", err
		}
		return JoinMessages(firstLine(picked[0].Message), []string{picked[0].Message}, trailer), nil
	}
	if head != d.state.Start && head != "" {
		visited, err := d.repo.Visited()
		if err != nil {
			return "", err
		}
		commits, err := d.repo.Log(ctx, head, d.state.Start)
		if err != nil {
			return "", err
		}
		if d.isOwnLine(commits, visited) {
			subject = cmp.Or(firstLine(commits[0].Message), subject)
		}
	}
	return JoinMessages(subject, nil, trailer), nil
}

// givenMessage is the message that the command gave for its uncommitted work, or "". Where the project has a template
// for subjects, or the first line cannot be one, all of it goes in the body.
func (d *Dir) givenMessage(item *lease.WorkItem) string {
	mark := d.state.Finished
	if mark == nil || mark.Item != d.state.Item || mark.Message == "" {
		return ""
	}
	subject := firstLine(mark.Message)
	if d.state.Run.CommitMessage != "" || len(ItemsNamed(subject)) > 0 || IsFixup(subject) {
		subject = d.subject(item)
	}
	return JoinMessages(subject, []string{mark.Message}, TrailerFor(item.ID))
}

// commit gives a hook that tidies files a second try, and says whose fault a refusal is.
func (d *Dir) commit(ctx context.Context, message string) error {
	err := d.repo.CommitStaged(ctx, message)
	if _, refused := errors.AsType[*git.HookRefusal](err); refused {
		if err := d.stageAgain(ctx); err != nil {
			return err
		}
		err = d.repo.CommitStaged(ctx, message)
	}
	refusal, refused := errors.AsType[*git.HookRefusal](err)
	if !refused {
		return err
	}
	if d.repo.CheckStaged(ctx) == nil {
		_, err := d.repo.CheckMessage(ctx, message)
		if ofMessage, ok := errors.AsType[*git.HookRefusal](err); ok {
			return MessageRefused(ofMessage.Output)
		}
	}
	return unfinished("what the command left uncommitted could not be committed: %v", refusal)
}

func (d *Dir) stageAgain(ctx context.Context) error {
	status, err := d.repo.Status(ctx, git.Untracked)
	if err != nil {
		return err
	}
	_, err = d.stageWork(ctx, d.repo, status)
	return err
}

// MarkFinished records that a command has done the work, so that no other has to run if something else holds it up.
// message, which may be empty, is for the commit of what it has left uncommitted. Completing finds it here, so a
// [Workspace] needs no Message.
func (d *Dir) MarkFinished(summary, message string) error {
	return d.setFinished(&finished{d.state.Item, summary, strings.TrimSpace(text.Block(message))})
}

// ClearFinished records that the work needs another run.
func (d *Dir) ClearFinished() error { return d.setFinished(nil) }

func (d *Dir) setFinished(mark *finished) error {
	if err := d.load(); err != nil {
		return err
	}
	d.state.Finished = mark
	return d.save()
}

// Finished reports whether a command has done this round's work, and what it said of it.
func (d *Dir) Finished() (summary string, done bool) {
	if mark := d.state.Finished; mark != nil && mark.Item == d.state.Item {
		return mark.Summary, true
	}
	return "", false
}

type finished struct {
	Item    string `json:"work_item_id"`
	Summary string `json:"summary,omitempty"`
	Message string `json:"commit_message,omitempty"`
}

// ChangedSince reports whether a commit was made, or a file of the work written, after a time by the file system's
// clock.
// dir is nil in a person's checkout.
func ChangedSince(ctx context.Context, repo *git.Repo, dir *Dir, since time.Time) (bool, error) {
	isNewer := func(path string) bool {
		info, err := os.Lstat(path)
		return err == nil && info.ModTime().After(since)
	}
	if isNewer(filepath.Join(repo.GitDir, "logs", "HEAD")) || !repo.HasFiles() {
		return true, nil
	}
	status, err := repo.Status(ctx, git.Untracked)
	if err != nil {
		return false, err
	}
	for _, path := range status.Paths() {
		full := filepath.Join(repo.Root, path)
		if (dir == nil || !dir.isGenerated(path)) && (isNewer(full) || (!exists(full) && isNewer(filepath.Dir(full)))) {
			return true, nil
		}
	}
	return false, nil
}
