package web_test

import (
	"fmt"
	"net/http"
	"net/url"
	"testing"

	"acop/lease"
	"acop/verbs"
)

func TestUsersTextIsShownAsText(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "")
	const id, hostile = `a/../"><b>&x=#`, "\u202e" + markup + "\x1b"
	item := draft(id, hostile)
	item.WorkItem.Summary = hostile
	w.create(item, draft("b", "Next", id))
	w.must(verbs.Post.Call(t.Context(), w.board, lease.Entry{WorkItemID: id, Summary: hostile, Details: hostile}))
	ada := w.signIn(w.token("<b>ada", lease.RoleWorker))
	for _, path := range []string{"/", "/ui/items", "/ui/graph?id=b", "/ui/item?id=" + url.QueryEscape(id)} {
		ada.get(path).is(http.StatusOK, `\u202e&lt;img`, `\x1b`, url.QueryEscape(id)).lacks("<img", "<b>", "<script>",
			"\u202e", "\x1b")
	}
	ada.get("/ui/item?id=" + url.QueryEscape(markup)).is(http.StatusNotFound).lacks("<img")
	ada.get(w.ask(markup)).is(http.StatusOK, "&lt;img").lacks("<img")
}

func TestABigBoardSaysWhatItLeavesOut(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "")
	w.create(draft("root", "Root"))
	for i := range 65 {
		w.create(draft(fmt.Sprint("leaf-", i), "Leaf", "root"))
	}
	for i := range 26 {
		w.must(
			verbs.Post.Call(t.Context(), w.board, lease.Entry{WorkItemID: "root", Summary: fmt.Sprintf("Note %d.", i)}),
		)
	}
	ada := w.signIn(w.token("ada", lease.RoleWorker))
	ada.get("/").is(http.StatusOK, `status=blocked">65 blocked`)
	ada.get("/ui/item?id=root").is(http.StatusOK, "Note 25.", "offset=25")
	ada.get("/ui/item?id=root&offset=25").is(http.StatusOK, "Note 0.", "Newest notes").lacks("Older notes")
}
