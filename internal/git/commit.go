package git

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"acop/internal/process/started"
	"acop/internal/secret"
	"acop/internal/text"
)

// HookRefusal says that one of the user's hooks ran to its end, and said no.
type HookRefusal struct {
	// Hook is the event. It is empty where git does not tell which hook it was.
	Hook   string
	Output string
}

func (e *HookRefusal) Error() string {
	return strings.TrimSpace("the " + strings.TrimSpace(e.Hook+" hook") + " refused: " + e.Output)
}

// asRefusal tells a hook's answer from a git that was killed, or that could not start.
func asRefusal(hook string, stdout []byte, err error) error {
	failure, ran := errors.AsType[*Error](err)
	if !ran || exitStatus(err) < 0 {
		return err
	}
	output := strings.TrimSpace(string(stdout) + "\n" + failure.Stderr)
	return &HookRefusal{Hook: hook, Output: text.Shorten(secret.Redact(output), 2000)}
}

// CommitStaged commits the index through the user's hooks, and signs where the clone signs.
// A hook's refusal is a [*HookRefusal].
func (r *Repo) CommitStaged(ctx context.Context, message string) error {
	hooks, err := r.HooksDir(ctx)
	if err != nil {
		return err
	}
	committer := r.forHooks().withIdentity().withConfig(Setting{"core.hooksPath", hooks})
	out, err := committer.pipe(ctx, strings.NewReader(message),
		"commit", "--quiet", "--allow-empty", "--cleanup=whitespace", "--file=-")
	if exitStatus(err) == exitNo {
		return asRefusal("", out, err)
	}
	return err
}

// CheckStaged asks the pre-commit hook about the index. A refusal is a [*HookRefusal].
func (r *Repo) CheckStaged(ctx context.Context) error {
	run, err := r.hookCommand(ctx, "pre-commit")
	if run == nil {
		return err
	}
	out, err := r.forHooks().pipe(ctx, nil, run...)
	return asRefusal("pre-commit", out, err)
}

// CheckMessage asks the commit-msg hook about a message, and returns it as the hook left it.
// A refusal is a [*HookRefusal].
func (r *Repo) CheckMessage(ctx context.Context, message string) (string, error) {
	run, err := r.hookCommand(ctx, "commit-msg")
	if run == nil {
		return message, err
	}
	dir, err := os.MkdirTemp("", "acop-message-")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	file := filepath.Join(dir, "COMMIT_EDITMSG")
	if err := os.WriteFile(file, []byte(message), 0o600); err != nil {
		return "", err
	}
	if out, err := r.forHooks().pipe(ctx, nil, append(run, file)...); err != nil {
		return "", asRefusal("commit-msg", out, err)
	}
	edited, err := os.ReadFile(file)
	return string(edited), err
}

// forHooks is the repository for a command that runs hooks. In acop's directories they may run unreviewed code.
func (r *Repo) forHooks() *Repo {
	if !r.IsBorrower() {
		return r
	}
	anonymous := *r
	anonymous.git.env = started.Anonymous(r.git.env)
	return &anonymous
}

// hookCommand returns the arguments that run an event's hooks, or nil if it has none.
// git hook run is newer than the oldest git, so an alias runs a hook's file.
func (r *Repo) hookCommand(ctx context.Context, event string) ([]string, error) {
	configured, err := r.ConfiguresHook(ctx, event)
	if err != nil {
		return nil, err
	}
	if configured {
		return []string{"hook", "run", event, "--"}, nil
	}
	dir, err := r.HooksDir(ctx)
	if err != nil {
		return nil, err
	}
	hook := filepath.Join(dir, event)
	if !isExecutable(hook) {
		return nil, nil
	}
	// With "$@" in it, git gives the alias to a shell, which also runs a script that has no #! line.
	alias := `!f() { ` + text.ShellWord(filepath.ToSlash(hook)) + ` "$@"; }; f`
	return []string{"-c", "alias.acop-hook=" + alias, "acop-hook"}, nil
}

// HooksDir returns the directory of the user's hooks. A relative core.hooksPath, such as husky's, may name a directory
// that only the lender's working tree has. The hooks there then count for a borrower too.
func (r *Repo) HooksDir(ctx context.Context) (string, error) {
	own, err := os.ReadFile(filepath.Join(r.CommonDir, "config"))
	if err != nil {
		return "", err
	}
	// Set-up may have installed a hook manager since the configuration was read.
	if r.Config("core.hookspath") == "" && !bytes.Contains(bytes.ToLower(own), []byte("hookspath")) {
		return filepath.Join(r.CommonDir, "hooks"), nil
	}
	dir, err := r.run(ctx, "rev-parse", "--path-format=absolute", "--git-path", "hooks")
	if err != nil || isDir(dir) || r.lender == nil {
		return dir, err
	}
	return r.lender.HooksDir(ctx)
}

func isExecutable(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir() && (info.Mode()&0o111 != 0 || runtime.GOOS == "windows")
}
