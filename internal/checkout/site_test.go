package checkout_test

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"acop/fixtures"
	"acop/internal/admin"
	"acop/internal/checkout"
	"acop/internal/engine"
	"acop/internal/table"
	"acop/lease"
	"acop/verbs"
)

// site is a person's clone, with a board and a remote. Its main branch has the files soil, water and .gitignore.
type site struct {
	*testing.T
	root, clone string
	board       *engine.Board
}

// prelude is what every snippet can call. save commits one file. advance has somebody else push one to main.
const prelude = `
save() { echo "$2" >"$1"; git add "$1"; git commit -qm "Write $1"; }
advance() (
	git clone -q "$ROOT/remote" "$ROOT/colleague-$1"
	cd "$ROOT/colleague-$1"
	save "$1" "$2"
	git push -q origin main
)
hook() { printf '#!/bin/sh\n%s\n' "$2" >"$ROOT/garden/.git/hooks/$1"; chmod +x "$ROOT/garden/.git/hooks/$1"; }
`

// newSite runs prepare in the clone, before the board is opened.
func newSite(t *testing.T, prepare string) site {
	fixtures.Slow(t, "it runs many git commands")
	fixtures.Need(t, "sh")
	t.Parallel()
	s := site{T: t, root: t.TempDir()}
	s.clone = filepath.Join(s.root, "garden")
	s.sh(s.root, `
		git init -q --bare --initial-branch=main --template= remote
		git -C remote config receive.autogc false
		git init -q --initial-branch=main --template= garden
		cd garden
		mkdir .git/hooks
		git remote add origin "$ROOT/remote"
		echo clay >soil; echo '*.cache' >.gitignore; git add .; git commit -qm Dig
		save water rain
		git push -q origin main
		`+prepare)
	s.ok(table.Init(t.Context(), engine.Options{Dir: s.clone, Agent: "ann"}, admin.InitRequest{}))
	s.board = s.open("ann")
	return s
}

func (s site) open(agent string) *engine.Board {
	board, err := table.Open(s.Context(), engine.Options{Dir: s.clone, Agent: agent})
	s.ok(board, err)
	s.Cleanup(func() { s.ok(nil, board.Close()) })
	return board
}

func (s site) ok(_ any, err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s site) is(what, got, want string) {
	s.Helper()
	if got != want {
		s.Errorf("%s: got %q, want %q", what, got, want)
	}
}

func (s site) refuses(err error, code lease.Code, words string) {
	s.Helper()
	if !lease.HasCode(err, code) || !strings.Contains(err.Error(), words) {
		s.Fatalf("got the error %v, want %s with %q", err, code, words)
	}
}

func (s site) sh(dir, snippet string) {
	s.Helper()
	cmd := exec.Command("sh", "-ec", prelude+snippet)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), "ROOT="+s.root, "GIT_EDITOR=true")
	if result := fixtures.Run(s.T, cmd); result.Exit != 0 {
		s.Fatalf("%s: %s", snippet, result)
	}
}

func (s site) git(args ...string) string {
	s.Helper()
	return fixtures.Git(s.T, s.clone, args...)
}

func (s site) mainTip() string { return s.git("-C", "../remote", "rev-parse", "main") }

// job is a claimed item in its directory, as a runner has it.
type job struct {
	site
	item *lease.WorkItem
	dir  *checkout.Dir
}

func (s site) start(draft lease.Draft, run checkout.Run) job {
	s.Helper()
	ctx, id := s.Context(), draft.WorkItem.ID
	s.ok(verbs.Create.Call(ctx, s.board, draft))
	claimed, err := verbs.Claim.Call(ctx, s.board, verbs.ClaimRequest{ID: id})
	s.ok(claimed, err)
	shown, err := verbs.Show.Call(ctx, s.board, verbs.ItemRequest{ID: id})
	s.ok(shown, err)
	run.ClaimID = shown.Claim.ID
	dir, err := checkout.Clone{Board: s.board, Repo: s.board.Repo(), Agent: "ann"}.Enter(ctx, shown, &run, nil)
	s.ok(dir, err)
	s.Cleanup(dir.Close)
	return job{s, &shown.WorkItem, dir}
}

func sowing(id string, after ...string) lease.Draft {
	draft := lease.Draft{After: after}
	draft.WorkItem.ID, draft.WorkItem.Title = id, "Sow "+id
	return draft
}

// work runs a snippet as the agent, and takes the change.
func (j job) work(snippet string) (*lease.Change, error) {
	j.Helper()
	j.sh(j.dir.Path, snippet)
	return j.dir.Finish(j.Context(), j.item, nil)
}

// leaves expects a snippet's change to hold these files, as "path=content", or "-path" for a deleted one.
// It asks the clone's git, and holds the recorded list against that.
func (j job) leaves(snippet, want string) *lease.Change {
	j.Helper()
	change, err := j.work(snippet)
	j.ok(change, err)
	var files, paths []string
	for line := range strings.Lines(j.git("diff", "--name-status", "--no-renames", change.Base, change.Commit)) {
		status, path, _ := strings.Cut(strings.TrimSpace(line), "\t")
		paths = append(paths, path)
		if status == "D" {
			files = append(files, "-"+path)
			continue
		}
		content := j.git("show", change.Commit+":"+path)
		files = append(files, path+"="+strings.ReplaceAll(content, "\n", ","))
	}
	j.is("the files", strings.Join(files, " "), want)
	j.is("the recorded paths", strings.Join(change.Paths(), " "), strings.Join(paths, " "))
	j.is("where the commit leaves its base", j.git("merge-base", change.Base, change.Commit), change.Base)
	return change
}

func (j job) complete() (*verbs.ClaimResult, error) {
	workspace := checkout.Workspace{
		Board: j.board, Keeper: j.board, Repo: j.dir.Repo(), Dir: j.dir, Kept: true, Progress: func(string) {},
	}
	return workspace.Complete(j.Context(), verbs.CompleteRequest{ClaimRef: engine.ClaimRef{Ref: j.item.ID}})
}
