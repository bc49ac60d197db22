package gitea

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	sdk "code.gitea.io/sdk/gitea"

	"acop/internal/host"
	"acop/internal/host/rest"
)

func (c *client) Self(ctx context.Context) (string, error) {
	user, _, err := c.api(ctx).GetMyUserInfo()
	return login(user), err
}

func writes(mode sdk.AccessMode) bool {
	return mode == sdk.AccessModeWrite || mode == sdk.AccessModeAdmin || mode == sdk.AccessModeOwner
}

func (c *client) CanWrite(ctx context.Context, user string) (bool, error) {
	if user == "" {
		return false, nil
	}
	access, _, err := c.api(ctx).CollaboratorPermission(c.owner, c.name, user)
	if err == nil {
		return access != nil && writes(access.Permission), nil
	}
	if rest.Refused(err, http.StatusForbidden, http.StatusNotFound) == nil {
		return false, err
	}
	// Only an administrator may ask about somebody else. Anybody may list the assignees, who include every writer.
	assignees, _, err := c.api(ctx).GetAssignees(c.owner, c.name)
	if err != nil {
		return false, err
	}
	if !slices.ContainsFunc(assignees, func(u *sdk.User) bool { return strings.EqualFold(login(u), user) }) {
		return false, nil
	}
	return c.assigneeWrites(ctx, user)
}

type team struct {
	ID         int64                     `json:"id"`
	Permission sdk.AccessMode            `json:"permission"`
	Units      map[string]sdk.AccessMode `json:"units_map"`
}

func (t team) readsOnly() bool {
	return t.Permission != sdk.AccessModeOwner && t.Permission != sdk.AccessModeAdmin && !writes(t.Units["repo.code"])
}

// assigneeWrites is needed because the members of a team that may only read are assignees too.
func (c *client) assigneeWrites(ctx context.Context, user string) (bool, error) {
	var teams []team
	err := c.rest.Get(ctx, c.path("/teams"), &teams)
	// That status is for a person's repository, which has no teams.
	if err != nil && rest.Refused(err, http.StatusMethodNotAllowed) == nil {
		return false, err
	}
	if !slices.ContainsFunc(teams, team.readsOnly) {
		return true, nil
	}
	mayOnlyRead := false
	for _, t := range teams {
		isMember, known, err := c.membership(ctx, t, user)
		if err != nil {
			return false, err
		}
		if isMember && !t.readsOnly() {
			return true, nil
		}
		if t.readsOnly() && (isMember || !known) {
			mayOnlyRead = true
		}
	}
	if !mayOnlyRead {
		return true, nil
	}
	return false, &host.ForbiddenError{
		Cause: fmt.Errorf("it cannot tell whether %s may write, or is in a team that only reads", user),
		Needs: "a user who administers the repository, or the scope read:organization and a user in that person's team",
	}
}

// membership is known only for a team that the token may see.
func (c *client) membership(ctx context.Context, t team, user string) (isMember, known bool, err error) {
	_, _, err = c.api(ctx).GetTeamMember(t.ID, user)
	if err == nil {
		return true, true, nil
	}
	// That is the answer both for somebody who is no member, and to somebody who may not ask.
	if rest.Refused(err, http.StatusNotFound) != nil {
		_, _, err = c.api(ctx).ListTeamMembers(t.ID, sdk.ListTeamMembersOptions{})
	}
	if rest.Refused(err, http.StatusForbidden, http.StatusNotFound) != nil {
		return false, false, nil
	}
	return false, err == nil, err
}

func (c *client) Rules(ctx context.Context, name string) (host.Rules, error) {
	repository, _, err := c.api(ctx).GetRepo(c.owner, c.name)
	if err != nil {
		return host.Rules{}, err
	}
	var rules host.Rules
	if repository.AllowSquash {
		rules.Methods = append(rules.Methods, host.MethodSquash)
	}
	if repository.AllowMerge {
		rules.Methods = append(rules.Methods, host.MethodMerge)
	}
	if repository.AllowRebase {
		rules.Methods = append(rules.Methods, host.MethodRebase)
	}
	branch, err := c.branch(ctx, name)
	if err != nil {
		return host.Rules{}, err
	}
	rules.Protected, rules.RefusesPush = branch.Protected, !branch.UserCanPush
	rules.Approvals = int(branch.RequiredApprovals)
	if branch.EnableStatusCheck {
		rules.Checks = branch.StatusCheckContexts
	}
	return rules, nil
}

// branch gives one that does not exist no rules.
func (c *client) branch(ctx context.Context, name string) (*sdk.Branch, error) {
	branch, _, err := c.api(ctx).GetRepoBranch(c.owner, c.name, name)
	if rest.Refused(err, http.StatusNotFound) != nil {
		return &sdk.Branch{UserCanPush: true}, nil
	}
	return branch, err
}
