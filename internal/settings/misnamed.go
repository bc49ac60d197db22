package settings

import (
	"os"
	"path/filepath"
	"regexp"

	"acop/gitstore"
)

var nearName = regexp.MustCompile(`(?i)^[._]?acop(rc|\.(ya?ml|json|toml)(\.txt|\.ya?ml)?)$`)

// Misnamed returns a warning for each file at the checkout's root that looks meant as the settings, and is not read.
func Misnamed(repo *gitstore.Repo) (warnings []string) {
	if repo == nil || repo.Root == "" {
		return nil
	}
	entries, _ := os.ReadDir(repo.Root) // A warning is no reason to fail.
	for _, entry := range entries {
		name := entry.Name()
		if name == FileName || !nearName.MatchString(name) {
			continue
		}
		// Without the dot it may be a plan.
		if data, err := os.ReadFile(filepath.Join(repo.Root, name)); err == nil {
			if _, err := Parse(data); err == nil || name[0] == '.' {
				warnings = append(warnings, name+" is not read: acop's settings are in "+FileName+"; rename it")
			}
		}
	}
	return warnings
}
