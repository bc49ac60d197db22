package verbs_test

import (
	"context"
	"encoding/json"
	"os/exec"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"acop/fixtures"
	"acop/internal/admin"
	"acop/internal/engine"
	"acop/internal/table"
	"acop/lease"
	"acop/verbs"
)

func TestMain(m *testing.M) {
	defer fixtures.Isolate()()
	m.Run()
}

const boardRef = "refs/acop/state"

// world is a board on a bare remote. lead and ada work in one clone, bob in another.
type world struct {
	t              *testing.T
	owner          string
	clock          *fixtures.Clock
	lead, ada, bob *engine.Board
}

func newWorld(t *testing.T) *world {
	t.Helper()
	t.Parallel()
	w := &world{t: t, owner: fixtures.Remote(t), clock: fixtures.NewClock()}
	w.start(fixtures.Clone(t, w.owner))
	w.bob = w.open(fixtures.Clone(t, w.owner), "bob")
	return w
}

// newLocalWorld has no remote, and so is quicker where the rule under test is not about sharing.
func newLocalWorld(t *testing.T) *world {
	t.Helper()
	t.Parallel()
	w := &world{t: t, owner: fixtures.Repo(t), clock: fixtures.NewClock()}
	w.start(w.owner)
	w.bob = w.lead.As(engine.Caller{Agent: "bob"})
	return w
}

func (w *world) start(dir string) {
	w.t.Helper()
	try(
		table.Init(w.t.Context(), engine.Options{Dir: dir, Agent: "lead", Now: w.clock.Now}, admin.InitRequest{}),
	).ok(w.t)
	w.lead = w.open(dir, "lead")
	w.ada = w.lead.As(engine.Caller{Agent: "ada"})
	// Whatever the verbs wrote, the independent check of history must find it legal.
	w.t.Cleanup(func() {
		if _, err := admin.Verify.Call(
			context.WithoutCancel(w.t.Context()),
			w.lead,
			admin.VerifyRequest{},
		); lease.HasCode(
			err,
			lease.CodeDamaged,
		) {
			w.t.Errorf("verify: %v: %+v", err, lease.AsError(err).Details.Reasons)
		}
	})
}

func (w *world) open(dir, agent string) *engine.Board {
	w.t.Helper()
	b := try(table.Open(w.t.Context(), engine.Options{Dir: dir, Agent: agent, Now: w.clock.Now})).ok(w.t)
	w.t.Cleanup(func() { _ = b.Close() })
	return b
}

// outcome lets a test say in one line how a call must end.
type outcome[R any] struct {
	result R
	err    error
}

func try[R any](result R, err error) outcome[R] { return outcome[R]{result, err} }

func (o outcome[R]) ok(t *testing.T) R {
	t.Helper()
	if o.err != nil {
		t.Fatalf("refused: %s: %v", lease.AsError(o.err).Code, o.err)
	}
	return o.result
}

func (o outcome[R]) refused(t *testing.T, code lease.Code) lease.Error {
	t.Helper()
	if !lease.HasCode(o.err, code) {
		t.Fatalf("got %s with error %#v, want %s", encode(t, o.result), o.err, code)
	}
	return *lease.AsError(o.err)
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

func contains(t *testing.T, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("%q does not say %q", got, want)
	}
}

func encode(t *testing.T, value any) []byte {
	t.Helper()
	return try(json.Marshal(value)).ok(t)
}

type option func(*lease.Draft)

func paths(owned ...string) option   { return func(d *lease.Draft) { d.WorkItem.Paths = owned } }
func symbols(owned ...string) option { return func(d *lease.Draft) { d.WorkItem.Symbols = owned } }
func after(ids ...string) option     { return func(d *lease.Draft) { d.After = ids } }

func requires(id string) option {
	return func(d *lease.Draft) { d.Requirements = append(d.Requirements, lease.NewRequirement(id)) }
}

func blockedBy(code string) option {
	return func(d *lease.Draft) {
		d.Blockers = append(d.Blockers, lease.Blocker{Code: code, Severity: "low", Summary: code})
	}
}

func draft(id string, options ...option) lease.Draft {
	d := lease.Draft{Document: lease.Document{WorkItem: lease.WorkItem{ID: id}}}
	for _, apply := range options {
		apply(&d)
	}
	return d
}

func ref(id string) engine.ClaimRef     { return engine.ClaimRef{Ref: id} }
func named(id string) verbs.ItemRequest { return verbs.ItemRequest{ID: id} }

func (w *world) create(id string, options ...option) outcome[*verbs.ItemResult] {
	return try(verbs.Create.Call(w.t.Context(), w.lead, draft(id, options...)))
}

