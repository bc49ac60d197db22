package web_test

import (
	"net/http"
	"testing"

	"acop/lease"
	"acop/verbs"
)

func TestAnActionAppliesOnlyToWhatWasOnTheScreen(t *testing.T) {
	w := newWorld(t, "")
	w.create(draft("api", "API"))
	ctx, board, path := t.Context(), w.board, "/ui/item?id=api"
	lena := w.signIn(w.token("lena", lease.RoleLead))
	stale := func(action, message string, meanwhile func()) {
		t.Helper()
		old := lena.form(path, `value="`+action+`"`, "text", "My words")
		meanwhile()
		before := w.shown("api")
		lena.post(path, old).is(lease.CodeNotActionable.HTTPStatus(), message, "My words")
		if after := w.shown("api"); after.WorkItem.Status != before.WorkItem.Status ||
			len(after.Blockers) != len(before.Blockers) {
			t.Fatalf("a stale %s left %+v", action, after)
		}
		fresh := lena.form(path, `value="`+action+`"`, "text", "My words")
		w.must(verbs.Edit.Call(ctx, board, verbs.EditRequest{ID: "api", Title: new("Before " + action)}))
		lena.post(path, fresh).is(http.StatusSeeOther)
	}
	block := func(reason string) {
		w.must(verbs.Block.Call(ctx, board, verbs.BlockRequest{
			ItemRequest: verbs.ItemRequest{ID: "api", Reason: reason},
		}))
	}

	w.must(verbs.Ask.Call(ctx, board, verbs.AskRequest{ID: "api", Question: "Which db?"}))
	stale("answer", "questions have changed", func() {
		w.must(verbs.Answer.Call(ctx, board, verbs.AnswerRequest{ID: "api", Answer: "Postgres"}))
		w.must(verbs.Ask.Call(ctx, board, verbs.AskRequest{ID: "api", Question: "May I drop the table?"}))
	})
	block("The vendor")
	stale("unblock", "nothing was unblocked", func() { block("A freeze") })
	w.must(verbs.Claim.Call(ctx, w.as("dan"), verbs.ClaimRequest{ID: "api"}))
	stale("revoke", "ada holds the item now", func() {
		w.must(verbs.Revoke.Call(ctx, board, verbs.RevokeRequest{Ref: "api"}))
		w.must(verbs.Claim.Call(ctx, w.as("ada"), verbs.ClaimRequest{ID: "api"}))
	})
	w.handIn("api", map[string]string{"a.go": "package a\n"}, verbs.CompleteRequest{})
	stale("reject", "has been accepted since", func() {
		w.must(verbs.Accept.Call(ctx, w.as("rita"), verbs.AcceptRequest{ID: "api"}))
	})
}

func TestAnEditOverwritesOnlyWhatWasOnTheScreen(t *testing.T) {
	w := newWorld(t, "")
	w.create(draft("api", "API"))
	board, path := w.board, "/ui/edit?id=api"
	w.must(verbs.Edit.Call(t.Context(), board, verbs.EditRequest{ID: "api", Summary: new("a\r\nb")}))
	pat := w.signIn(w.token("pat", lease.RoleProducer))
	form := pat.form(path, "Save", "title", "Mine", "summary", "My summary")
	w.must(verbs.Edit.Call(t.Context(), board, verbs.EditRequest{ID: "api", Title: new("Theirs")}))
	pat.post(path, form).is(lease.CodeNotActionable.HTTPStatus(),
		"nothing was saved", `value="Mine"`, "My summary", ">Theirs</pre>", `name="was_title" value="Theirs"`)
	if got := w.shown("api").WorkItem; got.Title != "Theirs" || got.Summary == "My summary" {
		t.Fatalf("a refused edit left %+v", got)
	}
	form.Set("was_title", "Theirs")
	pat.post(path, form).is(http.StatusSeeOther)
	// A form that is sent twice does not clash with itself.
	pat.post(path, form).is(http.StatusSeeOther)
	if got := w.shown("api").WorkItem; got.Title != "Mine" || got.Summary != "My summary" {
		t.Fatalf("the item is %+v", got)
	}
}
