package plan_test

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"acop/internal/plan"
	"acop/lease"
)

const fullPlan = `x-docs: &docs
  kind: Review
  path: docs/
defaults:
  priority: HIGH
  after: Set up
items:
  - Set up
  - id: 1.10
    title: 2026-01-02
    description: Why it matters
    score: 0
    paths: ["**/*.go"]
    symbol: Parser.Read
    depends_on: [Docs, 007]
    requires: [unit, {id: lint, summary: No findings}]
    for: ada
    branch: main
    repo: acop
  - <<: *docs
    title: Docs
    paths: []
    summary:
---
- id: last
  after: 2026-01-02
`

func mustRead(t *testing.T, content string) []lease.Draft {
	t.Helper()
	drafts, err := plan.Read("plan", strings.NewReader(content))
	if err != nil {
		t.Fatalf("%.200q: %v", content, err)
	}
	return drafts
}

func TestPlanFields(t *testing.T) {
	got := mustRead(t, fullPlan)
	setup, docs := got[0].WorkItem.ID, got[2].WorkItem.ID
	want := []lease.Draft{
		{
			Line: 8, After: []string{},
			Document: lease.Document{WorkItem: lease.WorkItem{ID: setup, Title: "Set up", Priority: "high"}},
		},
		{Line: 9, After: []string{docs, "007"}, HasScore: true, Document: lease.Document{
			WorkItem: lease.WorkItem{
				ID: "1.10", Title: "2026-01-02", Summary: "Why it matters", Priority: "high",
				Paths:   []string{"**/*.go"},
				Symbols: []string{"Parser.Read"}, TargetAgent: "ada", Branch: "main", Repo: "acop",
			},
			Requirements: []lease.Requirement{
				lease.NewRequirement("unit"), {ID: "lint", Kind: "check", Summary: "No findings"},
			},
		}},
		{Line: 20, After: []string{setup}, Document: lease.Document{
			WorkItem: lease.WorkItem{ID: docs, Title: "Docs", Kind: "review", Priority: "high", Paths: []string{}},
		}},
		{Line: 25, After: []string{"1.10"}, Document: lease.Document{WorkItem: lease.WorkItem{ID: "last"}}},
	}
	for i := range want {
		want[i].File = "plan"
		if !reflect.DeepEqual(got[i], want[i]) {
			t.Errorf("item %d:\n got %+v\nwant %+v", i, got[i], want[i])
		}
	}
}

func TestGeneratedIDs(t *testing.T) {
	for title, pattern := range map[string]string{
		"Fix the parser":                       `^fix-the-parser-\w{4}$`,
		"Fix the parser of very long settings": `^fix-the-parser-of-very-\w{10}$`,
		"修复":                                   `^w-\w{10}$`,
		"修复 API":                               `^api-\w{10}$`,
	} {
		alone, second := mustRead(t, "- "+title)[0], mustRead(t, "- other\n- {kind: repair, title: "+title+"}")[1]
		if id := alone.WorkItem.ID; id != second.WorkItem.ID || !regexp.MustCompile(pattern).MatchString(id) {
			t.Errorf("%s: got %s and %s, want %s", title, id, second.WorkItem.ID, pattern)
		}
	}
}

func TestAfterFindsATitleHoweverItsAccentsAreEncoded(t *testing.T) {
	const composed, decomposed = "caf\u00e9", "cafe\u0301"
	for title, after := range map[string]string{composed: decomposed, decomposed: composed} {
		got := mustRead(t, "- {id: first, title: "+title+"}\n- {id: second, after: "+after+"}")[1].After
		if !reflect.DeepEqual(got, []string{"first"}) {
			t.Errorf("title %+q: after is %+q", title, got)
		}
	}
}

