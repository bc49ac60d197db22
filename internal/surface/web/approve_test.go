package web_test

import (
	"net/http"
	"net/url"
	"os"
	"slices"
	"testing"

	"acop/internal/admin"
	"acop/internal/admin/enroll"
	"acop/lease"
)

const approveButton = `value="approve"`

func TestALeadDecidesOnce(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "")
	lead := w.signIn(w.token("lena", lease.RoleLead))
	for role, want := range map[string]lease.Role{"": lease.RoleWorker, "reviewer": lease.RoleReviewer} {
		link := w.ask("new-" + string(want))
		lead.get(link+"?decision=approve").is(http.StatusOK, approveButton)
		lead.decide(link, "", role).is(lease.Invalid("", "").Code.HTTPStatus())
		w.wantRequest(link, enroll.Pending)
		lead.decide(link, "approve", role).is(http.StatusSeeOther)
		lead.decide(link, "deny", role).is(lease.CodeNotActionable.HTTPStatus(), "no longer open", "Approved").
			lacks(approveButton)
		if got := w.wantRequest(link, enroll.Ready).Roles; !slices.Equal(got, []lease.Role{want}) {
			t.Errorf("granted %v, want %s", got, want)
		}
	}
	denied, late := w.ask("unwanted"), w.ask("late")
	lead.decide(denied, "deny", "worker").is(http.StatusSeeOther)
	w.stranger().get(denied).is(http.StatusOK, "Denied", "lena")
	w.clock.Advance(enroll.Lifetime)
	lead.get(late).is(http.StatusOK, "Expired").lacks(approveButton)
	lead.get("/approve/unknown").is(http.StatusNotFound, "ask for access again")
}

func TestOthersOnlyLook(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "")
	link := w.ask("newcomer")
	worker := w.signIn(w.token("ada", lease.RoleWorker))
	token := w.token("lena", lease.RoleLead)
	w.stranger().get(link).is(http.StatusOK, "newcomer", "192.0.2.1", "2026-06-01 12:00:00 UTC", "complete work",
		tokenField).lacks(approveButton)
	w.stranger().decide(link, "approve", "").is(http.StatusUnauthorized)
	worker.get(link).is(http.StatusOK, "not a lead").lacks(approveButton)

	looking, deciding := w.signIn(token), w.signIn(token)
	w.must(admin.RevokeToken.Call(t.Context(), w.board, admin.RevokeTokenRequest{Ref: "lena"}))
	looking.get(link).is(http.StatusOK, tokenField).lacks(approveButton)
	for _, decision := range []string{"approve", "deny"} {
		worker.decide(link, decision, "").is(http.StatusForbidden)
		deciding.decide(link, decision, "").is(http.StatusUnauthorized)
	}
	w.wantRequest(link, enroll.Pending)
}

func TestForgedFormsAreRefused(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "")
	link, token := w.ask("newcomer"), w.token("lena", lease.RoleLead)
	lead := w.signIn(token)
	for _, formToken := range []string{"", w.signIn(token).formToken} {
		lead.post(link, url.Values{"decision": {"approve"}, "form_token": {formToken}}).is(http.StatusForbidden)
	}
	for _, header := range []http.Header{
		{"Sec-Fetch-Site": {"cross-site"}}, {"Sec-Fetch-Site": {"same-site"}}, {"Origin": {"http://elsewhere.invalid"}},
	} {
		lead.header = header
		lead.decide(link, "approve", "").is(http.StatusForbidden, "another origin")
		lead.post("/ui/sign-in", url.Values{"token": {token}}).is(http.StatusForbidden, "another origin")
	}
	w.wantRequest(link, enroll.Pending)
}

func TestWithoutTheRemoteTheBoardIsStaleAndApprovalWaits(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "")
	link, lead := w.ask("newcomer"), w.signIn(w.token("lena", lease.RoleLead))
	worker := w.signIn(w.token("ada", lease.RoleWorker))
	w.must(nil, os.Rename(w.remote, w.remote+".away"))
	worker.get(link).is(http.StatusOK, "not a lead").lacks(approveButton)
	lead.get("/").is(http.StatusServiceUnavailable, "Stale since")
	lead.decide(link, "approve", "").is(http.StatusServiceUnavailable, approveButton)
	w.must(nil, os.Rename(w.remote+".away", w.remote))
	lead.decide(link, "approve", "").is(http.StatusSeeOther)
}
