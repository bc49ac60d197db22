package plan_test

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"acop/lease"
)

func TestPlansAsPeopleTypeThem(t *testing.T) {
	const first = "- id: a\n- {id: b, title: 'Two, too'}\n- id: c\n  "
	const both, paths = first + "after: [a, b]", first + "paths: [api/, '*.{c,h}']"
	for typed, meant := range map[string]string{
		first + "after: a, b":                            both,
		first + "after: 'a,b'":                           both,
		first + "after: a and b":                         both,
		first + "Depends-On:\n    a\n    b":              both,
		first + "needs:\n  - a, b":                       both,
		first + "blockedBy: Two, too":                    first + "after: [b]",
		first + "after: none":                            first + "after: []",
		first + "paths: api/,*.{c,h}":                    paths,
		first + "files:\n    api/\n    *.{c,h}":          paths,
		first + "paths: |\n    - api/\n    - *.{c,h}":    paths,
		first + "requires: unit, lint":                   first + "requires: [unit, lint]",
		first + "Priority: P0\n  type: Bug":              first + "priority: urgent\n  kind: repair",
		first + "name: Long\n    title # and a comment":  first + "title: Long title",
		"- {id: a, title: &t Fix}\n- {id: b, title: *t}": "- {id: a, title: Fix}\n- {id: b, title: Fix}",
		"name: Spring\nTasks:\n- a":                      "- a",
		"Here it is:\n```yaml\n- a\n```\nGood luck!":     "- a",
		"```json\n{\"tasks\": [\"a\"]}\n```":             "- a",
	} {
		got, want := mustRead(t, typed), mustRead(t, meant)
		for i := range min(len(got), len(want)) {
			got[i].Line = want[i].Line
		}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%q:\n got %+v\nwant %+v", typed, got, want)
		}
	}
}

func TestAmbiguousTextIsRefused(t *testing.T) {
	checkRefusals(t, lease.CodeSchemaViolation, []refusal{
		{"- id: a\n  title: Fix crash #12 in the parser", 2, "title", "as a comment"},
		{"- Close #12\n- b", 1, "title", "as a comment"},
		{"- id: a\n  title: #12 again\n  kind: repair", 2, "title", "as a comment"},
		{"- id: a\n  after: #12\n- b", 2, "after", "as a comment"},
		{"- id: a\n  summary: See #12", 2, "summary", "as a comment"},
		{"- id: a\n  title: &str is copied", 2, "", "anchor"},
		{"- id: a\n  title: !!urgent fix", 2, "title", "tag"},
		{"- id: a\n  title: ! fix", 2, "title", "tag"},
		{"- Build\n  - Test\n- Ship", 2, "title", "joins"},
		{"- Build\n  1. Test", 2, "title", "joins"},
		{"- id: a\n  paths: 'api/, docs/'", 2, "paths", "several paths"},
		{"- id: a\n- id: b\n  requires: a", 2, "requires", "use after"},
	})
}

func TestBeadsReadySet(t *testing.T) {
	var export strings.Builder
	var want []string
	for _, issue := range []struct {
		id, fields, dependency string
		ready                  bool
	}{
		{id: "open", ready: true},
		{id: "done", fields: `"status":"Done ",`},
		{id: "pin", fields: `"status":"pinned",`},
		{id: "hook", fields: `"status":"hooked",`},
		{id: "wisp", fields: `"ephemeral":true,`},
		{id: "rig", fields: `"issue_type":"rig",`},
		{id: "due", fields: `"defer_until":"2001-01-01T00:00:00Z",`, ready: true},
		{id: "later", fields: `"defer_until":"2999-01-01T00:00:00Z",`},
		{id: "later.1", dependency: "parent-child later"},
		{id: "after-done", dependency: "blocks done", ready: true},
		{id: "after-pin", dependency: "blocks pin", ready: true},
		{id: "after-wisp", dependency: "blocks wisp"},
		{id: "fallback", dependency: "conditional-blocks open"},
		{id: "typed", dependency: "Blocks open"},
		{id: "related", dependency: "related open", ready: true},
		{id: "held", dependency: "blocks open"},
		{id: "held.1", dependency: "parent-child held"},
		{id: "held.1.1", dependency: "parent-child held.1"},
		{id: "closed", fields: `"status":"closed",`, dependency: "blocks open"},
		{id: "closed.1", dependency: "parent-child closed", ready: true},
		{id: "fan"},
		{id: "fan.1", dependency: "parent-child fan", ready: true},
		{id: "fan.2", fields: `"status":"closed",`, dependency: "parent-child fan"},
		{id: "all", dependency: "waits-for fan all-children"},
		{id: "any", dependency: "waits-for fan any-children", ready: true},
		{id: "childless", dependency: "waits-for open", ready: true},
		{id: "egg", dependency: "blocks hen"},
		{id: "hen", dependency: "blocks egg"},
		{id: "knot", dependency: "blocks knot.1"},
		{id: "knot.1", dependency: "parent-child knot"},
	} {
		dependency := ""
		if words := append(strings.Fields(issue.dependency), ""); len(words) > 1 {
			dependency = fmt.Sprintf(`{"type":%q,"depends_on_id":%q,"metadata":"{\"gate\":\"%s\"}"}`,
				words[0], words[1], words[2])
		}
		fmt.Fprintf(&export, `{"_type":"issue","id":%q,%s"dependencies":[%s]}`+"\n", issue.id, issue.fields, dependency)
		if issue.ready {
			want = append(want, issue.id)
		}
	}
	var got []string
	drafts := mustRead(t, "```jsonl\n"+export.String()+"```\n")
	for _, d := range drafts {
		isEpic := slices.ContainsFunc(drafts, func(child lease.Draft) bool { return child.Parent == d.WorkItem.ID })
		waits := slices.ContainsFunc(d.After, func(id string) bool { return id != "done" })
		if d.WorkItem.Status == lease.Ready && len(d.Blockers) == 0 && !waits && !isEpic {
			got = append(got, d.WorkItem.ID)
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("ready:\n got %v\nwant %v", got, want)
	}
}
