package checkout

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"acop/internal/git"
	"acop/internal/text"
)

// clashMemory is how long a check runs alone once it has clashed. It ends, since the check may only have been flaky.
const clashMemory = 24 * time.Hour

func clashFile(ctx context.Context, repo *git.Repo, command string) (string, error) {
	clone, err := repo.Clone(ctx)
	if err != nil {
		return "", err
	}
	return filepath.Join(clone.CommonDir, "acop", "clashes", text.Digest(command, 16)), nil
}

// NoteClash records that a command failed beside other checks and passed alone, so the clone now runs it alone.
func NoteClash(ctx context.Context, repo *git.Repo, command string) error {
	file, err := clashFile(ctx, repo, command)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
		return err
	}
	return os.WriteFile(file, []byte("\n"), 0o666)
}

func hasClashed(ctx context.Context, repo *git.Repo, command string) (bool, error) {
	file, err := clashFile(ctx, repo, command)
	if err != nil {
		return false, err
	}
	info, err := os.Stat(file)
	return err == nil && time.Since(info.ModTime()) < clashMemory, nil
}

// ClashWarning tells a person of what [NoteClash] has recorded.
func ClashWarning(id string) string {
	return "the check for " + text.Line(id) + " failed beside other checks and passed alone, so it runs alone for a " +
		"day; have it use $ACOP_PORT, or set exclusive: true"
}
