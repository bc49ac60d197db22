package setup

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"acop/gitstore"
	"acop/internal/text"
	"acop/lease"
)

// A shell hook gets a section at its top, since hook managers depend on the
// hook's own name and place. Any other hook is moved aside and chained.
const (
	asideSuffix = ".before-acop"
	newHook     = "#!/bin/sh\n"
	chain       = `[ ! -x "$0` + asideSuffix + `" ] || exec "$0` + asideSuffix + `" "$@"` + "\n"
)

var hookSection = section{"# acop: begin (remove with: acop setup hooks --uninstall)", "# acop: end"}

func hookBodies(acop string) [][2]string {
	return [][2]string{
		{"pre-commit", acop + " guard || exit\n"},
		{"commit-msg", acop + ` guard --commit-msg "$1" || exit` + "\n"},
		{"pre-push", fmt.Sprintf(`acop_updates=$(cat)
printf '%%s\n' "$acop_updates" | %s guard --pre-push || exit
[ -z "$acop_updates" ] || exec <<ACOP_UPDATES
$acop_updates
ACOP_UPDATES
`, acop)},
	}
}

// planHooks covers the guard and the trailer hook, where git looks for hooks.
func planHooks(ctx context.Context, repo *gitstore.Repo, uninstall bool) (changes []change, _ error) {
	dir, err := repo.Git(ctx, "rev-parse", "--path-format=absolute", "--git-path", "hooks")
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		return nil, lease.Errorf(lease.CodeUsage, "core.hooksPath is %s, which turns hooks off", dir).Hint("git config --unset core.hooksPath")
	}
	for _, hook := range hookBodies(text.ShellWord(program())) {
		file := filepath.Join(dir, hook[0])
		content, err := readIfThere(file)
		if err != nil {
			return nil, err
		}
		before, after, installed, err := hookSection.split(file, content)
		c := change{path: file, mode: 0o755}
		switch {
		case err != nil:
			return nil, err
		case uninstall && !installed:
			continue
		case uninstall && before == newHook && (after == "" || after == chain):
			c.moveBack = after == chain
		case uninstall:
			c.content = before + after
		case installed:
			c.content = before + hookSection.around(hook[1]) + after
		default:
			if c.content, c.moveAside, err = addToHook(file, content, hookSection.around(hook[1])); err != nil {
				return nil, err
			}
		}
		changes = append(changes, c)
	}
	return changes, nil
}

func addToHook(file, content, ours string) (hook string, moveAside bool, _ error) {
	info, absent := os.Lstat(file)
	if absent != nil {
		return newHook + ours, false, nil
	}
	shebang, rest, _ := strings.Cut(content, "\n")
	if isShell(shebang) && info.Mode().IsRegular() && (info.Mode()&0o100 != 0 || runtime.GOOS == "windows") {
		return shebang + "\n" + ours + rest, false, nil
	}
	if _, err := os.Lstat(file + asideSuffix); err == nil {
		return "", false, lease.Errorf(lease.CodeUsage, "cannot keep the hook %s as %s, which exists", file, file+asideSuffix).Hint("remove one of the two")
	}
	return newHook + ours + chain, true, nil
}

func isShell(shebang string) bool {
	words := strings.Fields(strings.TrimPrefix(shebang, "#!"))
	return strings.HasPrefix(shebang, "#!") && slices.ContainsFunc(words, func(word string) bool {
		return slices.Contains([]string{"sh", "bash", "dash", "ksh", "zsh"}, path.Base(word))
	})
}

// program is how a hook is to start acop: by name if the PATH has it.
func program() string {
	if _, err := exec.LookPath("acop"); err != nil {
		if self, err := os.Executable(); err == nil {
			return filepath.ToSlash(self)
		}
	}
	return "acop"
}
