package github

import (
	"context"
	"slices"
	"strconv"
	"strings"

	rest "github.com/google/go-github/v93/github"

	"acop/internal/host"
)

// lookBatch is how many requests one query asks about. GitHub charges a point for each hundred lists in a query, and
// ends one that takes ten seconds.
const lookBatch = 25

// lookSelection is all that a watcher needs of a request. The REST API would take four calls for each, and
// conditional ones do not help: a request there includes its repository, which changes with every push.
const lookSelection = `pullRequest(number: %[1]d) {
  id number url title body state isDraft headRefName headRefOid baseRefName
  mergeable mergeStateStatus reviewDecision isInMergeQueue isMergeQueueEnabled
  author { __typename login } mergedBy { __typename login } mergeCommit { oid }
  reviewThreads(first: 100) { pageInfo { hasNextPage } nodes { id isResolved } }
  reviews(first: 100, states: [APPROVED, CHANGES_REQUESTED, DISMISSED]) {
    pageInfo { hasNextPage } nodes { fullDatabaseId state body author { __typename login } commit { oid } }
  }
  statusCheckRollup { commit { oid } contexts(first: 100) { pageInfo { hasNextPage } nodes {
    ... on CheckRun { databaseId name conclusion title detailsUrl isRequired(pullRequestNumber: %[1]d) }
    ... on StatusContext { context state description targetUrl createdAt isRequired(pullRequestNumber: %[1]d) }
  } } }
}`

type commit struct{ OID string }

type pull struct {
	ID, URL, Title, Body, State                  string
	Number                                       int
	HeadRefName, HeadRefOID, BaseRefName         string
	Mergeable, MergeStateStatus, ReviewDecision  string
	IsDraft, IsInMergeQueue, IsMergeQueueEnabled bool
	Author, MergedBy                             *actor
	MergeCommit                                  commit
	ReviewThreads                                connection[threadState]
	Reviews                                      connection[reviewNode]
	StatusCheckRollup                            struct {
		Commit   commit
		Contexts connection[checkNode]
	}
}

type reviewNode struct {
	FullDatabaseID, State, Body string
	Author                      *actor
	Commit                      commit
}

func (c *client) Requests(ctx context.Context, numbers []int) ([]host.Request, error) {
	var requests []host.Request
	for batch := range slices.Chunk(slices.Compact(slices.Sorted(slices.Values(numbers))), lookBatch) {
		pulls, err := c.look(ctx, batch...)
		if err != nil {
			return nil, err
		}
		for _, pull := range pulls {
			request, err := c.request(ctx, pull)
			if err != nil {
				return nil, err
			}
			c.sawThreads(pull)
			requests = append(requests, request)
		}
	}
	return requests, nil
}

func (c *client) look(ctx context.Context, numbers ...int) ([]*pull, error) {
	return each[pull](ctx, c, "Look", lookSelection, numbers, needsLook)
}

func (c *client) request(ctx context.Context, p *pull) (request host.Request, err error) {
	request = host.Request{
		Number: p.Number, URL: p.URL, Head: p.HeadRefOID, Author: p.Author.name(),
		Draft: host.Draft{Branch: p.HeadRefName, Base: p.BaseRefName, Title: p.Title, Body: p.Body},
		State: host.State(strings.ToLower(p.State)), Readiness: p.readiness(),
	}
	if request.State == host.Merged {
		request.MergedBy, request.MergeCommit = p.MergedBy.name(), p.MergeCommit.OID
	}
	if request.Checks, err = c.checks(ctx, p); err != nil {
		return request, err
	}
	request.Reviews, err = c.verdicts(ctx, p)
	return request, err
}

func (p *pull) readiness() host.Readiness {
	switch {
	case p.State != "OPEN":
		return host.Unknown
	case p.IsInMergeQueue:
		// The other fields describe the branch, and stay as they were.
		return host.Queued
	case p.Mergeable == "CONFLICTING", p.MergeStateStatus == "DIRTY":
		return host.Conflicted
	case p.Mergeable != "MERGEABLE", p.MergeStateStatus == "UNKNOWN":
		return host.Unknown
	case p.MergeStateStatus == "BEHIND":
		return host.Behind
	case p.IsDraft, p.ReviewDecision == "REVIEW_REQUIRED", p.ReviewDecision == "CHANGES_REQUESTED":
		return host.Blocked
	case slices.Contains([]string{"CLEAN", "HAS_HOOKS", "UNSTABLE"}, p.MergeStateStatus):
		// Unstable is a check that has not passed and is not required.
		return host.Ready
	}
	return host.Blocked
}

// verdicts has each reviewer's last word. A review that only comments leaves that as it was.
func (c *client) verdicts(ctx context.Context, p *pull) (standing []host.Review, err error) {
	reviews := p.Reviews.Nodes
	if p.Reviews.PageInfo.HasNextPage {
		listed, err := c.reviews(ctx, p.Number)
		if err != nil {
			return nil, err
		}
		reviews = nil
		for _, review := range listed {
			reviews = append(reviews, reviewNode{
				FullDatabaseID: strconv.FormatInt(review.GetID(), 10), State: review.GetState(), Body: review.GetBody(),
				Author: &actor{Login: login(review.User)}, Commit: commit{review.GetCommitID()},
			})
		}
	}
	for _, review := range reviews {
		if review.State == "COMMENTED" || review.State == "PENDING" {
			continue
		}
		author := review.Author.name()
		standing = slices.DeleteFunc(standing, func(old host.Review) bool { return old.Author == author })
		if review.State != "DISMISSED" {
			standing = append(standing, host.Review{
				ID: reviewID + review.FullDatabaseID, Author: author, Body: review.Body,
				Approves: review.State == "APPROVED", Commit: review.Commit.OID,
			})
		}
	}
	return standing, nil
}

func (c *client) reviews(ctx context.Context, number int) ([]*rest.PullRequestReview, error) {
	return all(c.api.PullRequests.ListReviewsIter(ctx, c.owner, c.name, number, fullPages()), needsRequests)
}
