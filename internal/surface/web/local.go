package web

import (
	"context"
	"crypto/subtle"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"acop/internal/engine"
	"acop/internal/secret"
	"acop/lease"
)

const linkLifetime = 10 * time.Minute

// person is the one user of acop ui, who enters by a link and has no token.
type person struct {
	caller engine.Caller
	roles  []lease.Role

	keyHash  string
	linkEnds time.Time
	linkUsed atomic.Bool
}

// KeepForThisClone makes the site act as the person at this clone, and take no token. Call it before Mount.
// It returns the address, from the root, that lets one browser in.
func (s *Site) KeepForThisClone(ctx context.Context) (string, error) {
	key := secret.New("")
	p := &person{keyHash: secret.Hash(key)}
	_, err := engine.Read(ctx, s.board, func(v *engine.View) (*engine.Reply, error) {
		p.caller.Agent = v.Agent
		if v.Members != nil {
			p.roles = []lease.Role{} // Whoever is not on the roster can still read.
			if _, member, _ := s.board.Signer(v.Members, false); member != nil {
				p.roles = member.Roles
			}
		}
		return &engine.Reply{}, nil
	})
	if err != nil {
		return "", err
	}
	s.sessions.path = "/" + secret.New("") + "/"
	p.linkEnds, s.person = s.now().Add(linkLifetime), p
	return "ui/enter?key=" + key, nil
}

// BehindSecretPath serves a signed-in browser under a path that only it learns, and everybody else as a stranger.
// Browsers send a cookie to every port of a host, but only for the cookie's own path, and it opens no other.
func (s *Site) BehindSecretPath(pages http.Handler) http.Handler {
	path := s.sessions.path
	inside := http.StripPrefix(strings.TrimSuffix(path, "/"), pages)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		start := r.URL.Path[:min(len(path), len(r.URL.Path))]
		if subtle.ConstantTimeCompare([]byte(start), []byte(path)) == 1 {
			inside.ServeHTTP(w, r)
			return
		}
		r = r.Clone(r.Context())
		r.Header.Del("Cookie")
		pages.ServeHTTP(w, r)
	})
}

// enter trades the link for a session, and takes the key out of the address bar.
func (s *Site) enter(v *visit) error {
	p := s.person
	right := subtle.ConstantTimeCompare([]byte(secret.Hash(v.r.URL.Query().Get("key"))), []byte(p.keyHash)) == 1
	switch {
	case v.r.Method == http.MethodHead:
	case right && s.now().Before(p.linkEnds) && p.linkUsed.CompareAndSwap(false, true):
		s.sessions.start(v.w, p.caller, p.roles)
		v.goTo(strings.TrimPrefix(s.sessions.path, "/"))
		return nil
	default:
		return lease.Unauthenticated("this link was used already, is over ten minutes old, or is not complete")
	}
	v.goTo("")
	return nil
}
