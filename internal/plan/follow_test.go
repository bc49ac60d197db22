package plan_test

import (
	"slices"
	"strings"
	"testing"

	"acop/internal/plan"
	"acop/lease"
)

func TestAnotherTaskUnderAFinishedNumberIsNewWork(t *testing.T) {
	var board []lease.WorkItem
	for _, d := range readTasks(t, "x/tasks.md", "- [x] T001 Add login\n- [x] T002 Docs\n").Drafts {
		board = append(board, d.WorkItem)
	}
	follow := func() []lease.Draft {
		file := readTasks(t, "x/tasks.md", "- [ ] T001 Add the login page\n- [ ] T002 Add rate limiting\n")
		file.Follow(board)
		return file.Drafts
	}
	first := follow()
	if first[0].WorkItem.ID != board[0].ID || first[1].WorkItem.ID == board[1].ID {
		t.Fatalf("got %+v", first)
	}
	board = append(board, first[1].WorkItem)
	if again := follow()[1].WorkItem.ID; again != board[2].ID {
		t.Errorf("a repeat turned %s into %s", board[2].ID, again)
	}
}

func TestOpenItemsThatLeftTheFileAreNamed(t *testing.T) {
	file := readTasks(t, "x/tasks.md", "- [ ] T001 A\n")
	p := file.Prefix
	file.Follow([]lease.WorkItem{
		{ID: p + "T001", Title: "A", Status: lease.Superseded},
		{ID: p + "T001-r2", Title: "A", Status: lease.Ready},
		{ID: p + "T002", Title: "B", Status: lease.Ready},
		{ID: p + "T003", Title: "C", Status: lease.Accepted},
	})
	if got := file.Report.Warnings; len(got) != 1 || !slices.Equal(got[0].Subjects, []string{p + "T002"}) {
		t.Errorf("got %+v", got)
	}
}

func TestAWrittenDependencyStartsItsSentence(t *testing.T) {
	for body, want := range map[string]bool{
		"No longer blocked by #2": false, "Not urgent. Blocked by #2": true, `Text\n- **Depends on** #2`: true,
	} {
		file, err := plan.Detect.Read("f", strings.NewReader(
			`[{"number":1,"title":"a","state":"OPEN","body":"`+body+`"},{"number":2,"title":"b","state":"OPEN"}]`))
		if err != nil {
			t.Fatal(err)
		}
		reported := slices.ContainsFunc(file.Report.Mapped, func(r plan.Remark) bool {
			return r.Code == "written_dependency"
		})
		if waits := len(file.Drafts[0].After) == 1; waits != want || reported != want {
			t.Errorf("%q: waits %v, reported %v", body, waits, reported)
		}
	}
}

func TestAManifestIsNoPlan(t *testing.T) {
	if _, err := plan.Read("package.json", strings.NewReader(`{"name": "package"}`)); err == nil {
		t.Error("it was imported")
	}
}
