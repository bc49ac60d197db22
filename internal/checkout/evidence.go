package checkout

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"acop/internal/git"
	"acop/internal/service"
	"acop/internal/settings"
	"acop/internal/text"
	"acop/lease"
	"acop/verbs"
)

// CheckFailed is the code of the reason that a refusal gives for each check that did not pass.
const CheckFailed = "check_failed"

// FailedChecks returns the checks that a refusal of [Workspace.Complete] found failing.
func FailedChecks(err error) []string {
	if !lease.HasReason(err, CheckFailed) {
		return nil
	}
	return lease.AsError(err).Details.Missing
}

// checked runs the checks that the item requires, and returns them with the change that they are about. Those that
// run only for the landing's sake must pass too, and are no evidence.
func (w Workspace) checked(
	ctx context.Context, held *verbs.HeldResult, working *settings.File, req *verbs.CompleteRequest,
) (*lease.Change, map[string]lease.Check, error) {
	change := req.Change
	landing := w.run().Landing && change.HasCode()
	if len(held.Item.Requirements)+len(req.Evidence) == 0 && !landing {
		return change, nil, nil
	}
	commands, err := w.commands(ctx, &held.Item.WorkItem, change, working)
	if err != nil {
		return nil, nil, err
	}
	required, err := checksToRun(held.Item, req.Evidence, working.Checks, commands)
	if err != nil {
		return nil, nil, err
	}
	ids := slices.Clone(required)
	if landing {
		if ids, err = w.withLandingChecks(ctx, ids, change, commands); err != nil {
			return nil, nil, err
		}
	}
	if len(ids) == 0 {
		return change, nil, nil
	}
	change, checks, err := w.passChecks(ctx, held, change, ids, commands)
	maps.DeleteFunc(checks, func(id string, _ lease.Check) bool { return !slices.Contains(required, id) })
	return change, checks, err
}

