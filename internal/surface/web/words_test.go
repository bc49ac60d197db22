package web

import (
	"testing"

	"acop/lease"
)

func TestErrorsAreReworded(t *testing.T) {
	for _, c := range []struct{ message, hint, wantMessage, wantHint string }{
		{
			`work_item.owned_paths[1]: "a is consumed" is bad`, "acop show a", `Paths, entry 2: "a is consumed" is bad`,
			"",
		},
		{"consumed is superseded", "accept that item, or: acop edit a", "consumed is returned", "accept that item"},
		{"approval by lead_agent", "acop list --all", "approval by a lead", "Look for it under Items."},
		{"fatal: my_agent is gone", "acop recover", "fatal: my_agent is gone", "acop recover"},
	} {
		got := plainProblem(lease.Errorf(lease.CodeNotFound, "%s", c.message).Hint("%s", c.hint))
		if got.Message != c.wantMessage || got.Details.Hint != c.wantHint {
			t.Errorf("%q and %q became %q and %q", c.message, c.hint, got.Message, got.Details.Hint)
		}
	}
}
