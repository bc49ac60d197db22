package mcpserver

import (
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"acop/internal/audit"
	"acop/internal/engine"
)

// destructive are the effects that overwrite or end what somebody else wrote or holds.
// The rest add a record or move work on.
var destructive = audit.Effects{
	audit.Plans, audit.Cancels, audit.Supersedes, audit.Rejects, audit.Revokes, audit.Configures,
}

// annotate describes a tool by the verbs that it may call. A hint that is left out counts as the worst case,
// for which a client asks its user, and a headless one refuses.
func annotate(verbs []*engine.Row) *mcp.ToolAnnotations {
	hints := &mcp.ToolAnnotations{ReadOnlyHint: true, OpenWorldHint: new(false)}
	destroys := false
	for _, verb := range verbs {
		hints.ReadOnlyHint = hints.ReadOnlyHint && verb.Roles == nil
		destroys = destroys ||
			slices.ContainsFunc(verb.May, func(e audit.Effect) bool { return slices.Contains(destructive, e) })
	}
	if !hints.ReadOnlyHint {
		hints.DestructiveHint = &destroys
	}
	return hints
}
