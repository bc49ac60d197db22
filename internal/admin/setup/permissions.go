package setup

import (
	"slices"

	"github.com/tailscale/hujson"
)

const permissionsKey, allowKey = "permissions", "allow"

// allowedTools is the MCP tools that Claude Code may call without asking. Headless, it refuses all others.
type allowedTools []string

// workerTools is all that setup lets an agent call without asking.
var workerTools = allowedTools{
	"acop_list_work_items", "acop_get_work_item", "acop_read_blackboard", "acop_claim_work_item", "acop_update_claim",
	"acop_post_blackboard", "acop_ask",
}

// claudePrefix is what Claude Code puts before the name of one of acop's tools.
const claudePrefix = "mcp__" + serverName + "__"

func (tools allowedTools) add(top *hujson.Object, style layout) error {
	permissions, err := style.needObject(top, permissionsKey)
	if err != nil {
		return err
	}
	list, err := style.needList(permissions, permissionsKey, allowKey)
	if err != nil {
		return err
	}
	asMembers(list, func(rules *hujson.Object) {
		for _, tool := range tools {
			if !slices.ContainsFunc(rules.Members, valued(claudePrefix+tool)) {
				style.appendMember(rules, 2, "", hujson.String(claudePrefix+tool))
			}
		}
	})
	return nil
}

func (tools allowedTools) remove(top *hujson.Object) error {
	permissions, err := childObject(top, permissionsKey)
	if permissions == nil {
		return err
	}
	list, isList := memberOf(permissions, allowKey).(*hujson.Array)
	if !isList || len(list.Elements) == 0 {
		return nil
	}
	asMembers(list, func(rules *hujson.Object) {
		for _, tool := range tools {
			if i := slices.IndexFunc(rules.Members, valued(claudePrefix+tool)); i >= 0 {
				removeMember(rules, i)
			}
		}
	})
	if isEmptyList(list) {
		removeMember(permissions, slices.IndexFunc(permissions.Members, named(allowKey)))
		removeIfEmpty(top, permissionsKey, permissions)
	}
	return nil
}

func valued(text string) func(hujson.ObjectMember) bool {
	return func(m hujson.ObjectMember) bool {
		value, _ := m.Value.Value.(hujson.Literal)
		return value.String() == text
	}
}
