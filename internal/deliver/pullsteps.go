package deliver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"acop/internal/checkout"
	"acop/internal/engine"
	"acop/internal/git"
	"acop/internal/host"
	"acop/internal/secret"
	"acop/internal/service"
	"acop/internal/text"
	"acop/lease"
	"acop/verbs"
)

// take takes one step, and reports whether what this look knows of the request still holds.
func (l *look) take(ctx context.Context, p *pull, step action) (goesOn bool, err error) {
	record := p.record
	switch step {
	case doOpen:
		return l.open(ctx, p)
	case doPush:
		return true, l.push(ctx, p)
	case doRetarget:
		return false, l.retarget(ctx, p)
	case doAnswer:
		return true, l.answerRound(ctx, p)
	case doPassGate:
		return l.passGate(ctx, p)
	case doNoteClosed:
		record.ClosedIn = p.item.ID()
		return true, l.track(ctx, p, verbs.Tracked{Is: &record})
	case doReplace:
		l.acted = true
		return false, l.track(ctx, p, verbs.Tracked{Is: &lease.PullRequest{HostReviews: record.HostReviews}})
	case doTakePush:
		return false, l.takePush(ctx, p)
	case doRevoke:
		_, err := verbs.Revoke.Call(ctx, l.board, verbs.RevokeRequest{
			Ref: p.item.ClaimID, Reason: "its pull request was merged",
		})
		l.acted = err == nil
		return false, overtaken(err)
	case doCompletePush:
		return false, l.completePush(ctx, p)
	case doAccept:
		return false, l.accept(ctx, p)
	case doConsume:
		return false, l.consume(ctx, p)
	case doReturnFault:
		return false, l.returnFault(ctx, p, p.change)
	case doReturnFeedback:
		return false, l.returnFeedback(ctx, p)
	case doMerge:
		return false, l.mergeRequest(ctx, p)
	case doWait:
	}
	return false, nil
}

// overtaken returns errOvertaken for a write that was decided on a state which has passed.
func overtaken(err error) error {
	refusal, refused := errors.AsType[*engine.RefRefusal](err)
	switch {
	case refused && !refusal.Stale:
		return err
	case refused, service.IsNotActionable(err), lease.HasCode(err, lease.CodeClaimReleased):
		return errOvertaken
	}
	return err
}

// track writes a request's new record, with what goes with it.
func (l *look) track(ctx context.Context, p *pull, tracked verbs.Tracked) error {
	tracked.ID, tracked.Was = p.item.ID(), p.item.PullRequest
	if tracked.Moves {
		cleanUp, err := l.sendAhead(ctx, tracked.Is.Branch, tracked.Is.Head)
		if err != nil {
			return err
		}
		defer cleanUp()
	}
	result, err := verbs.Track.Call(ctx, l.board, verbs.TrackRequest{Items: []verbs.Tracked{tracked}})
	if err != nil {
		return overtaken(err)
	}
	p.item = p.item.Clone()
	p.item.PullRequest, p.record = new(*tracked.Is), *tracked.Is
	if tracked.Moves {
		p.tip, l.branches.Tips[p.record.Branch] = p.record.Head, p.record.Head
	}
	if tracked.Reject != nil && tracked.Reject.Attempt.Cause != lease.CausePush {
		returned := Setback{ID: tracked.ID, Reason: tracked.Reject.Reason, Successor: result.Successor}
		l.acted, l.result.Returned = true, append(l.result.Returned, returned)
		if l.OnReturned != nil {
			l.OnReturned(returned)
		}
	}
	return nil
}

// open finds the request that a killed run may have opened, or else opens it.
func (l *look) open(ctx context.Context, p *pull) (goesOn bool, err error) {
	request, err := l.w.Host.Find(ctx, p.record.Branch)
	if err != nil {
		return false, err
	}
	// An ended request at another head is from an earlier use of the branch's name.
	isOurs := request != nil && (request.State == host.Open || request.Head == p.record.Head || request.Head == p.tip)
	if !isOurs {
		if request, err = l.w.Host.Open(ctx, draftOf(p)); err != nil {
			return false, err
		}
	}
	record := p.record
	record.Number, record.URL = request.Number, secret.Redact(request.URL)
	if err := l.track(ctx, p, verbs.Tracked{Is: &record}); err != nil {
		return false, err
	}
	p.request = request
	l.did(p.item.ID(), "opened %s", record.URL)
	return !isOurs, nil
}

// retarget leaves the title and the text as they are, since a person may have edited them.
func (l *look) retarget(ctx context.Context, p *pull) error {
	draft := p.request.Draft
	draft.Base = p.base
	if err := l.w.Host.Edit(ctx, p.request.Number, draft); err != nil {
		return err
	}
	l.did(p.item.ID(), "moved its request onto %s", p.base)
	return nil
}

