package setup

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"acop/internal/board"
	"acop/internal/git"
)

// forwardedHooks is every hook that git runs for work in a worktree.
var forwardedHooks = []string{
	"applypatch-msg", "pre-applypatch", "post-applypatch", "pre-commit", "pre-merge-commit", "prepare-commit-msg",
	"commit-msg",
	"post-commit", "pre-rebase", "post-checkout", "post-merge", "pre-push", "pre-auto-gc", "post-rewrite",
	"reference-transaction",
	"post-index-change", "sendemail-validate", "p4-changelist", "p4-prepare-changelist", "p4-post-changelist",
	"p4-pre-submit",
}

const worktreeConfig = cloneDirName + "/worktrees.config"

// finish writes or removes what acop keeps in the git directory.
func (p *hookPlan) finish(ctx context.Context, result *Result) error {
	result.Warnings = append(result.Warnings, p.warnings...)
	if err := p.repo.RemoveIncludesOf(ctx, worktreeConfig); err != nil {
		return err
	}
	if err := p.markMirrors(ctx); err != nil {
		return err
	}
	if p.uninstall {
		removeLinks(p.dir + asideSuffix)
		removeLinks(filepath.Join(p.repo.CommonDir, "hooks"+asideSuffix))
		return os.RemoveAll(p.cloneFile(""))
	}
	var unlisted Result
	if err := unlisted.save(p.cloneFile(guardScriptName), guardScript(), 0o644); err != nil || !p.perWorktree {
		return err
	}
	return p.forward(ctx)
}

// markMirrors writes or removes the ref by which the guard knows a mirror.
func (p *hookPlan) markMirrors(ctx context.Context) (err error) {
	update := git.RefUpdate{Ref: board.MirrorMark}
	if !p.uninstall {
		update.New, err = p.repo.WriteBlob(ctx, []byte("acop guard knows git push --mirror by this ref.\n"))
		if err != nil {
			return err
		}
	}
	return p.repo.UpdateRefs(ctx, update)
}

// forward points linked worktrees at hooks that are always there. A relative core.hooksPath, such as husky's,
// names a directory that a new worktree may lack, and git then runs nothing.
func (p *hookPlan) forward(ctx context.Context) error {
	var unlisted Result
	for _, hook := range forwardedHooks {
		if err := unlisted.save(p.cloneFile(hook), forwarder(), 0o755); err != nil {
			return err
		}
	}
	file := filepath.Join(p.repo.CommonDir, worktreeConfig)
	if err := p.repo.SetConfigIn(ctx, file, "core.hooksPath", filepath.ToSlash(p.cloneFile(""))); err != nil {
		return err
	}
	// The pattern is absolute, like the path that it switches on, so that a clone that has moved falls
	// back to its own hooks.
	pattern := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`).
		Replace(filepath.ToSlash(p.repo.CommonDir))
	return p.repo.SetConfig(ctx, "includeIf.gitdir:"+pattern+"/worktrees/.path", worktreeConfig)
}

// removeLinks removes the directory that chain makes, except for any file that a hook has written there.
func removeLinks(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		name := strings.TrimSuffix(entry.Name(), preCommitSuffix)
		if entry.Type()&os.ModeSymlink != 0 || name == ".gitignore" || slices.Contains(guardedHooks, name) {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
	_ = os.Remove(dir)
}
