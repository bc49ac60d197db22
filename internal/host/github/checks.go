package github

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	rest "github.com/google/go-github/v93/github"

	"acop/internal/host"
)

// runID starts the ID of a check run. A status has no log.
const runID = "run:"

// checkNode is a check run or, if it has a Context, a status.
type checkNode struct {
	DatabaseID                             int64
	Name, Conclusion, Title, DetailsURL    string
	Context, State, Description, TargetURL string
	CreatedAt                              time.Time
	IsRequired                             bool
}

func (n checkNode) check() host.Check {
	if n.Context != "" {
		state := checkState(n.State)
		return host.Check{
			ID:   fmt.Sprintf("status:%d:%s:%s", n.CreatedAt.Unix(), state, n.Context),
			Name: n.Context, Summary: n.Description, URL: n.TargetURL, State: state,
		}
	}
	return host.Check{
		ID: fmt.Sprint(runID, n.DatabaseID), Name: n.Name, Summary: n.Title, URL: n.DetailsURL,
		State: checkState(n.Conclusion),
	}
}

// checkState reads a status's state or a run's conclusion. A run that waits for somebody's consent is pending, since no
// change to the code helps it.
func checkState(word string) host.CheckState {
	switch strings.ToLower(word) {
	case "success", "neutral", "skipped":
		return host.Passed
	case "failure", "error", "timed_out", "startup_failure":
		return host.Failed
	}
	return host.Pending
}

// checks has the latest run and the latest status of each name. GitHub demands both if they share a required name.
func (c *client) checks(ctx context.Context, p *pull) (checks []host.Check, err error) {
	rollup := p.StatusCheckRollup
	nodes := slices.Clone(rollup.Contexts.Nodes)
	required := map[string]bool{}
	for _, node := range nodes {
		required[node.check().Name] = node.IsRequired
	}
	// Where nothing is required, as in a stack, nothing tells the checks that matter from the rest.
	someRequired := slices.ContainsFunc(nodes, func(n checkNode) bool { return n.IsRequired })
	if rollup.Contexts.PageInfo.HasNextPage || len(nodes) > 0 && rollup.Commit.OID != p.HeadRefOID {
		if nodes, err = c.listChecks(ctx, p.HeadRefOID); err != nil {
			return nil, err
		}
	}
	slices.SortFunc(nodes, func(a, b checkNode) int {
		return cmp.Or(cmp.Compare(a.Context, b.Context), cmp.Compare(a.Name, b.Name),
			cmp.Compare(b.DatabaseID, a.DatabaseID), b.CreatedAt.Compare(a.CreatedAt))
	})
	nodes = slices.CompactFunc(nodes, func(a, b checkNode) bool { return a.Context == b.Context && a.Name == b.Name })
	for _, node := range nodes {
		check := node.check()
		isRequired, known := required[check.Name]
		check.Optional = someRequired && known && !isRequired
		checks = append(checks, check)
	}
	return checks, nil
}

// listChecks reads a long list through the REST API, where its pages are free while they do not change.
func (c *client) listChecks(ctx context.Context, commit string) (nodes []checkNode, err error) {
	options := &rest.ListCheckRunsOptions{ListOptions: *fullPages()}
	runs, err := all(c.api.Checks.ListCheckRunsForRefIter(ctx, c.owner, c.name, commit, options), needsLook)
	if err != nil {
		return nil, err
	}
	for _, run := range runs {
		nodes = append(nodes, checkNode{
			DatabaseID: run.GetID(), Name: run.GetName(), Conclusion: run.GetConclusion(),
			Title: run.GetOutput().GetTitle(), DetailsURL: run.GetDetailsURL(),
		})
	}
	statuses, err := all(
		c.api.Repositories.ListCombinedStatusIter(ctx, c.owner, c.name, commit, fullPages()),
		needsLook,
	)
	for _, status := range statuses {
		nodes = append(nodes, checkNode{
			Context: status.GetContext(), State: status.GetState(), Description: status.GetDescription(),
			TargetURL: status.GetTargetURL(), CreatedAt: status.GetCreatedAt().Time,
		})
	}
	return nodes, err
}

func (c *client) SetStatus(ctx context.Context, commit string, check host.Check) error {
	states := map[host.CheckState]string{host.Pending: "pending", host.Passed: "success", host.Failed: "failure"}
	status := rest.RepoStatus{
		State: new(states[check.State]), Context: &check.Name, Description: new(description(check.Summary)),
	}
	if check.URL != "" {
		status.TargetURL = &check.URL
	}
	_, _, err := c.api.Repositories.CreateStatus(ctx, c.owner, c.name, commit, status)
	return explainWrite(err, needsStatuses)
}

// description fits a summary to a status, which takes 140 characters and none that needs four bytes.
func description(summary string) string {
	const longest = 140
	runes := slices.DeleteFunc([]rune(summary), func(r rune) bool { return r > 0xffff })
	if len(runes) > longest {
		return string(runes[:longest-1]) + "…"
	}
	return string(runes)
}
