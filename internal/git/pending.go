package git

import (
	"context"
	"slices"
)

// PathsToCommit lists the paths that the next commit changes. What a merge only brings in does not count.
func (r *Repo) PathsToCommit(ctx context.Context) ([]string, error) {
	args := []string{"diff", "--cached", "--name-only", "-z", "--no-renames", "--no-relative",
		"--ignore-submodules=none"}
	againstHead, err := r.run(ctx, args...)
	if err != nil {
		return nil, err
	}
	paths := splitNUL(againstHead)
	merged, err := r.Resolve(ctx, "MERGE_HEAD")
	if err != nil || merged == "" {
		return paths, err
	}
	againstMerged, err := r.run(ctx, append(args, merged, "--")...)
	if err != nil {
		return nil, err
	}
	own := splitNUL(againstMerged)
	return slices.DeleteFunc(paths, func(path string) bool { return !slices.Contains(own, path) }), nil
}

// AddTrailerToFile adds a trailer to the message of a commit that is being made.
func (r *Repo) AddTrailerToFile(ctx context.Context, messageFile, trailer string) error {
	_, err := r.run(ctx, "interpret-trailers", "--in-place", "--no-divider", "--trailer", trailer, "--", messageFile)
	return err
}
