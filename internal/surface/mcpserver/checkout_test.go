package mcpserver_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"acop/fixtures"
)

type arguments = map[string]any

// agent is a client of acop mcp in a clone with one claimed item, whose work is committed in another worktree.
type agent struct {
	*mcp.ClientSession
	t           *testing.T
	client      *mcp.Client
	clone, tree string
	progress    chan struct{}
}

func newAgent(t *testing.T, check string) *agent {
	fixtures.Need(t, "sh")
	a := &agent{
		t: t, clone: fixtures.Clone(t, fixtures.Remote(t)), tree: filepath.Join(t.TempDir(), "my tree"),
		progress: make(chan struct{}, 99),
	}
	a.commit(a.clone, ".acop.yaml", "checks:\n  tests: "+check+"\n")
	fixtures.Acop(t, a.clone, "init")
	a.client = mcp.NewClient(&mcp.Implementation{Name: "test"}, &mcp.ClientOptions{
		ProgressNotificationHandler: func(context.Context, *mcp.ProgressNotificationClientRequest) {
			a.progress <- struct{}{}
		},
	})
	var err error
	transport := &mcp.CommandTransport{Command: fixtures.Command(t, a.clone, "mcp")}
	a.ClientSession, err = a.client.Connect(t.Context(), transport,
		&mcp.ClientSessionOptions{ProtocolVersion: "2025-06-18"})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = a.Close() })
	a.want(`"app.txt"`, "acop_create_work_item",
		arguments{"work_item_id": "app", "title": "App", "owned_paths": `["app.txt"]`, "requires": `["tests"]`})
	a.want(`"ttl_seconds":600`, "acop_claim_work_item", arguments{"requested_ttl_seconds": "600"})
	fixtures.Git(t, a.clone, "worktree", "add", "-b", "work", a.tree)
	a.commit(a.tree, "app.txt", "done")
	return a
}

func (a *agent) commit(dir, name, content string) {
	if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
		a.t.Fatal(err)
	}
	fixtures.Git(a.t, dir, "add", name)
	fixtures.Git(a.t, dir, "commit", "-m", "Write "+name)
}

func (a *agent) head() string {
	return strings.TrimSpace(fixtures.Git(a.t, a.tree, "rev-parse", "HEAD"))
}

func (a *agent) want(part, tool string, args arguments) {
	a.t.Helper()
	result, err := a.CallTool(a.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: args})
	if err != nil {
		a.t.Fatal(err)
	}
	if got := result.Content[0].(*mcp.TextContent).Text; !strings.Contains(got, part) {
		a.t.Fatalf("%s %v: got %s, want %s in it", tool, args, got, part)
	}
}

func completing(directory string) arguments {
	return arguments{"claim_id": "app", "action": "complete", "directory": directory, "push": "false"}
}

//nolint:staticcheck // Today's clients offer roots.
func TestCompleteFindsTheWorktree(t *testing.T) {
	t.Parallel()
	a := newAgent(t, "test -f app.txt")
	a.want("the work may be in", "acop_update_claim", completing(""))
	a.want("is not in a worktree", "acop_update_claim", completing(fixtures.Repo(t)))
	a.client.AddRoots(&mcp.Root{URI: "file://" + a.clone}, &mcp.Root{
		URI: "file://" + strings.ReplaceAll(a.tree, " ", "%20"),
	})
	a.want("the work may be in", "acop_update_claim", completing(""))
	a.client.RemoveRoots("file://" + a.clone)
	a.want(a.head(), "acop_update_claim", completing(""))
}

func TestACheckOutlastsItsCall(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	a := newAgent(t, "cd "+dir+"; echo run >>runs; until test -f go; do sleep 0.05; done")
	ctx, giveUp := context.WithCancel(t.Context())
	go func() {
		for range a.progress {
			if _, err := os.Stat(filepath.Join(dir, "runs")); err == nil {
				giveUp()
				return
			}
		}
	}()
	call := &mcp.CallToolParams{Name: "acop_update_claim", Arguments: completing(a.tree)}
	call.SetProgressToken("p")
	if result, err := a.CallTool(ctx, call); err == nil {
		t.Fatalf("the call ended before its check: %+v", result.StructuredContent)
	}
	a.want(`"app"`, "acop_list_work_items", arguments{"mine": "true"})
	if err := os.WriteFile(filepath.Join(dir, "go"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for range 2 {
		a.want(a.head(), "acop_update_claim", completing(a.tree))
	}
	if runs, _ := os.ReadFile(filepath.Join(dir, "runs")); string(runs) != "run\n" {
		t.Errorf("the check's runs are %q, want one", runs)
	}
}

func TestAFailedCheckRunsAgain(t *testing.T) {
	t.Parallel()
	mark := filepath.Join(t.TempDir(), "tried")
	a := newAgent(t, "test -f "+mark+" || ! touch "+mark)
	a.want("checks failed", "acop_update_claim", completing(a.tree))
	a.want(`"completion"`, "acop_update_claim", completing(a.tree))

	for tool, err := range a.Tools(t.Context(), nil) {
		if err != nil {
			t.Fatal(err)
		}
		hints := tool.Annotations
		asks := *hints.OpenWorldHint || (!hints.ReadOnlyHint && *hints.DestructiveHint)
		if asks != (tool.Name == "acop_create_work_item" || tool.Name == "acop_reject_handoff") {
			t.Errorf("%s: whether a client asks first is %v", tool.Name, asks)
		}
	}
}
