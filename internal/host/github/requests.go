package github

import (
	"context"

	rest "github.com/google/go-github/v93/github"

	"acop/internal/host"
)

func (c *client) Find(ctx context.Context, branch string) (*host.Request, error) {
	options := &rest.PullRequestListOptions{
		State: "all", Head: c.owner + ":" + branch, Sort: "created", Direction: "desc", ListOptions: *fullPages(),
	}
	for listed, err := range c.api.PullRequests.ListIter(ctx, c.owner, c.name, options) {
		if err != nil {
			return nil, explain(err, needsRequests)
		}
		// The filter lets through a fork that has the same owner.
		head := listed.GetHead()
		if head.GetRef() != branch || head.GetRepo().GetID() != listed.GetBase().GetRepo().GetID() {
			continue
		}
		found, err := c.Requests(ctx, []int{listed.GetNumber()})
		if err != nil {
			return nil, err
		}
		return &found[0], nil
	}
	return nil, nil
}

func (c *client) Open(ctx context.Context, draft host.Draft) (*host.Request, error) {
	opened, _, err := c.api.PullRequests.Create(ctx, c.owner, c.name, rest.CreatePullRequest{
		Head: draft.Branch, Base: draft.Base, Title: &draft.Title, Body: &draft.Body,
	})
	if err != nil {
		return nil, explain(err, needsRequests)
	}
	return &host.Request{
		Number: opened.GetNumber(), URL: opened.GetHTMLURL(), Draft: draft, Head: opened.GetHead().GetSHA(),
		Author: login(opened.User), State: host.Open, Readiness: host.Unknown,
	}, nil
}

func (c *client) Edit(ctx context.Context, number int, draft host.Draft) error {
	current, _, err := c.api.PullRequests.Get(ctx, c.owner, c.name, number)
	if err != nil {
		return explain(err, needsRequests)
	}
	change := &rest.PullRequest{Title: &draft.Title, Body: &draft.Body}
	// GitHub refuses any base for a request that is closed.
	if draft.Base != current.GetBase().GetRef() {
		change.Base = &rest.PullRequestBranch{Ref: &draft.Base}
	}
	_, _, err = c.api.PullRequests.Edit(ctx, c.owner, c.name, number, change)
	return explain(err, needsRequests)
}
