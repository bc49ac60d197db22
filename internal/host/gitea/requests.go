package gitea

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	sdk "code.gitea.io/sdk/gitea"

	"acop/internal/host"
	"acop/internal/host/rest"
)

func (c *client) Requests(ctx context.Context, numbers []int) ([]host.Request, error) {
	var requests []host.Request
	bases := map[string]*sdk.Branch{}
	for _, number := range numbers {
		request, err := c.request(ctx, int64(number), bases)
		if err != nil {
			return nil, err
		}
		requests = append(requests, *request)
	}
	return requests, nil
}

// request reads one whole. Bases keeps the branches that have been read.
func (c *client) request(ctx context.Context, number int64, bases map[string]*sdk.Branch) (*host.Request, error) {
	pull, _, err := c.api(ctx).GetPullRequest(c.owner, c.name, number)
	if err != nil {
		return nil, err
	}
	request := summary(pull)
	if request.State != host.Open {
		return request, nil
	}
	if bases[request.Base] == nil {
		if bases[request.Base], err = c.branch(ctx, request.Base); err != nil {
			return nil, err
		}
	}
	base := bases[request.Base]
	if request.Checks, err = c.checks(ctx, request.Head, base); err != nil {
		return nil, err
	}
	reviews, err := c.reviews(ctx, number)
	if err != nil {
		return nil, err
	}
	verdicts := standing(reviews)
	for _, review := range verdicts {
		request.Reviews = append(request.Reviews, host.Review{
			ID: reviewID(review), Author: login(review.Reviewer), Body: review.Body,
			Approves: review.State == sdk.ReviewStateApproved, Commit: review.CommitID,
		})
	}
	request.Readiness = c.readiness(pull, checksMet(request.Checks, base) && reviewsMet(verdicts, base))
	return request, nil
}

func summary(pull *sdk.PullRequest) *host.Request {
	request := &host.Request{
		Number: int(pull.Index), URL: pull.HTMLURL, Author: login(pull.Poster),
		Draft: host.Draft{Title: pull.Title, Body: pull.Body}, State: host.Open, Readiness: host.Unknown,
	}
	if pull.Head != nil && pull.Base != nil {
		// The name outlives the branch, and the ref does not.
		request.Branch, request.Head, request.Base = pull.Head.Name, pull.Head.Sha, pull.Base.Name
	}
	if pull.State == sdk.StateClosed {
		request.State = host.Closed
	}
	if pull.HasMerged {
		request.State, request.MergedBy = host.Merged, login(pull.MergedBy)
	}
	if pull.MergedCommitID != nil {
		request.MergeCommit = *pull.MergedCommitID
	}
	return request
}

// doubt is since when a pair of commits has not been mergeable.
type doubt struct {
	head, base string
	since      time.Time
}

// usualCheck is how long Gitea is given to try a merge.
const usualCheck = 4 * time.Second

// readiness makes up for two things that Gitea does not say. "Not mergeable" is both a conflict and a check that has
// not ended, so it is a conflict only once it has lasted. That a branch must be up to date is told only by a refusal.
func (c *client) readiness(pull *sdk.PullRequest, rulesMet bool) host.Readiness {
	if pull.Draft || pull.Head == nil || pull.Base == nil {
		return host.Blocked
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	number, level := int(pull.Index), pull.MergeBase == pull.Base.Sha
	if !pull.Mergeable {
		last := c.doubts[number]
		if last.head != pull.Head.Sha || last.base != pull.Base.Sha {
			c.doubts[number] = doubt{head: pull.Head.Sha, base: pull.Base.Sha, since: time.Now()}
		} else if !level && time.Since(last.since) > usualCheck {
			return host.Conflicted
		}
		return host.Unknown
	}
	delete(c.doubts, number)
	switch {
	case !level && c.behind[number] == pull.Head.Sha:
		return host.Behind
	case !rulesMet:
		return host.Blocked
	}
	return host.Ready
}

func (c *client) Find(ctx context.Context, branch string) (*host.Request, error) {
	c.mu.Lock()
	listed := c.listed
	c.mu.Unlock()
	// The list has no filter for the branch. It is newest first, so each request is read once.
	pulls, err := all(func(p *sdk.PullRequest) int64 { return p.Index },
		func(page sdk.ListOptions) ([]*sdk.PullRequest, error) {
			options := sdk.ListPullRequestsOptions{ListOptions: page, State: sdk.StateAll}
			pulls, _, err := c.api(ctx).ListRepoPullRequests(c.owner, c.name, options)
			return slices.DeleteFunc(pulls, func(p *sdk.PullRequest) bool { return p == nil || p.Index <= listed }), err
		})
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	for _, pull := range pulls {
		c.listed = max(c.listed, pull.Index)
		if pull.Head != nil && pull.Base != nil && pull.Head.RepoID == pull.Base.RepoID {
			c.newest[pull.Head.Name] = max(c.newest[pull.Head.Name], pull.Index)
		}
	}
	number := c.newest[branch]
	c.mu.Unlock()
	if number == 0 {
		return nil, nil
	}
	return c.request(ctx, number, map[string]*sdk.Branch{})
}

func (c *client) Open(ctx context.Context, draft host.Draft) (*host.Request, error) {
	pull, _, err := c.api(ctx).CreatePullRequest(c.owner, c.name, sdk.CreatePullRequestOption{
		Head: draft.Branch, Base: draft.Base, Title: draft.Title, Body: draft.Body,
	})
	if err != nil {
		return nil, err
	}
	return summary(pull), nil
}

func (c *client) Edit(ctx context.Context, number int, draft host.Draft) error {
	_, _, err := c.api(ctx).EditPullRequest(c.owner, c.name, int64(number), sdk.EditPullRequestOption{
		Base: draft.Base, Title: draft.Title, Body: &draft.Body,
	})
	return err
}

func (c *client) Merge(ctx context.Context, number int, merge host.Merge) error {
	merged, _, err := c.api(ctx).MergePullRequest(c.owner, c.name, int64(number), sdk.MergePullRequestOption{
		Style: sdk.MergeStyle(merge.Method), HeadCommitId: merge.Head, Title: merge.Subject, Message: merge.Body,
	})
	if err == nil && !merged {
		return host.ErrNotYet
	}
	refusal := rest.Refused(err, http.StatusMethodNotAllowed, http.StatusConflict)
	if refusal == nil {
		return err
	}
	// The reasons share one status.
	switch reason := strings.ToLower(refusal.Message); {
	case strings.Contains(reason, "not allowed to merge"):
		return &host.ForbiddenError{Cause: refusal, Needs: "a user whom the branch's protection allows to merge"}
	case strings.Contains(reason, "merge style"):
		return fmt.Errorf("the repository does not allow %s; choose another land.method: %w", merge.Method, refusal)
	case strings.Contains(reason, "behind the base"):
		c.mu.Lock()
		defer c.mu.Unlock()
		c.behind[number] = merge.Head
	}
	return fmt.Errorf("%w: %w", host.ErrNotYet, refusal)
}