func rejection(item *lease.Item, cause, reason string) *verbs.RejectRequest {
	return &verbs.RejectRequest{
		ID: item.ID(), Reason: text.Block(strings.ToValidUTF8(reason, "?")),
		Attempt: &lease.Attempt{Stage: lease.StageLand, Outcome: lease.OutcomeFailed, Cause: cause},
	}
}

// sendBack starts the next round, and takes back the gate's word for the head first.
func (l *look) sendBack(ctx context.Context, p *pull, record lease.PullRequest, cause, reason string) error {
	record.WaitsFor, record.Queued = "its next round", true
	if err := l.closeGate(ctx, p, queuedBehind(record.WaitsFor)); err != nil {
		return err
	}
	return l.track(ctx, p, verbs.Tracked{Is: &record, Reject: rejection(p.item, cause, reason)})
}

func (l *look) returnFault(ctx context.Context, p *pull, s *step) error {
	if err := l.sendBack(ctx, p, p.record, l.causeOf(s), "it could not land: "+s.fault); err != nil {
		return err
	}
	if err := l.suggestUnion(ctx, s); err != nil {
		l.result.warn("the conflict of " + s.unit.id + " is not counted towards a hint: " + err.Error())
	}
	return nil
}

// proven holds the change on its base's tip to all that a direct landing must pass. What fails goes back.
func (l *look) proven(ctx context.Context, p *pull) (bool, error) {
	if _, err := l.unlessMisnamed(ctx, p.onto, []*unit{p.unit}); err != nil {
		return false, err
	}
	steps, err := selectPassing(p.onto.start(), []*unit{p.unit},
		func(*step, []*unit) ([]*step, error) { return []*step{p.change}, nil },
		func(s *step, again bool) (string, error) { return l.prove(ctx, p.onto, s, again) })
	if _, red := errors.AsType[*redBranch](err); red {
		return false, fmt.Errorf("%s fails its checks with nothing merged; repair it", p.target)
	}
	if err != nil {
		return false, err
	}
	if steps[0].isReturned() {
		if err := l.checkTip(ctx, p.onto); err != nil {
			return false, err
		}
		return false, l.returnFault(ctx, p, steps[0])
	}
	return true, nil
}

// checkTip returns errOvertaken if a branch has moved since this look read it.
func (l *look) checkTip(ctx context.Context, t *target) error {
	now, err := l.readBranches(ctx)
	if err == nil && now.Tips[t.name] != t.old {
		return errOvertaken
	}
	return err
}

func (l *look) passGate(ctx context.Context, p *pull) (goesOn bool, err error) {
	if passed, err := l.proven(ctx, p); !passed || err != nil {
		return false, err
	}
	l.acted = true
	return true, l.setGate(ctx, p.request, host.Passed, "This is the accepted change, and nothing else")
}

// closeGate keeps the status from passing while acop would not merge.
func (l *look) closeGate(ctx context.Context, p *pull, d decision) error {
	if d.gated || !p.is(host.Open) || p.request.Head != p.tip {
		return nil
	}
	return l.setGate(ctx, p.request, host.Pending, "acop has not cleared this commit for merging")
}

// failCancelled keeps the requests of cancelled items from being merged. A run sees to each once.
func (l *look) failCancelled(ctx context.Context) error {
	var items []*lease.Item
	_, err := engine.ReadCached(ctx, l.board, func(v *engine.View) (*engine.Reply, error) {
		count, err := v.Count(lease.Cancelled)
		if err == nil && count > len(l.w.cancelled) {
			items, _, err = v.List(engine.ListRequest{Statuses: []lease.Status{lease.Cancelled}})
		}
		return &engine.Reply{}, err
	})
	if err != nil {
		return err
	}
	for _, item := range items {
		if record := item.PullRequest; record != nil && record.Number != 0 && !l.w.cancelled[item.ID()] {
			if err := l.failGate(ctx, record.Number); endsLook(err) {
				return err
			} else if err != nil {
				l.result.warn("the request of the cancelled " + item.ID() + " may still be merged: " + err.Error())
			}
		}
		l.w.cancelled.Add(item.ID())
	}
	return nil
}

func (l *look) failGate(ctx context.Context, number int) error {
	requests, err := l.w.Host.Requests(ctx, []int{number})
	if err != nil || len(requests) == 0 || requests[0].State == host.Closed {
		return err
	}
	if requests[0].State == host.Merged {
		l.result.warn(requests[0].URL + " was merged, though its item is cancelled")
		return nil
	}
	return l.setGate(ctx, &requests[0], host.Failed, "Its item was cancelled")
}

