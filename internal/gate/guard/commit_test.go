package guard

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"acop/fixtures"
	"acop/internal/admin"
	"acop/internal/engine"
	"acop/internal/table"
	"acop/lease"
	"acop/verbs"
)

func TestMain(m *testing.M) {
	defer fixtures.Isolate()()
	m.Run()
}

func TestOnlyTheHolderCommitsUnderAClaim(t *testing.T) {
	must := func(_ any, err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	ctx, dir := t.Context(), fixtures.Repo(t)
	options := engine.Options{Dir: dir, Agent: "ann"}
	must(table.Init(ctx, options, admin.InitRequest{}))
	ann, err := table.Open(ctx, options)
	must(ann, err)
	defer ann.Close()
	must(
		verbs.Create.Call(
			ctx,
			ann,
			lease.Draft{
				Document: lease.Document{WorkItem: lease.WorkItem{ID: "api", Title: "API", Paths: []string{"api.go"}}},
			},
		),
	)
	must(verbs.Claim.Call(ctx, ann, verbs.ClaimRequest{ID: "api"}))
	must(nil, os.WriteFile(filepath.Join(dir, "api.go"), nil, 0o600))
	fixtures.Git(t, dir, "add", "api.go")

	repo := ann.Repo()
	must(Guard{Board: ann, Repo: repo}.Commit(ctx))
	_, err = Guard{Board: ann.As(engine.Caller{Agent: "bob"}), Repo: repo}.Commit(ctx)
	if err == nil || !strings.Contains(err.Error(), "api.go") || !strings.Contains(err.Error(), "ann") {
		t.Errorf("got %v, want a refusal that names the file and its holder", err)
	}
}
