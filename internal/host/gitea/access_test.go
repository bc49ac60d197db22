package gitea

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"acop/internal/host"
)

func TestAssigneeOutsideTheReadingTeamsWrites(t *testing.T) {
	for name, test := range map[string]struct {
		told   map[string]string
		writes bool
	}{
		"not in it":      {map[string]string{"/teams/1/members": "[]"}, true},
		"in it":          {map[string]string{"/teams/1/members": "[]", "/teams/1/members/ann": "{}"}, false},
		"team is hidden": {map[string]string{}, false},
	} {
		t.Run(name, func(t *testing.T) {
			test.told["/repos/team/project/assignees"] = `[{"login":"ann"}]`
			test.told["/repos/team/project/teams"] = `[{"id":1,"permission":"read"}]`
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				answer, found := test.told[strings.TrimPrefix(r.URL.Path, "/api/v1")]
				if !found {
					w.WriteHeader(http.StatusNotFound)
				}
				fmt.Fprint(w, answer)
			}))
			defer server.Close()
			client, err := New(host.Address{Site: server.URL, Repository: "team/project"})
			if err != nil {
				t.Fatal(err)
			}
			writes, err := client.CanWrite(t.Context(), "ann")
			if _, unsure := errors.AsType[*host.ForbiddenError](err); writes != test.writes || unsure == writes {
				t.Errorf("got %v, %v", writes, err)
			}
		})
	}
}
