// Package httpapi is the protocol's HTTP binding, and a client of it. It only
// translates: every rule about work and claims lives in package engine.
package httpapi

import (
	"net/http"
	"strconv"
	"strings"

	"acop/internal/engine"
	"acop/internal/secret"
	"acop/internal/service"
	"acop/internal/text"
	"acop/lease"
)

// agentHeader lets a client say who it believes it is, and be refused if its token says otherwise.
const agentHeader = "Acop-Agent"

// Mount adds the binding to mux. Any path that nothing else on mux takes is refused in JSON.
func Mount(mux *http.ServeMux, board *engine.Board) {
	allowed, imports := map[string][]string{}, make(importTurn, 1)
	for _, route := range routes() {
		allowed[route.path] = append(allowed[route.path], route.method)
		mux.HandleFunc(route.method+" /"+route.path, func(w http.ResponseWriter, r *http.Request) {
			status, result, err := route.answer(w, r, board, imports)
			if err != nil {
				Refuse(w, err)
				return
			}
			Send(w, status, result)
		})
	}
	mux.HandleFunc("GET /openapi.json", func(w http.ResponseWriter, _ *http.Request) {
		Send(w, http.StatusOK, openAPI())
	})

	// The mux's own refusals are plain text, and the binding allows only JSON.
	for path, methods := range allowed {
		mux.HandleFunc("/"+path, func(w http.ResponseWriter, r *http.Request) { WrongMethod(w, r, methods...) })
	}
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		Send(w, http.StatusNotFound, service.Failed(lease.Errorf(lease.CodeUsage, "there is no route %s %s", r.Method,
			secret.Redact(text.Shorten(r.URL.EscapedPath(), 200))).Hint("GET openapi.json lists the routes")))
	})
}

// Authenticate returns the caller that a request's bearer token stands for, and its roles.
func Authenticate(r *http.Request, board *engine.Board) (engine.Caller, []lease.Role, error) {
	scheme, bearer, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	bearer = strings.TrimSpace(bearer)
	if !strings.EqualFold(scheme, "Bearer") || bearer == "" {
		return engine.Caller{}, nil, lease.Unauthenticated("this needs a token, as: Authorization: Bearer TOKEN")
	}
	hash := secret.Hash(bearer)
	token, err := board.Authenticate(r.Context(), hash)
	if err != nil {
		return engine.Caller{}, nil, err
	}
	if logged, ok := r.Context().Value(agentKey{}).(*string); ok {
		*logged = token.Agent
	}
	return engine.Caller{Agent: token.Agent, TokenHash: hash}, token.Roles, nil
}

type agentKey struct{}

// Refuse sends an error with its usual status.
func Refuse(w http.ResponseWriter, err error) {
	failure := service.Failed(err)
	if seconds := failure.Error.RetryAfterSeconds; seconds > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(seconds))
	}
	if failure.Error.Code == lease.CodeUnauthenticated {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	Send(w, failure.Error.Code.HTTPStatus(), failure)
}

// WrongMethod refuses a request whose path takes only the allowed methods.
func WrongMethod(w http.ResponseWriter, r *http.Request, allowed ...string) {
	w.Header()["Allow"] = allowed
	Send(w, http.StatusMethodNotAllowed, service.Failed(
		lease.Errorf(lease.CodeUsage, "this route takes %s, not %s", strings.Join(allowed, " or "), r.Method)))
}

// Send writes a JSON reply.
func Send(w http.ResponseWriter, status int, body any) {
	encoded, err := text.JSON(body)
	if err != nil {
		Refuse(w, err)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	// This fails only when the client has gone, and then nobody is left to tell.
	_, _ = w.Write(append(encoded, '\n'))
}
