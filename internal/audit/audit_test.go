package audit_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"acop/fixtures"
	"acop/internal/admin"
	"acop/internal/board"
	"acop/internal/engine"
	"acop/internal/table"
	"acop/lease"
	"acop/verbs"
)

func TestMain(m *testing.M) {
	defer fixtures.Isolate()()
	m.Run()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// scene is a board with an item in each state that matters, checked out for editing by hand.
type scene struct {
	*engine.Board
	t            *testing.T
	dir          string
	claim, ended string
	noteFile     string
}

func newScene(t *testing.T) *scene {
	ctx, dir := t.Context(), fixtures.Repo(t)
	must(table.Init(ctx, engine.Options{Dir: dir}, admin.InitRequest{}))
	s := &scene{
		Board: must(table.Open(ctx, engine.Options{Dir: dir, Agent: "ann", Now: fixtures.NewClock().Now})), t: t,
		dir: dir,
	}
	t.Cleanup(func() { _ = s.Close() })
	draft := func(id, path string, after ...string) lease.Draft {
		return lease.Draft{
			Document: lease.Document{WorkItem: lease.WorkItem{ID: id, Paths: []string{path}}}, After: after,
		}
	}
	must(verbs.Import.Call(ctx, s, verbs.ImportRequest{Drafts: []lease.Draft{
		draft("held", "src"), draft("done", "docs"), draft("free", "lib"), draft("waiting", "web", "done"),
	}}))
	s.claim = must(verbs.Claim.Call(ctx, s, verbs.ClaimRequest{ID: "held"})).Claim.ID
	s.ended = must(verbs.Claim.Call(ctx, s, verbs.ClaimRequest{ID: "done"})).Claim.ID
	must(verbs.Complete.Call(ctx, s, verbs.CompleteRequest{ClaimRef: engine.ClaimRef{Ref: "done"}}))
	note := must(verbs.Post.Call(ctx, s, lease.Entry{WorkItemID: "held", Summary: "careful"})).Entry
	s.noteFile = board.EntryPath(&note, 1)
	return s
}

func (s *scene) replace(path string, pairs ...string) {
	full := filepath.Join(s.dir, path)
	was := string(must(os.ReadFile(full)))
	is := strings.NewReplacer(pairs...).Replace(was)
	if is == was {
		s.t.Fatalf("%s has none of %q", path, pairs)
	}
	if err := os.WriteFile(full, []byte(is), 0o600); err != nil {
		s.t.Fatal(err)
	}
}

// tamper makes an edit by hand: in a new commit, or, after a real verb, inside that verb's commit.
func (s *scene) tamper(amend bool, edit func()) {
	fixtures.Git(s.t, s.dir, "checkout", "--quiet", "--detach", "acop/state")
	edit()
	fixtures.Git(s.t, s.dir, "add", "--all")
	if amend {
		fixtures.Git(s.t, s.dir, "commit", "--quiet", "--amend", "--no-edit")
		must(0, os.RemoveAll(filepath.Join(s.dir, ".git", "acop")))
	} else {
		fixtures.Git(s.t, s.dir, "commit", "--quiet", "-m", "by hand")
	}
	fixtures.Git(s.t, s.dir, "update-ref", "refs/acop/state", "HEAD")
}

func (s *scene) remove(path string) { fixtures.Git(s.t, s.dir, "rm", "--quiet", path) }

func TestIllegalChangesAreNamedAndUndone(t *testing.T) {
	item := board.ItemPath
	for name, c := range map[string]struct {
		verb func(*scene)
		edit func(*scene)
		says string
	}{
		"edited note":   {nil, func(s *scene) { s.replace(s.noteFile, "careful", "fine") }, "entry was changed"},
		"removed note":  {nil, func(s *scene) { s.remove(s.noteFile) }, "entry was changed or removed"},
		"removed item":  {nil, func(s *scene) { s.remove(item("free")) }, "item was removed"},
		"removed claim": {nil, func(s *scene) { s.remove(board.ActivePath(s.claim)) }, "removed, not ended"},
		"malformed":     {nil, func(s *scene) { s.replace(item("free"), "{", "<") }, "is damaged"},
		"ended claim": {
			nil, func(s *scene) { s.replace(board.EndedPath(s.ended), `"completed"`, `"no"`) },
			"ended claim was changed",
		},
		"longer lease": {
			nil, func(s *scene) { s.replace(board.ActivePath(s.claim), "12:30:00", "13:30:00") }, "only renew",
		},
		"reopened": {
			nil, func(s *scene) { s.replace(item("done"), `"status": "completed"`, `"status": "ready"`) },
			"completed cannot become ready",
		},
		"paths of held": {
			nil, func(s *scene) { s.replace(item("held"), `"src"`, `"."`) }, "after the item was claimed",
		},
		"policy": {nil, func(s *scene) { s.replace(board.PolicyFile, "false", "true") }, "only config"},
		"dependency": {nil, func(s *scene) {
			s.replace(item("waiting"), `"depends_on_work_item_id": "done"`, `"depends_on_work_item_id": "free"`)
		}, "does not wait for done"},
		"own acceptance": {
			func(s *scene) {
				must(verbs.Accept.Call(s.t.Context(), s.As(engine.Caller{Agent: "bob"}), verbs.AcceptRequest{ID: "done"}))
			},
			func(s *scene) { s.replace(item("done"), `"bob"`, `"ann"`) }, "somebody else must accept",
		},
		"overlap": {
			func(s *scene) {
				s.claim = must(verbs.Claim.Call(s.t.Context(), s, verbs.ClaimRequest{ID: "free"})).Claim.ID
			},
			func(s *scene) { s.replace(board.ActivePath(s.claim), `"lib"`, `"src/x"`) }, "overlaps the claim on held",
		},
		"second holder": {
			func(s *scene) {
				s.claim = must(verbs.Claim.Call(s.t.Context(), s, verbs.ClaimRequest{ID: "free"})).Claim.ID
			},
			func(s *scene) { s.replace(board.ActivePath(s.claim), `"free"`, `"held"`) }, "second claim on held",
		},
		"early expiry": {
			func(s *scene) { must(verbs.Release.Call(s.t.Context(), s, verbs.ReleaseRequest{})) },
			func(s *scene) { s.replace(board.EndedPath(s.claim), `"released"`, `"expired"`) }, "had not expired",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newScene(t)
			good := fixtures.Git(t, s.dir, "rev-parse", "acop/state^{tree}")
			if c.verb != nil {
				c.verb(s)
			}
			must(admin.Verify.Call(t.Context(), s, admin.VerifyRequest{}))
			s.tamper(c.verb != nil, func() { c.edit(s) })

			_, err := admin.Verify.Call(t.Context(), s, admin.VerifyRequest{})
			named := func(r lease.Reason) bool { return strings.Contains(r.Message, c.says) && r.File != "" }
			if !lease.HasCode(err, lease.CodeDamaged) ||
				!slices.ContainsFunc(lease.AsError(err).Details.Reasons, named) {
				t.Fatalf("got %+v, want a finding that says %q", err, c.says)
			}
			must(admin.Recover.Call(t.Context(), s, admin.RecoverRequest{}))
			if got := fixtures.Git(t, s.dir, "rev-parse", "acop/state^{tree}"); got != good {
				t.Errorf("recover left: %s", fixtures.Git(t, s.dir, "diff", good, got))
			}
			if repaired := must(
				admin.Verify.Call(t.Context(), s, admin.VerifyRequest{}),
			).Repaired; !slices.ContainsFunc(
				repaired,
				named,
			) {
				t.Errorf("verify no longer mentions it: %+v", repaired)
			}
		})
	}
}

