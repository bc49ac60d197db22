package deliver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"acop/gitstore"
	"acop/internal/board"
	"acop/internal/checkout"
	"acop/internal/engine"
	"acop/internal/gate"
	"acop/internal/git"
	"acop/internal/host"
	"acop/internal/text"
	"acop/lease"
	"acop/verbs"
)

// mostRepairs bounds the items that failed checks make on one request for an integration branch.
const mostRepairs = 3

// attendBranch holds one request for all that has landed on Into. It needs no record: the host finds the request by
// its branch, and the ID of an item that is made of feedback says which that was.
func (l *look) attendBranch(ctx context.Context, underWay bool) error {
	request, err := l.readIntegration(ctx)
	if err != nil {
		return err
	}
	main, head, err := l.openIntegration(ctx)
	if head == "" || err != nil {
		return err
	}
	var paused *lease.Paused
	if _, err := engine.ReadCached(ctx, l.board, func(v *engine.View) (_ *engine.Reply, err error) {
		paused, err = v.BoardPause()
		return &engine.Reply{}, err
	}); err != nil {
		return err
	}
	if idle, err := l.isIdle(request, main.tip, head, underWay, paused); idle || err != nil {
		return err
	}
	var left decision
	if paused != nil {
		left = queuedBehind(paused.Remedy())
	} else if left, err = l.advanceBranch(ctx, main, head, request, underWay); errors.Is(err, errOvertaken) {
		l.acted = true
		return nil
	}
	if err != nil && (ctx.Err() != nil || endsLook(err)) {
		return err
	}
	if err != nil {
		left = decision{waitsFor: "a person: " + text.Block(err.Error()), stuck: true}
	}
	if left.waitsFor != "" {
		record := lease.PullRequest{WaitsFor: left.waitsFor}
		if request != nil && request.State != host.Merged {
			record.URL = request.URL
		}
		l.result.Waiting = []Setback{{ID: l.Into, Reason: record.Describe(), Stuck: left.stuck}}
		l.tell(l.Into, record.Describe())
	}
	return nil
}

func (l *look) readIntegration(ctx context.Context) (*host.Request, error) {
	if l.w.integration == 0 {
		found, err := l.w.Host.Find(ctx, l.Into)
		if found == nil || found.State != host.Open || err != nil {
			return found, err
		}
		l.w.integration = found.Number
	}
	requests, err := l.w.Host.Requests(ctx, []int{l.w.integration})
	if len(requests) == 0 || requests[0].State != host.Open {
		l.w.integration = 0
	}
	if len(requests) == 0 || err != nil {
		return nil, err
	}
	return &requests[0], nil
}

// openIntegration returns the main branch, and the tip of Into or "".
func (l *look) openIntegration(ctx context.Context) (main *target, head string, err error) {
	if l.branches, err = l.readBranches(ctx); err != nil {
		return nil, "", err
	}
	if l.Into == l.branches.Main {
		return nil, "", lease.Errorf(lease.CodeUsage, "a pull request cannot lead from %s to itself", l.Into).
			Hint("leave out --into, or name another branch")
	}
	head = l.branches.Tips[l.Into]
	if err := l.fetchCommits(ctx, head, l.branches.Tips[l.branches.Main]); err != nil {
		return nil, "", err
	}
	main, err = l.openTarget(ctx, l.branches, l.branches.Main)
	return main, head, err
}

// Unmerged lists Into while the main branch lacks some of it. It is for a run that does not hold the lease.
func (w *Watcher) Unmerged(ctx context.Context) ([]Setback, error) {
	l := w.newLook()
	defer l.merger.Close()
	main, head, err := l.openIntegration(ctx)
	if head == "" || err != nil {
		return nil, err
	}
	merged, err := l.merger.Merge(ctx, head, main.tip)
	if err != nil || (len(merged.Conflicts) == 0 && merged.Tree == main.tree) {
		return nil, err
	}
	return []Setback{{ID: w.Into, Reason: "is not merged yet, and another run watches its pull request"}}, nil
}

