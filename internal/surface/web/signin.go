package web

import (
	"crypto/subtle"
	"net/http"
	"strings"

	"acop/internal/engine"
	"acop/internal/secret"
	"acop/lease"
)

// signedIn keeps a page from strangers, and a form from any page but the session's own.
func signedIn(serve func(*visit) error) func(*visit) error {
	return func(v *visit) error {
		posted := v.r.Method == http.MethodPost
		switch {
		case v.session == nil && posted:
			return lease.Unauthenticated("you are not signed in, so nothing was done")
		case v.session == nil && v.local:
			return lease.Unauthenticated("this browser is not signed in")
		case v.session == nil:
			askToSignIn(v, v.place(), nil)
			return nil
		case posted &&
			subtle.ConstantTimeCompare([]byte(v.r.PostForm.Get("form_token")), []byte(v.session.formToken)) != 1:
			return lease.Errorf(lease.CodeForbidden, "this form does not belong to your sign-in, so nothing was done").
				Hint("reload the page and try again")
		}
		return serve(v)
	}
}

func askToSignIn(v *visit, next string, why error) {
	form := page{Template: "sign-in", Title: "Sign in", Next: next}
	if why != nil {
		form.Problem = lease.AsError(why)
		if form.Problem.Code == lease.CodeUnauthenticated {
			// The usual hint is about the Authorization header.
			form.Problem = lease.Errorf(lease.CodeUnauthenticated, "%s", form.Problem.Message)
		}
	}
	v.render(form)
}

func showSignIn(v *visit) error {
	askToSignIn(v, "", nil)
	return nil
}

func (s *Site) signIn(v *visit) error {
	next, hash := knownPlace(v.r.PostForm.Get("next")), secret.Hash(strings.TrimSpace(v.r.PostForm.Get("token")))
	token, err := s.board.Authenticate(v.r.Context(), hash)
	if err == nil {
		// That answer may come from before a revocation. A read with the token asks the remote.
		_, err = engine.Read(v.r.Context(), s.board.As(engine.Caller{Agent: token.Agent, TokenHash: hash}),
			func(*engine.View) (*engine.Reply, error) { return &engine.Reply{}, nil })
	}
	if engine.OutOfReach(err) {
		err = outOfReach(err, "your token cannot be checked and you are not signed in").Hint("Try again in a moment.")
	}
	if err != nil {
		askToSignIn(v, next, err)
		return nil
	}
	s.forget(v)
	s.sessions.start(v.w, engine.Caller{Agent: token.Agent, TokenHash: hash}, token.Roles)
	v.goTo(anchored(next))
	return nil
}

func (s *Site) signOut(v *visit) error {
	if v.session == nil {
		v.goTo("")
		return nil
	}
	return signedIn(func(v *visit) error {
		s.forget(v)
		if v.local {
			v.goTo("ui/sign-in") // The first page would greet the person with an error.
		} else {
			v.goTo("")
		}
		return nil
	})(v)
}

func (s *Site) forget(v *visit) {
	if v.session != nil {
		s.sessions.end(v.w, v.session)
		v.session = nil
	}
}
