package lease

import (
	"slices"
	"strings"

	"acop/internal/set"
)

// These limits are for new input. What a board already stores is read whatever its size.
const (
	maxListEntries = 10_000
	maxBraceGroups = 16
)

// CheckLength refuses a list that is too long.
func CheckLength[T any](field string, list []T) error { return checkGrowth(field, nil, list) }

func checkGrowth[T any](field string, was, is []T) error {
	if len(is) <= max(len(was), maxListEntries) {
		return nil
	}
	return overLimit(field, "entries", len(is), maxListEntries).Hint("shorten the list, or split the work")
}

func overLimit(field, unit string, count, limit int) *Error {
	err := Errorf(CodeLimit, "%s: has %d %s; the limit is %d", field, count, unit, limit)
	err.Details.Field = field
	return err
}

// CheckLimits refuses what the item has gained, since it was as given, that is past a limit or blank.
func (it *Item) CheckLimits(was *Item) error {
	w := &it.WorkItem
	if w.Title != was.WorkItem.Title {
		if err := CheckTitle(w.Title); err != nil {
			return err
		}
	}
	if err := firstError(
		checkGrowth("owned_paths", was.WorkItem.Paths, w.Paths),
		checkGrowth("owned_symbols", was.WorkItem.Symbols, w.Symbols),
		checkGrowth("participant_agent_uids", was.WorkItem.Participants, w.Participants),
		checkGrowth("after", was.After, it.After),
		checkGrowth("labels", was.Labels, it.Labels),
		checkGrowth("blockers", was.Blockers, it.Blockers),
		checkGrowth("operations", was.Operations, it.Operations),
		checkGrowth("artifacts", was.Artifacts, it.Artifacts),
		checkGrowth("validation_requirements", was.Requirements, it.Requirements),
	); err != nil {
		return err
	}
	stored := set.Of(was.WorkItem.Paths)
	at := slices.IndexFunc(w.Paths, func(path string) bool {
		return strings.Count(path, "{") > maxBraceGroups && !stored[path]
	})
	if at < 0 {
		return nil
	}
	return overLimit("owned_paths", "brace groups in one path", strings.Count(w.Paths[at], "{"), maxBraceGroups).
		Hint("use * in their place, or give several paths")
}
