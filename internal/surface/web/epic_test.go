package web_test

import (
	"net/http"
	"slices"
	"testing"

	"acop/internal/engine"
	"acop/lease"
	"acop/verbs"
)

func TestAnEpicWaitsForItsChildrenAndListsThem(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "")
	pat := w.signIn(w.token("pat", lease.RoleProducer))
	pat.post("/ui/new", pat.form("/ui/new", "Create", "title", "Billing", "epic", "on", "paused", "on")).
		is(http.StatusSeeOther)
	list, err := verbs.List.Call(t.Context(), w.as("pat"), engine.ListRequest{})
	if err != nil {
		t.Fatal(err)
	}
	id := list.WorkItems[0].ID
	if list.WorkItems[0].Status != lease.Blocked || list.Pauses[id] == nil {
		t.Fatalf("the epic is %s, with the pause %v", list.WorkItems[0].Status, list.Pauses[id])
	}
	page, add := "/ui/item?id="+id, "/ui/new?parent="+id
	pat.get(page).is(http.StatusOK, "No children yet", "Add a child").lacks("badge blocked", button("tell"))
	pat.post(add, pat.form(add, "Create", "title", "Invoices")).is(http.StatusSeeOther)
	pat.get(page).is(http.StatusOK, "0 of 1 done", "Invoices", "waits for its children").lacks("badge blocked", "<svg")
	pat.get("/ui/items").is(http.StatusOK, "waits for its children").lacks(`<li class="blocked"`)
	w.signIn(w.token("rita", lease.RoleReviewer)).get(page).is(http.StatusOK, "Invoices").lacks("Add a child")
}

func TestAFormPartsListsAndNeedsATitle(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "")
	stored := draft("a", "First")
	stored.Labels = []string{"Überprüfung", "x, y"}
	w.create(stored)
	pat := w.signIn(w.token("pat", lease.RoleProducer))
	const edit = "/ui/edit?id=a"
	pat.post(edit, pat.form(edit, "Save", "title", "  ")).is(lease.CodeSchemaViolation.HTTPStatus(), "a title")
	pat.post(edit, pat.form(edit, "Save", "requirements", "tests, lint", "paths", "src/*.{c,h}, docs",
		"labels", "Überprüfung\r\nx, y\r\np,q")).is(http.StatusSeeOther)
	shown, err := verbs.Show.Call(t.Context(), w.as("pat"), verbs.ItemRequest{ID: "a"})
	if err != nil {
		t.Fatal(err)
	}
	if len(shown.Requirements) != 2 || !slices.Equal(shown.WorkItem.Paths, []string{"src/*.{c,h}", "docs"}) ||
		!slices.Equal(shown.Labels, []string{"Überprüfung", "x, y", "p", "q"}) {
		t.Errorf("saved %v, %q and %q", shown.Requirements, shown.WorkItem.Paths, shown.Labels)
	}
	for _, query := range []string{"q=%23ÜBERprüfung", "label=überprüfung", "label=%23P"} {
		pat.get("/ui/items?"+query).is(http.StatusOK, "First")
	}
	pat.get("/ui/items?q=%23first").is(http.StatusOK, "No item matches")
}

func TestAnItemListsItsNeighbours(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "")
	w.create(draft("a", "First"), draft("b", "Second", "a"), draft("c", "Third", "b"))
	w.signIn(w.token("pat", lease.RoleProducer)).get("/ui/item?id=b").
		is(http.StatusOK, "Comes after", "Comes before", `class="linked"`)
}
