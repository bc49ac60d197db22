package web_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"testing"
	"time"

	"acop/fixtures"
	"acop/internal/admin/enroll"
	"acop/internal/extension/flow"
	"acop/internal/strict"
	"acop/lease"
	"acop/verbs"
)

func TestThePagesWorkInChromium(t *testing.T) {
	fixtures.Slow(t, "it drives a browser")
	chromium := fixtures.Need(t, "chromium")
	w := newWorld(t, "")
	w.fillEveryColumn()
	w.loadFlow()
	link := w.ask("build-agent-7")
	// Under a base path, as behind a proxy, any link that is not relative breaks.
	site := httptest.NewServer(http.StripPrefix("/team/acop", w.handler))
	defer site.Close()
	result := fixtures.Run(t, fixtures.Node(t, "playwright-core", "testdata/browser.cjs",
		chromium, site.URL+"/team/acop/", link[1:], w.token("lena", lease.RoleLead), w.token("dan", lease.RoleWorker), markup))
	if result.Exit != 0 {
		t.Fatal(result)
	}
	w.wantRequest(link, enroll.Ready)
}

func (w *world) fillEveryColumn() {
	ctx := w.t.Context()
	login, unclear := draft("login", "Add the login form", "schema"), draft("cache", "Choose a cache")
	login.WorkItem.Summary, login.WorkItem.Paths = "A form with email and password.\nErrors appear beside the field.", []string{"src/login"}
	login.Requirements = []lease.Requirement{lease.NewRequirement("tests"), lease.NewRequirement("screenshots")}
	unclear.WorkItem.Status = lease.RequiresAttention
	w.create(draft("schema", "Design the accounts schema"), login, unclear, draft("api", "Serve the accounts API", "schema"),
		draft("docs", "Document login", "login"), draft("release", "Release 1.0", "docs", "api"),
		draft("search", "Index the catalogue"), draft("markup", markup))

	w.must(w.as("ada").Claim(ctx, verbs.ClaimRequest{ID: "schema"}))
	w.must(w.as("ada").Complete(ctx, verbs.CompleteRequest{}))
	w.must(w.as("rita").Accept(ctx, verbs.AcceptRequest{ID: "schema"}))

	const commit = "5f2c1d7e9a0b4c3d8e6f1a2b3c4d5e6f7a8b9c0d"
	w.must(w.as("ada").Claim(ctx, verbs.ClaimRequest{ID: "login"}))
	w.clock.Advance(4 * time.Minute)
	w.must(w.as("ada").Post(ctx, lease.Entry{WorkItemID: "login", Summary: "The cookie needs SameSite=Lax", Details: markup}))
	w.must(w.as("ada").Complete(ctx, verbs.CompleteRequest{
		Summary: "The form and its tests", Evidence: []string{"screenshots"},
		Change: &lease.Change{Commit: commit, Files: []lease.FileChange{{Path: "src/login/form.go"}, {Path: "go.mod"}}},
		Checks: map[string]lease.Check{"tests": {Command: "go test ./...", DurationMillis: 1840, Commit: commit, Output: "ok  shop/login  1.8s"}},
	}))

	w.must(w.as("bob").Claim(ctx, verbs.ClaimRequest{ID: "api", TTLSeconds: 1800}))
	w.must(w.as("bob").Heartbeat(ctx, verbs.HeartbeatRequest{Summary: "Three of five routes done"}))
	w.clock.Advance(5 * time.Minute)
}

func (w *world) loadFlow() {
	file, err := os.Open("../../../docs/examples/release.yaml")
	if err != nil {
		w.t.Fatal(err)
	}
	defer file.Close()
	document, err := strict.Document[flow.Document]("release.yaml", file)
	if err != nil {
		w.t.Fatal(err)
	}
	document.Lanes[0].Title = markup
	w.must(w.as("lena").LoadFlow(w.t.Context(), document.Definition))
	w.must(w.as("lena").ApproveFlow(w.t.Context(), verbs.ApproveRequest{ID: "client"}))
}
