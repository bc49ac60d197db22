package gate

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"strings"

	"acop/lease"
)

// githubEvent is the part of a GitHub Actions event that says what is to be merged.
type githubEvent struct {
	PullRequest *struct {
		Base, Head struct{ SHA, Ref string }
	} `json:"pull_request"`
	MergeGroup *struct {
		Base string `json:"base_sha"`
		Head string `json:"head_sha"`
	} `json:"merge_group"`
	Ref, Before, After string
	Repository         struct {
		DefaultBranch string `json:"default_branch"`
	}
}

func readGitHubEvent(getenv func(string) string) (event githubEvent, err error) {
	path := getenv("GITHUB_EVENT_PATH")
	if path == "" {
		return event, nil
	}
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, &event)
	}
	if err != nil {
		return event, lease.Errorf(lease.CodeUsage, "cannot read GITHUB_EVENT_PATH: %v", err).
			Hint("give the range with --base and --head")
	}
	return event, nil
}

// ProposedRange returns the pull request, merge group or merge request that a CI
// job runs for. It is zero for any other job.
func (g Gate) ProposedRange(ctx context.Context, getenv func(string) string) (Range, error) {
	event, err := readGitHubEvent(getenv)
	if err != nil {
		return Range{}, err
	}
	target := getenv("CI_MERGE_REQUEST_TARGET_BRANCH_NAME")
	var r Range
	switch {
	case event.MergeGroup != nil:
		r = Range{Base: event.MergeGroup.Base, Head: event.MergeGroup.Head}
	case event.PullRequest != nil:
		pr := event.PullRequest
		r = Range{Head: pr.Head.SHA, Branch: cmp.Or(pr.Head.Ref, getenv("GITHUB_HEAD_REF"))}
		var found bool
		found, err = g.useTestMerge(ctx, &r, getenv)
		if err == nil && !found {
			r.Base, err = g.tipOr(ctx, pr.Base.Ref, cmp.Or(pr.Base.SHA, pr.Base.Ref))
		}
	case getenv("GITHUB_BASE_REF") != "":
		r = Range{Head: cmp.Or(getenv("GITHUB_SHA"), "HEAD"), Branch: getenv("GITHUB_HEAD_REF")}
		r.Base, err = g.tipOr(ctx, getenv("GITHUB_BASE_REF"), getenv("GITHUB_BASE_REF"))
	case target != "" || getenv("CI_MERGE_REQUEST_DIFF_BASE_SHA") != "":
		r = Range{
			Base:   getenv("CI_MERGE_REQUEST_TARGET_BRANCH_SHA"),
			Head:   cmp.Or(getenv("CI_COMMIT_SHA"), "HEAD"),
			Branch: getenv("CI_MERGE_REQUEST_SOURCE_BRANCH_NAME"),
		}
		if r.Base == "" {
			r.Base, err = g.tipOr(ctx, target, cmp.Or(getenv("CI_MERGE_REQUEST_DIFF_BASE_SHA"), target))
		}
	}
	return r, err
}

// useTestMerge turns a pull request's range into that of GitHub's test merge, if the job has it.
// That merge is the very code, and its first parent is newer than the event's base.
func (g Gate) useTestMerge(ctx context.Context, r *Range, getenv func(string) string) (found bool, err error) {
	if g.Repo == nil || getenv("GITHUB_EVENT_NAME") == "pull_request_target" {
		return false, nil
	}
	merge, err := g.Repo.Resolve(ctx, cmp.Or(getenv("GITHUB_SHA"), "HEAD"))
	if err != nil {
		return false, err
	}
	parents, err := g.Repo.Parents(ctx, merge)
	if err != nil || len(parents) != 2 || parents[1] != r.Head {
		return false, err
	}
	r.Base = parents[0]
	r.Head = merge
	return true, nil
}

// tipOr prefers the base branch as it is now, so that a branch cannot choose older settings by where it forks.
func (g Gate) tipOr(ctx context.Context, branch, otherwise string) (string, error) {
	if g.Repo == nil || branch == "" {
		return otherwise, nil
	}
	tip, err := g.Repo.RemoteTip(ctx, branch)
	// A job that reads the board through a server may have no access to the remote.
	if err != nil && !isRefusal(err) {
		return "", err
	}
	return cmp.Or(tip, otherwise), nil
}

// PushedRange returns the push to the default branch that a CI job runs for. It is zero for any other job.
func PushedRange(getenv func(string) string) (Range, error) {
	event, err := readGitHubEvent(getenv)
	r := Range{Base: event.Before, Head: event.After}
	if event.PullRequest != nil || event.Repository.DefaultBranch == "" ||
		event.Ref != "refs/heads/"+event.Repository.DefaultBranch {
		r = Range{}
	}
	if branch := getenv("CI_COMMIT_BRANCH"); branch != "" && branch == getenv("CI_DEFAULT_BRANCH") {
		r = Range{Base: getenv("CI_COMMIT_BEFORE_SHA"), Head: getenv("CI_COMMIT_SHA")}
	}
	if strings.Trim(r.Base, "0") == "" {
		r.Base = ""
	}
	return r, err
}
