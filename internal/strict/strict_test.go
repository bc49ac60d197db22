package strict_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"acop/internal/strict"
	"acop/lease"
)

type header struct {
	Name string `json:"name"`
}

type part struct {
	ID    string   `json:"id"`
	Paths []string `json:"owned_paths,omitzero"`
}

type sample struct {
	header
	Count  int8              `json:"count,omitempty"`
	Score  *float64          `json:"score,omitempty"`
	On     bool              `json:"on,omitempty"`
	At     time.Time         `json:"at,omitzero"`
	Parts  []part            `json:"parts,omitzero"`
	Checks map[string]string `json:"checks,omitzero"`
	Extra  json.RawMessage   `json:"extra,omitzero"`
	Hidden string            `json:"-"`
}

const (
	fullJSON = `{"name":"é","count":6e1,"score":0,"on":true,"at":"2026-01-02t03:04:05z",
		"parts":[{"id":"a","owned_paths":[]},{"id":"b","owned_paths":[]}],"checks":{"unit":"go test"},"extra":{"a":[null,1]}}`
	fullYAML = `name: é
count: 60
score: 0.0
on: true
at: 2026-01-02T03:04:05Z
parts: [&first {id: a, owned_paths: []}, {<<: *first, id: b}]
checks: {unit: go test}
extra: {a: [~, 1]}
`
)

func TestBothFormatsFillEveryKindOfField(t *testing.T) {
	want := sample{
		header: header{"é"}, Count: 60, Score: new(0.0), On: true, At: time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC),
		Parts: []part{{"a", []string{}}, {"b", []string{}}}, Checks: map[string]string{"unit": "go test"},
		Extra: json.RawMessage(`{"a":[null,1]}`), Hidden: "kept",
	}
	fromJSON, fromYAML := sample{Hidden: "kept"}, sample{Hidden: "kept"}
	if err := strict.JSON([]byte(fullJSON), &fromJSON); err != nil || !reflect.DeepEqual(fromJSON, want) {
		t.Errorf("JSON: %+v, %v", fromJSON, err)
	}
	if err := strict.YAML([]byte(fullYAML), &fromYAML); err != nil || !reflect.DeepEqual(fromYAML, want) {
		t.Errorf("YAML: %+v, %v", fromYAML, err)
	}
}

type refusal struct {
	input, field string
	line         int
	says         string
}

func checkRefusals(t *testing.T, decode func([]byte, any) error, refusals []refusal) {
	t.Helper()
	for _, want := range refusals {
		got := lease.AsError(decode([]byte(want.input), new(sample)))
		if got.Code != lease.CodeSchemaViolation || got.Details.Field != want.field || got.Details.Line != want.line ||
			!strings.Contains(got.Message+got.Details.Hint, want.says) {
			t.Errorf("%.80q: got %q at line %d (%s); want %q, line %d, %q",
				want.input, got.Message, got.Details.Line, got.Details.Hint, want.field, want.line, want.says)
		}
	}
}

func TestJSONRefusals(t *testing.T) {
	checkRefusals(t, strict.JSON, []refusal{
		{``, "", 1, "ends too soon"},
		{`null`, "", 1, "must be an object, not null"},
		{`{}`, "name", 1, "is required"},
		{"{\"name\":\"a\"}\n{}", "", 2, "more text"},
		{"{\n\"Name\":1}", "Name", 2, `did you mean "name"`},
		{`{"cuont":1}`, "cuont", 1, `did you mean "count"`},
		{`{"Hidden":1}`, "Hidden", 1, "the fields are name, count"},
		{"{\"name\":\"a\",\n\"name\":\"a\"}", "name", 2, "twice"},
		{`{"checks":{"a":"","a":""}}`, "checks.a", 1, "twice"},
		{`{"score":null}`, "score", 1, "not null"},
		{`{"count":1.5}`, "count", 1, "whole number"},
		{`{"count":128}`, "count", 1, "out of range"},
		{`{"score":1e999}`, "score", 1, "out of range"},
		{`{"on":"true"}`, "on", 1, "true or false"},
		{`{"at":"today"}`, "at", 1, "not a time"},
		{`{"at":null}`, "at", 1, "not a time"},
		{"{\"parts\":[\n{\n}]}", "parts[0].id", 2, "is required"},
		{`{"parts":[{"paths":[]}]}`, "parts[0].paths", 1, `"owned_paths"`},
		{"{\"parts\":[{\"owned_paths\":[\"a\",\n2]}]}", "parts[0].owned_paths[1]", 2, "must be a string"},
		{"{\n\"name\":\"\xff\"}", "name", 2, "invalid UTF-8"},
		{"{\"name\":\"a\"\n\"on\":true}", "", 2, "not valid JSON"},
	})
}

