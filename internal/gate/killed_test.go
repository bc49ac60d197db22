package gate

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"acop/fixtures"
	"acop/internal/engine"
	"acop/internal/git"
	"acop/internal/settings"
	"acop/verbs"
)

// A killed git must not read as broken settings, or as a missing commit.
func TestAKilledGitGivesNoVerdict(t *testing.T) {
	dir := fixtures.Repo(t)
	commit := func(path, content string) {
		if err := os.WriteFile(filepath.Join(dir, path), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		fixtures.Git(t, dir, "add", "--all")
		fixtures.Git(t, dir, "commit", "--quiet", "--message", "Write "+path)
	}
	commit(settings.FileName, "gate:\n  exempt: [notes]\n")
	fixtures.Git(t, dir, "branch", "pr")
	commit("other", "main has moved\n")
	fixtures.Git(t, dir, "switch", "--quiet", "pr")
	commit("notes", "needs no item\n")
	repo, err := git.Discover(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	open := func(context.Context, string) (engine.Service, error) {
		return accepted{traced: &verbs.TraceResult{}}, nil
	}
	judge := func() error {
		g := Gate{Repo: repo, Open: open, Progress: func(string) {}}
		_, err := g.Run(t.Context(), Request{Range: Range{Base: "main", Head: "pr"}})
		return err
	}
	if err := judge(); err != nil {
		t.Fatal(err)
	}
	fixtures.BreakEachGit(t, "kill -KILL $$", judge, func(command string, err error) {
		if !git.Aborted(err) {
			t.Errorf("git %s was killed, and the gate gave %v", command, err)
		}
	})
}
