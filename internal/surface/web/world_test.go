package web_test

import (
	"encoding/json"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"acop/fixtures"
	"acop/internal/admin"
	"acop/internal/admin/enroll"
	"acop/internal/engine"
	"acop/internal/secret"
	"acop/internal/surface/server"
	"acop/internal/table"
	"acop/lease"
	"acop/verbs"
)

const markup = `<img src=x onerror="alert(1)"><script>alert(2)</script>`

func TestMain(m *testing.M) {
	defer fixtures.Isolate()()
	m.Run()
}

// world is a server on a fresh board.
type world struct {
	t       *testing.T
	remote  string
	clock   *fixtures.Clock
	board   *engine.Board
	handler http.Handler
}

func newWorld(t *testing.T, publicURL string) *world {
	t.Helper()
	w := &world{t: t, remote: fixtures.Remote(t), clock: fixtures.NewClock()}
	options := engine.Options{Dir: fixtures.Clone(t, w.remote), Agent: "planner", Now: w.clock.Now}
	w.must(table.Init(t.Context(), options, admin.InitRequest{}))
	board, err := table.Open(t.Context(), options)
	w.must(board, err)
	t.Cleanup(func() { _ = board.Close() })
	w.board = board
	w.handler = server.Handler(board, server.Options{
		URL: publicURL, Now: w.clock.Now, Log: slog.New(slog.DiscardHandler),
	})
	return w
}

func (w *world) must(_ any, err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) as(agent string) *engine.Board { return w.board.As(engine.Caller{Agent: agent}) }

func (w *world) token(agent string, role lease.Role) string {
	w.t.Helper()
	token := secret.NewToken()
	w.must(admin.CreateToken.Call(w.t.Context(), w.board, admin.TokenRequest{
		Agent: agent, Roles: []lease.Role{role}, SHA256: secret.Hash(token),
	}))
	return token
}

func draft(id, title string, after ...string) lease.Draft {
	d := lease.Draft{After: after}
	d.WorkItem.ID, d.WorkItem.Title = id, title
	return d
}

func (w *world) create(drafts ...lease.Draft) {
	w.t.Helper()
	for i := range drafts {
		w.must(verbs.Create.Call(w.t.Context(), w.board, drafts[i]))
	}
}

// ask requests access, and returns the path of the approve page.
func (w *world) ask(name string) string {
	w.t.Helper()
	var enrolment server.Enrolment
	reply := w.stranger().get("/enroll?agent_name=" + url.QueryEscape(name)).is(http.StatusCreated)
	w.must(nil, json.Unmarshal(reply.Body.Bytes(), &enrolment))
	_, token, _ := strings.Cut(enrolment.ApproveURL, "/approve/")
	return "/approve/" + token
}

func (w *world) wantRequest(path string, status enroll.Status) enroll.Request {
	w.t.Helper()
	program := w.stranger()
	program.header.Set("Accept", "application/json")
	var request enroll.Request
	w.must(nil, json.Unmarshal(program.get(path).Body.Bytes(), &request))
	if request.Status != status {
		w.t.Fatalf("the request is %s, want %s", request.Status, status)
	}
	return request
}

// visitor keeps the cookie of its sign-in even when told to drop it, so that tests see what the server forgets.
type visitor struct {
	*world
	header    http.Header
	cookie    *http.Cookie
	formToken string
	// base is the path under which acop ui serves this browser.
	base string
}

func (w *world) stranger() *visitor { return &visitor{world: w, header: http.Header{}} }

func (w *world) signIn(token string) *visitor {
	w.t.Helper()
	v := w.stranger()
	cookie, err := http.ParseSetCookie(
		v.post("/ui/sign-in", url.Values{"token": {token}}).is(http.StatusSeeOther).Header().Get("Set-Cookie"))
	w.must(cookie, err)
	v.cookie = cookie
	page := v.get("/").is(http.StatusOK, "Sign out").Body.String()
	v.formToken = regexp.MustCompile(`name="form_token" value="(\w+)"`).FindStringSubmatch(page)[1]
	return v
}

func (v *visitor) get(path string) reply { return v.send(http.MethodGet, path, nil) }

func (v *visitor) post(path string, form url.Values) reply {
	return v.send(http.MethodPost, path, form)
}

func (v *visitor) decide(path, decision, role string) reply {
	return v.post(path, url.Values{"form_token": {v.formToken}, "decision": {decision}, "role": {role}})
}

func (v *visitor) send(method, path string, form url.Values) reply {
	if strings.HasPrefix(path, "/") {
		path = v.base + path
	}
	r := httptest.NewRequestWithContext(v.t.Context(), method, path, strings.NewReader(form.Encode()))
	r.Header = v.header.Clone()
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if v.cookie != nil {
		r.AddCookie(v.cookie)
	}
	recorder := httptest.NewRecorder()
	v.handler.ServeHTTP(recorder, r)
	return reply{recorder, v.t}
}

type reply struct {
	*httptest.ResponseRecorder
	t *testing.T
}

func (r reply) is(status int, phrases ...string) reply {
	r.t.Helper()
	if r.Code != status {
		r.t.Fatalf("got %d, want %d:\n%s", r.Code, status, r.Body)
	}
	for _, phrase := range phrases {
		if !strings.Contains(r.Body.String(), phrase) {
			r.t.Fatalf("no %q in:\n%s", phrase, r.Body)
		}
	}
	return r
}

func (r reply) lacks(phrases ...string) {
	r.t.Helper()
	for _, phrase := range phrases {
		if strings.Contains(r.Body.String(), phrase) {
			r.t.Fatalf("%q in:\n%s", phrase, r.Body)
		}
	}
}
