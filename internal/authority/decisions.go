package authority

import (
	"slices"
	"strings"

	"acop/internal/engine"
	"acop/internal/settings"
	"acop/lease"
	"acop/verbs"
)

// decides reports whether a request takes a decision that is a person's: it lifts what holds work up, loosens what
// work must pass, or lets an item change the settings. Work may still add to the plan, and tighten it.
func decides(verb *engine.Row, request any) bool {
	switch req := request.(type) {
	case lease.Draft:
		return ownsSettings(req) || tells(req)
	case verbs.ImportRequest:
		return slices.ContainsFunc(req.Drafts, ownsSettings) || slices.ContainsFunc(req.Drafts, tells) ||
			(len(req.Same) > 0 && !req.DryRun)
	case verbs.EditRequest:
		added := lease.WorkItem{Paths: slices.Concat(req.Paths.Set, req.Paths.Add)}
		return added.OwnsByName(settings.FileName) || mayDrop(req.After) || mayDrop(req.Requirements)
	}
	return slices.Equal(verb.Roles, engine.Planners) || verb == verbs.Config.Row
}

func ownsSettings(draft lease.Draft) bool { return draft.WorkItem.OwnsByName(settings.FileName) }

// tells reports whether a document has notes that an agent would take for a person's words.
func tells(draft lease.Draft) bool {
	return slices.ContainsFunc(
		draft.Entries,
		func(e lease.Entry) bool { return strings.HasPrefix(e.ID, lease.TellPrefix) },
	)
}

func mayDrop(edit verbs.ListEdit) bool { return edit.Set != nil || len(edit.Drop) > 0 }
