package web_test

import (
	"net/http"
	"regexp"
	"testing"

	"acop/lease"
	"acop/verbs"
)

func TestAFormRefusesInPlainWords(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "")
	w.create(draft("a", "First"), draft("b", "Second", "planned"))
	pat := w.signIn(w.token("pat", lease.RoleProducer))
	create := func(fields ...string) reply {
		return pat.post("/ui/new", pat.form("/ui/new", "Create", append(fields, "title", "Third")...))
	}
	invalid := lease.CodeSchemaViolation.HTTPStatus()
	create("after", "a\r\ntypo").is(invalid, "Items that it waits for: there is no item", "typo", `value="Third"`)
	create("parent", "typo").is(invalid, "Epic: there is no item").lacks("acop list")
	create("paths", "ok\r\n/etc").is(invalid, "Paths, entry 2: ").lacks("owned_paths")
	cycle := create("parent", "a", "after", "a")
	cycle.is(cycle.Code, "the new item")
	if regexp.MustCompile(`\bw-[a-z0-9]{6}\b`).Match(cycle.Body.Bytes()) {
		t.Errorf("the page names an item that was never created: %s", cycle.Body)
	}
	create("after", "a").is(http.StatusSeeOther)

	const edit = "/ui/edit?id=b"
	pat.post(edit, pat.form(edit, "Save", "after", "planned\r\ntypo")).is(invalid, "there is no item")
	pat.post(edit, pat.form(edit, "Save", "after", "planned\r\na")).is(http.StatusSeeOther)
	pat.get("/ui/item?id=typo").is(http.StatusNotFound, "under Items").lacks("acop list")
}

func TestAFinishedItemHasNoForm(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "")
	w.create(draft("a", "First"))
	w.claimAndComplete("a")
	w.must(verbs.Accept.Call(t.Context(), w.as("rita"), verbs.AcceptRequest{ID: "a"}))
	w.must(verbs.Consume.Call(t.Context(), w.as("rita"), verbs.ConsumeRequest{ID: "a"}))
	pat := w.signIn(w.token("pat", lease.RoleProducer))
	pat.get("/ui/edit?id=a").is(lease.CodeNotActionable.HTTPStatus(), "a is landed, so it can no longer be edited").
		lacks("<textarea")
	pat.get("/").is(http.StatusOK, "1 landed").lacks("1 consumed")
}
