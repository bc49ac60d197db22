package server_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"acop/fixtures"
)

func TestConformance(t *testing.T) {
	t.Parallel()
	suite := fixtures.LoadConformance(t)
	if got := len(suite.Names()); got != 18 {
		t.Errorf("the specification has 18 fixtures, but %d were loaded", got)
	}
	suite.RunAll(t, func(t *testing.T) fixtures.Server {
		return serve(t, fixtures.Clone(t, fixtures.Remote(t))).Server
	})
}

func TestConformanceUnderABaseURL(t *testing.T) {
	t.Parallel()
	suite := fixtures.LoadConformance(t)
	server := serve(t, fixtures.Repo(t)).Server
	listener := httptest.NewServer(http.StripPrefix("/acop", server.Handler))
	defer listener.Close()
	server.Handler, server.BaseURL = nil, listener.URL+"/acop/"
	if err := suite.Run(t.Context(), "accept-handoff.success", server); err != nil {
		t.Error(err)
	}
}

func TestConformanceCatchesALeaseThatNeverEnds(t *testing.T) {
	t.Parallel()
	suite := fixtures.LoadConformance(t)
	server := serve(t, fixtures.Repo(t)).Server
	server.Advance = func(time.Duration) {}
	if err := suite.Run(t.Context(), "claim-renew.expired", server); err == nil ||
		!strings.Contains(err.Error(), "status is 200, want 409") {
		t.Errorf("got %v", err)
	}
}
