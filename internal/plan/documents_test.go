package plan_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"acop/internal/plan"
	"acop/lease"
)

// document is three lines long.
func document(id string) string {
	return fmt.Sprintf(`{"protocol_version":"acop/1.0","work_item":{"work_item_id":%q,"protocol_version":"acop/1.0",
"work_kind":"implement","created_at_utc":"2026-01-02T03:04:05Z","producer":"ada","status":"ready",
"priority":"low","actionability_score":0,"title":"documents","owned_paths":["api/"],"owned_symbols":[]}}`, id)
}

func oneLine(s string) string { return strings.ReplaceAll(s, "\n", "") + "\n" }

func TestDocumentContainers(t *testing.T) {
	a, b := document("a"), document("b")
	for content, want := range map[string][]int{
		"\n" + a:                       {2},
		"[" + a + ",\n" + b + "]":      {1, 4},
		oneLine(a) + "\n" + oneLine(b): {1, 3},
		`{"protocol_version":"acop/1.0","stale":true,"warnings":["["],` + "\n\"documents\":[\n" + a + "," + b +
			"]}": {3, 5},
		`{"protocol_version":"acop/1.0","documents":[]}`: nil,
		"[]": nil,
	} {
		var lines []int
		for _, d := range mustRead(t, content) {
			lines = append(lines, d.Line)
			if !d.HasScore || d.File != "plan" || d.WorkItem.Symbols == nil || d.WorkItem.Participants != nil ||
				d.WorkItem.Priority != "low" {
				t.Errorf("%q: got %+v", content, d)
			}
		}
		if !slices.Equal(lines, want) {
			t.Errorf("%q: items at lines %v, want %v", content, lines, want)
		}
	}
}

// second returns a list whose second document, on lines 4 to 6, has one change.
func second(old, replacement string) string {
	return "[" + document("a") + ",\n" + strings.Replace(document("b"), old, replacement, 1) + "]"
}

func TestDocumentRefusals(t *testing.T) {
	checkRefusals(t, lease.CodeSchemaViolation, []refusal{
		{second(`"b"`, `""`), 4, "work_item.work_item_id", "empty"},
		{second(`"b"`, `"a"`), 4, "work_item.work_item_id", "line 1"},
		{second(`"acop/1.0"`, `""`), 4, "protocol_version", "required"},
		{second(`"producer":"ada",`, ``), 4, "work_item.producer", "required"},
		{second(`"low"`, `"Low"`), 6, "work_item.priority", "not one of"},
		{second(`"low"`, `""`), 6, "work_item.priority", "not one of"},
		{second(`:0,`, `:2,`), 6, "work_item.actionability_score", "between"},
		{second(`"api/"`, "\"api/\",\n\"/etc\""), 7, "work_item.owned_paths[1]", "relative"},
		{second(`"title"`, `"titel"`), 6, "work_item.titel", `"title"`},
		{
			second(`}}`,
				`},"blackboard_entries":[{"entry_id":"e","work_item_id":"b","author_agent_uid":"ada","status":"active",
			"entry_kind":"joke","created_at_utc":"2026-01-02T03:04:05Z"}]}`), 7, "blackboard_entries[0].entry_kind",
			"not one of",
		},
		{oneLine(document("a")) + `{"protocol_version":`, 2, "", "ends too soon"},
		{`{"protocol_version":"acop/1.0","documents":null}`, 1, "documents", "list"},
	})
	checkRefusals(t, lease.CodeUnsupportedVersion, []refusal{
		{`{"new":1,"protocol_version":"acop/2.0"}`, 1, "protocol_version", "acop/1.0"},
		{`{"new":1,"protocol_version":"acop/2.0","documents":[]}`, 1, "protocol_version", "acop/1.0"},
		{
			"{\"work_item\":1}\n{\"work_item\":{\n\"protocol_version\":\"acop/2.0\"}}", 3, "work_item.protocol_version",
			"acop/1.0",
		},
	})
}

func TestReadOne(t *testing.T) {
	if got, err := plan.ReadOne("one", strings.NewReader(document("a"))); err != nil || got.WorkItem.ID != "a" ||
		got.File != "one" {
		t.Errorf("got %+v, %v", got, err)
	}
	for _, content := range []string{"- a", `{"title":"a"}`, "[]", document("a") + document("b")} {
		if _, err := plan.ReadOne("one", strings.NewReader(content)); !strings.Contains(lease.AsError(err).Details.Hint,
			"acop import") {
			t.Errorf("%q: got %v", content, err)
		}
	}
}
