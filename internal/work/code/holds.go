package code

import (
	"cmp"
	"context"
	"slices"

	"acop/lease"
)

// PartOf reports whether an item's change lies inside another change, so that merging that one brings both.
func PartOf(id string, part, whole *lease.Change, within func(ancestor, commit string) bool) bool {
	return slices.Contains(whole.Includes, id) || (within(part.Commit, whole.Commit) && !within(part.Commit, whole.Base))
}

// Sighting is what a branch's history and files say of a change, without merging. [Merger.Holds] can settle the rest.
type Sighting struct {
	// Present says that the branch has the change's commit, or every file as the change leaves it.
	Present bool
	// Untouched lists the files that are as the change found them. A squash or a rebase leaves none.
	Untouched []lease.FileChange
}

// Sight looks for a change in a commit, whose files are tree. It needs none of the change's objects.
func (r Repo) Sight(ctx context.Context, change *lease.Change, commit string, tree map[string]lease.FileVersion) Sighting {
	differs := func(file lease.FileChange) bool { return tree[file.Path] != file.New }
	if (change.Omitted == 0 && !slices.ContainsFunc(change.Files, differs)) || r.IsAncestor(ctx, change.Commit, commit) {
		return Sighting{Present: true}
	}
	var s Sighting
	for _, file := range change.Files {
		if tree[cmp.Or(file.From, file.Path)] == file.Old {
			s.Untouched = append(s.Untouched, file)
		}
	}
	return s
}

// NeverHad reports whether a change is sure not to have reached a commit: no merge and later revert explains an untouched file.
func (r Repo) NeverHad(ctx context.Context, change *lease.Change, commit string, seen Sighting) bool {
	if change.Base != "" {
		commit = change.Base + ".." + commit
	}
	return slices.ContainsFunc(seen.Untouched, func(file lease.FileChange) bool {
		found, err := r.Git(ctx, "rev-list", "-1", commit, "--", ":(top,literal)"+file.Path)
		return found == "" && err == nil
	})
}

// Holds reports whether a commit has a change: it is what merging the change into one of the earlier commits gives,
// or merging the change again adds nothing.
func (m *Merger) Holds(ctx context.Context, commit string, change *lease.Change, earlier ...string) (bool, error) {
	trees, err := m.Trees(ctx, commit)
	if err != nil {
		return false, err
	}
	for _, onto := range append(slices.Clip(earlier), commit) {
		merged, err := m.Apply(ctx, change.Base, change.Commit, onto)
		if err != nil || (len(merged.Conflicts) == 0 && merged.Tree == trees[0]) {
			return err == nil, err
		}
	}
	return false, nil
}
