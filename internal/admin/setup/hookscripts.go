package setup

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"acop/internal/text"
)

const (
	asideSuffix = ".before-acop"
	newHook     = "#!/bin/sh\n"

	// cloneDirName is a directory beside git's config.
	// That it has guardScriptName records that this clone wants the guard.
	cloneDirName    = "acop-hooks"
	guardScriptName = "guard.sh"
	// guardScriptWord is how a committed file finds that script.
	// A clone that has not run setup has none, and is unaffected.
	guardScriptWord = `"$(git rev-parse --git-common-dir)/` + cloneDirName + "/" + guardScriptName + `"`
	sourceGuard     = "acop_script=" + guardScriptWord + "\n" + `[ ! -f "$acop_script" ] || . "$acop_script"` + "\n"

	// releasedChain ran a kept hook under the wrong name. It is only recognised, to be replaced.
	releasedChain = `[ ! -x "$0` + asideSuffix + `" ] || exec "$0` + asideSuffix + `" "$@"` + "\n"
)

var (
	hookSection  = section{"# acop: begin (remove with: acop setup hooks --uninstall)", "# acop: end"}
	guardedHooks = []string{"pre-commit", "commit-msg", "pre-push"}
)

// guardLines run the guard in a hook, and leave its arguments and input for the lines that follow.
func guardLines(hook string) string {
	acop := text.ShellWord(program())
	switch hook {
	case "pre-commit":
		return acop + " guard || exit\n"
	case "commit-msg":
		return acop + ` guard --commit-msg "$1" || exit` + "\n"
	}
	return fmt.Sprintf(`acop_updates=$(cat)
printf '%%s\n' "$acop_updates" | %s guard --pre-push -- "$@" || exit
[ -z "$acop_updates" ] || exec <<ACOP_UPDATES
$acop_updates
ACOP_UPDATES
`, acop)
}

func guardScript() string {
	script := "# Written by acop setup hooks, and sourced by git's hooks.\ncase ${0##*/} in\n"
	for _, hook := range guardedHooks {
		script += hook + ")\n" + guardLines(hook) + ";;\n"
	}
	return script + "esac\n"
}

// chain runs the hook that was kept as name+asideSuffix. A hook may choose its job by its file name, and look for
// files beside or above itself, so it runs under its own name from a directory of links next to the hooks directory.
func chain(name string) string {
	return strings.NewReplacer("NAME", name, "SUFFIX", asideSuffix).
		Replace(`hooks=$(CDPATH= cd -- "$(dirname -- "$0")" && pwd -P) || exit
kept=$hooks/NAMESUFFIX links=${hooks}SUFFIX
[ -x "$kept" ] || exit 0
mkdir -p "$links" && echo '*' >"$links/.gitignore" || exit
for file in "$hooks"/* "$hooks"/.[!.]*; do
	case $file in *.sample | *SUFFIX) continue ;; esac
	[ ! -e "$file" ] || [ -e "${file}SUFFIX" ] || [ -e "$links/${file##*/}" ] || ln -sfn "$file" "$links/${file##*/}"
done
if ! [ "$links/NAME" -ef "$kept" ]; then
	{ [ ! -L "$kept" ] && ln -f "$kept" "$links/NAME" 2>/dev/null; } || ln -sf "$kept" "$links/NAME" || exit
fi
exec "$links/NAME" "$@"
`)
}

// forwarder stands in for one hook in a linked worktree.
// It runs the guard, unless the user's hook will, and then that hook.
func forwarder() string {
	return newHook + `# Written by acop setup hooks.
dir=$(git config --type=path --get-all core.hooksPath | grep -v '/` + cloneDirName + `$' | tail -n 1)
hook=${dir:-${0%/*}/../hooks}/${0##*/}
{ [ -x "$hook" ] && grep -qsF '` + hookSection.begin + `' "$hook" "${dir%/_}/${0##*/}"; } || ` +
		`. "${0%/*}/` + guardScriptName + `"
[ ! -x "$hook" ] || exec "$hook" "$@"
`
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