// advanceBranch takes the next step, or says what there is to wait for. With neither, main has all of the branch.
func (l *look) advanceBranch(
	ctx context.Context, main *target, head string, request *host.Request, underWay bool,
) (decision, error) {
	if moved, err := l.keepLevel(ctx, main, head, request); moved || err != nil {
		return decision{}, err
	}
	trees, err := l.merger.Trees(ctx, head)
	switch {
	case err != nil || trees[0] == main.tree:
		return decision{}, err
	case request != nil && request.State == host.Closed && request.Head == head:
		return decision{stuck: true, waitsFor: "a person: it was closed; reopen it, or land more for a new one"}, nil
	}
	draft, err := l.draftOfBranch(ctx, main, head)
	if err != nil {
		return decision{}, err
	}
	if request == nil || request.State != host.Open {
		opened, err := l.w.Host.Open(ctx, draft)
		if err == nil {
			l.did(l.Into, "opened %s", opened.URL)
		}
		return decision{}, err
	}
	if request.Head != head {
		return decision{waitsFor: "the host to see its new head"}, nil
	}
	if isOwn(request.Body) && !strings.Contains(request.Body, marker(head)) {
		draft.Title = request.Title
		if err := l.w.Host.Edit(ctx, request.Number, draft); err != nil {
			return decision{}, err
		}
	}
	return l.advanceRequest(ctx, main, request, draft, underWay)
}

func (l *look) advanceRequest(
	ctx context.Context, main *target, request *host.Request, draft host.Draft, underWay bool,
) (decision, error) {
	reviewed, err := gate.Reviewed(ctx, l.repo, l.board, main.tip, request.Head)
	if err != nil {
		return decision{}, err
	}
	if !reviewed {
		if err := l.setGate(ctx, request, host.Failed, "This holds code that no accepted item explains"); err != nil {
			return decision{}, err
		}
		return decision{}, fmt.Errorf(
			"%s holds code that no accepted item explains; merge it by hand, or take that out",
			l.Into,
		)
	}
	if err := l.setGate(ctx, request, host.Passed, "This is accepted work, and nothing else"); err != nil {
		return decision{}, err
	}
	v, err := l.count(ctx, request, &lease.PullRequest{Head: request.Head})
	if err != nil {
		return decision{}, err
	}
	if underWay {
		return queuedBehind("the work under way"), nil
	}
	if made, err := l.itemsOfFeedback(ctx, request, v); made || err != nil {
		return decision{}, err
	}
	if what := lacks(request, v); what != "" {
		return decision{waitsFor: what}, nil
	}
	method, err := l.method(ctx, main, request.Head, true)
	if err != nil {
		return decision{}, err
	}
	merge := host.Merge{Head: request.Head, Method: method, Subject: draft.Title}
	if merge.Body, err = l.trailersOfBranch(ctx, main, request.Head); err != nil {
		return decision{}, err
	}
	if asked, err := l.askToMerge(ctx, main, request, merge); asked || err != nil {
		return decision{}, err
	}
	return decision{waitsFor: hostsRules}, nil
}

// keepLevel gives the branch the main one's newest commit, and reports whether it had to.
func (l *look) keepLevel(ctx context.Context, main *target, head string, last *host.Request) (bool, error) {
	level, err := l.repo.IsAncestor(ctx, main.tip, head)
	if level || err != nil {
		return false, err
	}
	merged, err := l.merger.Merge(ctx, main.tip, head)
	if err != nil {
		return false, err
	}
	behind, err := l.repo.IsAncestor(ctx, head, main.tip)
	if err != nil {
		return false, err
	}
	wasMerged := last != nil && last.State == host.Merged
	if wasMerged && len(merged.Conflicts) > 0 {
		// After a squash, git cannot tell that main has the branch up to that request's head.
		if err := l.fetchCommits(ctx, last.Head); err != nil {
			return false, err
		}
		if merged, err = l.merger.Apply(ctx, last.Head, main.tip, head); err != nil {
			return false, err
		}
	}
	to := main.tip
	switch {
	case behind || (wasMerged && last.Head == head):
	case len(merged.Conflicts) > 0:
		return false, fmt.Errorf("%s conflicts with %s in %s; merge %s into it", l.Into, main.name,
			text.Shorten(strings.Join(merged.Conflicts, ", "), 300), main.name)
	default:
		message := fmt.Sprintf("Merge %s into %s\n", main.name, l.Into)
		commit, err := l.write(ctx, git.Commit{Tree: merged.Tree, Parents: []string{head, main.tip}, Message: message})
		if err != nil {
			return false, err
		}
		to = commit.ID
	}
	cleanUp, err := l.sendAhead(ctx, l.Into, to)
	if err != nil {
		return false, err
	}
	defer cleanUp()
	move := &gitstore.RefUpdate{Ref: "refs/heads/" + l.Into, Old: gitstore.Hash(head), New: gitstore.Hash(to)}
	move.Rewrites = to == main.tip // Main has all of it, if perhaps as a squash.
	req := verbs.WatchRequest{Mark: l.w.Mark, TTLSeconds: l.w.TTLSeconds, Renew: true, Move: move}
	if _, err := verbs.Watch.Call(ctx, l.board, req); err != nil {
		return false, overtaken(err)
	}
	l.did(l.Into, "is level with %s", main.name)
	return true, nil
}

