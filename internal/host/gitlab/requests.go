package gitlab

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"acop/internal/host"
	"acop/internal/host/rest"
)

type mergeRequest struct {
	Number        int    `json:"iid"`
	URL           string `json:"web_url"`
	Title         string `json:"title"`
	Body          string `json:"description"`
	Branch        string `json:"source_branch"`
	Base          string `json:"target_branch"`
	SourceProject int    `json:"source_project_id"`
	TargetProject int    `json:"target_project_id"`
	Head          string `json:"sha"`
	Author        user   `json:"author"`
	Reviewers     []user `json:"reviewers"`
	State         string `json:"state"`
	Status        string `json:"detailed_merge_status"`
	HasConflicts  bool   `json:"has_conflicts"`
	MergeUser     user   `json:"merge_user"`
	MergeCommit   string `json:"merge_commit_sha"`
	SquashCommit  string `json:"squash_commit_sha"`
}

func (m mergeRequest) summary() *host.Request {
	request := &host.Request{
		Number: m.Number, URL: m.URL, Head: m.Head, Author: m.Author.Name, State: host.Open, Readiness: m.readiness(),
		Draft: host.Draft{Branch: m.Branch, Base: m.Base, Title: m.Title, Body: m.Body},
	}
	switch m.State {
	case "closed":
		request.State = host.Closed
	case "merged":
		// A fast-forward makes no commit of its own.
		request.MergeCommit = cmp.Or(m.MergeCommit, m.SquashCommit, m.Head)
		request.State, request.MergedBy = host.Merged, m.MergeUser.Name
	}
	return request
}

func (m mergeRequest) readiness() host.Readiness {
	unsettled := []string{"", "unchecked", "checking", "preparing", "approvals_syncing"}
	switch {
	case m.State != "opened" || slices.Contains(unsettled, m.Status):
		return host.Unknown
	// The status names only the first obstacle, which may hide a conflict.
	case m.HasConflicts && m.Status != "commits_status":
		return host.Conflicted
	case m.Status == "conflict":
		return host.Unknown
	case m.Status == "need_rebase":
		return host.Behind
	case m.Status == "mergeable":
		return host.Ready
	}
	return host.Blocked
}

func (c *client) Requests(ctx context.Context, numbers []int) ([]host.Request, error) {
	var found []mergeRequest
	for some := range slices.Chunk(numbers, 100) {
		// A list does not work out mergeability unless it is asked to.
		query := url.Values{"state": {"all"}, "with_merge_status_recheck": {"true"}}
		for _, number := range some {
			query.Add("iids[]", fmt.Sprint(number))
		}
		more, err := list[mergeRequest](ctx, c, c.path("/merge_requests?%s", query.Encode()))
		if err != nil {
			return nil, err
		}
		found = append(found, more...)
	}
	return c.whole(ctx, found)
}

// whole adds the checks, the reviews and the place on a train.
func (c *client) whole(ctx context.Context, found []mergeRequest) (requests []host.Request, err error) {
	p, err := c.project(ctx)
	if err != nil {
		return nil, err
	}
	type car struct {
		Request mergeRequest `json:"merge_request"`
	}
	var train []car
	if p.Trains {
		if train, err = list[car](ctx, c, c.path("/merge_trains?scope=active")); err != nil {
			return nil, err
		}
	}
	for _, m := range found {
		request := m.summary()
		if request.State == host.Open && m.Head != "" {
			if request.Checks, err = c.checks(ctx, p, m); err != nil {
				return nil, err
			}
			if request.Reviews, err = c.reviews(ctx, m); err != nil {
				return nil, err
			}
			if request.Readiness == host.Ready && !p.pipelineMet(request.Checks) {
				request.Readiness = host.Blocked
			}
			if slices.ContainsFunc(train, func(c car) bool { return c.Request.Number == m.Number }) {
				request.Readiness = host.Queued
			}
		}
		requests = append(requests, *request)
	}
	return requests, nil
}

func (c *client) Find(ctx context.Context, branch string) (*host.Request, error) {
	found, err := list[mergeRequest](ctx, c,
		c.path("/merge_requests?state=all&order_by=created_at&sort=desc&source_branch=%s", url.QueryEscape(branch)))
	// A fork may have a branch of the same name.
	at := slices.IndexFunc(found, func(m mergeRequest) bool { return m.SourceProject == m.TargetProject })
	if err != nil || at < 0 {
		return nil, err
	}
	requests, err := c.whole(ctx, found[at:at+1])
	if err != nil {
		return nil, err
	}
	return &requests[0], nil
}

type draft struct {
	Branch string `json:"source_branch,omitempty"`
	Base   string `json:"target_branch"`
	Title  string `json:"title"`
	Body   string `json:"description"`
}

func (c *client) Open(ctx context.Context, d host.Draft) (*host.Request, error) {
	var opened mergeRequest
	if _, err := c.Do(ctx, http.MethodPost, c.path("/merge_requests"), draft(d), &opened); err != nil {
		return nil, err
	}
	return opened.summary(), nil
}

func (c *client) Edit(ctx context.Context, number int, d host.Draft) error {
	d.Branch = ""
	_, err := c.Do(ctx, http.MethodPut, c.path("/merge_requests/%d", number), draft(d), nil)
	return err
}

type mergeOptions struct {
	Head          string `json:"sha"`
	Squash        bool   `json:"squash"`
	SquashMessage string `json:"squash_commit_message,omitempty"`
	MergeMessage  string `json:"merge_commit_message,omitempty"`
}

func (c *client) Merge(ctx context.Context, number int, merge host.Merge) error {
	p, err := c.project(ctx)
	if err != nil {
		return err
	}
	if !slices.Contains(p.methods(), merge.Method) {
		return fmt.Errorf("the project does not allow %s; set land.method to %s",
			merge.Method, strings.Join(p.methods(), " or "))
	}
	// A train takes a request at once, and a project may let some users skip its checks.
	var m mergeRequest
	if err := c.Get(ctx, c.path("/merge_requests/%d", number), &m); err != nil {
		return err
	}
	if m.readiness() != host.Ready {
		return fmt.Errorf("%w: its status is %s", host.ErrNotYet, m.Status)
	}
	checks, err := c.checks(ctx, p, m)
	if err != nil {
		return err
	}
	if !p.pipelineMet(checks) {
		return fmt.Errorf("%w: its pipeline has not succeeded", host.ErrNotYet)
	}
	options := mergeOptions{Head: merge.Head, Squash: merge.Method == host.MethodSquash}
	if p.Trains {
		_, err = c.Do(ctx, http.MethodPost, c.path("/merge_trains/merge_requests/%d", number), options, nil)
	} else {
		options.MergeMessage = strings.TrimSpace(merge.Subject + "\n\n" + merge.Body)
		options.SquashMessage = options.MergeMessage
		_, err = c.Do(ctx, http.MethodPut, c.path("/merge_requests/%d/merge", number), options, nil)
	}
	refusal := rest.Refused(err, http.StatusMethodNotAllowed, http.StatusNotAcceptable, http.StatusConflict,
		http.StatusUnprocessableEntity)
	if refusal != nil {
		return fmt.Errorf("%w: %w", host.ErrNotYet, refusal)
	}
	return err
}
