package github

import (
	"context"
	"slices"
)

const threadsQuery = `query Threads($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) { reviewThreads(first: 100, after: $after) {
    pageInfo { hasNextPage endCursor } nodes { id isResolved comments(first: 1) { nodes { fullDatabaseId } } }
  } } }
}`

type threadState struct {
	ID         string
	IsResolved bool
}

// threadMemo saves asking again which of a request's threads are resolved, which is never free.
type threadMemo struct {
	threads  []threadState
	resolved map[string]bool
	// confirmed says that a look has found the threads unchanged since they were last used.
	confirmed bool
}

func (c *client) sawThreads(p *pull) {
	c.mu.Lock()
	defer c.mu.Unlock()
	memo, known := c.threads[p.Number]
	seen := p.ReviewThreads
	if known && p.State == "OPEN" && !seen.PageInfo.HasNextPage && slices.Equal(memo.threads, seen.Nodes) {
		memo.confirmed = true
		c.threads[p.Number] = memo
	} else {
		delete(c.threads, p.Number)
	}
}

// resolvedThreads knows each by its first comment. The REST API does not tell.
func (c *client) resolvedThreads(ctx context.Context, number int) (_ map[string]bool, err error) {
	c.mu.Lock()
	memo := c.threads[number]
	c.mu.Unlock()
	if !memo.confirmed {
		if memo, err = c.readThreads(ctx, number); err != nil {
			return nil, err
		}
	}
	memo.confirmed = false
	c.mu.Lock()
	defer c.mu.Unlock()
	c.threads[number] = memo
	return memo.resolved, nil
}

func (c *client) readThreads(ctx context.Context, number int) (threadMemo, error) {
	type thread struct {
		threadState
		Comments connection[struct{ FullDatabaseID string }]
	}
	memo := threadMemo{resolved: map[string]bool{}}
	for with := (variables{Owner: c.owner, Name: c.name, Number: number}); ; {
		var data struct {
			Repository struct {
				PullRequest struct{ ReviewThreads connection[thread] }
			}
		}
		if err := c.graph(ctx, threadsQuery, with, &data, needsRequests); err != nil {
			return threadMemo{}, err
		}
		page := data.Repository.PullRequest.ReviewThreads
		for _, thread := range page.Nodes {
			memo.threads = append(memo.threads, thread.threadState)
			for _, first := range thread.Comments.Nodes {
				memo.resolved[first.FullDatabaseID] = thread.IsResolved
			}
		}
		if !page.PageInfo.HasNextPage {
			return memo, nil
		}
		with.After = page.PageInfo.EndCursor
	}
}