// itemsOnBranch returns the items that the branch's own commits name, oldest first.
func (l *look) itemsOnBranch(ctx context.Context, main *target, head string) (items []*lease.Item, err error) {
	commits, err := l.repo.Log(ctx, head, main.tip)
	if err != nil {
		return nil, err
	}
	var ids []string
	for _, commit := range slices.Backward(commits) {
		ids = appendNew(ids, checkout.ItemsNamed(commit.Message)...)
	}
	traced, err := verbs.Trace.Call(ctx, l.board, verbs.TraceRequest{IDs: ids, Cached: true})
	if err != nil {
		return nil, err
	}
	for _, id := range ids {
		if found := traced.Items[id]; found != nil && found.Item.Status() == lease.Consumed {
			items = append(items, found.Item)
		}
	}
	return items, nil
}

func (l *look) trailersOfBranch(ctx context.Context, main *target, head string) (string, error) {
	items, err := l.itemsOnBranch(ctx, main, head)
	var trailers []string
	for _, item := range items {
		trailers = append(trailers, checkout.TrailerFor(item.ID()))
	}
	return strings.Join(trailers, "\n"), err
}

// mostListed keeps a request's text within what every host takes.
const mostListed = 150

func (l *look) draftOfBranch(ctx context.Context, main *target, head string) (host.Draft, error) {
	items, err := l.itemsOnBranch(ctx, main, head)
	var body strings.Builder
	for at, item := range items {
		if at < mostListed {
			body.WriteString("- " + inertTitle(cmp.Or(item.WorkItem.Title, item.ID())) + "\n")
		}
		if number, found := host.IssueOf(&item.WorkItem); found {
			fmt.Fprintf(&body, "  Closes #%d\n", number)
		}
	}
	return host.Draft{
		Branch: l.Into,
		Base:   main.name,
		Title:  inertTitle("Merge " + l.Into),
		Body:   body.String() + "\n" + marker(head),
	}, err
}

// itemsOfFeedback makes an item of each objection and failure that has none, and answers where that item has landed.
func (l *look) itemsOfFeedback(ctx context.Context, request *host.Request, v votes) (made bool, err error) {
	each := map[string]votes{}
	var keys []string
	for _, review := range v.objections {
		keys, each[reviewKey(review)] = append(keys, reviewKey(review)), votes{objections: []host.Review{review}}
	}
	for _, failed := range v.failures {
		keys, each[failed.key] = append(keys, failed.key), votes{failures: []failure{failed}}
	}
	for _, key := range keys {
		id := fmt.Sprintf("request-%d-%s", request.Number, key)
		label := fmt.Sprintf("request-%d-%s", request.Number, strings.Split(key, "-")[0])
		var item *lease.Item
		var earlier int
		if _, err := engine.ReadCached(ctx, l.board, func(v *engine.View) (_ *engine.Reply, err error) {
			if _, item, err = board.Current(v.Find, id); err != nil {
				return nil, err
			}
			consumed := []lease.Status{lease.Consumed}
			_, earlier, err = v.List(engine.ListRequest{Labels: []string{label}, Statuses: consumed, Limit: 1})
			return &engine.Reply{}, err
		}); err != nil {
			return false, err
		}
		if item != nil && item.Status() != lease.Consumed {
			return false, fmt.Errorf("%s, which was made of its feedback, is %s", item.ID(), item.Status())
		}
		f, err := l.gather(ctx, request.Number, each[key], nil)
		if err != nil {
			return false, err
		}
		switch {
		case item != nil:
			if err := l.answer(
				ctx,
				request.Number,
				f.threads,
				key,
				"This is dealt with in "+item.ID()+".",
			); err != nil {
				return false, err
			}
		case len(each[key].failures) > 0 && earlier >= mostRepairs:
			return false, fmt.Errorf("its checks still fail after %d repairs", earlier)
		default:
			return true, l.createFeedback(ctx, id, label, f)
		}
	}
	return false, nil
}

func (l *look) createFeedback(ctx context.Context, id, label string, f *feedback) error {
	draft := lease.Draft{Labels: []string{label}, Parent: l.w.Parent}
	if l.w.Label != "" {
		draft.Labels = append(draft.Labels, l.w.Label)
	}
	draft.ProtocolVersion = lease.Version
	draft.WorkItem = lease.WorkItem{ID: id, Title: "Deal with the feedback on " + l.Into, Summary: f.String()}
	if _, err := verbs.Import.Call(ctx, l.w.Planner, verbs.ImportRequest{Drafts: []lease.Draft{draft}}); err != nil {
		return err
	}
	l.did(id, "is made of feedback on the request for %s", l.Into)
	return nil
}
