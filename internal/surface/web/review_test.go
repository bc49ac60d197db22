package web_test

import (
	"html"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"acop/fixtures"
	"acop/lease"
	"acop/verbs"
)

// handIn commits files in the server's clone, completes the item with them as dan, and returns the commit.
func (w *world) handIn(id string, files map[string]string, request verbs.CompleteRequest) string {
	w.t.Helper()
	repo := w.board.Repo()
	dir := repo.Root
	fixtures.Git(w.t, dir, "commit", "--allow-empty", "-m", "Start")
	change := &lease.Change{Base: fixtures.Git(w.t, dir, "rev-parse", "HEAD")}
	for name, content := range files {
		w.must(nil, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	fixtures.Git(w.t, dir, "add", "--all")
	fixtures.Git(w.t, dir, "commit", "-m", "Work")
	change.Commit = fixtures.Git(w.t, dir, "rev-parse", "HEAD")
	var err error
	change.Files, err = repo.Diff(w.t.Context(), change.Base, change.Commit, true)
	w.must(nil, err)
	for name, check := range request.Checks {
		check.Commit = change.Commit
		request.Checks[name] = check
	}
	w.must(verbs.Claim.Call(w.t.Context(), w.as("dan"), verbs.ClaimRequest{ID: id}))
	request.Ref, request.Change, request.Publish = id, change, "ref"
	w.must(verbs.Complete.Call(w.t.Context(), w.as("dan"), request))
	return change.Commit
}

func (w *world) shown(id string) *verbs.ShowResult {
	w.t.Helper()
	shown, err := verbs.Show.Call(w.t.Context(), w.board, verbs.ItemRequest{ID: id})
	w.must(shown, err)
	return shown
}

// form opens a page, and returns what a browser would send from the form that has this text, with changes
// as name and value.
func (v *visitor) form(path, having string, changes ...string) url.Values {
	v.t.Helper()
	field := regexp.MustCompile(
		`(?s)<input [^>]*name="(\w+)" value="([^"]*)"|<textarea [^>]*name="(\w+)"[^>]*>\n(.*?)</textarea>|` +
			`<select [^>]*name="(\w+)".*?selected>(\w+)`)
	_, content, _ := strings.Cut(v.get(path).is(http.StatusOK, having).Body.String(), "<main")
	values := url.Values{}
	for _, form := range strings.Split(content, "<form")[1:] {
		if strings.Contains(form, having) {
			for _, m := range field.FindAllStringSubmatch(form, -1) {
				values.Set(m[1]+m[3]+m[5], html.UnescapeString(m[2]+m[4]+m[6]))
			}
		}
	}
	for i := 0; i < len(changes); i += 2 {
		values.Set(changes[i], changes[i+1])
	}
	return values
}

func TestReviewShowsTheWorkWholeAndAsText(t *testing.T) {
	w := newWorld(t, "")
	item := draft("api", markup)
	item.WorkItem.Paths = []string{"a.go"}
	item.Requirements = []lease.Requirement{lease.NewRequirement("tests"), lease.NewRequirement("docs")}
	w.create(item)
	commit := w.handIn("api", map[string]string{
		"a.go":  "package a\r\n\n\t// " + markup + "\u202e\nvar x = 1",
		"a.bin": "\x00\x01", "huge.txt": strings.Repeat("unseen\n", 6000), "long.txt": strings.Repeat("folded\n", 500),
		"z.txt": markup,
	}, verbs.CompleteRequest{
		Summary: markup + strings.Repeat("word ", 1700) + "the end", Evidence: []string{"docs"},
		Checks: map[string]lease.Check{
			"tests": {Command: "make " + strings.Repeat("x", 400) + " check", Output: "12 passed " + markup},
		},
	})
	rita := w.signIn(w.token("rita", lease.RoleReviewer))
	for _, path := range []string{"/ui/item?id=api", "/ui/review?id=api"} {
		rita.get(path).is(http.StatusOK, "<code>"+commit+"</code>", "word the end", "x check", "12 passed &lt;img",
			"check passed",
			"asserted, not proved", "Changed outside").lacks("<img src=x", "<script>alert", "no requirements",
			"another commit")
	}
	page := rita.get("/ui/review?id=api").is(http.StatusOK,
		`<span class="k">package</span> a</tr>`, "\t<span class=\"c\">// &lt;img", `\u202e`,
		">binary<", "too large for one page", "<td>500<td>&#43;<td>folded")
	page.lacks("unseen", "\u202e", "style=", "data-refresh")
	if open := strings.Count(page.Body.String(), `class="file" open`); open != 2 {
		t.Errorf("%d files are open, want the two small ones", open)
	}
}

func TestAcceptanceIsForTheCommitOnTheScreen(t *testing.T) {
	w := newWorld(t, "")
	w.create(draft("api", "API"))
	w.handIn("api", map[string]string{"a.go": "one\nsame\n"}, verbs.CompleteRequest{})
	rita, first := w.signIn(w.token("rita", lease.RoleReviewer)), "/ui/review?id=api"
	old := rita.form(first, `value="accept"`, "text", "Looks right")
	rita.post(first, rita.form(first, `value="reject"`)).is(lease.CodeSchemaViolation.HTTPStatus(), "Write something")
	rita.post(first, rita.form(first, `value="reject"`, "text", "No tests "+markup)).is(http.StatusSeeOther)
	id := w.shown("api").CurrentRound
	commit := w.handIn(id, map[string]string{"a.go": "two\nsame\n"}, verbs.CompleteRequest{})
	second := "/ui/review?id=" + url.QueryEscape(id)
	rita.get(second).is(http.StatusOK, "Earlier rounds", "No tests &lt;img", "<td>1<td><td>-<td>one",
		"<td>2<td>2<td> <td>same")

	for path, form := range map[string]url.Values{
		first: old, second: old,
		second + "&commit": rita.form(second, `value="accept"`, "text", "Looks right", "commit", old.Get("commit")),
		second + "&claim":  rita.form(second, `value="accept"`, "text", "Looks right", "claim", ""),
	} {
		rita.post(path, form).is(lease.CodeNotActionable.HTTPStatus(), "has changed since", "Looks right")
	}
	current := rita.form(second, `value="accept"`)
	worker := w.signIn(w.token("ada", lease.RoleWorker))
	worker.get(second).is(http.StatusOK, commit).lacks(`name="action"`)
	current.Set("form_token", worker.formToken)
	worker.post(second, current).is(http.StatusForbidden)
	w.signIn(w.token("dan", lease.RoleLead)).get(second).is(http.StatusOK, "You cannot accept").lacks(`value="accept"`)

	rita.post(second, rita.form(second, `value="accept"`, "text", "a\r\nb")).is(http.StatusSeeOther)
	if got := w.shown(id).Acceptance; got == nil || got.Agent != "rita" || got.Notes != "a\nb" {
		t.Fatalf("the acceptance is %+v", got)
	}
}

func TestAnswerUnblockAndRevoke(t *testing.T) {
	w := newWorld(t, "")
	w.create(draft("a/b&c", "API"))
	id, path, board := "a/b&c", "/ui/item?id=a%2Fb%26c", w.board
	lena := w.signIn(w.token("lena", lease.RoleLead))
	do := func(action string) {
		t.Helper()
		lena.post(path, lena.form(path, `value="`+action+`"`, "text", "Go on")).is(http.StatusSeeOther)
		if status := w.shown(id).WorkItem.Status; status != lease.Ready {
			t.Fatalf("after %s the item is %s", action, status)
		}
	}
	w.must(verbs.Ask.Call(t.Context(), board, verbs.AskRequest{ID: id, Question: "Which?"}))
	do("answer")
	w.must(verbs.Block.Call(t.Context(), board, verbs.BlockRequest{ItemRequest: verbs.ItemRequest{ID: id}}))
	do("unblock")
	w.must(verbs.Claim.Call(t.Context(), w.as("dan"), verbs.ClaimRequest{ID: id}))
	old := lena.form(path, `value="revoke"`)
	do("revoke")
	w.must(verbs.Claim.Call(t.Context(), w.as("ada"), verbs.ClaimRequest{ID: id}))
	lena.post(path, old)
	if !w.shown(id).WorkItem.Status.Held() {
		t.Fatal("an old page revoked a claim that it did not show")
	}
}

func TestCreateAndEdit(t *testing.T) {
	w := newWorld(t, "")
	pat := w.signIn(w.token("pat", lease.RoleProducer))
	form := pat.form("/ui/new", "Create", "title", markup, "summary", "</textarea>kept", "paths", "a\r\n\r\nb\r\n",
		"parent", "absent")
	refused := pat.post("/ui/new", form)
	refused.is(refused.Code, `role="alert"`, "absent", "&lt;/textarea&gt;kept").lacks("<img src=x")
	if refused.Code < http.StatusBadRequest {
		t.Fatalf("got %d", refused.Code)
	}
	form.Del("parent")
	place := pat.post("/ui/new", form).is(http.StatusSeeOther).Header().Get("Location")
	if again := pat.post("/ui/new", form).Header().Get("Location"); again != place {
		t.Fatalf("the same form made %s and %s", place, again)
	}
	_, id, _ := strings.Cut(place, "id=")
	edit := pat.form("/ui/edit?id="+id, "Save", "title", "Mine", "paths", "")
	w.must(verbs.Edit.Call(t.Context(), w.board, verbs.EditRequest{ID: id, Summary: new("Theirs")}))
	pat.post("/ui/edit?id="+id, edit).is(http.StatusSeeOther)
	if got := w.shown(id).WorkItem; got.Title != "Mine" || got.Summary != "Theirs" || len(got.Paths) != 0 {
		t.Fatalf("the item is %+v", got)
	}
	worker := w.signIn(w.token("ada", lease.RoleWorker))
	worker.get("/ui/new").is(http.StatusForbidden)
	edit.Set("form_token", worker.formToken)
	worker.post("/ui/edit?id="+id, edit).is(http.StatusForbidden, `value="Mine"`)
}

func TestTypedTextOutlastsAnOutageAndTheSignIn(t *testing.T) {
	w := newWorld(t, "")
	w.create(draft("api", "API"))
	w.handIn("api", map[string]string{"a.go": "package a\n"}, verbs.CompleteRequest{})
	lena, path := w.signIn(w.token("lena", lease.RoleLead)), "/ui/review?id=api"
	form := lena.form(path, `value="reject"`, "text", "My reason "+markup)
	w.stranger().post(path, form).is(http.StatusUnauthorized, "My reason &lt;img").lacks("<img src=x")
	w.stranger().post("/ui/new", url.Values{"title": {"My title"}}).is(http.StatusUnauthorized, "My title")
	w.must(nil, os.Rename(w.remote, w.remote+".away"))
	refused := lena.post(path, form)
	refused.is(refused.Code, "My reason &lt;img")
	if refused.Code < http.StatusInternalServerError {
		t.Fatalf("got %d without a remote", refused.Code)
	}
}