func (l *look) setGate(ctx context.Context, request *host.Request, state host.CheckState, summary string) error {
	if gateOf(request) == state {
		return nil
	}
	status := host.Check{Name: GateStatus, State: state, Summary: summary}
	if err := l.w.Host.SetStatus(ctx, request.Head, status); err != nil {
		return err
	}
	others := slices.DeleteFunc(slices.Clone(request.Checks), func(c host.Check) bool { return c.Name == GateStatus })
	request.Checks = slices.Concat(others, []host.Check{status})
	return nil
}

// mergeRequest proves the head once more on the newest base, and asks the owner whether the item may still land.
func (l *look) mergeRequest(ctx context.Context, p *pull) error {
	if l.hasMerged {
		return errOvertaken
	}
	if passed, err := l.proven(ctx, p); !passed || err != nil {
		return err
	}
	method, err := l.method(ctx, p.onto, p.record.Head, p.record.Theirs != "")
	if err != nil {
		return err
	}
	withdrawn, err := l.anyWithdrawn(ctx, p.unit.ids())
	if err != nil {
		return err
	}
	if withdrawn {
		return errOvertaken
	}
	message, err := l.squashMessage(ctx, p.onto, p.unit)
	if err != nil {
		return err
	}
	merge := mergeOf(p.record.Head, method, message)
	asked, err := l.askToMerge(ctx, p.onto, p.request, merge)
	if !asked && err == nil {
		p.left = &decision{waitsFor: hostsRules}
	}
	return err
}

// askToMerge reports whether the host has newly agreed.
func (l *look) askToMerge(ctx context.Context, onto *target, request *host.Request, merge host.Merge) (bool, error) {
	if err := l.checkTip(ctx, onto); err != nil {
		return false, err
	}
	l.unsure = true
	err := l.w.Host.Merge(ctx, request.Number, merge)
	if errors.Is(err, host.ErrNotYet) {
		return false, nil
	}
	if err != nil || !l.w.merged.Add(merge.Head) {
		return false, err
	}
	l.acted, l.hasMerged = true, true
	return true, nil
}

// method chooses among the ways that the host allows. A mixed history is one that acop did not write alone, and it is
// kept off the branch if it holds code that the head does not.
func (l *look) method(ctx context.Context, onto *target, head string, mixed bool) (string, error) {
	rules, err := l.w.Host.Rules(ctx, onto.name)
	if err != nil {
		return "", err
	}
	wanted := []string{
		cmp.Or(onto.settings.Land.Method, host.MethodSquash), host.MethodSquash, host.MethodMerge, host.MethodRebase,
	}
	if mixed {
		commits, err := l.repo.Log(ctx, head, onto.tip)
		if err != nil {
			return "", err
		}
		hides, err := l.historyHides(ctx, commits, onto.tip, head)
		if err != nil {
			return "", err
		}
		if slices.ContainsFunc(commits, func(c git.Commit) bool { return len(c.Parents) > 1 }) {
			wanted = slices.DeleteFunc(wanted, func(method string) bool { return method == host.MethodRebase })
		}
		if hides {
			wanted = []string{host.MethodSquash}
		}
	}
	for _, method := range wanted {
		if len(rules.Methods) == 0 || slices.Contains(rules.Methods, method) {
			return method, nil
		}
	}
	return "", errors.New("its commits hold more than the accepted change, and the host allows no squash; " +
		"allow that, or merge it by hand")
}

func (l *look) historyHides(ctx context.Context, commits []git.Commit, tip, head string) (bool, error) {
	if len(commits) == 1 {
		return false, nil
	}
	fork, err := l.repo.MergeBase(ctx, head, tip)
	if err != nil {
		return false, err
	}
	files, err := l.repo.Diff(ctx, fork, head, false)
	if err != nil {
		return false, err
	}
	return l.hidesCode(ctx, &unit{commits: commits, change: &lease.Change{Base: fork, Commit: head, Files: files}})
}

