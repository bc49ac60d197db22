package plan_test

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"acop/internal/plan"
	"acop/lease"
)

const specKitTasks = `---
description: "Tasks"
---
# Tasks: Lending
- [P] tasks touch different files
<!--
- [ ] T000 Sample
-->
## Phase 1: Setup
**Goal**: A project that builds
- [X] T001 Create the module
- [ ] T002 [P] [US1] Model loans in ` + "`src/loan.go`" + ` and/or app/[id]/page.tsx
  - [ ] Has a due date
- [ ] **T003** [P] Model books in src/book.go.
## Phase 2: Core
- [ ] T004 [P] Lend a book
- [ ] T005 [P] Return a book (depends on T004, T099)
- [ ] T006 [P] Send reminders after 3 days
- [x] T007 Write the notice
- [ ] T008 Release
## Dependencies
- T004 blocks T006 (T008 depends on nothing)
- T005 does not block T006
## Validation Checklist
- [ ] Every entity has a model
`

// readTasks reads a file at a place in a repository of its own.
func readTasks(t *testing.T, place, content string) plan.File {
	t.Helper()
	root := t.TempDir()
	path := filepath.Join(root, place)
	for _, folder := range []string{filepath.Join(root, ".git"), filepath.Dir(path)} {
		if err := os.MkdirAll(folder, 0o700); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	file, err := plan.Reader{}.ReadFolder("folder", filepath.Dir(path))
	if err != nil {
		t.Fatal(err)
	}
	return file
}

// graphOf writes each task as ID^parent<dependencies, with a ! if it is done.
func graphOf(file plan.File) string {
	var tasks []string
	for _, d := range file.Drafts {
		task := d.WorkItem.ID
		if d.WorkItem.Status == lease.Accepted {
			task += "!"
		}
		if d.Parent != "" {
			task += "^" + d.Parent
		}
		if len(d.After) > 0 {
			task += "<" + strings.Join(d.After, ",")
		}
		tasks = append(tasks, task)
	}
	return strings.ReplaceAll(strings.Join(tasks, " "), file.Prefix, "")
}

func TestMarkdownOrder(t *testing.T) {
	for name, c := range map[string]struct{ content, graph, warnings string }{
		"spec-kit": {
			specKitTasks, "T001! T002<T001 T003<T001 T004<T002,T003 T005<T002,T003,T004 T006<T002,T003,T004 T007! " +
				"T008<T007,T004,T005,T006", "dangling_dependency",
		},
		"Kiro": {
			"- [ ] 1. Store\n  - [x] 1.1 Schema\n  - [ ]* 1.2 Test\n  - [-] 1.3 Queries\n    - _Requirements: 1.2_\n" +
				"- [ ] 2. API\n- [ ] 2.1 Routes\n- [ ] 3. Jobs\n  - Write the runner\n  - [ ] 3.1 Retry\n",
			"1 1.1!^1 1.2^1<1.1 1.3^1<1.1 2 2.1^2<1.3 3<2.1 3.1<3", "",
		},
		"waves": {"- [ ] 1.1 A\n- [ ] 1.2 B\n- [ ] 2. Check\n- [ ] 3.1 C\n## Task Dependency Graph\n" +
			"```json\n{\"waves\": [{\"tasks\": [\"1.1\", \"3.1\"]}, {\"tasks\": [\"1.2\"]}]}\n```\n",
			"1.1 1.2<1.1,3.1 2<1.2 3.1", ""},
		"OpenSpec": {
			"## 1. Code\n- [ ] 1.1 A\n-[ ] 1.2 B\n## 2. Docs\n* [] 2.1 C\n```\n- [ ] 9.9 D\n```\n",
			"1.1 1.2<1.1 2.1<1.2", "",
		},
		"forward dependency": {"- [ ] 1. A\n  - _Depends on: 3_\n- [ ] 2. B\n- [ ] 3. C\n", "1<3 2<1 3", ""},
		"range": {
			"- [ ] T1 [P] A\n- [ ] T2 [P] B\n- [ ] T3 [P] C\n- [ ] T4 [P] D (after T1-T3)\n", "T1 T2 T3 T4<T1,T2,T3",
			"",
		},
		"repeated number": {"- [ ] T1 A\n- [ ] T1 B\n- [ ] T1 C\n", "T1 T1_2<T1 T1_3<T1_2", "repeated_id"},
		"finished cycle":  {"- [x] T1 A (depends on T2)\n- [x] T2 B (depends on T1)\n", "T1!<T2 T2!", "cycle"},
		"open cycle":      {"- [ ] T1 A (depends on T2)\n- [ ] T2 B (depends on T1)\n", "T1<T2 T2", "open_cycle"},
		"fenced":          {"```markdown\n- [ ] T1 A\n- [ ] T2 ~~B~~\n```\n", "T1", ""},
	} {
		t.Run(name, func(t *testing.T) {
			file := readTasks(t, "specs/x/tasks.md", c.content)
			var codes []string
			for _, warning := range file.Report.Warnings {
				codes = append(codes, warning.Code)
			}
			if got := graphOf(file); got != c.graph || strings.Join(codes, " ") != c.warnings {
				t.Errorf("got  %s %v\nwant %s [%s]", got, codes, c.graph, c.warnings)
			}
			if blocked := len(file.Drafts[len(file.Drafts)-1].Blockers) > 0; blocked != (c.warnings == "open_cycle") {
				t.Errorf("blocked is %v", blocked)
			}
		})
	}
}

func TestMarkdownDetails(t *testing.T) {
	file := readTasks(t, "specs/x/tasks.md", specKitTasks)
	d := file.Drafts[1]
	want := "- [ ] Has a due date\n\nSection: Tasks: Lending > Phase 1: Setup\n**Goal**: A project that builds\n\n" +
		"From specs/x/tasks.md."
	if !strings.HasPrefix(d.WorkItem.Summary, want) || !slices.Equal(d.Labels, []string{"US1"}) ||
		!slices.Equal(d.WorkItem.Paths, []string{"src/loan.go", "app/?id?/page.tsx"}) {
		t.Errorf("got %+v", d)
	}
	if got := fmt.Sprint(file.Report.LeftOut); !strings.Contains(got, "[line 7]") ||
		!strings.Contains(got, "[line 25]") {
		t.Errorf("left out %s", got)
	}
	saved := readTasks(t, "specs/x/tasks.md", "\ufeff"+strings.ReplaceAll(specKitTasks, "\n", " \r\n"))
	if !reflect.DeepEqual(saved.Drafts, file.Drafts) || !reflect.DeepEqual(saved.Report, file.Report) {
		t.Errorf("as Windows saves it: %+v", saved)
	}
}

func TestAPlainChecklistWaitsOnlyForPhases(t *testing.T) {
	drafts := readTasks(t, "tasks.md", "## Phase 1\n- [ ] A\n- [ ] 2 B\n## Phase 2\n- [ ] C\n").Drafts
	if len(drafts[1].After) != 0 || len(drafts[2].After) != 2 || drafts[1].WorkItem.Title != "2 B" {
		t.Errorf("got %+v", drafts)
	}
}

func TestMarkdownIDsBelongToTheFile(t *testing.T) {
	id := func(place string) string { return readTasks(t, place, "- [ ] 1.1 A\n").Drafts[0].WorkItem.ID }
	if a, b := id("specs/x/tasks.md"), id(".kiro/specs/x/tasks.md"); a == b {
		t.Errorf("two specs share %s", a)
	}
	if a, b := id("openspec/changes/x/tasks.md"), id("openspec/changes/archive/2026-01-31-x/tasks.md"); a != b {
		t.Errorf("archiving turned %s into %s", a, b)
	}
}

func TestDetectionOfMarkdown(t *testing.T) {
	if drafts := mustRead(t, "- title: A\n  summary: |\n    - [ ] step\n"); drafts[0].WorkItem.Title != "A" {
		t.Errorf("a plan with a checklist in it gave %+v", drafts)
	}
	for content, want := range map[string]string{
		"# Notes\n\nNothing to do.\n":                    "markdown (a checklist",
		`{"compilerOptions": {}}`:                        "markdown (a checklist",
		"- [ ] A\n" + strings.Repeat("> ", 1000) + "B\n": "indented by at most",
	} {
		if _, err := plan.Read("file", strings.NewReader(content)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30q: %v", content, err)
		}
	}
}