func TestSpellingsOfOnePlan(t *testing.T) {
	const plain = "- é😀\n- title: b\n  after: é😀\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)
	for _, content := range []string{
		plain, utf16, "\ufeff" + plain, strings.ReplaceAll(plain, "\n", "\r\n"), "---\n" + plain + "---\n",
		"[é😀, {title: b, after: é😀}]",
		"title: é😀\n---\ntitle: b\nafter: é😀",
		"{\"items\": [\n\t\"\\u00e9\\ud83d\\ude00\", {\"title\": \"b\", \"after\": [\"é😀\"], \"id\": null}]}",
		"{\"title\": \"é😀\"}\n{\"title\": \"b\", \"after\": \"é😀\"}\n",
	} {
		got := mustRead(t, content)
		if len(got) != 2 || got[0].WorkItem.Title != "é😀" || !slices.Equal(got[1].After, []string{got[0].WorkItem.ID}) {
			t.Errorf("%q: got %+v", content, got)
		}
	}
}

type refusal struct {
	input string
	line  int
	field string
	says  string
}

func checkRefusals(t *testing.T, code lease.Code, refusals []refusal) {
	t.Helper()
	for _, want := range refusals {
		_, err := plan.Read("plan", strings.NewReader(want.input))
		got := lease.AsError(err)
		if got.Code != code || got.Details.File != "plan" || got.Details.Line != want.line ||
			got.Details.Field != want.field ||
			!strings.HasPrefix(got.Message, fmt.Sprintf("plan:%d: %s", want.line, want.field)) ||
			!strings.Contains(got.Message+got.Details.Hint, want.says) {
			t.Errorf("%.80q: got %s %q (%s); want line %d, %q, %q",
				want.input, got.Code, got.Message, got.Details.Hint, want.line, want.field, want.says)
		}
	}
}

func TestPlanRefusals(t *testing.T) {
	checkRefusals(t, lease.CodeSchemaViolation, []refusal{
		{"# empty\n", 1, "", "nothing to import"},
		{"one\ntwo", 1, "", "a dash"},
		{"itmes: [a]", 1, "itmes", `did you mean "items"`},
		{"defaults: {kind: review}", 1, "items", "required"},
		{"items: [a]\ndefaults: {id: a}", 2, "defaults", "its own"},
		{"- a\n- kind: review", 2, "title", "title or an id"},
		{"- a\n- #12 is broken", 2, "title", "#"},
		{"- a\n- Fix: the parser", 2, "Fix", `- "Fix: the parser"`},
		{"- id: a\n  priorty: low", 2, "priorty", `did you mean "priority"`},
		{"- id: a\n  priority: soon", 2, "priority", "urgent, high"},
		{"- id: a\n  score: NaN", 2, "score", "between 0 and 1"},
		{"- id: a\n  for: \"a\\nb\"", 2, "for", "control characters"},
		{"- title: a\n  id: ''", 2, "id", "empty"},
		{"- id: a\n  paths:\n  - a\n  - ../b", 4, "paths", "stay inside"},
		{"- id: a\n  paths: api/ docs/", 2, "paths", "several paths"},
		{"- id: a\n  paths: [*.go]", 2, "paths", "glob"},
		{"- id: a\n  path: a\n  paths: b", 3, "paths", "line 2"},
		{"- id: a\n  requires: [{kind: test}]", 2, "requires.id", "empty"},
		{"- id: a\n- title: b\n  id: a", 3, "id", "line 1"},
		{"- a\n- a", 2, "title", "line 1"},
		{"- {id: a, title: t}\n- {id: b, title: t}\n- id: c\n  depends_on: t", 4, "depends_on", "a or b"},
		{"- a\n- caf\xe9\n", 2, "", "UTF-8"},
		{"\ufeff- a\n- caf\xe9\n", 2, "", "UTF-8"},
		{"[\"a\",\n{\"title\": \"b\",\n\"kind\": 3}]", 3, "kind", "not one of"},
		{"[\"a\",\n\"b\"\n\"c\"]", 3, "", "not valid JSON"},
	})
}
