package httpapi

import (
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"
	"time"

	"acop/internal/engine"
	"acop/internal/table"
	"acop/lease"
	"acop/verbs"
)

func TestBaseURL(t *testing.T) {
	const padded = " https://example.com/acop "
	for given, want := range map[string]string{
		padded: "https://example.com/acop/", "http://example.com/": "http://example.com/",
		"example.com": "", "https://ann@example.com": "", "https://example.com?a=b": "",
	} {
		if got, err := BaseURL(given); got != want || (err != nil) != (want == "") {
			t.Errorf("%q: got %q, %v; want %q", given, got, err, want)
		}
	}
}

func TestARefusalReachesTheClientWhole(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		Refuse(w, lease.Errorf(lease.CodeForbidden, "not for %s", r.Header.Get("Authorization")).Hint("ask a lead"))
	}))
	defer server.Close()
	client := &Client{URL: server.URL + "/", Token: "t", Timeout: time.Minute}
	_, err := verbs.List.Call(t.Context(), client, engine.ListRequest{})
	if !lease.HasCode(err, lease.CodeForbidden) {
		t.Fatalf("got %v, want the server's refusal", err)
	}
	if got := lease.AsError(err); got.Message != "not for Bearer t" || got.Details.Hint != "ask a lead" {
		t.Errorf("got %+v", got)
	}
}

func TestTheClientCanSendEveryRead(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		Refuse(w, lease.Errorf(lease.CodeForbidden, "it arrived"))
	}))
	defer server.Close()
	client := &Client{URL: server.URL + "/", Timeout: time.Minute}
	for _, verb := range table.Verbs {
		method, _, _ := strings.Cut(verb.Route, " ")
		if method != http.MethodGet {
			continue
		}
		err := client.query(t.Context(), "read", reflect.New(verb.Request).Elem().Interface(), &engine.Reply{})
		if !lease.HasCode(err, lease.CodeForbidden) {
			t.Errorf("%s: %v", verb.Name, err)
		}
	}
}
