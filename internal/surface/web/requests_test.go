package web_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"acop/fixtures"
	"acop/internal/admin"
	"acop/internal/admin/enroll"
	"acop/internal/surface/server"
	"acop/lease"
)

// Hooks of the remote that run once. Both leave it out of reach, so the pusher cannot learn what happened.
var (
	cutAfterArrival = remoteHook{
		"reference-transaction", "[ $1 = committed ] || exit 0\nrm $0\nmv HEAD away\nkill -9 $PPID",
	}
	cutBeforeArrival = remoteHook{"pre-receive", "rm $0\nmv HEAD away\nkill -9 $PPID"}
)

type remoteHook struct{ name, script string }

func (h remoteHook) install(w *world) {
	if runtime.GOOS == "windows" {
		w.t.Skip("the hook needs a POSIX shell")
	}
	w.must(nil, os.WriteFile(filepath.Join(w.remote, "hooks", h.name), []byte("#!/bin/sh\n"+h.script+"\n"), 0o700))
}

// wantLive checks the roles of an agent's live tokens, such as "[[lead]]".
func (w *world) wantLive(agent, want string) (records int) {
	w.t.Helper()
	all, err := admin.Tokens.Call(w.t.Context(), w.board, struct{}{})
	w.must(all, err)
	var live [][]lease.Role
	for _, token := range all.Tokens {
		if token.Agent != agent {
			continue
		}
		records++
		if token.RevokedAt.IsZero() {
			live = append(live, token.Roles)
		}
	}
	if got := fmt.Sprint(live); got != want {
		w.t.Fatalf("%s has the live tokens %s, want %s", agent, got, want)
	}
	return records
}

func TestACutApprovalFollowedByEachOtherDecision(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		cut              remoteHook
		then, page, live string
	}{
		"arrived, other role": {cutAfterArrival, "approve", "as lead", "[[lead]]"},
		"arrived, deny":       {cutAfterArrival, "deny", "Denied", "[]"},
		"arrived, expiry":     {cutAfterArrival, "", "Expired", "[]"},
		"lost, other role":    {cutBeforeArrival, "approve", "as worker", "[[worker]]"},
		"lost, deny":          {cutBeforeArrival, "deny", "Denied", "[]"},
		"lost, expiry":        {cutBeforeArrival, "", "Expired", "[]"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, "")
			lead := w.signIn(w.token("lena", lease.RoleLead))
			var asked server.Enrolment
			w.must(nil, json.Unmarshal(w.stranger().get("/enroll?agent_name=newcomer").Body.Bytes(), &asked))
			_, code, _ := strings.Cut(asked.ApproveURL, "/approve/")
			link := "/approve/" + code
			c.cut.install(w)
			lead.decide(link, "approve", "lead").is(http.StatusServiceUnavailable, "Not confirmed")
			if c.then == "" {
				w.clock.Advance(enroll.Lifetime)
				w.stranger().get(link).is(http.StatusOK, "Not confirmed").lacks("Expired")
			}
			w.must(nil, os.Rename(filepath.Join(w.remote, "away"), filepath.Join(w.remote, "HEAD")))
			if c.then != "" {
				lead.get(link).is(http.StatusOK)
				lead.decide(link, c.then, "worker").is(http.StatusSeeOther)
			}
			var polled server.Polled
			w.must(nil, json.Unmarshal(w.stranger().get(asked.PollURL).is(http.StatusOK).Body.Bytes(), &polled))
			if hasKey := polled.APIKey != ""; hasKey != (c.live != "[]") ||
				(hasKey && fmt.Sprint([][]lease.Role{polled.Roles}) != c.live) {
				t.Errorf("the agent got a key: %t, with %+v", hasKey, polled.Request)
			}
			lead.get(link).is(http.StatusOK, c.page)
			if records := w.wantLive("newcomer", c.live); records != 1 {
				t.Errorf("the board has %d records of the request", records)
			}
		})
	}
}

func TestARefusedApprovalGivesTheHostsReason(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "")
	link, lead := w.ask("newcomer"), w.signIn(w.token("lena", lease.RoleLead))
	remoteHook{"pre-receive", "echo closed for maintenance >&2\nexit 1"}.install(w)
	lead.decide(link, "approve", "").is(http.StatusForbidden, "closed for maintenance", approveButton).
		lacks("not a lead")
	w.wantLive("newcomer", "[]")
	w.must(nil, os.Remove(filepath.Join(w.remote, "hooks", "pre-receive")))
	for range 2 { // A reload sends the form again.
		lead.decide(link, "approve", "").is(http.StatusSeeOther)
	}
	w.wantLive("newcomer", "[[worker]]")
}

func TestALeadApprovesTwentyRequestsTogether(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "")
	lead, worker := w.signIn(w.token("lena", lease.RoleLead)), w.signIn(w.token("ada", lease.RoleWorker))
	form := url.Values{
		"decision": {"approve"}, "role": {"reviewer"}, "form_token": {worker.formToken}, "replace": {"yes"},
	}
	for i := range 21 { // The last has the name of the first.
		form.Add("request", strings.TrimPrefix(w.ask(fmt.Sprint("agent-", i%20)), "/approve/"))
	}
	form.Add("request", strings.TrimPrefix(w.ask("ada"), "/approve/"))
	worker.get("/ui/requests").is(http.StatusForbidden).lacks("agent-1")
	worker.post("/ui/requests", form).is(http.StatusForbidden)
	lead.get("/ui/requests").is(http.StatusOK, "Select all 19", "Under a name that is in use")
	lead.get("/").is(http.StatusOK, "22 agents wait for access")
	worker.get("/").is(http.StatusOK).lacks("for access")
	before := fixtures.Git(t, w.remote, "rev-parse", "acop/state")
	form.Set("form_token", lead.formToken)
	for range 2 {
		lead.post("/ui/requests", form).is(http.StatusConflict, "holds for 20 of 22", "too late for: agent-0, ada").
			lacks("Nothing was saved")
	}
	if parent := fixtures.Git(t, w.remote, "rev-parse", "acop/state~"); parent != before {
		t.Error("the approvals took more than one commit")
	}
	if page := lead.get("/ui/requests").is(http.StatusOK, "Nobody is waiting").Body.String(); strings.Count(page,
		"as reviewer") != 20 {
		t.Error(page)
	}
	w.wantLive("agent-0", "[[reviewer]]")
	w.wantLive("ada", "[[worker]]")
}

func TestALostKeyIsReplacedOnlyWithConsent(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "")
	lead := w.signIn(w.token("lena", lease.RoleLead))
	w.token("ada", lease.RoleReviewer)
	lead.decide(w.ask("ada"), "approve", "").is(http.StatusConflict, "already an agent")
	w.wantLive("ada", "[[reviewer]]")
	link := w.ask("ada")
	w.stranger().get(link).is(http.StatusOK).lacks("already has this name")
	lead.get(link).is(http.StatusOK, "already has this name", "This key stops working: reviewer")
	lead.post(link, url.Values{"form_token": {lead.formToken}, "decision": {"approve"}, "replace": {"yes"}}).
		is(http.StatusSeeOther)
	w.wantLive("ada", "[[worker]]")
}
