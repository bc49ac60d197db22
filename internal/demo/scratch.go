package demo

import (
	"context"
	_ "embed"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"acop/internal/git"
	"acop/internal/text"
)

const (
	boardRef = "refs/acop/state"
	planFile = "plan.yaml"
)

//go:embed plan.yaml
var plan []byte

// scratch is the directory that holds the remote and a clone for each agent.
type scratch string

func (s scratch) remote() string            { return filepath.Join(string(s), "remote.git") }
func (s scratch) clone(agent string) string { return filepath.Join(string(s), agent) }

func (s scratch) create(ctx context.Context) error {
	var clones []string
	for _, agent := range append(workers(), lead) {
		clones = append(clones, s.clone(agent))
	}
	if err := git.CreateSampleRemote(ctx, s.remote(), clones...); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(s.clone(lead), planFile), plan, 0o644)
}

func (s scratch) inspection() []string {
	git := "git --git-dir " + text.ShellWord(s.remote())
	return []string{
		git + " log --oneline " + boardRef,
		git + " show " + boardRef,
		git + " ls-tree -r --name-only " + boardRef,
		"git --git-dir " + text.ShellWord(s.cafeRemote()) + " log --patch main",
	}
}

// environment is the caller's without its acop and git settings, any of which
// could lead a process away from the scratch repositories.
func environment(agent string) []string {
	env := slices.DeleteFunc(git.SampleEnv(os.Environ()), func(variable string) bool {
		return strings.HasPrefix(strings.ToUpper(variable), "ACOP_")
	})
	return append(env, "ACOP_AGENT="+agent)
}
