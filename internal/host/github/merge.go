package github

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	rest "github.com/google/go-github/v93/github"

	"acop/internal/host"
)

const enqueueQuery = `mutation Enqueue($id: ID!, $head: GitObjectID!) {
  enqueuePullRequest(input: {pullRequestId: $id, expectedHeadOid: $head}) { mergeQueueEntry { id } }
}`

func notYet(why string) error { return fmt.Errorf("%w: %s", host.ErrNotYet, why) }

func (c *client) Merge(ctx context.Context, number int, merge host.Merge) error {
	pulls, err := c.look(ctx, number)
	if err != nil {
		return err
	}
	p := pulls[0]
	switch {
	case p.HeadRefOID != merge.Head:
		return notYet("its head has moved")
	case p.State == "MERGED", p.IsInMergeQueue:
		return nil
	case p.State != "OPEN":
		return notYet("it is closed")
	}
	if err := c.meetsRules(ctx, p, merge.Method); err != nil {
		return err
	}
	if err := c.isLowest(ctx, number); err != nil {
		return err
	}
	err = c.mergeAsync(ctx, p, merge)
	if errors.Is(err, errNoAsync) {
		err = c.mergePlainly(ctx, p, merge)
	}
	if refusedWith(err, http.StatusBadRequest, http.StatusMethodNotAllowed, http.StatusConflict,
		http.StatusUnprocessableEntity) {
		return notYet(explain(err, needsMerge).Error())
	}
	return explainWrite(err, needsMerge)
}

// meetsRules does not leave the rules to GitHub, whose plain merge lets an administrator bypass them without asking.
func (c *client) meetsRules(ctx context.Context, p *pull, method string) error {
	rules, err := c.Rules(ctx, p.BaseRefName)
	if err != nil {
		return err
	}
	// A queue has a method of its own.
	if !p.IsMergeQueueEnabled && !slices.Contains(rules.Methods, method) {
		return fmt.Errorf("the repository does not allow merging by %s: set land.method to %s",
			method, strings.Join(rules.Methods, " or "))
	}
	if readiness := p.readiness(); readiness != host.Ready {
		return notYet("its state is " + string(readiness))
	}
	checks, err := c.checks(ctx, p)
	if err != nil {
		return err
	}
	for _, name := range rules.Checks {
		named := slices.DeleteFunc(
			slices.Clone(checks),
			func(k host.Check) bool { return !strings.EqualFold(k.Name, name) },
		)
		if len(named) == 0 || slices.ContainsFunc(named, func(k host.Check) bool { return k.State != host.Passed }) {
			return notYet("the check " + name + " has not passed")
		}
	}
	return nil
}

// isLowest refuses a request that stands on others in one of GitHub's own stacks, since they would be merged with it.
func (c *client) isLowest(ctx context.Context, number int) error {
	current, _, err := c.api.PullRequests.Get(ctx, c.owner, c.name, number)
	if err != nil {
		return explain(err, needsRequests)
	}
	if stack := current.GetStack(); stack != nil && stack.GetBase().GetRef() != current.GetBase().GetRef() {
		return notYet("a request below it in its stack is still open")
	}
	return nil
}

var errNoAsync = errors.New("this GitHub has no merge-async")

// mergeAsync is the one call that serves stacks and queues too, and that bypasses no rule unless it is told to.
func (c *client) mergeAsync(ctx context.Context, p *pull, merge host.Merge) error {
	order := rest.PullRequestMergeAsyncRequest{SHA: &merge.Head}
	if !p.IsMergeQueueEnabled {
		order.MergeMethod, order.CommitMessage = &merge.Method, &merge.Body
		if merge.Subject != "" {
			order.CommitTitle = &merge.Subject
		}
	}
	result, _, err := c.api.PullRequests.MergeAsync(ctx, c.owner, c.name, p.Number, order)
	if accepted, ok := errors.AsType[*rest.AcceptedError](err); ok {
		err = json.Unmarshal(accepted.Raw, &result)
	}
	if refusedWith(err, http.StatusNotFound) {
		return errNoAsync
	}
	id := result.GetDetails().GetUUID()
	for wait := time.Duration(0); err == nil && result.GetStatus() == "pending" && wait < 5*time.Second; {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(wait):
		}
		wait = 2*wait + 500*time.Millisecond
		result, _, err = c.api.PullRequests.GetMergeAsyncResult(ctx, c.owner, c.name, p.Number, id)
	}
	if err != nil || result.GetStatus() == "merged" || result.GetStatus() == "enqueued" {
		return err
	}
	return notYet(result.GetDetails().GetMessage())
}

// mergePlainly is for GitHub Enterprise Server.
func (c *client) mergePlainly(ctx context.Context, p *pull, merge host.Merge) error {
	if p.IsMergeQueueEnabled {
		return c.graph(ctx, enqueueQuery, variables{ID: p.ID, Head: merge.Head}, &struct{}{}, needsMerge)
	}
	result, _, err := c.api.PullRequests.Merge(ctx, c.owner, c.name, p.Number, merge.Body, &rest.PullRequestOptions{
		SHA: merge.Head, MergeMethod: merge.Method, CommitTitle: merge.Subject, DontDefaultIfBlank: true,
	})
	if err == nil && !result.GetMerged() {
		return notYet(result.GetMessage())
	}
	return err
}
