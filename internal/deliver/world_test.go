package deliver_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"acop/fixtures"
	"acop/internal/admin"
	"acop/internal/checkout"
	"acop/internal/deliver"
	"acop/internal/engine"
	"acop/internal/gate"
	"acop/internal/table"
	"acop/lease"
	"acop/verbs"
)

func TestMain(m *testing.M) {
	defer fixtures.Isolate()()
	m.Run()
}

// world is a worker's clone and a lander's. Without a remote they are one repository, which is also the owner.
type world struct {
	*testing.T
	dir, owner     string
	worker, lander *engine.Board
}

const noBadFile = "checks: {tests: 'if test -e bad; then echo found bad; exit 1; fi'}\n"

func newWorld(t *testing.T, settings string, remote bool) world {
	fixtures.Slow(t, "it merges and pushes")
	t.Parallel()
	w := world{T: t}
	if remote {
		w.owner = fixtures.Remote(t)
		w.dir = fixtures.Clone(t, w.owner)
		fixtures.Git(t, w.owner, "symbolic-ref", "HEAD", "refs/heads/main")
	} else {
		w.dir = fixtures.Repo(t)
		w.owner = w.dir
	}
	w.git("checkout", "-qB", "main")
	w.commit(".acop.yaml", settings)
	landerDir := w.dir
	if remote {
		w.git("push", "-q", "origin", "main")
		landerDir = fixtures.Clone(t, w.owner)
	}
	w.ok(table.Init(t.Context(), engine.Options{Dir: w.dir, Agent: "ann"}, admin.InitRequest{}))
	w.worker, w.lander = w.open(w.dir, "ann"), w.open(landerDir, "lena")
	return w
}

func (w world) ok(_ any, err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w world) open(dir, agent string) *engine.Board {
	b, err := table.Open(w.Context(), engine.Options{Dir: dir, Agent: agent})
	w.ok(b, err)
	w.Cleanup(func() { _ = b.Close() })
	return b
}

func (w world) git(args ...string) string {
	return strings.TrimSpace(fixtures.Git(w.T, w.dir, args...))
}

func (w world) atOwner(args ...string) string {
	return strings.TrimSpace(fixtures.Git(w.T, w.owner, args...))
}

func (w world) commit(file, content string) {
	w.ok(nil, os.WriteFile(filepath.Join(w.dir, file), []byte(content), 0o600))
	w.git("add", file)
	w.git("commit", "-qm", "Write "+file, "--author", "Ann <ann@example.com>")
}

// accepted makes an item on a branch of its name, with a commit for each file, measured from base.
func (w world) accepted(id, from, base string, files ...string) {
	w.Helper()
	w.create(id)
	w.finish(id, from, base, files...)
}

func (w world) create(id string, after ...string) {
	w.Helper()
	draft := lease.Draft{After: after}
	draft.WorkItem.ID, draft.WorkItem.Title = id, "Do "+id
	w.ok(verbs.Create.Call(w.Context(), w.worker, draft))
}

// finish takes an open item to its acceptance.
func (w world) finish(id, from, base string, files ...string) {
	w.Helper()
	ctx := w.Context()
	w.ok(verbs.Claim.Call(ctx, w.worker, verbs.ClaimRequest{ID: id}))
	w.git("checkout", "-qB", id, from)
	for _, file := range files {
		w.commit(file, id)
	}
	workspace := checkout.Workspace{
		Board:    w.worker,
		Keeper:   w.worker,
		Repo:     w.worker.Repo(),
		Base:     base,
		Push:     true,
		Progress: func(string) {},
	}
	w.ok(workspace.Complete(ctx, verbs.CompleteRequest{ClaimRef: engine.ClaimRef{Ref: id}}))
	w.ok(verbs.Accept.Call(ctx, w.lander, verbs.AcceptRequest{ID: id}))
	w.git("checkout", "-q", "main")
}

func (w world) simple(ids ...string) {
	for _, id := range ids {
		w.accepted(id, "main", "", id)
	}
}

// land runs a pass, and calls meanwhile before the first check.
func (w world) land(req deliver.Request, meanwhile func()) (*deliver.Result, error) {
	return deliver.Lander{Board: w.lander, Progress: func(line string) {
		if strings.HasPrefix(line, "checking") && meanwhile != nil {
			meanwhile()
			meanwhile = nil
		}
	}}.Pass(w.Context(), req)
}

// lands expects a pass to end as "landed / returned / waiting".
func (w world) lands(req deliver.Request, meanwhile func(), want string) *deliver.Result {
	w.Helper()
	result, err := w.land(req, meanwhile)
	w.ok(result, err)
	got := result.Landed
	for _, list := range [][]deliver.Setback{result.Returned, result.Waiting} {
		got = append(got[:len(got):len(got)], "/")
		for _, s := range list {
			got = append(got, s.ID)
		}
	}
	w.is(strings.Join(got, " "), want)
	return result
}

func (w world) is(got, want any) {
	w.Helper()
	if got != want {
		w.Fatalf("got %v, want %v", got, want)
	}
}

func (w world) has(text, part string) {
	w.Helper()
	if !strings.Contains(text, part) {
		w.Fatalf("%q lacks %q", text, part)
	}
}

func (w world) onMain() string {
	return strings.Join(strings.Fields(w.atOwner("ls-tree", "--name-only", "main"))[1:], " ")
}

func (w world) passesGate(base, head string) {
	w.Helper()
	open := func(context.Context, string) (engine.Service, error) { return w.lander, nil }
	g := gate.Gate{Repo: w.lander.Repo(), Progress: func(string) {}, Open: open}
	w.ok(g.Run(w.Context(), gate.Request{Range: gate.Range{Base: base, Head: head}}))
}

func (w world) hook(gitDir, name, script string) {
	w.ok(nil, os.MkdirAll(filepath.Join(gitDir, "hooks"), 0o700))
	w.ok(nil, os.WriteFile(filepath.Join(gitDir, "hooks", name), []byte("#!/bin/sh\n"+script+"\n"), 0o700))
}

func (w world) refused(req deliver.Request, says string) (hint string) {
	w.Helper()
	result, err := w.land(req, nil)
	if err == nil || len(result.Landed)+len(result.Returned) > 0 {
		w.Fatalf("got %+v, %v", result, err)
	}
	w.has(lease.AsError(err).Message, says)
	return lease.AsError(err).Details.Hint
}

// createFor makes an item that targets a branch.
func (w world) createFor(id, branch string) {
	w.Helper()
	var draft lease.Draft
	draft.WorkItem = lease.WorkItem{ID: id, Title: "Do " + id, Branch: branch}
	w.ok(verbs.Create.Call(w.Context(), w.worker, draft))
}
