package httpapi

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"time"

	"acop/internal/rescue"
)

// Logged writes a line for each request, and answers 500 to one that panics.
// It names the route and never the URL, which may hold a secret.
func Logged(log *slog.Logger, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		began, recorder, agent := time.Now(), &statusRecorder{ResponseWriter: w}, ""
		r = r.WithContext(context.WithValue(rescue.WithLog(r.Context(), log), agentKey{}, &agent))
		err := rescue.Run(r.Context(), func() error {
			next.ServeHTTP(recorder, r)
			return nil
		})
		if err != nil && recorder.status != 0 {
			panic(http.ErrAbortHandler) // Half a reply must not pass for a whole one.
		}
		if err != nil {
			Refuse(recorder, err)
		}
		log.Info("request", "route", r.Pattern, "status", cmp.Or(recorder.status, http.StatusOK), "agent", agent,
			"address", r.RemoteAddr, "duration_ms", time.Since(began).Milliseconds())
	})
}

type statusRecorder struct {
	http.ResponseWriter
	status int
}

func (s *statusRecorder) WriteHeader(status int) {
	s.status = status
	s.ResponseWriter.WriteHeader(status)
}

func (s *statusRecorder) Write(data []byte) (int, error) {
	s.status = cmp.Or(s.status, http.StatusOK)
	return s.ResponseWriter.Write(data)
}

func (s *statusRecorder) Unwrap() http.ResponseWriter { return s.ResponseWriter }
