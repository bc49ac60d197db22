package checkout

import (
	"testing"

	"acop/lease"
)

func TestAFailedCheckIsKeptUntilItsCallerHasHeard(t *testing.T) {
	failed := lease.Errorf(lease.CodeValidationRequired, "checks failed")
	failed.Details.Reasons = []lease.Reason{{Code: CheckFailed}}
	failed.Details.Missing = []string{"tests"}
	ended := make(chan struct{})
	close(ended)
	for name, c := range map[string]struct {
		run   run
		spent bool
	}{
		"running":                 {run{done: make(chan struct{})}, false},
		"completed":               {run{done: ended, told: 2}, false},
		"refused before a check":  {run{done: ended, err: lease.Errorf(lease.CodeValidationRequired, "uncommitted changes")}, true},
		"failed unheard":          {run{done: ended, err: failed}, false},
		"failed quickly":          {run{done: ended, err: failed, told: 1}, true},
		"failed late":             {run{done: ended, err: failed, told: 1, long: true}, false},
		"failed late, told again": {run{done: ended, err: failed, told: 2, long: true}, true},
	} {
		if got := c.run.spent(); got != c.spent {
			t.Errorf("%s: a repeated call tries anew: %v, want %v", name, got, c.spent)
		}
	}
}
