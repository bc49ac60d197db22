package plan_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"acop/internal/plan"
	"acop/lease"
)

// titlesOf writes each task as its title, a ! if it is done or a ? if it is held, and what it waits for.
func titlesOf(file plan.File) string {
	titles := map[string]string{}
	for _, d := range file.Drafts {
		titles[d.WorkItem.ID] = d.WorkItem.Title
	}
	var tasks []string
	for _, d := range file.Drafts {
		task := d.WorkItem.Title + map[lease.Status]string{lease.Accepted: "!", lease.RequiresAttention: "?"}[d.WorkItem.Status]
		for _, id := range d.After {
			task += "<" + titles[id]
		}
		tasks = append(tasks, task)
	}
	return strings.Join(tasks, " ")
}

func TestShapesOfMarkdownPlans(t *testing.T) {
	for name, c := range map[string]struct{ content, want string }{
		"steps":               {"# P\n### Task 1: A\n- [x] **Step 1**\n### Task 2: B\n- [x] Step 1\n- [ ] Step 2\n", "A! B<A"},
		"no boxes":            {"## Task 1 - A ✅\n## Task 2 - B\nStatus: blocked\n## Task 3 - C\n", "A! B?<A C<B"},
		"final checks":        {"## Task 1: A\n## Task 2: B\n## Verification\n- [ ] Green\n", "A B<A"},
		"overview":            {"- [x] Task 1: A\n- [ ] Task 2: B\n## Task 1: A\n## Task 2: B\n", "A! B<A"},
		"bold":                {"## Work\nSo:\n\n**Task 1: A**\n- [ ] x\n\n**Task 2: B**\n- [ ] y\n", "A B<A"},
		"grouping":            {"## Task 1: G\n- [ ] 1.1 A\n- [ ] 1.2 B\n", "A B<A"},
		"named by none":       {"## A\n- [ ] Step 1: x\n- [ ] Step 2: y\n## B\n- [ ] Step 1: x\n", "A B<A"},
		"phases":              {"## Phase 1: A\nx\n## Phase 2: B\ny\n## Success criteria\n- [ ] Fast\n", "A B<A"},
		"numbered":            {"## Context\nx\n## Implementation steps\n### 1. A\n### 2. B\n", "A B<A"},
		"stories":             {"### US-001: A\n**Acceptance Criteria:**\n- [ ] x\n### US-002: B\n- [ ] y\n", "A B<A"},
		"legend":              {"- [ ] Not started\n- [~] In progress\n- [x] Done\n\n## Work\n- [ ] A\n", "A"},
		"criteria":            {"# P\n## Success Criteria\n- [ ] x\n## Search criteria\n- [ ] A\n", "A"},
		"own criteria":        {"- [ ] A\n\nDone when:\n- [ ] x\n\n- [ ] B\n", "A B"},
		"stray space":         {"- [ ] T1 A\n - [ ] T2 B\n- [ ] T3 C\n  - [ ] T4 D\n", "A B<A C<B D<C"},
		"round marker":        {"- [ ] 1.1 (P) A\n- [ ] 1.2 (P) B\n", "A B"},
		"overlap":             {"- [ ] T1 A\n- [ ] T2 B\n- [ ] T3 C\n## Dependencies\nT1-T3 -> T2-T3\n", "A B<A C<B"},
		"colours":             {"## Task 1: A\n\x1b[1m## Task 2: B\x1b[0m\n## \x1b[32mTask 3\x1b[0m: C\n", "A B<A C<B"},
		"sign as a subject":   {"## Task 1: Show a ✅ on success\n", "Show a ✅ on success"},
		"box as a subject":    {"## Task 1: Render [x] boxes\n", "Render [x] boxes"},
		"word as a subject":   {"## Task 1: Set it to DONE\n", "Set it to DONE"},
		"status as a subject": {"## Task 1: Order status: completed\n", "Order status: completed"},
		"not done":            {"## Task 1: A - NOT DONE\n", "A - NOT DONE"},
		"sign with a remark":  {"## Task 1: A ✅ (May)\n## Task 2: ✅ B\n## Task 3 (done): C\n", "A (May)! B!<A (May) C!<B"},
		"signs in front":      {"## [DONE] Task 1: A\n## [x] Task 2: B\n## [ ] Task 3: C\n## Task 4: D\n", "A! B!<A C<B D<C"},
		"called off":          {"## Task 1: ~~A~~\n## Task 2: B (cancelled)\n", "B (cancelled)?"},
		"dated status":        {"## Task 1: A\nStatus: Completed 2026-01-01\n## Task 2: B\nStatus: Skipped\n", "A! B?<A"},
		"choice of status":    {"## Task 1: A\nStatus: ⬜ todo | ✅ done\n", "A"},
		"status of another":   {"## Task 1: A\nExpected:\n- Status: completed\n", "A"},
		"met prerequisite":    {"## Task 1: A\nPrerequisites:\n- [x] Approved\n", "A"},
		"table":               {"| Task | Status |\n|-|-|\n| 1 | ✅ |\n| Task 2 | Todo |\n\n## Task 1: A\n## Task 2: B\n", "A! B<A"},
		"without a number":    {"## Task 1: A\n## Tasks 2-3: B\n## Final task: C\n## Task list\nx\n", "A B<A C<B"},
		"deferred":            {"## Task 1: A\n## Deferred\n### UI\n#### Task 2: B\n", "A B?<A"},
		"denial":              {"## Task 1: A\nIt never requires Task 2.\n## Task 2: B\n", "A B<A"},
		"Cursor": {
			"---\nname: x\ntodos:\n  - id: a\n    content: A\n    status: completed\n  - id: b\n    content: B\n---\n# X\n",
			"A! B<A",
		},
	} {
		if got := titlesOf(readTasks(t, "tasks.md", c.content)); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestUnclearMarkdownIsRefused(t *testing.T) {
	for content, want := range map[string]string{
		"## Task 1: A\n## Extras\n- [ ] B\n":                "plan.md:3: ",
		"## Phase 1\n- [ ] A\n## Phase 2\nBuild B.\n":       "plan.md:3: ",
		"## Phase 1\nx\n## Phase 1\ny\n":                    "plan.md:1: ",
		"## Task 1: A\n```\ncode\n## Task 2: B\n```\n":      "plan.md:4: ",
		"- [ ] A\n```\ncode\n- [ ] B\n":                     "plan.md:4: ",
		"## Phase 1\n```\n## Phase 2\n```\n":                "plan.md:3: ",
		"## Phase 1\n### Task 1: A\n## Phase 2\nBuild B.\n": "plan.md:3: ",
		"## Stage 2\nx\n## Stage 1\ny\n":                    "plan.md:3: ",
		"## Idea\nMake it faster.\n":                        "no tasks",
	} {
		_, err := plan.Read("plan.md", strings.NewReader(content))
		if err == nil || !strings.Contains(err.Error(), want) ||
			!strings.Contains(lease.AsError(err).Details.Hint, "acop plan --revise") {
			t.Errorf("%q: %v", content, err)
		}
	}
}

func TestATaskKeepsAllOfItsText(t *testing.T) {
	long := strings.Repeat("word ", 20_000) + "end"
	for _, start := range []string{"- [ ] T1 A", "## Task 1: A\n### Details"} {
		next := strings.NewReplacer("1", "2", "A", "B").Replace(start)
		drafts := readTasks(t, "tasks.md", start+"\n\n```sh\n# code\n```\n\n"+long+"\n\n"+next+"\n").Drafts
		if got := drafts[0].WorkItem.Summary; !strings.Contains(got, "# code\n```\n\n"+long) {
			t.Errorf("%q has %.80q", start, got)
		}
		if strings.Contains(drafts[1].WorkItem.Summary, "word") {
			t.Errorf("the text of %q got into the next task", start)
		}
	}
}

func TestOnlyThePlansOwnDocumentsGoWithIt(t *testing.T) {
	file := readTasks(t, "specs/x/tasks.md", "See docs/design.md and ../../../spec.md.\n\n- [ ] A\n")
	root := filepath.Dir(filepath.Dir(file.Folder()))
	for _, name := range []string{
		"specs/x/spec.md", "specs/x/contracts/api.yaml", "specs/x/notes.md", "specs/x/secrets.md", "specs/x/key.pem",
		"docs/design.md", "docs/other.md", "../spec.md",
	} {
		if err := os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(filepath.Join(root, name), []byte("text"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.Symlink("key.pem", filepath.Join(root, "specs/x/plan.md")); err != nil {
		t.Skip("no links:", err)
	}
	warnings, err := file.AttachDocuments(root, func([]string) ([]string, error) {
		return []string{"specs/x/notes.md"}, nil
	})
	var got []string
	for _, document := range file.Drafts[0].Beside {
		got = append(got, document.Path)
	}
	want := []string{"", "specs/x/contracts/api.yaml", "specs/x/spec.md", "docs/design.md"}
	if err != nil || len(warnings) != 2 || !slices.Equal(got, want) {
		t.Errorf("got %q, %q, %v", got, warnings, err)
	}
}
