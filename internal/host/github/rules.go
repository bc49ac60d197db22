package github

import (
	"context"
	"net/http"
	"reflect"
	"slices"

	rest "github.com/google/go-github/v93/github"

	"acop/internal/host"
)

// Rules adds up the repository's settings, the branch's classic protection and its rulesets.
func (c *client) Rules(ctx context.Context, branch string) (host.Rules, error) {
	repository, _, err := c.api.Repositories.Get(ctx, c.owner, c.name)
	if err != nil {
		return host.Rules{}, explain(err, needsMetadata)
	}
	rules := host.Rules{Methods: []string{host.MethodSquash, host.MethodMerge, host.MethodRebase}}
	for method, allowed := range map[string]*bool{
		host.MethodSquash: repository.AllowSquashMerge, host.MethodMerge: repository.AllowMergeCommit,
		host.MethodRebase: repository.AllowRebaseMerge,
	} {
		// Not every token is told.
		if allowed != nil && !*allowed {
			forbid(&rules, method)
		}
	}
	// An app is given no permissions here, not even that to pull.
	rules.RefusesPush = repository.GetPermissions().GetPull() && !repository.GetPermissions().GetPush()
	if err := c.addProtection(ctx, &rules, branch, repository.GetPermissions().GetAdmin()); err != nil {
		return host.Rules{}, explain(err, needsContents)
	}
	if err := c.addRulesets(ctx, &rules, branch); err != nil {
		return host.Rules{}, explain(err, needsMetadata)
	}
	slices.Sort(rules.Checks)
	rules.Checks = slices.Compact(rules.Checks)
	return rules, nil
}

func forbid(rules *host.Rules, method string) {
	rules.Methods = slices.DeleteFunc(rules.Methods, func(allowed string) bool { return allowed == method })
}

// untold is the answer for what the token may not see, or the repository's plan does not have.
func untold(err error) bool { return refusedWith(err, http.StatusForbidden, http.StatusNotFound) }

func (c *client) addProtection(ctx context.Context, rules *host.Rules, name string, isAdmin bool) error {
	branch, _, err := c.api.Repositories.GetBranch(ctx, c.owner, c.name, name, 1)
	if refusedWith(err, http.StatusNotFound) {
		return nil
	}
	if err != nil || !branch.GetProtected() {
		return err
	}
	rules.Protected = true
	if checks := branch.GetProtection().GetRequiredStatusChecks(); checks != nil && checks.Contexts != nil {
		rules.Checks = append(rules.Checks, *checks.Contexts...)
	}
	// Only an administrator is told the rest.
	if !isAdmin {
		return nil
	}
	protection, _, err := c.api.Repositories.GetBranchProtection(ctx, c.owner, c.name, name)
	if untold(err) {
		return nil
	}
	if err != nil {
		return err
	}
	if linear := protection.RequireLinearHistory; linear != nil && linear.Enabled {
		forbid(rules, host.MethodMerge)
	}
	if reviews := protection.RequiredPullRequestReviews; reviews != nil {
		rules.Approvals = reviews.RequiredApprovingReviewCount
		exempt := reviews.BypassPullRequestAllowances
		if protection.EnforceAdmins != nil && protection.EnforceAdmins.Enabled &&
			(exempt == nil || len(exempt.Users)+len(exempt.Teams) == 0) {
			rules.RefusesPush = true
		}
	}
	return nil
}

func (c *client) addRulesets(ctx context.Context, rules *host.Rules, branch string) error {
	// barring has the rulesets that take no push.
	var barring []int64
	for options := fullPages(); ; {
		listed, response, err := c.api.Repositories.ListRulesForBranch(ctx, c.owner, c.name, branch, options)
		if untold(err) {
			return nil
		}
		if err != nil {
			return err
		}
		barring = append(barring, addRules(rules, listed)...)
		if options.Page = response.NextPage; options.Page == 0 {
			break
		}
	}
	for _, id := range slices.Compact(barring) {
		ruleset, _, err := c.api.Repositories.GetRuleset(ctx, c.owner, c.name, id, true)
		if untold(err) {
			continue
		}
		if err != nil {
			return err
		}
		if mode := ruleset.CurrentUserCanBypass; mode != nil && (*mode == "never" || *mode == "pull_requests_only") {
			rules.RefusesPush = true
		}
	}
	return nil
}

// addRules returns the rulesets that take no push.
func addRules(rules *host.Rules, listed *rest.BranchRules) (barring []int64) {
	if listed == nil || reflect.ValueOf(*listed).IsZero() {
		return nil
	}
	rules.Protected = true
	if len(listed.RequiredLinearHistory) > 0 {
		forbid(rules, host.MethodMerge)
	}
	for _, rule := range listed.RequiredStatusChecks {
		for _, check := range rule.Parameters.RequiredStatusChecks {
			rules.Checks = append(rules.Checks, check.Context)
		}
	}
	for _, rule := range listed.PullRequest {
		barring = append(barring, rule.RulesetID)
		rules.Approvals = max(rules.Approvals, rule.Parameters.RequiredApprovingReviewCount)
		allowed := rule.Parameters.AllowedMergeMethods
		rules.Methods = slices.DeleteFunc(rules.Methods, func(method string) bool {
			return len(allowed) > 0 && !slices.Contains(allowed, rest.PullRequestMergeMethod(method))
		})
	}
	for _, rule := range listed.MergeQueue {
		barring = append(barring, rule.RulesetID)
	}
	for _, rule := range listed.Update {
		barring = append(barring, rule.RulesetID)
	}
	return barring
}
