package checkout

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"

	"acop/internal/git"
	"acop/lease"
)

// Digest identifies a change by each path's old and new version. Order and rename detection do not matter.
func Digest(files []lease.FileChange) string {
	versions, hash := sides(files), sha256.New()
	for _, path := range slices.Sorted(maps.Keys(versions)) {
		_, _ = fmt.Fprintf(hash, "%s\x00%s\x00%s\x00", path, versions[path][0], versions[path][1])
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// Contradicts reports whether this clone has a change's commits, and they changed other files than it says.
func Contradicts(ctx context.Context, repo *git.Repo, change *lease.Change) (bool, error) {
	needed := []string{change.Commit}
	if change.Base != "" {
		needed = append(needed, change.Base)
	}
	present, err := repo.Present(ctx, needed)
	if err != nil || len(present) < len(needed) {
		return false, err
	}
	actual, err := repo.Diff(ctx, change.Base, change.Commit, false)
	if err != nil {
		return false, err
	}
	return !Lists(change, actual), nil
}

// Lists reports whether a change's stored list, whole or cut, agrees with the files that git found.
func Lists(change *lease.Change, actual []lease.FileChange) bool {
	found, listed := sides(actual), sides(change.Files)
	for path, versions := range listed {
		if found[path] != versions {
			return false
		}
	}
	return (len(found) > len(listed)) == (change.Omitted > 0)
}

// sides gives each path's old and new version, whether or not renames were detected.
func sides(files []lease.FileChange) map[string][2]lease.FileVersion {
	versions := map[string][2]lease.FileVersion{}
	for _, file := range files {
		// The board's JSON holds a name that is not UTF-8 with a replacement for each bad byte.
		file.Path, file.From = string([]rune(file.Path)), string([]rune(file.From))
		if file.From != "" {
			versions[file.From] = [2]lease.FileVersion{file.Old, ""}
			file.Old = ""
		}
		versions[file.Path] = [2]lease.FileVersion{file.Old, file.New}
	}
	return versions
}