func TestYAMLRefusals(t *testing.T) {
	long := "name: a\nparts:\n" + strings.Repeat("  - id: a\n", 1000)
	checkRefusals(t, strict.YAML, []refusal{
		{"# nothing\n", "name", 1, "is required"},
		{"\nname: 12", "name", 2, "in quotes"},
		{"name: a\nchecks:\n", "checks", 2, "not null"},
		{"name: a\n\nname: b", "name", 3, "twice"},
		{"name: a\nparts:\n- id: a\n  owned_paths:\n  - x\n  - [y]", "parts[0].owned_paths[1]", 6, "not a list"},
		{"name: a\n---\nname: b", "", 3, "second YAML document"},
		{"on: true\nname: caf\xe9\n", "", 2, "UTF-8"},
		{"name: a\nextra: &x [*x]", "extra", 2, "inside the value"},
		{"name: !important fix", "name", 1, "tag"},
		{"name: a\nextra: *.go\non: true", "extra", 2, "glob"},
		{"name: a\nextra: *_test\non: true", "extra", 2, "glob"},
		{"on: true\nname: Fix: it\n", "name", 2, "has a colon"},
		{"checks:\n  a: b\n\tc: d\n", "c", 3, "tabs"},
		{"on: true\nname: \"a\nextra: 1\ncount: 1\n", "name", 2, "close the quote"},
		{"on: true\nextra: [a, b\nname: a\n", "extra", 2, "close the quote"},
		{"```yaml\nname: a\n```\n", "", 1, "Markdown"},
		{"// generated\n{\n\"name\": \"a\"}", "", 1, "comment"},
		{"name: a\nextra:\n- id:\u00a0a\n", "extra", 3, "no-break space"},
		{"name:\u00a0a\non: true\n", "", 1, "no-break space"},
		{long + "  - [WIP] fix\n" + long, "", 1003, "starts with punctuation"},
		{long + " - id: a\n" + long, "id", 1003, "indentation"},
	})
}

func TestAliasBombIsRefused(t *testing.T) {
	bomb := "name: a\nextra:\n- &n0 [x, x]\n"
	for i := 1; i < 80; i++ {
		bomb += fmt.Sprintf("- &n%d [*n%d, *n%[2]d]\n", i, i-1)
	}
	if err := strict.YAML([]byte(bomb), new(sample)); !lease.HasCode(err, lease.CodeLimit) {
		t.Errorf("got %v", err)
	}
}

func FuzzJSON(f *testing.F) {
	f.Add([]byte(fullJSON))
	f.Add([]byte(`{"name":"\ud83d\ude00","parts":[{"id":1}],}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		var got, standard sample
		if err := strict.JSON(data, &got); err != nil {
			checkLocated(t, err)
		} else if json.Unmarshal(data, &standard) == nil && !reflect.DeepEqual(got, standard) {
			t.Errorf("got %+v, but encoding/json reads %+v", got, standard)
		}
	})
}

func FuzzYAML(f *testing.F) {
	f.Add([]byte(fullYAML))
	f.Add([]byte("name: &a [*a]\n---\n\t- *.go"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if err := strict.YAML(data, new(sample)); err != nil {
			checkLocated(t, err)
		}
	})
}

func checkLocated(t *testing.T, err error) {
	t.Helper()
	if got := lease.AsError(err); got.Code.ExitStatus() != 2 || got.Details.Line < 1 {
		t.Errorf("not a located refusal: %+v", *got)
	}
}

func TestLargeYAMLIsRefused(t *testing.T) {
	if err := strict.YAML([]byte(strings.Repeat("#", lease.MaxRecordBytes+1)), &struct{}{}); !lease.HasCode(err,
		lease.CodeLimit) {
		t.Errorf("got %v", err)
	}
}

func TestYAMLListsAsPeopleTypeThem(t *testing.T) {
	for _, typed := range []string{"a/, b/", "\n    a/\n    b/", "[a/, b/]"} {
		var got sample
		err := strict.YAML([]byte("name: a\nparts:\n- id: a\n  owned_paths: "+typed), &got)
		if err != nil || !reflect.DeepEqual(got.Parts[0].Paths, []string{"a/", "b/"}) {
			t.Errorf("%q: got %+v, %v", typed, got, err)
		}
	}
	checkRefusals(t, strict.YAML, []refusal{
		{"name: a\nchecks:\n  tests:\n    go vet\n    go test\n", "tests", 5, "joins"},
		{"name: a\nchecks:\n  clean: ! grep TODO\n", "clean", 3, "tag"},
	})
}
