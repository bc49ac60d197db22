package web_test

import (
	"fmt"
	"html"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"acop/fixtures"
	"acop/internal/checkout"
	"acop/internal/settings"
	"acop/lease"
	"acop/verbs"
)

func numbered(word string, count int) string {
	var lines strings.Builder
	for n := 1; n <= count; n++ {
		fmt.Fprintf(&lines, "%s%d\n", word, n)
	}
	return lines.String()
}

// link returns the address of the page's first link that has a text in its address.
func (r reply) link(having string) string {
	r.t.Helper()
	found := regexp.MustCompile(`href="\.\./([^"]*` + regexp.QuoteMeta(having) + `[^"]*)"`).
		FindStringSubmatch(r.Body.String())
	if found == nil {
		r.t.Fatalf("no link with %q in:\n%s", having, r.Body)
	}
	return "/" + html.UnescapeString(found[1])
}

func TestAStackIsReviewedFromItsBottom(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "")
	top := draft("top", "The top", "middle")
	top.WorkItem.Priority = "high"
	w.create(top, draft("middle", "The middle", "bottom"), draft("bottom", "The bottom"))
	order := []string{"bottom", "middle", "top"}
	for _, id := range order {
		w.must(verbs.Claim.Call(t.Context(), w.as("dan"), verbs.ClaimRequest{Next: true, Ahead: 3}))
		var done verbs.CompleteRequest
		done.Ref = id
		w.must(verbs.Complete.Call(t.Context(), w.as("dan"), done))
	}
	rita := w.signIn(w.token("rita", lease.RoleReviewer))
	if today := rita.get(
		"/",
	).Body.String(); !regexp.MustCompile(`(?s)id=bottom.*id=middle.*id=top`).
		MatchString(today) {
		t.Errorf("Today is out of order:\n%s", today)
	}
	rita.get("/ui/review?id=top").is(http.StatusOK, "Review 3 of 3", "must be accepted first", "The bottom").
		lacks(`value="accept"`)
	for i, id := range order {
		path := "/ui/review?id=" + id
		if next := rita.get("/ui/next").Header().Get("Location"); next != ".."+path {
			t.Fatalf("the next review is %s, want %s", next, id)
		}
		page := rita.get(path).is(http.StatusOK, fmt.Sprint("Review 1 of ", len(order)-i))
		if offered := strings.Contains(
			page.Body.String(),
			`value="ui/next">Accept and next`,
		); offered != (id != "top") {
			t.Errorf("%s offers a next review: %v", id, offered)
		}
		done := rita.post(path, rita.form(path, `value="accept"`, "next", "ui/next")).is(http.StatusSeeOther)
		if place := done.Header().Get("Location"); place != "../ui/next" {
			t.Fatalf("accepting leads to %s", place)
		}
	}
	if place := rita.get("/ui/next").Header().Get("Location"); place != "../" {
		t.Errorf("the end of the queue leads to %s", place)
	}
}

func TestALaterRoundOpensOnWhatChangedSince(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "")
	w.create(draft("api", "API"))
	first := w.handIn("api", map[string]string{"kept.txt": "approved\n", "b.txt": "wrong\n"}, verbs.CompleteRequest{})
	w.must(verbs.Reject.Call(t.Context(), w.board, verbs.RejectRequest{ID: "api", Reason: "Mend b"}))
	fixtures.Git(t, w.board.Repo().Root, "reset", "--hard", first+"^")
	id := w.shown("api").CurrentRound
	w.handIn(id, map[string]string{"kept.txt": "approved\n", "b.txt": "right\n"}, verbs.CompleteRequest{})

	person := w.enter()
	page := person.get("/ui/review?id="+id).is(http.StatusOK, "Changed since the last review", "was returned", "Mend b",
		"-<td>wrong", "<td>right", "Commit message", ">Work<")
	page.lacks("kept.txt", "outside")
	whole, _, _ := strings.Cut(page.link("whole"), "#")
	person.get(whole).is(http.StatusOK, "The whole change", "<td>approved").lacks("<td>wrong")

	// A clone that never had the first round's commit, which the remote has lost.
	ref := w.shown("api").Completion.Ref
	for _, dir := range []string{w.remote, w.board.Repo().Root} {
		fixtures.Git(t, dir, "update-ref", "-d", ref)
		fixtures.Git(t, dir, "update-ref", "-d", "ORIG_HEAD")
		fixtures.Git(t, dir, "reflog", "expire", "--expire=now", "--all")
		fixtures.Git(t, dir, "gc", "--quiet", "--prune=now")
	}
	person.get("/ui/review?id="+id).is(http.StatusOK, "cannot be established", first[:12], "<td>approved")
}

