// Package evidence completes work from a checkout: it works out what the commit
// changed, and runs the checks that .acop.yaml has for the item's requirements.
package evidence

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"acop/internal/checkout/publish"
	"acop/internal/engine"
	"acop/internal/git"
	"acop/internal/service"
	"acop/internal/settings"
	"acop/internal/text"
	"acop/internal/work/code"
	"acop/lease"
)

// CheckFailed is the code of the reason that a refusal gives for each check that did not pass.
const CheckFailed = "check_failed"

// Workspace is a checkout from which work is completed.
type Workspace struct {
	// Board makes the completion. Keeper renews the lease meanwhile, and must
	// not carry the completion's idempotency key.
	Board, Keeper engine.Service
	// Repo is nil outside a repository; then no commit is recorded.
	Repo *git.Repo
	// Commit defaults to HEAD, and Base to where the work left the main branch.
	Commit, Base string
	// Push publishes the commit with the completion, whatever the settings say.
	Push bool
	// Retrying says that Board has an idempotency key, so the claim may have ended already.
	Retrying bool
	// Uncommitted lets a check run that only the working tree's settings have. It is for callers who have a shell anyway.
	Uncommitted bool
	// Unattended refuses a rework that leaves the rejected code as it was.
	Unattended bool
	// Own says that acop made the checkout and has committed all the work in it. What else is there stops no check.
	Own bool
	// Expires is when the lease ends, if the caller has been keeping it. That saves a renewal before the checks.
	Expires time.Time
	// WriteTook is how long that caller has seen a write take.
	WriteTook time.Duration
	// TimeLimit bounds the checks, unless it is zero.
	TimeLimit time.Duration
	// Setup replaces the settings' set-up command, for a check that needs a temporary worktree.
	Setup    string
	Progress func(line string)
}

// Complete gathers the evidence and completes the claim. After a refusal the claim stays.
func (w Workspace) Complete(ctx context.Context, req engine.CompleteRequest) (*engine.ClaimResult, error) {
	if w.Push {
		req.Publish = settings.PublishRef
	}
	if w.Repo == nil {
		return engine.Complete.Call(ctx, w.Board, req)
	}
	held, err := engine.Held.Call(ctx, w.Keeper, engine.HeldRequest{ClaimRef: req.ClaimRef, Cached: true})
	if err != nil {
		if w.Retrying && (service.IsLeaseGone(err) || service.IsNotFound(err)) {
			return engine.Complete.Call(ctx, w.Board, req)
		}
		return nil, err
	}
	req.Inherited = held.Grant.Claim.ID
	file, err := settings.Load(ctx, w.Repo)
	if err != nil {
		return nil, err
	}
	if req.Change, err = w.change(ctx, held, file); err != nil {
		return nil, err
	}
	if err := w.checkReworked(ctx, held, req.Change); err != nil {
		return nil, err
	}
	if w.Uncommitted {
		w.Setup = cmp.Or(w.Setup, file.Fleet.Setup)
	}
	if len(held.Item.Requirements)+len(req.Evidence) > 0 {
		committed, err := w.committedChecks(ctx, req.Change, file)
		if err != nil {
			return nil, err
		}
		for id, command := range file.Checks {
			if w.Uncommitted && req.Change != nil && committed[id] == "" {
				committed[id] = command
			}
		}
		if err := checkCommitted(held.Item, req.Evidence, file.Checks, committed); err != nil {
			return nil, err
		}
		if req.Checks, err = w.check(ctx, held, committed, &req); err != nil {
			return nil, err
		}
	}
	if req.Publish, err = w.offer(ctx, held.Grant, req.Change, file.Publishes(req.Publish != "")); err != nil {
		return nil, err
	}
	var warnings []string
	var looking sync.WaitGroup
	if len(req.Checks) == 0 && w.Commit == "" && !w.Own {
		looking.Go(func() { warnings = w.leftOut(ctx, held.Item) }) // In a large tree, git status is slow.
	}
	result, err := engine.Complete.Call(ctx, w.Board, req)
	if looking.Wait(); err == nil {
		result.Warnings = append(result.Warnings, warnings...)
	}
	return result, err
}

// offer gets the commit ready to be published, and returns where it goes. Work without a commit goes nowhere.
func (w Workspace) offer(ctx context.Context, grant *lease.Grant, change *lease.Change, place settings.Publish) (settings.Publish, error) {
	if place == "" || change == nil {
		return "", nil
	}
	return place, publish.Offer(ctx, w.Keeper, w.Repo, grant, change.Commit)
}

