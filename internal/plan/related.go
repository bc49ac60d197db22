package plan

import (
	"slices"
	"strings"

	"acop/internal/set"
	"acop/internal/text"
	"acop/lease"
)

// OwnPlans names the plans whose every item [Source.Match] needs.
func (s *Source) OwnPlans() []string {
	switch {
	case s.Tracker:
		return nil
	case s.Revises != "":
		// Items that remember no plan may still be of the revised one.
		return []string{s.Name, s.Revises, ""}
	}
	return []string{s.Name}
}

// Related returns a filter for the other items that [Source.Match] needs, so that it need not read a whole board:
// those whose IDs it may look up, and the whole of each plan that has a task like one of the drafts.
func (s *Source) Related(drafts []lease.Draft, choices Choices) func(id, key, title string) (item, wholePlan bool) {
	ids, stems, titles, byKey := set.Of(s.Deleted), set.Set[string]{}, set.Set[string]{}, map[string]string{}
	for _, answer := range choices.Same {
		_, item, _ := strings.Cut(answer, "=")
		ids.Add(answer)
		ids.Add(item)
	}
	for i := range drafts {
		w := &drafts[i].WorkItem
		ids.Add(w.ID)
		stems.Add(stemOf(w.ID))
		if w.Title != "" {
			titles.Add(text.PlainTitle(w.Title))
			byKey[s.keyOf(w)] = w.Title
		}
	}
	delete(byKey, "")
	return func(id, key, title string) (item, wholePlan bool) {
		suffixed := len(id) > suffixLength && stems[id[:len(id)-suffixLength]]
		ofThisFile := s.Prefix != "" && strings.HasPrefix(id, s.Prefix)
		item = ids[id] || suffixed || ofThisFile
		if s.Partial() {
			return item, false
		}
		keys := []string{key}
		if key == "" {
			// An item that remembers no task has its key at the end of its ID.
			keys = endingsOf(id)
		}
		rewords := func(key string) bool { return byKey[key] != "" && alike(byKey[key], title) }
		return item, titles[title] || slices.ContainsFunc(keys, rewords)
	}
}

// endingsOf returns an ID, and what follows each of its dashes.
func endingsOf(id string) (endings []string) {
	for more := true; more; _, id, more = strings.Cut(id, "-") {
		endings = append(endings, id)
	}
	return endings
}
