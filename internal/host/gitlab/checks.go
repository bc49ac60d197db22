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
	"acop/internal/text"
)

// status is a pipeline's job, or a status from outside. They share one series of ids.
type status struct {
	ID      int    `json:"id"`
	Name    string `json:"name"`
	State   string `json:"status"`
	Summary string `json:"description"`
	URL     string `json:"target_url"`
	MayFail bool   `json:"allow_failure"`
}

func (s status) state() host.CheckState {
	switch {
	case s.State == "success" || s.State == "skipped" || (s.State == "manual" && s.MayFail):
		return host.Passed
	case s.State == "failed":
		return host.Failed
	}
	return host.Pending
}

func isInTheWay(check host.Check) bool { return !check.Optional && check.State != host.Passed }

// ownStatus starts the name of a status that acop posts.
const ownStatus = "acop/"

// pipelineMet does not leave "Pipelines must succeed" to GitLab. A status on a commit that has no pipeline makes one
// of its own, which GitLab then takes for the one that must pass.
func (p project) pipelineMet(checks []host.Check) bool {
	return !p.NeedsPipeline || (slices.ContainsFunc(checks, isOfCI) && !slices.ContainsFunc(checks, isInTheWay))
}

func isOfCI(check host.Check) bool { return !strings.HasPrefix(check.Name, ownStatus) }

func (c *client) checks(ctx context.Context, p project, m mergeRequest) (checks []host.Check, err error) {
	commits := []string{m.Head}
	if p.MergePipelines {
		if commits, err = c.testedCommits(ctx, m); err != nil {
			return nil, err
		}
	}
	var statuses []status
	for _, commit := range commits {
		more, err := list[status](ctx, c, c.path("/repository/commits/%s/statuses", url.PathEscape(commit)))
		if err != nil {
			return nil, err
		}
		statuses = append(statuses, more...)
	}
	// A commit may have had several pipelines.
	slices.SortFunc(statuses, func(a, b status) int { return cmp.Or(cmp.Compare(a.Name, b.Name), b.ID-a.ID) })
	for _, s := range slices.CompactFunc(statuses, func(a, b status) bool { return a.Name == b.Name }) {
		checks = append(checks, host.Check{
			ID: fmt.Sprint(s.ID), Name: s.Name, Summary: s.Summary, URL: s.URL, State: s.state(), Optional: s.MayFail,
		})
	}
	return checks, nil
}

type pipeline struct {
	ID     int    `json:"id"`
	Commit string `json:"sha"`
	Ref    string `json:"ref"`
}

// testedCommits are the head and, if a pipeline has run on its merge with the base, that merge. The request's
// head_pipeline does not tell, since a status on the head replaces it.
func (c *client) testedCommits(ctx context.Context, m mergeRequest) ([]string, error) {
	commits := []string{m.Head}
	pipelines, err := list[pipeline](ctx, c, c.path("/merge_requests/%d/pipelines", m.Number))
	var newest pipeline
	for _, p := range pipelines {
		if strings.HasPrefix(p.Ref, "refs/merge-requests/") && p.Commit != m.Head && p.ID > newest.ID {
			newest = p
		}
	}
	tested := newest.Commit
	if err != nil || tested == "" {
		return commits, err
	}
	var commit struct {
		Parents []string `json:"parent_ids"`
	}
	err = c.Get(ctx, c.path("/repository/commits/%s", url.PathEscape(tested)), &commit)
	if slices.Contains(commit.Parents, m.Head) {
		commits = append(commits, tested)
	}
	return commits, err
}

func (c *client) SetStatus(ctx context.Context, commit string, check host.Check) error {
	states := map[host.CheckState]string{host.Pending: "pending", host.Passed: "success", host.Failed: "failed"}
	posted := struct {
		State   string `json:"state"`
		Name    string `json:"name"`
		Summary string `json:"description"`
		URL     string `json:"target_url,omitempty"`
	}{states[check.State], check.Name, text.Shorten(check.Summary, 250), check.URL}
	_, err := c.Do(ctx, http.MethodPost, c.path("/statuses/%s", url.PathEscape(commit)), posted, nil)
	// GitLab refuses to make a status pending that is so already.
	if refusal := rest.Refused(err, http.StatusBadRequest); refusal != nil && check.State == host.Pending &&
		strings.Contains(refusal.Message, "Cannot transition status") {
		return nil
	}
	if rest.Refused(err, http.StatusConflict) != nil {
		return &host.UnavailableError{Cause: err}
	}
	return err
}

func (c *client) Log(ctx context.Context, check host.Check) (string, error) {
	return c.Client.Log(ctx, c.path("/jobs/%s/trace", url.PathEscape(check.ID)))
}