// accept accepts in the name of whoever approved or merged. On a signed board only a key gives a name, so there the
// watcher vouches for what the host says, and its notes name the person.
func (l *look) accept(ctx context.Context, p *pull) error {
	login, deed := p.approver, "approved"
	if p.is(host.Merged) {
		login, deed = p.request.MergedBy, "merged"
	}
	acceptor := l.board
	_, err := engine.ReadCached(ctx, l.board, func(v *engine.View) (*engine.Reply, error) {
		if v.Members == nil && lease.CheckAgent(login) == nil && v.CheckName(login) == nil {
			acceptor = l.board.As(engine.Caller{Agent: login})
		}
		return &engine.Reply{}, nil
	})
	if err != nil {
		return err
	}
	notes := fmt.Sprintf("%s %s %s", cmp.Or(text.Line(login), "somebody"), deed, p.record.URL)
	req := verbs.AcceptRequest{ID: p.item.ID(), ClaimID: p.item.Completion.ClaimID, Notes: notes}
	if _, err := verbs.Accept.Call(ctx, acceptor, req); err != nil {
		return l.unlessMoved(ctx, p, err)
	}
	l.did(p.item.ID(), "accepted: %s", notes)
	return nil
}

// unlessMoved returns a refusal, or errOvertaken if the item is no longer as this look read it.
func (l *look) unlessMoved(ctx context.Context, p *pull, refusal error) error {
	if endsLook(refusal) {
		return refusal
	}
	_, err := engine.ReadCached(ctx, l.board, func(v *engine.View) (*engine.Reply, error) {
		item, err := v.Get(p.item.ID())
		if err == nil && item.Status() != p.item.Status() {
			refusal = errOvertaken
		}
		return &engine.Reply{}, err
	})
	return cmp.Or(err, refusal)
}

// consume closes the item's issue first, since nobody looks at a consumed item again.
func (l *look) consume(ctx context.Context, p *pull) error {
	if number, found := host.IssueOf(&p.item.WorkItem); found {
		if err := l.w.Host.CloseIssue(ctx, number); err != nil {
			return err
		}
	}
	alone := *p.unit
	alone.parts = nil
	s := p.onto.start().next(&alone)
	if p.hasCode {
		s.landedIn = p.unit.onBranch.Commit
	}
	if err := l.submit(ctx, p.onto, []*step{s}); err != nil {
		return l.unlessMoved(ctx, p, err)
	}
	l.acted = true
	return nil
}

// completePush completes a round with what is on its branch. If that is refused, an agent carries on from there.
func (l *look) completePush(ctx context.Context, p *pull) error {
	if err := l.fetchCommits(ctx, p.record.Head); err != nil {
		return err
	}
	mark, unmark := l.w.NewClaimMark()
	defer unmark()
	worker := l.w.Worker
	claim, err := verbs.Claim.Call(ctx, worker, verbs.ClaimRequest{
		ID: p.item.ID(), IntentID: mark, TTLSeconds: l.w.TTLSeconds,
	})
	if lease.HasCode(err, lease.CodeClaimConflict) {
		return errOvertaken
	}
	if err != nil {
		return l.unlessMoved(ctx, p, err)
	}
	ref := engine.ClaimRef{Ref: claim.Claim.ID}
	workspace := checkout.Workspace{
		Board: worker, Keeper: worker, Repo: l.repo, Commit: p.record.Head, Base: p.record.On, Push: true,
		Progress: l.Progress,
	}
	_, refusal := workspace.Complete(ctx, verbs.CompleteRequest{
		ClaimRef: ref, Summary: fmt.Sprintf("Commit %.12s of %s", p.record.Head, p.record.URL),
	})
	if refusal == nil {
		l.did(p.item.ID(), "completed with commit %.12s, and no agent", p.record.Head)
		return nil
	}
	if ctx.Err() != nil || endsLook(refusal) {
		return refusal
	}
	return l.leaveToAgent(ctx, p, ref, refusal)
}

func (l *look) leaveToAgent(ctx context.Context, p *pull, ref engine.ClaimRef, refusal error) error {
	checkpoint := &lease.Checkpoint{Commit: p.record.Head, Base: p.record.On}
	if _, err := verbs.Renew.Call(
		ctx,
		l.w.Worker,
		verbs.RenewRequest{ClaimRef: ref, Checkpoint: checkpoint},
	); err != nil {
		return err
	}
	summary := fmt.Sprintf("Commit %.12s of its pull request cannot complete it: %v", p.record.Head, refusal)
	release := verbs.ReleaseRequest{ClaimRef: ref, Note: &verbs.Note{Summary: summary}}
	for _, reason := range lease.AsError(refusal).Details.Reasons {
		release.Note.Details += reason.Message + "\n"
	}
	if p.is(host.Merged) {
		release.SetAside = summary // No agent can change what was merged.
	} else {
		record := p.record
		record.Round, record.Taking = "", false
		if err := l.track(ctx, p, verbs.Tracked{Is: &record}); err != nil {
			return err
		}
	}
	if _, err := verbs.Release.Call(ctx, l.w.Worker, release); err != nil {
		return err
	}
	l.did(p.item.ID(), "%s", summary)
	return nil
}
