package settings

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"acop/internal/text"
	"acop/lease"
)

// Login is one agent's key for one server. Each has its own file, so that two logins never race.
type Login struct {
	URL   string `json:"url"`
	Token string `json:"token"`
	// Agent is empty in the file of an older acop, which kept one key for a server.
	Agent string `json:"agent,omitempty"`
	// Worktree is where the login was made, if in one.
	Worktree string `json:"worktree,omitempty"`
}

// loginPrefix starts the path of every key for a server.
func loginPrefix(url string) (string, error) {
	dir, err := os.UserConfigDir()
	if err != nil {
		return "", lease.Errorf(lease.CodeUsage, "there is nowhere to keep a key: %v", err).
			Hint("set HOME, or use ACOP_TOKEN")
	}
	return filepath.Join(dir, "acop", "logins", text.Slug(url, 48)+"-"+text.Digest(url, 8)), nil
}

// Logins returns the keys that acop login kept for a server.
// If agent is set, only that agent's and a nameless one count.
func Logins(url, agent string) (logins []Login, err error) {
	prefix, err := loginPrefix(url)
	if err != nil {
		return nil, nil // No home, so no login.
	}
	files, err := os.ReadDir(filepath.Dir(prefix))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, lease.Errorf(lease.CodeUsage, "cannot read the keys: %v", err).
			Hint("make the directory readable, or use ACOP_TOKEN")
	}
	for _, file := range files {
		path := filepath.Join(filepath.Dir(prefix), file.Name())
		suffix, forServer := strings.CutPrefix(path, prefix)
		if !forServer || !strings.HasSuffix(suffix, ".json") ||
			(agent != "" && suffix != ".json" && suffix != loginSuffix(agent)) {
			continue
		}
		var stored Login
		data, err := os.ReadFile(path)
		if err != nil || json.Unmarshal(data, &stored) != nil {
			return nil, lease.Errorf(lease.CodeUsage, "cannot read the key in %s", path).
				Hint("delete the file, then: acop login %s", text.ShellWord(url))
		}
		logins = append(logins, stored)
	}
	return logins, nil
}

func loginSuffix(agent string) string {
	return "-" + text.Slug(agent, 32) + "-" + text.Digest(agent, 8) + ".json"
}

// ChooseLogin picks the key of an agent, or else the one made in its worktree, or else an older acop's.
// It never guesses.
func ChooseLogin(logins []Login, agent, worktree string) (string, error) {
	for _, differs := range []func(Login) bool{
		func(l Login) bool { return l.Agent != agent },
		func(l Login) bool { return worktree == "" || l.Worktree != worktree },
		func(l Login) bool { return l.Agent != "" },
	} {
		if left := slices.DeleteFunc(slices.Clone(logins), differs); len(left) == 1 {
			return left[0].Token, nil
		}
	}
	var names []string
	for _, login := range logins {
		names = append(names, login.Agent)
	}
	return "", lease.Errorf(lease.CodeUsage, "several agents on this machine have a key for this server: %s",
		strings.Join(names, ", ")).
		Hint("say which you are, with --agent NAME or ACOP_AGENT")
}

// StoreToken keeps the key that obtain returns, for the user alone, and returns the file's path.
// The file is made first: a key is handed out once, and must not be lost to a read-only directory.
func StoreToken(login Login, obtain func() (string, error)) (string, error) {
	path, err := loginPrefix(login.URL)
	if err != nil {
		return "", err
	}
	path += loginSuffix(login.Agent)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	draft, err := os.CreateTemp(filepath.Dir(path), "new-")
	if err != nil {
		return "", err
	}
	defer func() { _, _ = draft.Close(), os.Remove(draft.Name()) }()
	login.Token, err = obtain()
	if err != nil {
		return "", err
	}
	if err := errors.Join(json.NewEncoder(draft).Encode(login), draft.Sync(), draft.Close()); err != nil {
		return "", err
	}
	return path, os.Rename(draft.Name(), path)
}