// leftOut warns of the item's files that were never committed. A check would have refused them.
func (w Workspace) leftOut(ctx context.Context, item *lease.Item) []string {
	if w.Repo.Root == "" || len(item.WorkItem.Paths) == 0 {
		return nil
	}
	paths, _ := code.Uncommitted(ctx, w.Repo.Root, true) // A warning is no reason to fail.
	// git names an untracked directory in place of its files.
	paths = slices.DeleteFunc(paths, func(path string) bool {
		above := strings.HasSuffix(path, "/") &&
			slices.ContainsFunc(item.WorkItem.Paths, func(owned string) bool { return strings.HasPrefix(owned, path) })
		return !above && !lease.Covers(item.WorkItem.Paths, strings.TrimSuffix(path, "/"))
	})
	if len(paths) == 0 {
		return nil
	}
	return []string{"not committed, and so not part of what was completed for " + item.ID() + ": " + text.Shorten(strings.Join(paths, ", "), 300)}
}

func (w Workspace) check(ctx context.Context, held *engine.HeldResult, commands map[string]string,
	req *engine.CompleteRequest,
) (map[string]lease.Check, error) {
	var configured []string
	var expected []lease.Evidence
	for _, required := range held.Item.Requirements {
		_, hasCheck := commands[required.ID]
		if hasCheck {
			configured = append(configured, required.ID)
			expected = append(expected, lease.Evidence{RequirementID: required.ID, Kind: lease.EvidenceChecked})
		} else if slices.Contains(req.Evidence, required.ID) {
			expected = append(expected, lease.Evidence{RequirementID: required.ID, Kind: lease.EvidenceAsserted})
		}
	}
	// An assertion that nothing required must not get round its check either: a flow's gate may ask for it.
	for _, id := range req.Evidence {
		if _, hasCheck := commands[id]; hasCheck && !slices.Contains(configured, id) {
			configured = append(configured, id)
		}
	}
	if len(configured) == 0 {
		return nil, nil
	}
	refuse := func(err *lease.Error, missing []string) error {
		err.Details.Missing = missing
		return err.About(held.Item.ID())
	}
	// The fresh lease also tells a worker that has lost its claim before the checks take their time.
	ctx, stop, err := service.KeepAliveFrom(ctx, w.Keeper, held.Grant, time.Until(w.Expires), w.WriteTook)
	if err != nil {
		return nil, err
	}
	defer stop()
	if w.TimeLimit > 0 {
		overdue := lease.Errorf(lease.CodeValidationRequired, "the checks were stopped at the time limit of %v", w.TimeLimit)
		var cancel func()
		ctx, cancel = context.WithTimeoutCause(ctx, w.TimeLimit, overdue)
		defer cancel()
	}
	if err := held.Item.CheckEvidence(expected); err != nil {
		return nil, err
	}
	open := newChecker
	if w.Own {
		open = NewIsolatedChecker
	}
	checker, err := open(ctx, code.Repo{Repo: w.Repo}, req.Change.Commit)
	if err != nil {
		return nil, refuse(lease.AsError(err), configured)
	}
	defer checker.Close()
	if err := checker.SetUp(ctx, w.Setup); err != nil {
		return nil, refuse(lease.AsError(err), configured)
	}
	defer w.Progress("")
	checks := map[string]lease.Check{}
	var failed []string
	var reasons []lease.Reason
	for _, id := range configured {
		w.Progress("checking " + text.Line(id))
		if checks[id], err = checker.Run(ctx, commands[id]); err != nil {
			return nil, refuse(lease.AsError(err), []string{id})
		}
		if checks[id].ExitStatus != 0 {
			failed, reasons = append(failed, id), append(reasons, lease.Reason{Code: CheckFailed, Message: Failure(id, checks[id])})
		}
	}
	if len(failed) > 0 {
		refusal := lease.Errorf(lease.CodeValidationRequired, "checks failed for %s: %s", held.Item.ID(), strings.Join(failed, ", ")).
			Hint("you still hold the claim; fix, commit, and run: acop complete %s", text.ShellWord(held.Item.ID()))
		refusal.Details.Reasons = reasons
		return nil, refuse(refusal, failed)
	}
	return checks, nil
}
