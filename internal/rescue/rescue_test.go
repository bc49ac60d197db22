package rescue

import (
	"errors"
	"io"
	"log/slog"
	"strings"
	"testing"

	"acop/internal/secret"
	"acop/lease"
)

func TestOnlyTheLogLearnsTheCauseOfAPanic(t *testing.T) {
	var log strings.Builder
	ctx := WithLog(t.Context(), slog.New(slog.NewTextHandler(&log, nil)))
	token := secret.NewToken()
	err := Run(ctx, func() error { panic("choked on " + token) })
	if !lease.HasCode(err, lease.CodeInternal) || strings.Contains(err.Error(), "choked") {
		t.Errorf("got %v, want an internal error without the cause", err)
	}
	if !strings.Contains(log.String(), "choked on") || strings.Contains(log.String(), token) {
		t.Errorf("the log must have the cause and not the token: %s", &log)
	}
	if err := Run(ctx, func() error { return io.EOF }); !errors.Is(err, io.EOF) {
		t.Errorf("got %v, want the call's own error", err)
	}
}
