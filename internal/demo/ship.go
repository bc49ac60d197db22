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

	"acop/internal/git"
)

const owner = "owner"

// cafe is a project with a plan, and scripts in place of agents.
//
//go:embed all:cafe
var cafe embed.FS

func (s scratch) cafeRemote() string { return filepath.Join(string(s), "cafe.git") }

func (s scratch) createCafe(ctx context.Context) error {
	files, err := fs.Sub(cafe, "cafe")
	if err == nil {
		err = os.CopyFS(s.clone(owner), files)
	}
	for _, args := range [][]string{
		{"init", "--quiet", "--template=", "--initial-branch=main", "--bare", s.cafeRemote()},
		{"init", "--quiet", "--template=", "--initial-branch=main"},
		{"config", "user.name", owner},
		{"config", "user.email", owner + "@example.invalid"},
		{"remote", "add", "origin", s.cafeRemote()},
		{"add", "--all"},
		{"commit", "--quiet", "--message", "Start the cafe"},
		{"push", "--quiet", "origin", "main"},
	} {
		if err == nil {
			cmd := exec.CommandContext(ctx, "git", args...)
			cmd.Dir, cmd.Env = s.clone(owner), environment(owner)
			if out, failure := cmd.CombinedOutput(); failure != nil {
				err = fmt.Errorf("git %s: %w: %s", args[0], failure, out)
			}
		}
	}
	return err
}

// ship takes the cafe's plan to main, and checks what arrived there.
func (s *narrator) ship(ctx context.Context) {
	if _, missing := exec.LookPath("sh"); missing != nil {
		s.say("(left out: its agents are shell scripts, and sh is not on the PATH)")
		return
	}
	if s.err == nil {
		s.err = s.scratch.createCafe(ctx)
	}
	s.succeeds(ctx, owner, "init")
	if s.succeeds(ctx, owner, "ship", planFile); s.err != nil {
		return
	}
	var log string
	log, s.err = git.Git(ctx, s.scratch.cafeRemote(), "log", "--format=  %h %s (%(trailers:key=Work-Item,valueonly,separator=%x2C))", "-4", "main")
	if s.err == nil && strings.Count(log, "-r2)") != 2 {
		s.err = fmt.Errorf("main should have two reworked items, and has:\n%s", log)
	}
	s.say("The remote's main now ends with:\n  %s", strings.TrimSpace(log))
}