// withLandingChecks adds to ids what landing runs by the settings before the change, and by those after it.
func (w Workspace) withLandingChecks(
	ctx context.Context, ids []string, change *lease.Change, commands map[string]settings.Check,
) ([]string, error) {
	var landing []string
	for _, commit := range []string{change.Base, change.Commit} {
		if commit == "" {
			continue
		}
		file, err := settings.At(ctx, w.Repo, commit)
		if isGitFailure(err) {
			return nil, err
		}
		// The change may be the repair of these settings.
		if err == nil {
			landing = append(landing, file.LandChecks()...)
		}
	}
	// Landing also heeds settings that the runner has not pushed yet.
	unpushed, err := UnpushedSettings(ctx, w.Dir.clone)
	if err != nil {
		return nil, err
	}
	if unpushed != nil {
		landing = append(landing, unpushed.LandChecks()...)
	}
	for _, id := range landing {
		if commands[id].Run != "" && !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return ids, nil
}

// passChecks runs checks on a change, which set-up may add to.
func (w Workspace) passChecks(
	ctx context.Context, held *verbs.HeldResult, change *lease.Change, ids []string, commands map[string]settings.Check,
) (*lease.Change, map[string]lease.Check, error) {
	ctx, stop, err := w.boundChecks(ctx, held)
	if err != nil {
		return nil, nil, err
	}
	defer stop()
	checks, err := w.runChecks(ctx, held.Item.ID(), change.Commit, ids, commands)
	if FailedChecks(err) == nil || w.Dir == nil || w.run().Setup == "" || w.Dir.setUpOn == change.Commit {
		return change, checks, err
	}
	// The work may have changed what set-up installs.
	if change, err = w.Dir.finishAfterSetup(ctx, &held.Item.WorkItem, w.Supervise); err != nil {
		return nil, nil, err
	}
	checks, err = w.runChecks(ctx, held.Item.ID(), change.Commit, ids, commands)
	return change, checks, err
}

// commands returns the check of each requirement. Checks come from the base, so a change cannot weaken its own.
// It can add one, and can replace one if its item owns the settings by name.
func (w Workspace) commands(
	ctx context.Context, item *lease.WorkItem, change *lease.Change, working *settings.File,
) (map[string]settings.Check, error) {
	commands := map[string]settings.Check{}
	if change == nil {
		return commands, nil
	}
	sources := []string{change.Base}
	if w.Dir == nil {
		tips, err := w.branchTips(ctx, item, "")
		if err != nil {
			return nil, err
		}
		sources = append(sources, tips...)
	}
	for _, commit := range slices.Compact(sources) {
		if commit == "" {
			continue
		}
		file, err := settings.At(ctx, w.Repo, commit)
		if isGitFailure(err) {
			return nil, err
		}
		// The change may be the repair of these settings.
		if err == nil {
			maps.Copy(commands, file.Checks)
		}
	}
	added := []map[string]settings.Check{w.run().Checks}
	if change.Omitted > 0 || slices.Contains(change.Paths(), settings.FileName) {
		own, err := settings.At(ctx, w.Repo, change.Commit)
		if err != nil {
			return nil, err
		}
		if item.OwnsByName(settings.FileName) {
			maps.Copy(commands, own.Checks)
		}
		added = append(added, own.Checks)
	}
	if w.Uncommitted {
		added = append(added, working.Checks)
	}
	for _, more := range added {
		for id, command := range more {
			if commands[id].Run == "" {
				commands[id] = command
			}
		}
	}
	return commands, nil
}

// checksToRun refuses while a requirement has no evidence, or its check is only in the working tree's settings.
func checksToRun(item *lease.Item, asserted []string, working, commands map[string]settings.Check) ([]string, error) {
	var named, ids []string
	for _, required := range item.Requirements {
		named = append(named, required.ID)
	}
	var expected []lease.Evidence
	// An assertion that nothing required must not get round its check either: a flow's gate may ask for it.
	for _, id := range append(named, asserted...) {
		switch {
		case slices.Contains(ids, id):
		case commands[id].Run != "":
			ids = append(ids, id)
			expected = append(expected, lease.Evidence{RequirementID: id, Kind: lease.EvidenceChecked})
		case working[id].Run != "":
			refusal := unfinished("the check for %s is not committed, and only committed checks run", id)
			refusal.Details.Missing = []string{id}
			return nil, refusal.Hint("commit %s, and run the command again", settings.FileName).About(item.ID())
		case slices.Contains(asserted, id):
			expected = append(expected, lease.Evidence{RequirementID: id, Kind: lease.EvidenceAsserted})
		}
	}
	if len(ids) == 0 {
		return nil, nil
	}
	return ids, item.CheckEvidence(expected)
}

// boundChecks returns a context that ends with the lease, or at the time limit.
// The fresh lease also tells a worker that has lost its claim before the checks take their time.
func (w Workspace) boundChecks(
	ctx context.Context,
	held *verbs.HeldResult,
) (_ context.Context, stop func(), err error) {
	release := func() {}
	if !w.Kept {
		if ctx, release, err = service.KeepAlive(ctx, w.Keeper, held.Grant); err != nil {
			return nil, nil, err
		}
	}
	if w.TimeLimit == 0 {
		return ctx, release, nil
	}
	overdue := unfinished("the checks were stopped at the time limit of %v", w.TimeLimit)
	ctx, cancel := context.WithTimeoutCause(ctx, w.TimeLimit, overdue)
	return ctx, func() {
		cancel()
		release()
	}, nil
}

func (w Workspace) runChecks(
	ctx context.Context, itemID, commit string, ids []string, commands map[string]settings.Check,
) (map[string]lease.Check, error) {
	refuse := func(err error, missing []string) error {
		refusal, ours := errors.AsType[*lease.Error](err)
		if !ours {
			return err
		}
		refusal.Details.Missing = missing
		return refusal.About(itemID)
	}
	checker, err := w.checker(ctx, commit)
	if err != nil {
		return nil, refuse(err, ids)
	}
	defer checker.Close()
	if err := checker.SetUp(ctx, w.Setup); err != nil {
		return nil, refuse(err, ids)
	}
	defer w.Progress("")
	checks := map[string]lease.Check{}
	var failed []string
	var reasons []lease.Reason
	for _, id := range ids {
		w.Progress("checking " + text.Line(id))
		if checks[id], err = checker.Run(ctx, commands[id].Run); err != nil {
			return nil, refuse(err, []string{id})
		}
		if checks[id].ExitStatus != 0 {
			failed = append(failed, id)
			reasons = append(reasons, lease.Reason{Code: CheckFailed, Message: Failure(id, checks[id])})
		}
	}
	if len(failed) == 0 {
		return checks, nil
	}
	refusal := unfinished("checks failed for %s: %s", itemID, strings.Join(failed, ", ")).
		Hint("you still hold the claim; fix, commit, and run: acop complete %s", text.ShellWord(itemID))
	refusal.Details.Reasons = reasons
	return nil, refuse(refusal, failed)
}

func (w Workspace) checker(ctx context.Context, commit string) (*Checker, error) {
	if w.run().ClaimID != "" {
		return w.Dir.checker(ctx, commit)
	}
	return newChecker(ctx, w.Repo, commit)
}

// Unchecked returns the requirements for which completing here would run no check.
func (w Workspace) Unchecked(ctx context.Context, requirements []lease.Requirement) ([]lease.Requirement, error) {
	if w.Repo == nil || len(requirements) == 0 {
		return requirements, nil
	}
	file, err := settings.Load(ctx, w.Repo)
	if err != nil {
		return nil, err
	}
	left := slices.DeleteFunc(
		slices.Clone(requirements),
		func(r lease.Requirement) bool { return file.Checks[r.ID].Run != "" },
	)
	if len(left) == 0 || w.Repo.Head == "" {
		return left, nil
	}
	commands, err := w.commands(ctx, &lease.WorkItem{}, &lease.Change{Base: w.Repo.Head, Commit: w.Repo.Head}, file)
	return slices.DeleteFunc(left, func(r lease.Requirement) bool { return commands[r.ID].Run != "" }), err
}

func isGitFailure(err error) bool {
	_, failed := errors.AsType[*git.Error](err)
	return failed
}