func (w *world) plan(drafts ...lease.Draft) {
	w.t.Helper()
	try(verbs.Import.Call(w.t.Context(), w.lead, verbs.ImportRequest{Drafts: drafts})).ok(w.t)
}

// claim asks for a lease of one minute.
func (w *world) claim(agent *engine.Board, id string) outcome[*verbs.ClaimResult] {
	return try(verbs.Claim.Call(w.t.Context(), agent, verbs.ClaimRequest{ID: id, TTLSeconds: 60}))
}

func (w *world) next(agent *engine.Board) outcome[*verbs.ClaimResult] {
	return try(verbs.Claim.Call(w.t.Context(), agent, verbs.ClaimRequest{Next: true}))
}

func (w *world) renew(agent *engine.Board, id string) outcome[*verbs.ClaimResult] {
	return try(verbs.Renew.Call(w.t.Context(), agent, verbs.RenewRequest{ClaimRef: ref(id)}))
}

func (w *world) release(agent *engine.Board, id string) outcome[*verbs.ClaimResult] {
	return try(verbs.Release.Call(w.t.Context(), agent, verbs.ReleaseRequest{ClaimRef: ref(id)}))
}

func (w *world) complete(agent *engine.Board, id string, evidence ...string) outcome[*verbs.ClaimResult] {
	return try(verbs.Complete.Call(w.t.Context(), agent, verbs.CompleteRequest{ClaimRef: ref(id), Evidence: evidence}))
}

// accept goes without the code, since the commits of these tests are made up.
func (w *world) accept(agent *engine.Board, id string) outcome[*verbs.AcceptResult] {
	return try(verbs.Accept.Call(w.t.Context(), agent, verbs.AcceptRequest{ID: id, Unseen: true}))
}

// finish has ada claim and complete an item.
func (w *world) finish(id string, evidence ...string) {
	w.t.Helper()
	w.claim(w.ada, id).ok(w.t)
	w.complete(w.ada, id, evidence...).ok(w.t)
}

// show reads as bob, who must learn everything through the owner.
func (w *world) show(id string) *verbs.ShowResult {
	w.t.Helper()
	return try(verbs.Show.Call(w.t.Context(), w.bob, named(id))).ok(w.t)
}

func (w *world) wantStatus(id string, want lease.Status) {
	w.t.Helper()
	equal(w.t, "status of "+id, w.show(id).WorkItem.Status, want)
}

// wantCommits checks how many commits the owner gains during act.
func (w *world) wantCommits(want int, act func()) {
	w.t.Helper()
	count := func() int {
		return try(strconv.Atoi(fixtures.Git(w.t, w.owner, "rev-list", "--count", boardRef))).ok(w.t)
	}
	before := count()
	act()
	equal(w.t, "new commits", count()-before, want)
}

// storedFile is one version of a file in the ref. Its content is nil if the commit removed it.
type storedFile struct {
	path    string
	content []byte
}

// history returns every change to a JSON file, oldest first, as plain git sees it.
func (w *world) history() []storedFile {
	w.t.Helper()
	var files []storedFile
	var hashes strings.Builder
	for line := range strings.Lines(fixtures.Git(w.t, w.owner, "log", "--reverse", "--raw", "--root", "--no-abbrev", "--no-renames", "--format=", boardRef)) {
		if change, path, _ := strings.Cut(strings.TrimSpace(line), "\t"); strings.HasSuffix(path, ".json") {
			files = append(files, storedFile{path: path})
			hashes.WriteString(strings.Fields(change)[3] + "\n")
		}
	}
	cat := exec.Command("git", "-C", w.owner, "cat-file", "--batch=%(objectsize)")
	cat.Stdin = strings.NewReader(hashes.String())
	rest := fixtures.Run(w.t, cat).Stdout
	for i := range files {
		var header string
		if header, rest, _ = strings.Cut(rest, "\n"); !strings.HasSuffix(header, " missing") {
			size := try(strconv.Atoi(header)).ok(w.t)
			files[i].content, rest = []byte(rest[:size]), rest[size+1:]
		}
	}
	return files
}

// storedClaims returns every version of every claim, oldest first.
func (w *world) storedClaims() []lease.Grant {
	w.t.Helper()
	var grants []lease.Grant
	for _, file := range w.history() {
		if strings.HasPrefix(file.path, "claims/") && file.content != nil {
			var grant lease.Grant
			if err := json.Unmarshal(file.content, &grant); err != nil {
				w.t.Fatalf("%s: %v", file.path, err)
			}
			grants = append(grants, grant)
		}
	}
	return grants
}
