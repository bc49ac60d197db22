package checkout_test

import (
	"testing"

	"acop/internal/checkout"
	"acop/lease"
)

func TestJoinMessagesEndsWithAllTheTrailers(t *testing.T) {
	const credit, signed = "Co-authored-by: Bob <bob@example.com>", "Signed-off-by: Ann <ann@example.com>"
	for name, c := range map[string]struct {
		messages []string
		want     string
	}{
		"none": {nil, "Sow\n\nWork-Item: peas\n"},
		"the subject again": {
			[]string{"Sow\n\nIt is March.\n", "Sow\n"}, "Sow\n\nIt is March.\n\nWork-Item: peas\n",
		},
		"another item": {
			[]string{"Dig\nWork-Item: beans\n\nDeep.\n"}, "Sow\n\nDig\n\nDeep.\n\nWork-Item: peas\n",
		},
		"a subject with colon": {[]string{"fix: dig\n"}, "Sow\n\nfix: dig\n\nWork-Item: peas\n"},
		"trailers of several": {
			[]string{"Dig\n\n" + signed + "\n", "Rake\r\n\r\nRefs: 7\r\n" + signed + "\r\n"},
			"Sow\n\nDig\n\nRake\n\n" + signed + "\nRefs: 7\nWork-Item: peas\n",
		},
		"fixups": {
			[]string{"Sow\n", "fixup! Sow\n", "squash! Sow\n\nIn rows.\n"}, "Sow\n\nIn rows.\n\nWork-Item: peas\n",
		},
		"a breaking change": {
			[]string{"Sow\n\nBREAKING CHANGE: no beans\nRefs: 7\n", "Rake\n"},
			"Sow\n\nRake\n\nBREAKING CHANGE: no beans\n\nRefs: 7\nWork-Item: peas\n",
		},
		"a credit further up": {
			[]string{"Dig\n\nDeep.\n" + credit + "\nAnd wide.\n"},
			"Sow\n\nDig\n\nDeep.\nAnd wide.\n\n" + credit + "\nWork-Item: peas\n",
		},
	} {
		if got := checkout.JoinMessages("Sow", c.messages, "Work-Item: peas"); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestATitleIsNoTemplate(t *testing.T) {
	item := &lease.WorkItem{ID: "peas", Title: "Print {id}"}
	if got, want := checkout.Subject("{id}: {title}", item), "peas: Print {id}"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
