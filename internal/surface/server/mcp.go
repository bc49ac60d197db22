package server

import (
	"context"
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"acop/internal/engine"
	"acop/internal/surface/httpapi"
	"acop/internal/surface/mcpserver"
	"acop/lease"
	"acop/verbs"
)

type callerKey struct{}

func (s *server) mcp() http.Handler {
	tools := mcpserver.New(s.Version, func(ctx context.Context, agent, key string) (engine.Service, error) {
		caller, known := ctx.Value(callerKey{}).(engine.Caller)
		switch {
		case !known:
			return nil, lease.Unauthenticated("this needs a token")
		case agent != "" && agent != caller.Agent:
			return nil, lease.Errorf(lease.CodeForbidden, "this token acts as %s, not as %s", caller.Agent, agent).
				Hint("leave the agent's name out")
		}
		caller.IdempotencyKey = key
		board := s.board.As(caller)
		// The worker's checkout is on another machine.
		return engine.Override(board, verbs.Complete,
			func(ctx context.Context, req verbs.CompleteRequest) (*verbs.ClaimResult, error) {
				req.ChangeUnknown = new(true)
				return verbs.Complete.Call(ctx, board, req)
			}), nil
	})
	// The SDK's own check refuses any proxy on loopback; the Origin check below covers DNS rebinding.
	transport := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return tools },
		&mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true, DisableLocalhostProtection: true})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !s.ownOrigin(r) {
			httpapi.Refuse(w, lease.Errorf(lease.CodeForbidden, "a page of another origin may not call this server"))
			return
		}
		if r.Method != http.MethodPost {
			httpapi.WrongMethod(w, r, http.MethodPost)
			return
		}
		caller, _, err := httpapi.Authenticate(r, s.board)
		if err != nil {
			httpapi.Refuse(w, err)
			return
		}
		r.Body = http.MaxBytesReader(w, r.Body, lease.MaxRecordBytes)
		transport.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), callerKey{}, caller)))
	})
}

// ownOrigin believes the Host header only where no DNS name can have been rebound to this server.
func (s *server) ownOrigin(r *http.Request) bool {
	origin := r.Header.Get("Origin")
	if origin == "" {
		return true
	}
	own, err := url.Parse(s.base(r))
	if err != nil || !strings.EqualFold(origin, own.Scheme+"://"+own.Host) {
		return false
	}
	return s.URL != "" || r.TLS != nil || own.Hostname() == "localhost" || net.ParseIP(own.Hostname()) != nil
}
