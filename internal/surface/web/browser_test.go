package web_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"acop/fixtures"
	"acop/internal/admin/enroll"
	"acop/internal/extension/flow"
	"acop/internal/strict"
	"acop/lease"
	"acop/verbs"
)

const hebrewTitle = "תרגום דף התשלום (שלב 2)!"

func TestThePagesWorkInChromium(t *testing.T) {
	fixtures.Slow(t, "it drives a browser")
	chromium := fixtures.Need(t, "chromium")
	w := newWorld(t, "")
	w.loadFlow()
	w.makeLively()
	link := w.ask("build-agent-7")
	// Under a base path, as behind a proxy, any link that is not relative breaks.
	site := httptest.NewServer(http.StripPrefix("/team/acop", w.handler))
	defer site.Close()
	person, entrance := w.ui()
	local := httptest.NewServer(person.handler)
	defer local.Close()
	result := fixtures.Run(t, fixtures.Node(t, "playwright-core", "testdata/browser.cjs",
		chromium, site.URL+"/team/acop/", link[1:], w.token("lena", lease.RoleLead), w.token("will", lease.RoleWorker),
		markup, hebrewTitle,
		strings.Replace(entrance, localRoot, local.URL+"/", 1), w.remote))
	if result.Exit != 0 {
		t.Fatal(result)
	}
	w.wantRequest(link, enroll.Ready)
	if got := w.shown("login").Acceptance; got == nil || got.Agent != "lena" || got.Notes != "Reads well" {
		t.Errorf("the acceptance is %+v", got)
	}
}

// makeLively gives every part of every page something to show.
func (w *world) makeLively() {
	ctx := w.t.Context()
	login := draft("login", "Add the login form", "schema")
	login.WorkItem.Summary = "A form with email and password.\nErrors appear beside the field."
	login.WorkItem.Paths = []string{"form.go"}
	login.Requirements = []lease.Requirement{lease.NewRequirement("tests"), lease.NewRequirement("screenshots")}
	w.create(draft("schema", "Design the accounts schema"), login, draft("cache", "Cache the product pages"),
		draft("api", "Serve the accounts API", "schema"), draft("docs", "Document login", "login"),
		draft("release", "Release 1.0", "docs", "api"),
		draft("search", "Index the catalogue"), draft("mail", "Send the receipt by email"),
		draft("prices", "Round prices per currency"),
		draft("tax", "Add tax to the basket"), draft("markup", markup, "release"),
		draft("hebrew", hebrewTitle, "release"),
		draft("long", strings.Repeat("Unbroken", 20), "release"))

	for _, id := range []string{"schema", "prices", "tax"} {
		w.must(verbs.Claim.Call(ctx, w.as("ada"), verbs.ClaimRequest{ID: id}))
		w.must(verbs.Complete.Call(ctx, w.as("ada"), verbs.CompleteRequest{}))
	}
	w.must(verbs.Accept.Call(ctx, w.as("rita"), verbs.AcceptRequest{ID: "schema"}))
	w.must(verbs.Consume.Call(ctx, w.as("rita"), verbs.ConsumeRequest{ID: "schema"}))
	w.clock.Advance(40 * time.Minute)
	w.must(verbs.Accept.Call(ctx, w.as("rita"), verbs.AcceptRequest{ID: "prices"}))
	w.must(verbs.Reject.Call(ctx, w.as("rita"), verbs.RejectRequest{
		ID: "tax", Reason: "No tests for rates",
	}))
	w.must(verbs.Ask.Call(ctx, w.as("cy"), verbs.AskRequest{
		ID: "cache", Question: "May a price be five minutes old?",
	}))

	w.must(verbs.Post.Call(ctx, w.as("dan"), lease.Entry{
		WorkItemID: "login", Summary: "The cookie needs SameSite=Lax", Details: markup,
	}))
	w.handIn("login", map[string]string{
		"form.go": "package login\n\n// Valid reports whether the form can be sent.\n" +
			"func Valid(email, password string) bool {\n" +
			"\treturn strings.Contains(email, \"@\") && len(password) >= 12 && !strings.EqualFold(email, " +
			"password)\n}\n",
		"logo.png": "\x00\x01",
	}, verbs.CompleteRequest{
		Summary: "The form and its tests", Evidence: []string{"screenshots"},
		Checks: map[string]lease.Check{
			"tests": {Command: "go test ./...", DurationMillis: 1840, Output: "ok  shop/login  1.8s"},
		},
	})

	w.must(verbs.Claim.Call(ctx, w.as("bob"), verbs.ClaimRequest{ID: "api", TTLSeconds: 1800}))
	w.must(verbs.Heartbeat.Call(ctx, w.as("bob"), verbs.HeartbeatRequest{Summary: "Three of five routes done"}))
	w.must(verbs.Claim.Call(ctx, w.as("ada"), verbs.ClaimRequest{ID: "mail", TTLSeconds: 900}))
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
	document.Stages[2].Title = markup
	w.must(flow.LoadFlow.Call(w.t.Context(), w.as("lena"), document.Definition))
	w.must(flow.ApproveFlow.Call(w.t.Context(), w.as("lena"), flow.ApproveRequest{ID: "client"}))
}
