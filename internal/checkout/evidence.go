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
// run only for the landing's sake must pass too, and are no evidence. It adds to req those that the change does not
// call
// for, unless req asks for them by name.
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
	due := func(change *lease.Change) []string {
		return slices.DeleteFunc(slices.Clone(ids), func(id string) bool {
			return !commands[id].AppliesToChange(change) && !slices.Contains(req.Evidence, id)
		})
	}
	change, checks, err := w.passChecks(ctx, held, change, due, commands)
	req.Skipped = slices.DeleteFunc(slices.Clone(required), func(id string) bool {
		_, ran := checks[id]
		return ran
	})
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

// checkRound is one run of some checks on one commit.
type checkRound struct {
	// alone runs each of them alone on the machine.
	alone bool
	// passed holds those that have passed, and crowded those that failed beside others.
	passed  map[string]lease.Check
	crowded []string
}

// passChecks runs the checks that are due for a change, which set-up may add to. A failure that may come from another
// check, or from what set-up installed before the work, is tried again: alone, and after set-up.
func (w Workspace) passChecks(
	ctx context.Context, held *verbs.HeldResult, change *lease.Change, due func(*lease.Change) []string,
	commands map[string]settings.Check,
) (*lease.Change, map[string]lease.Check, error) {
	if len(due(change)) == 0 {
		return change, nil, nil
	}
	// The fresh lease also tells a worker that has lost its claim before the checks take their time.
	if !w.Kept {
		kept, release, err := service.KeepAlive(ctx, w.Keeper, held.Grant)
		if err != nil {
			return nil, nil, err
		}
		defer release()
		ctx = kept
	}
	first := &checkRound{passed: map[string]lease.Check{}}
	err := w.runChecks(ctx, held.Item.ID(), change, due(change), commands, first)
	hasSetup := w.run().Setup != ""
	stale := FailedChecks(err) != nil && hasSetup && w.Dir.setUpOn != change.Commit
	if ctx.Err() != nil || (!stale && len(first.crowded) == 0) {
		return change, first.passed, err
	}
	second := &checkRound{alone: true, passed: first.passed}
	if hasSetup {
		if change, err = w.setUpAgain(ctx, held); err != nil {
			return nil, nil, err
		}
		second.passed = map[string]lease.Check{}
	}
	err = w.runChecks(ctx, held.Item.ID(), change, due(change), commands, second)
	for _, id := range first.crowded {
		if _, passed := second.passed[id]; !passed {
			continue
		}
		if err := NoteClash(ctx, w.Repo, commands[id].Run); err != nil {
			return nil, nil, err
		}
		if w.Dir != nil {
			w.Dir.warn("%s", ClashWarning(id))
		}
	}
	return change, second.passed, err
}

func (w Workspace) setUpAgain(ctx context.Context, held *verbs.HeldResult) (*lease.Change, error) {
	if w.TimeLimit > 0 {
		var cancel func()
		ctx, cancel = context.WithTimeoutCause(ctx, w.TimeLimit, overdue(w.TimeLimit))
		defer cancel()
	}
	return w.Dir.finishAfterSetup(ctx, &held.Item.WorkItem, w.Supervise)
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

// runChecks runs those of ids that have not passed in the round yet.
func (w Workspace) runChecks(
	ctx context.Context, itemID string, change *lease.Change, ids []string, commands map[string]settings.Check,
	round *checkRound,
) error {
	refuse := func(err error, missing []string) error {
		refusal, ours := errors.AsType[*lease.Error](err)
		if !ours {
			return err
		}
		refusal.Details.Missing = missing
		return refusal.About(itemID)
	}
	checker, err := w.checker(ctx, change.Commit)
	if err != nil {
		return refuse(err, ids)
	}
	defer checker.Close()
	checker.Base, checker.Limit, checker.Alone = change.Base, w.TimeLimit, round.alone
	if err := checker.SetUp(ctx, w.Setup); err != nil {
		return refuse(err, ids)
	}
	defer w.Progress("")
	var failed []string
	var reasons []lease.Reason
	for _, id := range ids {
		if _, passed := round.passed[id]; passed {
			continue
		}
		w.Progress("checking " + text.Line(id))
		checker.Waiting = func() { w.Progress("checking " + text.Line(id) + ", after other checks on this machine") }
		check, err := checker.Run(ctx, commands[id])
		if checker.Crowded && (check.ExitStatus != 0 || (err != nil && checker.Overdue())) {
			round.crowded = append(round.crowded, id)
		}
		switch {
		case lease.HasReason(err, CheckRewrites):
			refusal := lease.AsError(err)
			refusal.Message = "the check for " + id + ": " + refusal.Message
			return refuse(refusal, []string{id})
		case err != nil:
			return refuse(err, []string{id})
		case check.ExitStatus == 0:
			round.passed[id] = check
		default:
			failed = append(failed, id)
			reasons = append(reasons, lease.Reason{Code: CheckFailed, Message: Failure(id, check)})
		}
	}
	if len(failed) == 0 {
		return nil
	}
	refusal := unfinished("checks failed for %s: %s", itemID, strings.Join(failed, ", ")).
		Hint("you still hold the claim; fix, commit, and run: acop complete %s", text.ShellWord(itemID))
	refusal.Details.Reasons = reasons
	return refuse(refusal, failed)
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
