// Package web is the pages for people: the live board, and the approval of a request for access.
package web

import (
	"embed"
	"net/http"
	"path"
	"sync/atomic"
	"time"

	"acop/internal/admin/enroll"
	"acop/internal/engine"
	"acop/internal/rescue"
	"acop/internal/transcript"
	"acop/lease"
)

//go:embed templates assets
var files embed.FS

const (
	contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
	// Somebody who is signed in may send an item's long texts.
	largestForm, largestSignedInForm = 16 << 10, 1 << 20
)

// Site is the pages of one server.
type Site struct {
	// CheckHost refuses a request that names another server. Set it before Mount.
	CheckHost func(*http.Request) error
	// Patience, if set, is the one that bounds the server's reads.
	Patience *engine.Patience

	board    *engine.Board
	queue    *enroll.Queue
	now      func() time.Time
	sessions *sessions
	origins  http.CrossOriginProtection
	// person is set under acop ui.
	person *person
	recent recentOutcomes
	// local is the clone's transcripts, once a page has asked for them.
	local atomic.Pointer[transcript.Store]
}

// New returns the site. With secure, its cookie is for HTTPS only.
func New(board *engine.Board, queue *enroll.Queue, now func() time.Time, secure bool) *Site {
	return &Site{board: board, queue: queue, now: now, sessions: newSessions(now, secure)}
}

// Mount adds every page but the approve page to mux.
func (s *Site) Mount(mux *http.ServeMux) {
	mux.Handle("GET /{$}", s.handle(signedIn(s.showBoard)))
	mux.Handle("POST /{$}", s.handle(signedIn(s.acting(s.showBoard))))
	mux.Handle("GET /ui/fleet", s.handle(signedIn(s.showFleet)))
	mux.Handle("POST /ui/fleet", s.handle(signedIn(s.acting(s.showFleet))))
	mux.Handle("GET /ui/timeline", s.handle(signedIn(s.showTimeline)))
	mux.Handle("GET /ui/items", s.handle(signedIn(s.showItems)))
	mux.Handle("GET /ui/graph", s.handle(signedIn(s.showGraph)))
	mux.Handle("GET /ui/flow", s.handle(signedIn(s.showFlow)))
	mux.Handle("POST /ui/flow", s.handle(signedIn(posting(s.approvePart, s.showFlow))))
	mux.Handle("GET /ui/item", s.handle(signedIn(s.showItem)))
	mux.Handle("POST /ui/item", s.handle(signedIn(s.acting(s.showItem))))
	mux.Handle("GET /ui/review", s.handle(signedIn(s.showReview)))
	mux.Handle("POST /ui/review", s.handle(signedIn(s.acting(s.showReview))))
	mux.Handle("GET /ui/next", s.handle(signedIn(s.showNextReview)))
	mux.Handle("GET /ui/file", s.handle(signedIn(s.showFile)))
	mux.Handle("GET /ui/output", s.handle(signedIn(s.showOutput)))
	mux.Handle("GET /ui/new", s.handle(signedIn(showNew)))
	mux.Handle("POST /ui/new", s.handle(signedIn(s.createItem)))
	mux.Handle("GET /ui/edit", s.handle(signedIn(s.showEdit)))
	mux.Handle("POST /ui/edit", s.handle(signedIn(s.editItem)))
	mux.Handle("GET /ui/requests", s.handle(signedIn(s.showRequests)))
	mux.Handle("POST /ui/requests", s.handle(signedIn(posting(s.decideRequests, s.showRequests))))
	mux.Handle("GET /ui/sign-in", s.handle(showSignIn))
	if s.person == nil {
		mux.Handle("POST /ui/sign-in", s.handle(s.signIn))
	} else {
		mux.Handle("GET /ui/enter", s.handle(s.enter))
	}
	mux.Handle("POST /ui/sign-out", s.handle(s.signOut))
	for _, asset := range embedded("assets/*") {
		mux.HandleFunc("GET /ui/"+path.Base(asset), func(w http.ResponseWriter, r *http.Request) {
			http.ServeFileFS(w, r, files, asset)
		})
	}
}

// Approve serves GET and POST of approve/{id} to a browser.
func (s *Site) Approve(w http.ResponseWriter, r *http.Request) {
	serve := s.showRequest
	if r.Method == http.MethodPost {
		serve = signedIn(posting(s.decide, s.showRequest))
	}
	s.handle(serve).ServeHTTP(w, r)
}

// handle gives a page the defences that all share, and shows its error.
func (s *Site) handle(serve func(*visit) error) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", contentPolicy)
		// Under no-referrer a form sends "Origin: null", which over plain HTTP looks like a forgery.
		w.Header().Set("Referrer-Policy", "same-origin")
		v := &visit{w: w, r: r, now: s.now, local: s.person != nil, patience: s.Patience}
		if err := s.CheckHost(r); err != nil {
			v.render(page{Template: "problem", Title: "Wrong address", Problem: lease.AsError(err)})
			return
		}
		v.session = s.sessions.find(r)
		err := s.readForm(w, r)
		if err == nil {
			err = rescue.Run(r.Context(), func() error { return serve(v) })
		}
		switch {
		case lease.HasCode(err, lease.CodeUnauthenticated):
			s.forget(v)
			askToSignIn(v, v.place(), err)
		case engine.OutOfReach(err):
			showOutage(v, err)
		case err != nil:
			v.render(page{Template: "problem", Title: "That did not work", Problem: lease.AsError(err)})
		}
	})
}

func (s *Site) readForm(w http.ResponseWriter, r *http.Request) error {
	if r.Method != http.MethodPost {
		return nil
	}
	if s.origins.Check(r) != nil {
		return lease.Errorf(lease.CodeForbidden, "a page of another origin may not send this form").
			Hint("open this server's own page; a proxy must pass the Host header on")
	}
	limit := int64(largestForm)
	if s.sessions.find(r) != nil {
		limit = largestSignedInForm
	}
	r.Body = http.MaxBytesReader(w, r.Body, limit)
	if r.ParseForm() != nil {
		return lease.Errorf(lease.CodeSchemaViolation, "the form is malformed, or over %d KiB", limit>>10)
	}
	return nil
}
