package publish_test

import (
	"crypto/rand"
	"log/slog"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"acop/fixtures"
	"acop/internal/admin"
	"acop/internal/checkout"
	"acop/internal/checkout/publish"
	"acop/internal/engine"
	"acop/internal/git"
	"acop/internal/surface/httpapi"
	"acop/internal/surface/server"
	"acop/internal/table"
	"acop/lease"
	"acop/verbs"
)

func TestMain(m *testing.M) {
	defer fixtures.Isolate()()
	m.Run()
}

// clone is an agent in a repository of its own.
type clone struct {
	*testing.T
	dir, remote string
	board       engine.Service
}

func (c clone) ok(_ any, err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

func (c clone) refused(err error, code lease.Code, says string) {
	c.Helper()
	if !lease.HasCode(err, code) || !strings.Contains(err.Error(), says) {
		c.Fatalf("got %v, want %s with %q", err, code, says)
	}
}

// newTeam returns the first clone of a remote that has a board and two commits.
func newTeam(t *testing.T) clone {
	fixtures.Slow(t, "it pushes between several clones")
	t.Parallel()
	c := clone{T: t, remote: fixtures.Remote(t)}
	c.dir = fixtures.Clone(t, c.remote)
	c.git("checkout", "-qB", "main")
	c.commit("first", "1")
	c.commit("second", "2")
	c.git("push", "-q", "origin", "main")
	fixtures.Git(t, c.remote, "symbolic-ref", "HEAD", "refs/heads/main")
	fixtures.Git(t, c.remote, "config", "uploadpack.allowFilter", "true")
	c.ok(table.Init(t.Context(), engine.Options{Dir: c.dir, Agent: "ann"}, admin.InitRequest{}))
	return c.open("ann")
}

func (c clone) open(agent string) clone {
	b, err := table.Open(c.Context(), engine.Options{Dir: c.dir, Agent: agent})
	c.ok(b, err)
	c.Cleanup(func() { _ = b.Close() })
	c.board = b
	return c
}

func (c clone) another(agent string, flags ...string) clone {
	c.dir = filepath.Join(c.TempDir(), agent)
	fixtures.Git(c, c.remote, append([]string{"clone", "-q", "--no-local", c.remote, c.dir}, flags...)...)
	return c.open(agent)
}

// through makes the agent use a server, and takes its way to the remote.
func (c clone) through(hub clone, agent string) clone {
	served := httptest.NewServer(
		server.Handler(engine.Direct(hub.board), server.Options{Now: time.Now, Log: slog.New(slog.DiscardHandler)}),
	)
	c.Cleanup(served.Close)
	token := strings.TrimSpace(fixtures.Acop(c, hub.dir, "token", "create", agent).Stdout)
	c.board = &httpapi.Client{URL: served.URL + "/", Token: token}
	c.git("remote", "set-url", "origin", filepath.Join(c.TempDir(), "gone"))
	return c
}

func (c clone) git(args ...string) string {
	c.Helper()
	return strings.TrimSpace(fixtures.Git(c, c.dir, args...))
}

func (c clone) repo() *git.Repo {
	repo, err := git.Discover(c.Context(), c.dir)
	c.ok(repo, err)
	return repo
}

func (c clone) write(path, content string) {
	if !filepath.IsAbs(path) {
		path = filepath.Join(c.dir, path)
	}
	c.ok(nil, os.MkdirAll(filepath.Dir(path), 0o777))
	c.ok(nil, os.WriteFile(path, []byte(content), 0o777))
}

func (c clone) commit(path, content string) string {
	c.write(path, content)
	c.git("add", "--", path)
	c.git("commit", "-qm", path)
	return c.git("rev-parse", "HEAD")
}

// work creates and claims an item, and commits a file on a branch for it.
func (c clone) work(id, content string) string {
	if result := fixtures.Acop(c, c.dir, "create", id, "--id", id); result.Exit != 0 {
		c.Fatal(result)
	}
	return c.take(id, content)
}

func (c clone) take(id, content string) string {
	c.ok(verbs.Claim.Call(c.Context(), c.board, verbs.ClaimRequest{ID: id}))
	c.git("checkout", "-qb", "for-"+id, "origin/main")
	return c.commit(id+".txt", content)
}

func (c clone) complete(push bool) (*verbs.ClaimResult, error) {
	w := checkout.Workspace{Board: c.board, Keeper: c.board, Repo: c.repo(), Push: push, Progress: func(string) {}}
	return w.Complete(c.Context(), verbs.CompleteRequest{})
}

// done completes the claim, and returns the work that the board records.
func (c clone) done(push bool) publish.Work {
	c.Helper()
	result, err := c.complete(push)
	c.ok(result, err)
	change := result.Completion.Change
	return publish.Work{
		ID:     result.Claim.WorkItemID,
		Commit: change.Commit,
		Base:   change.Base,
		Ref:    result.Completion.Ref,
		Branch: change.Branch,
	}
}

// published compares the remote's refs, other than the board and main, with pairs of name and commit.
func (c clone) published(want ...string) {
	c.Helper()
	var got []string
	for line := range strings.Lines(fixtures.Git(c, c.remote, "for-each-ref", "--format=%(refname) %(objectname)")) {
		if fields := strings.Fields(line); fields[0] != "refs/acop/state" && fields[0] != "refs/heads/main" {
			got = append(got, fields...)
		}
	}
	if strings.Join(got, " ") != strings.Join(want, " ") {
		c.Fatalf("the remote has %v, want %v", got, want)
	}
}

func (c clone) equal(got, want string) {
	c.Helper()
	if got != want {
		c.Fatalf("got %q, want %q", got, want)
	}
}

// pushes makes the remote note the refs of each push on a line, and returns how to read those.
func (c clone) pushes() func() string {
	log := filepath.Join(c.TempDir(), "pushes")
	c.write(
		filepath.Join(c.remote, "hooks", "pre-receive"),
		"#!/bin/sh\necho $(cut -d' ' -f3 | cut -d/ -f3 | sort) >>'"+log+"'\n",
	)
	return func() string {
		data, _ := os.ReadFile(log)
		return string(data)
	}
}

func noise(size int) string {
	data := make([]byte, size)
	_, _ = rand.Read(data)
	return string(data)
}
