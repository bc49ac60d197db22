package httpapi_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"acop/internal/surface/httpapi"
	"acop/lease"
	"acop/verbs"
)

func TestClientMasksWhatOnlyItsMachineKnows(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile(".env", []byte("MAIL=J7J7J7K8K8K8L9\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	bodies := make(chan string, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			t.Error(err)
		}
		select {
		case bodies <- string(body):
		default:
			t.Error("the client sent the request again")
		}
		w.Header().Set("Content-Type", "application/json")
		if _, err := io.WriteString(w, `{"protocol_version": "`+lease.Version+`"}`); err != nil {
			t.Error(err)
		}
	}))
	defer server.Close()
	note := lease.Entry{WorkItemID: "api", Summary: "it sent J7J7J7K8K8K8L9"}
	if _, err := verbs.Post.Call(t.Context(), &httpapi.Client{URL: server.URL + "/"}, note); err != nil {
		t.Fatal(err)
	}
	if body := <-bodies; !strings.Contains(body, "it sent ***") {
		t.Errorf("the server got %s", body)
	}
}
