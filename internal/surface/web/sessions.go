package web

import (
	"maps"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"acop/internal/engine"
	"acop/internal/secret"
	"acop/lease"
	"acop/verbs"
)

const (
	sessionLifetime = 12 * time.Hour
	// The first bound keeps one token's holder from using up the second.
	mostSessionsPerToken = 10
	mostSessions         = 10_000
)

// session is one browser's sign-in. It grants nothing itself: every verb checks the token again.
type session struct {
	// key is the hash of the cookie.
	key       string
	caller    engine.Caller
	formToken string
	endsAt    time.Time
	// roles only decide what a page offers. They are nil for a caller who may do everything.
	roles []lease.Role
	// confirmedAt is when the remote last answered for this session, in Unix milliseconds.
	confirmedAt atomic.Int64
}

// has reports whether the caller can act in a role. A stranger, whose session is nil, cannot.
func (s *session) has(role lease.Role) bool {
	return s != nil && (s.roles == nil || slices.Contains(s.roles, role) || slices.Contains(s.roles, lease.RoleLead))
}

// may reports whether the caller's roles allow a verb that writes. One that the engine does not define is for leads.
func (s *session) may(verb string) bool {
	return s.has(lease.RoleLead) || slices.ContainsFunc(verbs.Verbs, func(row *engine.Row) bool {
		return row.Name == verb && slices.ContainsFunc(row.Roles, s.has)
	})
}

// sessions is who is signed in, and the cookie that says so.
type sessions struct {
	now        func() time.Time
	cookieName string
	secure     bool
	// path is where browsers send the cookie.
	path string

	mu    sync.Mutex
	byKey map[string]*session
}

func newSessions(now func() time.Time, secure bool) *sessions {
	// Servers on one host share cookies, whatever their ports and base paths.
	name := "acop_session_" + secret.New("")[:6]
	if secure {
		name = "__Host-" + name
	}
	return &sessions{now: now, cookieName: name, secure: secure, path: "/", byKey: map[string]*session{}}
}

func (s *sessions) start(w http.ResponseWriter, caller engine.Caller, roles []lease.Role) {
	value, now := secret.New(""), s.now()
	key := secret.Hash(value)
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.byKey, func(_ string, old *session) bool { return !now.Before(old.endsAt) })
	s.makeRoom(mostSessionsPerToken, func(other *session) bool { return other.caller.TokenHash == caller.TokenHash })
	s.makeRoom(mostSessions, func(*session) bool { return true })
	s.byKey[key] = &session{
		key: key, caller: caller, roles: roles, formToken: secret.New(""), endsAt: now.Add(sessionLifetime),
	}
	s.byKey[key].confirmedAt.Store(now.UnixMilli())
	s.setCookie(w, value, int(sessionLifetime.Seconds()))
}

// makeRoom ends the oldest of the sessions that count, if they are at their limit.
func (s *sessions) makeRoom(limit int, counts func(*session) bool) {
	var counted []*session
	for _, other := range s.byKey {
		if counts(other) {
			counted = append(counted, other)
		}
	}
	if len(counted) >= limit {
		delete(s.byKey, slices.MinFunc(counted, func(a, b *session) int { return a.endsAt.Compare(b.endsAt) }).key)
	}
}

// find returns the request's live session, or nil.
func (s *sessions) find(r *http.Request) *session {
	cookie, err := r.Cookie(s.cookieName)
	if err != nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if found := s.byKey[secret.Hash(cookie.Value)]; found != nil && s.now().Before(found.endsAt) {
		return found
	}
	return nil
}

func (s *sessions) end(w http.ResponseWriter, ended *session) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.byKey, ended.key)
	s.setCookie(w, "", -1)
}

func (s *sessions) setCookie(w http.ResponseWriter, value string, seconds int) {
	http.SetCookie(w, &http.Cookie{
		Name: s.cookieName, Value: value, Path: s.path, MaxAge: seconds, HttpOnly: true, Secure: s.secure,
		SameSite: http.SameSiteLaxMode,
	})
}
