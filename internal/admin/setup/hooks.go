package setup

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"acop/internal/git"
	"acop/lease"
)

// hookPlaces is where one worktree's hooks are.
type hookPlaces struct {
	repo *git.Repo
	// dir has the user's hooks. perWorktree means that core.hooksPath is relative, so each worktree has its own.
	dir         string
	perWorktree bool
}

func findHooks(ctx context.Context, repo *git.Repo) (hookPlaces, error) {
	p := hookPlaces{repo: repo, dir: filepath.Join(repo.CommonDir, "hooks")}
	if repo.Config("core.hookspath") == "" {
		return p, nil
	}
	values, err := repo.ConfigPaths(ctx, "core.hooksPath")
	if err != nil {
		return p, err
	}
	for _, value := range values {
		if path.Base(value) == cloneDirName {
			continue
		}
		p.dir = filepath.Clean(value)
		p.perWorktree = !filepath.IsAbs(value) && !path.IsAbs(value)
		if p.perWorktree && repo.Root != "" {
			p.dir = filepath.Join(repo.Root, value)
		} else if p.perWorktree {
			p.dir = filepath.Join(repo.GitDir, value)
		}
	}
	return p, nil
}

func (p hookPlaces) cloneFile(name string) string {
	return filepath.Join(p.repo.CommonDir, cloneDirName, name)
}

// candidates lists every file in which acop, or a hook manager after it, may have left a hook's section.
func (p hookPlaces) candidates(hook string) (files []string) {
	for _, dir := range []string{p.dir, filepath.Join(p.repo.CommonDir, "hooks")} {
		for _, suffix := range []string{"", preCommitSuffix, lefthookSuffix} {
			if file := filepath.Join(dir, hook+suffix); !slices.Contains(files, file) && !isSameFile(files, file) {
				files = append(files, file)
			}
		}
	}
	if p.isHusky() {
		files = append(files, p.huskyScript(hook))
	}
	return files
}

// isSameFile reports whether the list reaches a file already, through a link to its directory.
func isSameFile(files []string, file string) bool {
	info, err := os.Lstat(file)
	return err == nil && slices.ContainsFunc(files, func(other string) bool {
		otherInfo, err := os.Lstat(other)
		return err == nil && os.SameFile(info, otherInfo)
	})
}

// hookPlan is the changes to the user's files. finish follows them.
type hookPlan struct {
	hookPlaces
	uninstall bool
	changes   []change
	warnings  []string
}

// planHooks covers the guard and the trailer hook: each goes where it lasts, and leaves any other place.
func planHooks(ctx context.Context, repo *git.Repo, uninstall bool) (*hookPlan, error) {
	places, err := findHooks(ctx, repo)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(places.dir); err == nil && !info.IsDir() && !uninstall {
		return nil, lease.Errorf(lease.CodeUsage, "core.hooksPath is %s, which turns hooks off", places.dir).
			Hint("git config --unset core.hooksPath")
	}
	p := &hookPlan{hookPlaces: places, uninstall: uninstall}
	for _, hook := range guardedHooks {
		home := ""
		if !uninstall {
			home = p.lastingHome(hook)
		}
		for _, file := range p.candidates(hook) {
			if file == home {
				err = p.add(hook, file)
			} else {
				err = p.remove(hook, file)
			}
			if err != nil {
				return nil, err
			}
		}
	}
	return p, p.planLefthook()
}

// add gives a shell hook a section at its top. Any other hook is moved aside and chained.
func (p *hookPlan) add(hook, file string) error {
	content, err := readIfThere(file)
	if err != nil {
		return err
	}
	before, after, installed, err := hookSection.split(file, content)
	if err != nil {
		return err
	}
	ours := hookSection.around(guardLines(hook))
	if p.isHusky() {
		ours = hookSection.around(sourceGuard)
	}
	c := change{path: file, mode: 0o755}
	info, absent := os.Lstat(file)
	shebang, rest, _ := strings.Cut(content, "\n")
	switch {
	case installed:
		if name := chainedName(hook, after); name != "" {
			after = chain(name)
		}
		c.content, c.executable = before+ours+after, !p.isHusky()
	case absent != nil:
		c.content = newHook + ours
	case p.isHusky() && !strings.HasPrefix(content, "#!"):
		c.content = ours + content
	case p.isHusky(), isShell(shebang) && info.Mode().IsRegular() && isExecutable(file):
		c.content = shebang + "\n" + ours + rest
	default:
		if _, err := os.Lstat(file + asideSuffix); err == nil {
			return lease.Errorf(lease.CodeUsage, "cannot keep the hook %s as %s, which exists", file, file+asideSuffix).
				Hint("remove one of the two")
		}
		c.content, c.moveAside = newHook+ours+chain(filepath.Base(file)), true
	}
	p.changes = append(p.changes, c)
	return nil
}

func (p *hookPlan) remove(hook, file string) error {
	if !isRegular(file) {
		return nil
	}
	content, err := readIfThere(file)
	if err != nil {
		return err
	}
	before, after, installed, err := hookSection.split(file, content)
	if !installed {
		return err
	}
	c := change{path: file, mode: 0o755, content: before + after}
	if name := chainedName(hook, after); before == newHook && (after == "" || name != "") {
		c.content = ""
		kept := filepath.Join(filepath.Dir(file), name+asideSuffix)
		if _, err := os.Lstat(kept); name != "" && err == nil {
			c.moveBack = kept
		}
	}
	p.changes = append(p.changes, c)
	return nil
}

// chainedName returns the name of the kept hook that these lines run, or "".
// A hook manager may have renamed their file since.
func chainedName(hook, lines string) string {
	switch lines {
	case releasedChain, chain(hook):
		return hook
	case chain(hook + preCommitSuffix):
		return hook + preCommitSuffix
	}
	return ""
}

func isShell(shebang string) bool {
	words := strings.Fields(strings.TrimPrefix(shebang, "#!"))
	return strings.HasPrefix(shebang, "#!") && slices.ContainsFunc(words, func(word string) bool {
		return slices.Contains([]string{"sh", "bash", "dash", "ksh", "zsh"}, path.Base(word))
	})
}

func isRegular(file string) bool {
	info, err := os.Stat(file)
	return err == nil && info.Mode().IsRegular()
}

func isExecutable(file string) bool {
	info, err := os.Stat(file)
	return err == nil && (info.Mode()&0o100 != 0 || runtime.GOOS == "windows")
}

func fileHas(file, words string) bool {
	content, _ := readIfThere(file)
	return strings.Contains(content, words)
}
