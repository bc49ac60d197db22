// Package gitlab is a project on GitLab as a [host.Host].
//
// It makes its own calls, since GitLab's Go client would add up to a millisecond to every start of acop.
package gitlab

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"acop/internal/host"
	"acop/internal/host/rest"
)

const needs = "the scope api, and a user with the Developer role who is allowed to merge into the branch"

type client struct {
	*rest.Client
	root string
}

// New returns a client. It makes no call.
func New(address host.Address) (host.Host, error) {
	api, err := rest.New(address.Site+"/api/v4", "Bearer "+address.Token, needs)
	if err != nil {
		return nil, err
	}
	return &client{Client: api, root: "/projects/" + url.PathEscape(address.Repository)}, nil
}

// path is one under the project's.
func (c *client) path(format string, args ...any) string {
	return c.root + fmt.Sprintf(format, args...)
}

// list reads every page.
func list[T any](ctx context.Context, c *client, path string) (all []T, err error) {
	separator := "?"
	if strings.Contains(path, "?") {
		separator = "&"
	}
	for page := 1; ; page++ {
		var items []T
		header, err := c.Do(
			ctx,
			http.MethodGet,
			fmt.Sprintf("%s%sper_page=100&page=%d", path, separator, page),
			nil,
			&items,
		)
		if err != nil {
			return nil, err
		}
		if all = append(all, items...); header.Get("X-Next-Page") == "" {
			return all, nil
		}
	}
}

type user struct {
	ID   int    `json:"id"`
	Name string `json:"username"`
}

func (c *client) Self(ctx context.Context) (string, error) {
	var self user
	err := c.Get(ctx, "/user", &self)
	return self.Name, err
}

const developerLevel = 30

func (c *client) CanWrite(ctx context.Context, login string) (bool, error) {
	if login == "" {
		return false, nil
	}
	var users []user
	if err := c.Get(ctx, "/users?username="+url.QueryEscape(login), &users); err != nil || len(users) != 1 {
		return false, err
	}
	var member struct {
		Level int    `json:"access_level"`
		State string `json:"state"`
		// Membership is only in the paid tiers, where a member may be waiting for a seat.
		Membership string `json:"membership_state"`
	}
	err := c.Get(ctx, c.path("/members/all/%d", users[0].ID), &member)
	if rest.Refused(err, http.StatusNotFound) != nil {
		return false, nil
	}
	isActive := member.State == "active" && (member.Membership == "" || member.Membership == "active")
	return member.Level >= developerLevel && isActive, err
}

type project struct {
	Method         string `json:"merge_method"`
	Squash         string `json:"squash_option"`
	Trains         bool   `json:"merge_trains_enabled"`
	MergePipelines bool   `json:"merge_pipelines_enabled"`
	NeedsPipeline  bool   `json:"only_allow_merge_if_pipeline_succeeds"`
}

func (c *client) project(ctx context.Context) (p project, err error) {
	err = c.Get(ctx, c.root, &p)
	return p, err
}

// methods are at most two: a project fixes how it merges, and a request only chooses whether to squash.
func (p project) methods() (methods []string) {
	if p.Squash != "never" {
		methods = append(methods, host.MethodSquash)
	}
	switch {
	case p.Squash == "always":
		return methods
	case p.Method == "ff":
		return append(methods, host.MethodRebase)
	}
	return append(methods, host.MethodMerge)
}

type approvalRule struct {
	Required int `json:"approvals_required"`
	Branches []struct {
		Name string `json:"name"`
	} `json:"protected_branches"`
	AllProtected bool `json:"applies_to_all_protected_branches"`
}

// Rules names no checks, since GitLab requires a whole pipeline.
func (c *client) Rules(ctx context.Context, name string) (host.Rules, error) {
	p, err := c.project(ctx)
	if err != nil {
		return host.Rules{}, err
	}
	var branch struct {
		Protected bool `json:"protected"`
		CanPush   bool `json:"can_push"`
	}
	err = c.Get(ctx, c.path("/repository/branches/%s", url.PathEscape(name)), &branch)
	if rest.Refused(err, http.StatusNotFound) != nil {
		return host.Rules{Methods: p.methods()}, nil
	}
	if err != nil {
		return host.Rules{}, err
	}
	rules := host.Rules{Protected: branch.Protected, RefusesPush: !branch.CanPush, Methods: p.methods()}
	// The free tier has no such rules.
	approvals, err := list[approvalRule](ctx, c, c.path("/approval_rules"))
	if err != nil && rest.Refused(err, http.StatusForbidden, http.StatusNotFound) == nil {
		return host.Rules{}, err
	}
	for _, rule := range approvals {
		var names []string
		for _, b := range rule.Branches {
			names = append(names, b.Name)
		}
		if slices.Contains(names, name) || (rule.AllProtected && branch.Protected) ||
			(!rule.AllProtected && names == nil) {
			rules.Approvals = max(rules.Approvals, rule.Required)
		}
	}
	return rules, nil
}
