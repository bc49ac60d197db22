package gitlab

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"acop/internal/host"
)

// GitLab calls a request mergeable once acop's status has made a pipeline of its own, whatever CI has done.
func TestOwnStatusIsNoPipeline(t *testing.T) {
	const (
		request  = `{"iid":1,"sha":"head","state":"opened","detailed_merge_status":"mergeable"}`
		external = `{"id":9,"sha":"head","ref":"change"}`
		onMerge  = `{"id":8,"sha":"merge","ref":"refs/merge-requests/1/merge"}`
	)
	for name, test := range map[string]struct {
		pipelines, parent, job string
		want                   host.Readiness
	}{
		"before CI":           {external, "head", "success", host.Blocked},
		"CI runs":             {external + "," + onMerge, "head", "running", host.Blocked},
		"CI of an older head": {external + "," + onMerge, "older", "success", host.Blocked},
		"CI has passed":       {external + "," + onMerge, "head", "success", host.Ready},
	} {
		t.Run(name, func(t *testing.T) {
			answers := map[string]string{
				"":                            `{"only_allow_merge_if_pipeline_succeeds":true,"merge_pipelines_enabled":true}`,
				"/merge_requests":             "[" + request + "]",
				"/merge_requests/1":           request,
				"/merge_requests/1/pipelines": "[" + test.pipelines + "]",
				"/repository/commits/merge":   `{"parent_ids":["base","` + test.parent + `"]}`,

				"/repository/commits/head/statuses":  `[{"id":2,"name":"acop/gate","status":"success"}]`,
				"/repository/commits/merge/statuses": `[{"id":1,"name":"test","status":"` + test.job + `"}]`,
			}
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				fmt.Fprint(w, cmp.Or(answers[strings.TrimPrefix(r.URL.Path, "/api/v4/projects/team/project")], "{}"))
			}))
			defer server.Close()
			client, err := New(host.Address{Site: server.URL, Repository: "team/project"})
			if err != nil {
				t.Fatal(err)
			}
			found, err := client.Requests(t.Context(), []int{1})
			if err != nil || len(found) != 1 || found[0].Readiness != test.want {
				t.Errorf("got %+v, %v, want %s", found, err, test.want)
			}
			var want error
			if test.want == host.Blocked {
				want = host.ErrNotYet
			}
			err = client.Merge(t.Context(), 1, host.Merge{Head: "head", Method: host.MethodSquash})
			if !errors.Is(err, want) {
				t.Errorf("merging gives %v, want %v", err, want)
			}
		})
	}
}
