package plan_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"acop/lease"
)

func numbered(count int, format string) string {
	var text strings.Builder
	for n := range count {
		fmt.Fprintf(&text, format, n)
	}
	return text.String()
}

// Each plan is several pieces long, and says the same as a JSON plan, which is never cut.
func TestLongPlans(t *testing.T) {
	const (
		count    = 4000
		item     = "- title: Port module %d\n  summary: a - b\n  after: Port module 0\n"
		full     = item + "  priority: high\n"
		defaults = "defaults: {priority: high}\n"
	)
	indented := "  " + strings.ReplaceAll(strings.TrimSuffix(item, "\n"), "\n", "\n  ") + "\n"
	want := mustRead(t,
		numbered(count, `{"title":"Port module %d","summary":"a - b","after":"Port module 0","priority":"high"}`))
	for name, content := range map[string]string{
		"a list":         numbered(count, full),
		"CRLF":           strings.ReplaceAll(numbered(count, full), "\n", "\r\n"),
		"defaults first": defaults + "items: # all\n" + numbered(count, indented),
		"defaults last":  "items:\n" + numbered(count, item) + defaults,
		"JSON, defaults last": `{"items":[` + numbered(count,
			`{"title":"Port module %d","summary":"a - b","after":"Port module 0"},`) + `"x"],"defaults":{"priority":"high"}}`,
		"an indented root": "  " + defaults + "  \"items\":\n" + numbered(count, indented),
		"a directive":      "%YAML 1.1\n---\n" + numbered(count, full),
		"a document each":  numbered(count, "---\n"+full),
		"other lists": "x-before:\n" + numbered(count, item) + "items:\n" + numbered(count,
			full) + "x-after:\n" + numbered(count, item),
		"a merge key":            "x-base: &base {priority: high}\nitems:\n" + numbered(count, item+"  <<: *base\n"),
		"an anchor set again":    "x-a: [&p low, &p high]\nitems:\n" + numbered(count, item+"  priority: *p\n"),
		"an anchor on the list":  "items: &all\n" + numbered(count, full),
		"a dash inside a quote":  numbered(count, strings.Replace(full, "a - b", "\"a\n- b\"", 1)),
		"a dash inside a scalar": numbered(count, strings.Replace(full, "a - b", ">\n    a\n    - b", 1)),
	} {
		t.Run(name, func(t *testing.T) {
			got := mustRead(t, content)
			if strings.HasPrefix(name, "JSON") {
				got = got[:len(got)-1]
			}
			if len(got) != count {
				t.Fatalf("read %d items", len(got))
			}
			for i := range got {
				got[i].Line = want[i].Line
				if !reflect.DeepEqual(got[i], want[i]) {
					t.Fatalf("item %d is %+v, want %+v", i, got[i], want[i])
				}
			}
		})
	}
}

func TestErrorsLateInALongPlan(t *testing.T) {
	const count = 10_000
	items := numbered(count, "- Port module %d\n")
	checkRefusals(t, lease.CodeSchemaViolation, []refusal{
		{items + "- id: a\n  priority: soon\n", count + 2, "priority", "soon"},
		{"items:\n" + items + "- title: a: b\n", count + 2, "title", "not valid YAML"},
		{
			"x-p: &p high\nitems:\n" + items + "- {id: a, priority: *p}\n- {id: b, priority: *q}\n", count + 4, "",
			"unknown anchor",
		},
		{"defaults:\nitems:\n" + items + "defaults:\n", count + 3, "defaults", "given twice"},
		{"items:\n" + items + "items:\n" + items, count + 2, "items", "given twice"},
		{items + "- Port module 0\n", count + 1, "title", "at line 1"},
	})
}

func TestDefaultsEndWithTheirDocument(t *testing.T) {
	drafts := mustRead(t, "defaults: {kind: review}\nitems:\n"+numbered(10_000,
		"- First %d\n")+"---\nitems:\n"+numbered(10_000, "- Second %d\n"))
	for _, d := range drafts {
		if (d.WorkItem.Kind == "review") != strings.HasPrefix(d.WorkItem.Title, "First") {
			t.Fatalf("%s has kind %q", d.WorkItem.Title, d.WorkItem.Kind)
		}
	}
}
