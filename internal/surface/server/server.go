// Package server puts the HTTP binding, enrolment, MCP and the pages behind one address.
package server

import (
	"context"
	_ "embed" // For llms.txt.
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"time"

	"acop/internal/admin/enroll"
	"acop/internal/engine"
	"acop/internal/surface/httpapi"
	"acop/internal/surface/web"
	"acop/lease"
)

// Options says how a server presents itself.
type Options struct {
	// URL is the address that clients use, ending in a slash. Empty means whatever a request names.
	URL string
	// BehindProxy takes a client's address from the end of X-Forwarded-For.
	BehindProxy bool `flag:"behind-proxy" help:"take clients' addresses from X-Forwarded-For"`
	TLS         bool
	Version     string
	Now         func() time.Time
	Log         *slog.Logger
	// Patience, if set, bounds how long pages and reads wait for the board's owner.
	Patience *engine.Patience
}

type server struct {
	Options
	board *engine.Board
	queue *enroll.Queue
	site  *web.Site
}

//go:embed llms.txt
var guide string

// Handler returns everything that acop serve answers.
func Handler(board *engine.Board, options Options) http.Handler {
	s := &server{Options: options, board: board, queue: enroll.NewQueue(options.Now)}
	s.site = web.New(board, s.queue, options.Now, options.TLS || strings.HasPrefix(options.URL, "https:"))
	s.site.CheckHost = s.checkHost
	s.site.Patience = options.Patience
	mux := http.NewServeMux()
	httpapi.Mount(mux, board)
	s.site.Mount(mux)
	s.mountEnrolment(mux)
	mux.Handle("/mcp", s.mcp())
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) {
		httpapi.Send(w, http.StatusOK, struct {
			engine.Reply
			Status string `json:"status"`
		}{engine.Reply{ProtocolVersion: lease.Version}, "ok"})
	})
	mux.HandleFunc("GET /llms.txt", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		_, _ = io.WriteString(w, strings.ReplaceAll(guide, "{URL}", s.base(r)))
	})
	return enrolling{loggedAndUncached(options, mux), s.queue}
}

// enrolling is a handler whose requests for access [Serve] must end when it stops.
type enrolling struct {
	http.Handler
	queue *enroll.Queue
}

func loggedAndUncached(options Options, mux *http.ServeMux) http.Handler {
	return httpapi.Logged(options.Log, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// MCP sends its reads by POST too. The engine lifts the bound for a verb that writes.
		if r.Method == http.MethodGet || r.Method == http.MethodHead || r.URL.Path == "/mcp" {
			r = r.WithContext(options.Patience.Bound(r.Context()))
		}
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		mux.ServeHTTP(w, r)
	}))
}

// base is the server's address as this request's client knows it.
func (s *server) base(r *http.Request) string {
	switch {
	case s.URL != "":
		return s.URL
	case r.TLS != nil:
		return "https://" + r.Host + "/"
	}
	return "http://" + r.Host + "/"
}

// Serve answers until ctx ends, and then lets the requests under way finish.
// patience is the longest that one of them may wait for the board's owner.
func Serve(
	ctx context.Context, listener net.Listener, handler http.Handler, patience time.Duration, log *slog.Logger,
) error {
	const transfer = httpapi.TransferTime
	s := &http.Server{
		Handler: handler, ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelWarn), MaxHeaderBytes: 64 << 10,
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: transfer, WriteTimeout: 2 * (patience + transfer),
		IdleTimeout: 2 * time.Minute,
	}
	limitConnections(s, maxConnections)
	if h, ok := handler.(enrolling); ok {
		defer h.queue.Close(context.WithoutCancel(ctx))
	}
	failed := make(chan error, 1)
	go func() { failed <- s.Serve(listener) }()
	select {
	case err := <-failed:
		return fmt.Errorf("serving: %w", err)
	case <-ctx.Done():
	}
	log.Info("stopping")
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), s.WriteTimeout)
	defer cancel()
	return s.Shutdown(grace)
}