func TestALockFileHidesNoSourceAndAnyFileOpens(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "")
	w.create(draft("api", "API"))
	commit := w.handIn("api", map[string]string{
		"package-lock.json": numbered("locked", 4900), "src.txt": numbered("source", 150),
		"wide.txt": strings.Repeat("é", 200_000) + "finish",
	}, verbs.CompleteRequest{})
	person := w.enter()
	page := person.get("/ui/review?id=api").is(http.StatusOK, "<td>source150", ">generated<")
	page.lacks("locked1")
	lock := page.link("package-lock")
	var shown strings.Builder
	for number := 1; number <= 3; number++ {
		file := person.get(fmt.Sprint(lock, "&page=", number)).is(http.StatusOK, fmt.Sprintf("page %d of 3", number))
		for _, row := range regexp.MustCompile(`<td>(\d+)<td>&#43;<td>(.*?)</tr>`).FindAllStringSubmatch(file.Body.String(), -1) {
			if row[2] != "locked"+row[1] {
				t.Fatalf("line %s is %s", row[1], row[2])
			}
			shown.WriteString(row[2] + "\n")
		}
	}
	if shown.String() != numbered("locked", 4900) {
		t.Error("the pages do not add up to the file")
	}
	person.get(page.link("wide.txt")+"&page=2").is(http.StatusOK, "éfinish").lacks("\uFFFD")
	person.get(lock + "&page=4").is(lease.CodeSchemaViolation.HTTPStatus())
	person.get(strings.Replace(lock, commit, strings.Repeat("0", 40), 1)).
		is(lease.CodeNotActionable.HTTPStatus()).lacks("locked1")
	person.get("/ui/file?" + url.Values{"id": {"api"}, "commit": {commit}, "path": {"absent"}}.Encode()).
		is(http.StatusNotFound)
}

func TestAChecksOutputIsWholeWhereItRan(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "")
	w.create(draft("here", "Here"), draft("away", "Away"))
	repo := w.board.Repo()
	fixtures.Git(t, repo.Root, "commit", "--allow-empty", "-m", "Start")
	commit := fixtures.Git(t, repo.Root, "rev-parse", "HEAD")
	checker, err := checkout.NewIsolatedChecker(t.Context(), repo, commit)
	w.must(checker, err)
	defer checker.Close()
	check, err := checker.Run(t.Context(), settings.Check{
		Run: `printf 'API_TOKEN=%s\n' "$(echo 9f8e7d6c5b4a | tr a-f g-l)zz81"; ` +
			`for n in $(seq 300); do printf '\033[32mcase %s passed\033(B\033[m\n' $n; done`,
	})
	w.must(check, err)
	w.must(verbs.Claim.Call(t.Context(), w.as("dan"), verbs.ClaimRequest{ID: "here"}))
	done := verbs.CompleteRequest{Checks: map[string]lease.Check{"tests": check}}
	done.Ref, done.Change = "here", &lease.Change{Base: commit, Commit: commit}
	w.must(verbs.Complete.Call(t.Context(), w.as("dan"), done))
	w.handIn("away", map[string]string{"a.txt": "a\n"}, verbs.CompleteRequest{
		Summary: "\x1b[1mDone\x1b[0m",
		Checks:  map[string]lease.Check{"tests": {Command: "make", Output: strings.Repeat("\x1b[32mok\n", 250)}},
	})
	person := w.enter()
	for _, page := range []string{"/ui/item", "/ui/review", "/ui/output"} {
		person.get(page+"?check=tests&id=here").is(http.StatusOK, "301 lines", "case 1 passed\n", "case 300 passed").
			lacks("only the end", "\x1b", `\x1b`, "9l8k7j")
		person.get(page+"?check=tests&id=away").is(http.StatusOK, "only the end", "ok\nok").lacks("\x1b", `\x1b`)
	}
}
