package plan_test

import (
	"slices"
	"strings"
	"testing"

	"acop/internal/plan"
)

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
