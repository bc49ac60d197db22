package gitea

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	sdk "code.gitea.io/sdk/gitea"
	"github.com/bmatcuk/doublestar/v4"

	"acop/internal/host"
	"acop/internal/host/rest"
)

func (c *client) checks(ctx context.Context, commit string, base *sdk.Branch) ([]host.Check, error) {
	// The SDK reads only the first page of these.
	statuses, err := all(func(s *sdk.Status) int64 { return s.ID }, func(page sdk.ListOptions) ([]*sdk.Status, error) {
		var combined sdk.CombinedStatus
		err := c.rest.Get(ctx, c.path("/commits/%s/status?%s", url.PathEscape(commit), query(page)), &combined)
		return combined.Statuses, err
	})
	if err != nil {
		return nil, err
	}
	var checks []host.Check
	for _, status := range statuses {
		required := slices.ContainsFunc(
			base.StatusCheckContexts,
			func(p string) bool { return matches(p, status.Context) },
		)
		checks = append(checks, host.Check{
			// A status is numbered within its commit.
			ID: fmt.Sprintf("%s/%d", commit, status.ID), Name: status.Context, Summary: status.Description,
			URL: status.TargetURL, State: stateOf(status),
			Optional: base.EnableStatusCheck && len(base.StatusCheckContexts) > 0 && !required,
		})
	}
	return checks, nil
}

func stateOf(status *sdk.Status) host.CheckState {
	switch status.State {
	case sdk.StatusSuccess, "skipped":
		return host.Passed
	case sdk.StatusFailure, sdk.StatusError, sdk.StatusWarning:
		// Actions have no state for this, only the words.
		if status.Description != "Has been cancelled" {
			return host.Failed
		}
	}
	return host.Pending
}

// matches reads a required check as Gitea does: as a pattern in which a slash is nothing special.
func matches(pattern, name string) bool {
	plain := strings.NewReplacer("/", "\x00")
	return pattern == name || doublestar.MatchUnvalidated(plain.Replace(pattern), plain.Replace(name))
}

func checksMet(checks []host.Check, base *sdk.Branch) bool {
	if !base.EnableStatusCheck {
		return true
	}
	for _, pattern := range base.StatusCheckContexts {
		if !slices.ContainsFunc(checks, func(check host.Check) bool { return matches(pattern, check.Name) }) {
			return false
		}
	}
	return !slices.ContainsFunc(checks, func(c host.Check) bool { return !c.Optional && c.State != host.Passed })
}

func (c *client) SetStatus(ctx context.Context, commit string, status host.Check) error {
	state := sdk.StatusPending
	switch status.State {
	case host.Passed:
		state = sdk.StatusSuccess
	case host.Failed:
		state = sdk.StatusFailure
	}
	_, _, err := c.api(ctx).CreateStatus(c.owner, c.name, commit, sdk.CreateStatusOption{
		State: state, Context: status.Name, Description: status.Summary, TargetURL: status.URL,
	})
	return err
}

// action is a run or a job of Gitea Actions.
type action struct {
	ID   int64  `json:"id"`
	Page string `json:"html_url"`
}

// Log has one only for a job of Gitea Actions. The status links to the job's page, whose numbers are not the API's.
func (c *client) Log(ctx context.Context, check host.Check) (string, error) {
	const runsAt = "/actions/runs/"
	_, page, isAction := strings.Cut(check.URL, runsAt)
	if !isAction {
		return "", nil
	}
	commit, _, _ := strings.Cut(check.ID, "/")
	runs, err := c.actions(ctx, c.path("/actions/runs?head_sha=%s&", url.QueryEscape(commit)))
	if err != nil {
		return "", err
	}
	for _, run := range runs {
		jobs, err := c.actions(ctx, c.path("/actions/runs/%d/jobs?", run.ID))
		if err != nil {
			return "", err
		}
		for _, job := range jobs {
			if strings.HasSuffix(job.Page, runsAt+page) {
				return c.rest.Log(ctx, c.path("/actions/jobs/%d/logs", job.ID))
			}
		}
	}
	return "", nil
}

// actions lists runs or jobs. A host that lacks the call has none.
func (c *client) actions(ctx context.Context, path string) ([]action, error) {
	return all(func(a action) int64 { return a.ID }, func(page sdk.ListOptions) ([]action, error) {
		var answer struct {
			Runs []action `json:"workflow_runs"`
			Jobs []action `json:"jobs"`
		}
		err := c.rest.Get(ctx, path+query(page), &answer)
		if rest.Refused(err, http.StatusNotFound) != nil {
			return nil, nil
		}
		return append(answer.Runs, answer.Jobs...), err
	})
}
