package code

import (
	"context"
	"os"
	"path/filepath"
)

// Merge combines two edits of one text, and reports whether they merge cleanly.
func (r Repo) Merge(ctx context.Context, original, ours, theirs []byte) ([]byte, bool) {
	dir, err := os.MkdirTemp("", "acop-merge-")
	if err != nil {
		return nil, false
	}
	defer func() { _ = os.RemoveAll(dir) }()
	args := []string{"merge-file", "--stdout", "--quiet"}
	for i, data := range [][]byte{ours, original, theirs} {
		path := filepath.Join(dir, string(rune('a'+i)))
		if os.WriteFile(path, data, 0o600) != nil {
			return nil, false
		}
		args = append(args, path)
	}
	merged, err := r.Pipe(ctx, nil, args...)
	return merged, err == nil
}