func TestDamagedFileBlocksWhatDependsOnItAndIsNamed(t *testing.T) {
	t.Parallel()
	s, ctx := newScene(t), t.Context()
	s.tamper(false, func() { s.replace(board.ItemPath("free"), `"ready"`, `"accepted"`) })
	blocked := func(file string, err error) {
		t.Helper()
		if !lease.HasCode(err, lease.CodeDamaged) || lease.AsError(err).Details.File != file {
			t.Errorf("got %v, want %s named as damaged", err, file)
		}
	}
	_, err := verbs.Create.Call(ctx, s, lease.Draft{Document: lease.Document{WorkItem: lease.WorkItem{ID: "free"}}})
	blocked(board.ItemPath("free"), err)
	_, err = verbs.Create.Call(ctx, s, lease.Draft{After: []string{"free"}})
	blocked(board.ItemPath("free"), err)
	_, err = verbs.Claim.Call(ctx, s, verbs.ClaimRequest{Next: true})
	blocked(board.ItemPath("free"), err)
	if warnings := must(verbs.List.Call(ctx, s, engine.ListRequest{})).Warnings; len(warnings) != 1 {
		t.Errorf("list warns of %q, want the one file", warnings)
	}
	must(verbs.Accept.Call(ctx, s.As(engine.Caller{Agent: "bob"}), verbs.AcceptRequest{ID: "done"}))

	// An unreadable claim may own any path.
	s.tamper(false, func() { s.replace(board.ActivePath(s.claim), "{", "") })
	_, err = verbs.Claim.Call(ctx, s, verbs.ClaimRequest{ID: "waiting"})
	blocked(board.ActivePath(s.claim), err)

	must(admin.Recover.Call(ctx, s, admin.RecoverRequest{}))
	must(verbs.Claim.Call(ctx, s, verbs.ClaimRequest{ID: "waiting"}))
	must(admin.Verify.Call(ctx, s, admin.VerifyRequest{}))
}
