package checkout

import (
	"context"

	"acop/internal/git"
	"acop/lease"
)

// Rebuilt is the two trees of a change whose commit is gone.
type Rebuilt struct {
	Before, After string
	// Whole says that this clone has the content of the change's files. Otherwise a merge that needs it fails.
	Whole bool
}

// Rebuild lays a change's stored list over a tree like its base. The list has object IDs only. Content that this clone
// lacks is recovered, where possible, by carrying later copies of the change (each a base and a commit) back to the
// first tree. Only the very content that was listed has its ID.
func Rebuild(
	ctx context.Context, repo *git.Repo, merger *git.Merger, files []lease.FileChange, like string, copies [][2]string,
) (rebuilt Rebuilt, err error) {
	olds, news := map[string]lease.FileVersion{}, map[string]lease.FileVersion{}
	var oldVersions, newVersions []lease.FileVersion
	for path, versions := range sides(files) {
		olds[path], news[path] = versions[0], versions[1]
		oldVersions = append(oldVersions, versions[0])
		newVersions = append(newVersions, versions[1])
	}
	if rebuilt.Before, err = merger.Overlay(ctx, like, olds); err != nil {
		return Rebuilt{}, err
	}
	if rebuilt.After, err = merger.Overlay(ctx, rebuilt.Before, news); err != nil {
		return Rebuilt{}, err
	}
	canMerge, err := repo.HasContent(ctx, oldVersions)
	if err != nil || !canMerge {
		return rebuilt, err
	}
	for ; ; copies = copies[1:] {
		rebuilt.Whole, err = repo.HasContent(ctx, newVersions)
		if err != nil || rebuilt.Whole || len(copies) == 0 {
			return rebuilt, err
		}
		// This is run for the objects that it writes.
		if _, err := merger.Apply(ctx, copies[0][0], copies[0][1], rebuilt.Before); err != nil {
			return Rebuilt{}, err
		}
	}
}
