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
		return event, lease.Errorf(lease.CodeUsage, "cannot read GITHUB_EVENT_PATH: %v", err).Hint("give the range with --base and --head")
	}
	return event, nil
}

// ProposedRange returns the pull request, merge group or merge request that a CI
// job runs for. It is zero for any other job.
func (g Gate) ProposedRange(ctx context.Context, getenv func(string) string) (Range, error) {
	event, err := readGitHubEvent(getenv)
	switch target := getenv("CI_MERGE_REQUEST_TARGET_BRANCH_NAME"); {
	case err != nil:
		return Range{}, err
	case event.MergeGroup != nil:
		return Range{Base: event.MergeGroup.Base, Head: event.MergeGroup.Head}, nil
	case event.PullRequest != nil:
		pr := event.PullRequest
		r := Range{Base: cmp.Or(pr.Base.SHA, pr.Base.Ref), Head: pr.Head.SHA, Branch: cmp.Or(pr.Head.Ref, getenv("GITHUB_HEAD_REF"))}
		// The test merge is the very code, and its first parent is newer than the event's base.
		if g.Repo != nil {
			merge := g.code().Resolve(ctx, cmp.Or(getenv("GITHUB_SHA"), "HEAD"))
			if parents := g.code().Parents(ctx, merge); len(parents) == 2 && parents[1] == r.Head && getenv("GITHUB_EVENT_NAME") != "pull_request_target" {
				r.Base, r.Head = parents[0], merge
				return r, nil
			}
		}
		r.Base = g.tipOr(ctx, pr.Base.Ref, r.Base)
		return r, nil
	case getenv("GITHUB_BASE_REF") != "":
		base := getenv("GITHUB_BASE_REF")
		return Range{Base: g.tipOr(ctx, base, base), Head: cmp.Or(getenv("GITHUB_SHA"), "HEAD"), Branch: getenv("GITHUB_HEAD_REF")}, nil
	case target != "" || getenv("CI_MERGE_REQUEST_DIFF_BASE_SHA") != "":
		base := getenv("CI_MERGE_REQUEST_TARGET_BRANCH_SHA")
		if base == "" {
			base = g.tipOr(ctx, target, cmp.Or(getenv("CI_MERGE_REQUEST_DIFF_BASE_SHA"), target))
		}
		return Range{Base: base, Head: cmp.Or(getenv("CI_COMMIT_SHA"), "HEAD"), Branch: getenv("CI_MERGE_REQUEST_SOURCE_BRANCH_NAME")}, nil
	}
	return Range{}, nil
}

// tipOr prefers the base branch as it is now, so that a branch cannot choose older settings by where it forks.
func (g Gate) tipOr(ctx context.Context, branch, otherwise string) string {
	if g.Repo == nil || branch == "" {
		return otherwise
	}
	// An unreachable remote stops the gate when it reads the board.
	tip, _ := g.code().RemoteTip(ctx, branch)
	return cmp.Or(tip, otherwise)
}

// PushedRange returns the push to the default branch that a CI job runs for. It is zero for any other job.
func PushedRange(getenv func(string) string) (Range, error) {
	event, err := readGitHubEvent(getenv)
	r := Range{Base: event.Before, Head: event.After}
	if event.PullRequest != nil || event.Repository.DefaultBranch == "" || event.Ref != "refs/heads/"+event.Repository.DefaultBranch {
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
