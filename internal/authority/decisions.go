package authority

import (
	"slices"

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
		return ownsSettings(req)
	case verbs.ImportRequest:
		return slices.ContainsFunc(req.Drafts, ownsSettings)
	case verbs.EditRequest:
		added := lease.WorkItem{Paths: slices.Concat(req.Paths.Set, req.Paths.Add)}
		return added.OwnsByName(settings.FileName) || mayDrop(req.After) || mayDrop(req.Requirements)
	}
	return slices.Equal(verb.Roles, engine.Planners) || verb == verbs.Config.Row
}

func ownsSettings(draft lease.Draft) bool { return draft.WorkItem.OwnsByName(settings.FileName) }

func mayDrop(edit verbs.ListEdit) bool { return edit.Set != nil || len(edit.Drop) > 0 }
