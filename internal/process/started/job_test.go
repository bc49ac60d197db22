package started

import (
	"slices"
	"testing"
)

func TestNoJobGetsTheTokenThatAcopMergesWith(t *testing.T) {
	env := []string{"ACOP_HOST_TOKEN=kept-back", "GH_TOKEN=kept-back", "GITEA_SERVER_TOKEN=kept-back", "PATH=/bin"}
	for _, job := range []Job{{}, {Reviews: "api"}} {
		if got := Without(job.Environ(env), JobVariable); !slices.Equal(got, []string{"PATH=/bin"}) {
			t.Errorf("%+v gets %q", job, got)
		}
	}
}
