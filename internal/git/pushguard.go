package git

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"acop/internal/text"
)

// GuardPushes returns the environment in which a borrower's git refuses to push to some refs, or to any under
// refs/acop/. The user's hooks go on running. It is set in the environment, where a hook manager cannot overwrite it,
// and holds in this repository alone.
func (r *Repo) GuardPushes(ctx context.Context, remotes, refs []string, why string) ([]string, error) {
	users, err := r.HooksDir(ctx)
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(users)
	if err != nil && !errors.Is(err, fs.ErrNotExist) && users != os.DevNull {
		return nil, err
	}
	hooks := map[string]string{}
	for _, entry := range entries {
		hook := filepath.Join(users, entry.Name())
		if !strings.Contains(entry.Name(), ".") && isExecutable(hook) {
			hooks[entry.Name()] = "exec " + text.ShellWord(filepath.ToSlash(hook)) + ` "$@"`
		}
	}
	others := slices.DeleteFunc(r.Remotes(), func(name string) bool { return slices.Contains(remotes, name) })
	hooks["pre-push"] = pushGuard(others, refs, why, hooks["pre-push"])

	dir := filepath.Join(r.GitDir, "acop-push-guard")
	if err := errors.Join(os.RemoveAll(dir), os.Mkdir(dir, 0o777)); err != nil {
		return nil, err
	}
	for name, script := range hooks {
		if err := writeScript(filepath.Join(dir, name), "#!/bin/sh\n"+script+"\n"); err != nil {
			return nil, err
		}
	}
	config := filepath.Join(dir, "hooks.config")
	if err := os.WriteFile(config, []byte("[core]\n\thooksPath = "+quoteConfig(dir)+"\n"), 0o666); err != nil {
		return nil, err
	}
	here := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`).Replace(filepath.ToSlash(r.GitDir))
	return ConfigEnv(Setting{"includeIf.gitdir:" + here + ".path", config}), nil
}

// pushGuard is a pre-push hook, which ends by running next.
func pushGuard(otherRemotes, refs []string, why, next string) string {
	patterns := []string{`*" refs/acop/"*`}
	for _, ref := range refs {
		patterns = append(patterns, "*"+text.ShellWord(" "+ref+" ")+"*")
	}
	var script strings.Builder
	script.WriteString("updates=$(cat)\ncase $1 in\n")
	for _, remote := range otherRemotes {
		fmt.Fprintf(&script, "%s) ;;\n", text.ShellWord(remote))
	}
	fmt.Fprintf(&script, "*) case $updates in %s) echo %s >&2; exit 1 ;; esac ;;\nesac\n",
		strings.Join(patterns, "|"), text.ShellWord(why))
	if next != "" {
		script.WriteString(`{ [ -z "$updates" ] || printf '%s\n' "$updates"; } | ` + next)
	}
	return script.String()
}

// ConfigEnv returns the variables that add settings to those which this process's environment gives git.
func ConfigEnv(settings ...Setting) []string {
	inherited, err := strconv.Atoi(os.Getenv("GIT_CONFIG_COUNT"))
	if err != nil {
		inherited = 0
	}
	env := Runner{env: []string{"GIT_CONFIG_COUNT=" + strconv.Itoa(inherited)}}.WithConfig(settings...).env
	return env[1:]
}

// writeScript keeps other goroutines from forking meanwhile. A child would hold the file open for writing, and Linux
// refuses to run such a file.
func writeScript(path, script string) error {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return os.WriteFile(path, []byte(script), 0o777)
}
