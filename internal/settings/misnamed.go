package settings

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"acop/internal/git"
	"acop/internal/lazy"
)

var nearName = lazy.Regexp(`(?i)^[._]?acop(rc|\.(ya?ml|json|toml)(\.txt|\.ya?ml)?)$`)

// Misnamed returns a warning for each file at the checkout's root that looks meant as the settings, and is not read.
func Misnamed(repo *git.Repo) (warnings []string) {
	if repo == nil || repo.Root == "" {
		return nil
	}
	entries, _ := os.ReadDir(repo.Root) // A warning is no reason to fail.
	for _, entry := range entries {
		name := entry.Name()
		if name == FileName || !nearName().MatchString(name) {
			continue
		}
		if data, err := os.ReadFile(filepath.Join(repo.Root, name)); err == nil && meantAsSettings(name, data) {
			warnings = append(warnings, name+" is not read: acop's settings are in "+FileName+"; rename it")
		}
	}
	return warnings
}

// MisnamedAt returns the file that a commit or tree has in place of the settings, or "".
func MisnamedAt(ctx context.Context, repo *git.Repo, commit string) (string, error) {
	entries, err := repo.RootEntries(ctx, commit)
	if err != nil || entries[FileName] != "" {
		return "", err
	}
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		if !nearName().MatchString(name) {
			continue
		}
		data, found, err := repo.ReadFile(ctx, commit, name)
		if err != nil {
			return "", err
		}
		if found && meantAsSettings(name, data) {
			return name, nil
		}
	}
	return "", nil
}

// meantAsSettings judges a file whose name is near the right one. Without the dot it may be a plan.
func meantAsSettings(name string, data []byte) bool {
	_, err := Parse(data)
	return err == nil || name[0] == '.'
}

// MayBeSettings reports whether a path is the settings file's, or near it.
func MayBeSettings(path string) bool { return nearName().MatchString(path) }
