package board

import (
	"strings"
	"testing"

	"acop/lease"
)

func TestWithUnknown(t *testing.T) {
	type element struct {
		ID   string `json:"id"`
		Text string `json:"text,omitempty"`
	}
	type record struct {
		Title string      `json:"title,omitempty"`
		List  []element   `json:"list,omitempty"`
		Inner *element    `json:"inner,omitempty"`
		Facts lease.Facts `json:"acop,omitzero"`
	}
	for _, c := range []struct {
		stored string
		next   record
		want   string
	}{
		{`{"title":"a","x":[1.50]}`, record{}, `{"x":[1.50]}`},
		{`{"TITLE":"a"}`, record{Title: "b"}, `{"title":"b"}`},
		{`{"TITLE":"a"}`, record{}, `{}`},
		{`{"inner":{"id":"a","x":1}}`, record{}, `{}`},
		{`{"acop":{"reason":"r","x":1}}`, record{}, `{"acop":{"x":1}}`},
		{`{"acop":{"x":1}}`, record{Facts: lease.Facts{Reason: "r"}}, `{"acop":{"reason":"r","x":1}}`},
		{
			`{"list":[{"id":"a","x":1},{"id":"b","x":2},{"id":"b","text":"t","x":3}]}`,
			record{List: []element{{"c", ""}, {"b", "t"}, {"b", "u"}}},
			`{"list":[{"id":"c"},{"id":"b","text":"t","x":3},{"id":"b","text":"u","x":2}]}`,
		},
	} {
		got, err := withUnknown(c.next, []byte(c.stored))
		if err != nil || strings.Join(strings.Fields(string(got)), "") != c.want {
			t.Errorf("over %s: got %s, %v; want %s", c.stored, got, err, c.want)
		}
	}
}
