package gate

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"acop/internal/engine"
	"acop/internal/set"
	"acop/lease"
)

// comparison is how a range differs from the completed changes of its items.
type comparison struct {
	unexplained []difference
	exempt      []string
}

type difference struct{ path, itemID, how string }

// edit is what one item did to one file.
type edit struct {
	itemID string
	// change has the old version, and tip, if it is set, the new one.
	change, tip *lease.Change
	old, new    lease.FileVersion
}

// lineage is a file of the fork, and the edits that should lead to its version at the head.
type lineage struct {
	start lease.FileVersion
	edits []edit
}

// compare replays the items' changes on the fork, file by file. The range passes
// only where that gives exactly the head.
func (s *span) compare(ctx context.Context, items []*engine.Traced) (*comparison, error) {
	before, err := s.repo.Tree(ctx, s.fork)
	if err != nil {
		return nil, err
	}
	after, err := s.repo.Tree(ctx, s.head)
	if err != nil {
		return nil, err
	}
	files := s.lineages(ctx, completed(items), before)
	for _, tree := range []map[string]lease.FileVersion{before, after} {
		for path := range tree {
			if before[path] != after[path] && files[path] == nil {
				files[path] = &lineage{start: before[path]}
			}
		}
	}
	found, texts := &comparison{}, &contents{span: s, known: map[string][]byte{}, fetched: map[string]bool{}}
	for _, path := range slices.Sorted(maps.Keys(files)) {
		file := files[path]
		how := texts.explain(ctx, path, file, after[path])
		switch {
		case how == "":
		case exempts(s.settings, path):
			found.exempt = append(found.exempt, path)
		case len(file.edits) == 0:
			found.unexplained = append(found.unexplained, difference{path: path})
		default:
			found.unexplained = append(found.unexplained, difference{path, file.edits[len(file.edits)-1].itemID, how})
		}
	}
	if texts.failure != nil {
		return found, texts.failure
	}
	return found, ctx.Err()
}

// completed returns the items that recorded a change, each after those that it builds on.
// Clocks order only the changes whose content does not.
func completed(items []*engine.Traced) []*lease.Item {
	var done []*lease.Item
	for _, t := range items {
		if t.Item.Completion != nil && t.Item.Completion.Change != nil {
			done = append(done, t.Item)
		}
	}
	slices.SortStableFunc(done, func(a, b *lease.Item) int { return a.Completion.At.Compare(b.Completion.At) })
	var ordered []*lease.Item
	seen := set.Set[string]{}
	var add func(item *lease.Item)
	add = func(item *lease.Item) {
		if seen.Add(item.ID()) {
			for _, other := range done {
				if !seen[other.ID()] && buildsOn(item, other) && !buildsOn(other, item) {
					add(other)
				}
			}
			ordered = append(ordered, item)
		}
	}
	for _, item := range done {
		add(item)
	}
	return ordered
}

// buildsOn reports whether an item's change contains another's, or starts from a file as that one left it.
func buildsOn(item, other *lease.Item) bool {
	left := set.By(other.Completion.Change.Files, func(f lease.FileChange) string { return string(f.New) + f.Path })
	return slices.Contains(item.Completion.Change.Includes, other.ID()) ||
		slices.ContainsFunc(item.Completion.Change.Files, func(f lease.FileChange) bool { return f.Old != "" && left[string(f.Old)+cmp.Or(f.From, f.Path)] })
}

// lineages sorts the items' edits by the path at which each file should end up.
func (s *span) lineages(ctx context.Context, items []*lease.Item, before map[string]lease.FileVersion) map[string]*lineage {
	files := map[string]*lineage{}
	at := func(path string) *lineage {
		if files[path] == nil {
			files[path] = &lineage{start: before[path]}
		}
		return files[path]
	}
	for _, item := range items {
		change := item.Completion.Change
		var renamed map[string]string
		for _, file := range change.Files {
			source, target := cmp.Or(file.From, file.Path), file.Path
			if file.Old != "" && before[source] == "" && files[source] == nil {
				// The base may have renamed the file, and a rebase follows that.
				if renamed == nil {
					renamed = s.renamedSince(ctx, change.Base)
				}
				if source = cmp.Or(renamed[source], source); file.From == "" {
					target = source
				}
			}
			step := edit{itemID: item.ID(), change: change, old: file.Old, new: file.New}
			if moved := at(source); source != target && (moved.start != "" || len(moved.edits) > 0) {
				files[target], files[source] = moved, &lineage{edits: []edit{{itemID: item.ID(), change: change}}}
			}
			// An item that contains others has their edits of this file in its own.
			line := at(target)
			line.edits = append(slices.DeleteFunc(line.edits, func(e edit) bool { return slices.Contains(change.Includes, e.itemID) }), step)
		}
	}
	return files
}

func (s *span) renamedSince(ctx context.Context, base string) map[string]string {
	renamed := map[string]string{}
	if s.repo.Resolve(ctx, base) == "" {
		_ = s.repo.Fetch(ctx, 1, base)
	}
	// Without the old base no rename is followed, and the file is reported as different.
	files, _ := s.repo.Diff(ctx, base, s.fork, true)
	for _, file := range files {
		if file.From != "" {
			renamed[file.From] = file.Path
		}
	}
	return renamed
}
