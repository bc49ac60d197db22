package admin_test

import (
	"testing"

	"acop/fixtures"
	"acop/internal/admin"
	"acop/internal/engine"
	"acop/internal/table"
)

func TestMain(m *testing.M) {
	defer fixtures.Isolate()()
	m.Run()
}

func TestASecondCloneAdoptsTheBoard(t *testing.T) {
	remote := fixtures.Remote(t)
	for _, want := range []string{"created", "adopted"} {
		result, err := table.Init(t.Context(), engine.Options{Dir: fixtures.Clone(t, remote)}, admin.InitRequest{})
		if err != nil || result.Outcome != want {
			t.Fatalf("got %+v, %v; want %s", result, err, want)
		}
		if commits := fixtures.Git(t, remote, "rev-list", "--count", result.Ref); commits != "1" {
			t.Errorf("%s: the board has %s commits, want 1", want, commits)
		}
	}
}
