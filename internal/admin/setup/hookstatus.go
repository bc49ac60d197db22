package setup

import (
	"context"
	"path/filepath"
	"slices"

	"acop/internal/git"
)

// MissingHooks reports whether the guard was ever installed in this clone and, if so, which hooks no longer run it in
// this worktree.
func MissingHooks(ctx context.Context, repo *git.Repo) (installed bool, missing []string, _ error) {
	p, err := findHooks(ctx, repo)
	if err != nil {
		return false, nil, err
	}
	installed = isRegular(p.cloneFile(guardScriptName))
	for _, hook := range guardedHooks {
		// The first release left nothing but its sections. One in husky's scripts may have come from another clone.
		installed = installed || slices.ContainsFunc(p.candidates(hook), func(file string) bool {
			return fileHas(file, hookSection.begin) && !fileHas(file, guardScriptWord)
		})
		if !p.runsGuard(hook) {
			missing = append(missing, hook)
		}
	}
	return installed, missing, nil
}

func (p hookPlaces) runsGuard(hook string) bool {
	hasScript := isRegular(p.cloneFile(guardScriptName))
	if filepath.Clean(p.repo.Config("core.hookspath")) == p.cloneFile("") {
		return hasScript && isExecutable(p.cloneFile(hook))
	}
	file, home := filepath.Join(p.dir, hook), p.lastingHome(hook)
	switch {
	case !isExecutable(file):
		return false
	case fileHas(file, hookSection.begin):
		return true
	case home == "":
		return hasScript
	case p.isHusky():
		return hasScript && fileHas(home, hookSection.begin)
	}
	return isExecutable(home) && fileHas(home, hookSection.begin)
}
