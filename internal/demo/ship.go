package demo

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"acop/internal/checkout"
	"acop/internal/git"
)

const owner = "owner"

// cafe is a project with scripts in place of agents.
//
//go:embed all:cafe
var cafe embed.FS

func (s scratch) cafeRemote() string { return filepath.Join(string(s), "cafe.git") }

func (s scratch) createCafe(ctx context.Context) error {
	files, err := fs.Sub(cafe, "cafe")
	if err != nil {
		return err
	}
	if err := os.CopyFS(s.clone(owner), files); err != nil {
		return err
	}
	if err := git.CreateSampleRemote(ctx, s.cafeRemote()); err != nil {
		return err
	}
	return git.CreateSampleProject(ctx, s.clone(owner), s.cafeRemote(), owner, "Start the cafe")
}

// cafeLog describes the last commits of the cafe's main branch, a line each.
func (s scratch) cafeLog(ctx context.Context) (string, error) {
	const shown = 4
	repo, err := git.Discover(ctx, s.cafeRemote())
	if err != nil {
		return "", err
	}
	commits, err := repo.Log(ctx, "main")
	if err != nil {
		return "", err
	}
	var log strings.Builder
	for _, commit := range commits[:min(shown, len(commits))] {
		subject, _, _ := strings.Cut(commit.Message, "\n")
		items := strings.Join(checkout.ItemsNamed(commit.Message), ",")
		fmt.Fprintf(&log, "  %.7s %s (%s)\n", commit.ID, subject, items)
	}
	return log.String(), nil
}

// ship takes a goal for the cafe to main, and checks what arrived there.
func (s *narrator) ship(ctx context.Context) {
	if _, missing := exec.LookPath("sh"); missing != nil {
		s.say("(left out: its agents are shell scripts, and sh is not on the PATH)")
		return
	}
	if s.err == nil {
		s.err = s.scratch.createCafe(ctx)
	}
	s.succeeds(ctx, owner, "init")
	s.succeeds(ctx, owner, "ship", "--goal", "Open the cafe")
	if s.err != nil {
		return
	}
	var log string
	log, s.err = s.scratch.cafeLog(ctx)
	if s.err == nil && strings.Count(log, "-r2)") != 2 {
		s.err = fmt.Errorf("main should have two reworked items, and has:\n%s", log)
	}
	s.say("The remote's main now ends with:\n  %s", strings.TrimSpace(log))
}
