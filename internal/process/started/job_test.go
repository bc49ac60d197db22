package started

import (
	"slices"
	"testing"
)

func TestNoJobGetsTheTokenThatAcopMergesWith(t *testing.T) {
	env := []string{"ACOP_HOST_TOKEN=kept-back", "PATH=/bin"}
	for _, job := range []Job{{}, {Reviews: "api"}} {
		if got := job.Environ(env); slices.Contains(got, env[0]) || !slices.Contains(got, env[1]) {
			t.Errorf("%+v gets %q", job, got)
		}
	}
}
