package rest

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"acop/internal/host"
)

func TestRedirectsAndBrokenAnswers(t *testing.T) {
	store := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, strings.Repeat("x", 3*longestLog), "token:", r.Header.Get("Authorization"))
	}))
	defer store.Close()
	home := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/short" {
			w.Header().Set("Content-Length", "100")
			return
		}
		http.Redirect(w, r, store.URL, http.StatusFound)
	}))
	defer home.Close()
	client, err := New(home.URL, "Bearer mine", "")
	if err != nil {
		t.Fatal(err)
	}
	log, err := client.Log(t.Context(), "/log")
	if err != nil || len(log) != longestLog || !strings.HasSuffix(log, "token:") {
		t.Errorf("%d bytes end in %q: %v", len(log), strings.TrimLeft(log, "x"), err)
	}
	if _, err := client.Do(t.Context(), http.MethodPost, "/moved", "words", nil); err == nil {
		t.Error("a write that became a read passed for done")
	}
	if _, ok := errors.AsType[*host.UnavailableError](client.Get(t.Context(), "/short", nil)); !ok {
		t.Error("an answer that broke off is no outage")
	}
}
