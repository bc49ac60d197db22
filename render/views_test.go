package render

import (
	"slices"
	"strings"
	"testing"
	"time"

	"acop/internal/engine"
	"acop/internal/service"
	"acop/lease"
	"acop/verbs"
)

func TestStatusOnOneScreen(t *testing.T) {
	card := func(id, title string) verbs.Card {
		return verbs.Card{WorkItem: lease.WorkItem{ID: id, Title: title, Priority: "medium"}}
	}
	held, blocked := card("api", "Build the API"), card("docs", "Write the manual")
	held.Claim = &lease.Claim{
		Worker: "alice", GrantedAt: noon.Add(-12 * time.Minute), ExpiresAt: noon.Add(18 * time.Minute),
	}
	held.Heartbeat = &lease.Heartbeat{ObservedAt: noon.Add(-2 * time.Minute), ProgressSummary: "writing tests"}
	blocked.Blockers = []lease.Blocker{
		{Summary: "waits for api", DependsOn: "api"}, {Summary: "waits for ui", DependsOn: "ui"},
	}
	wantText(t, rendered(t, 80, "status", &verbs.StatusResult{
		Owner: "origin", Agent: "bob",
		Counts: map[lease.Status]int{lease.InProgress: 1, lease.Ready: 4, lease.Blocked: 1, lease.Accepted: 2},
		Held:   []verbs.Card{held}, Ready: []verbs.Card{card("ui", "Draw the form")}, Blocked: []verbs.Card{blocked},
	}), `
Board: origin  You: bob

Held (1)
  api   Build the API     alice for 12m, 18m left
        heartbeat 2m ago: writing tests

Ready (4)
  ui    Draw the form
  3 more: acop list --status ready

Blocked (1)
  docs  Write the manual  waits for api, ui

Finished: 2 accepted
`)
}

func TestViewsSayWhatToDoNext(t *testing.T) {
	all := samples("my item", "words")
	for verb, parts := range map[string][]string{
		"claim":    {"Claimed my item: words (18m left, claim c-1)", "acop complete 'my item' --evidence tests"},
		"complete": {"acop accept 'my item'"},
		"release":  {"Released my item; it is now ready"},
		"revoke":   {"Revoked the claim"},
		"accept":   {"now ready: my item", "acop claim 'my item'"},
		"list":     {"59 more: add --limit 0"},
		"notes":    {"6 more: acop notes 'my item' --offset 3"},
		"show":     {"asserted, not checked", "11 more: acop notes 'my item' --limit 0"},
		"init":     {"wrote .acop.yaml; commit it", "visible to everybody"},
		"config":   {" 30m\n", " 24h\n"},
	} {
		wantParts(t, rendered(t, 100, verb, all[verb]), parts...)
	}
	wantParts(t, rendered(t, 100, "status", &verbs.StatusResult{}), "The board is empty.", "acop create")
}

func TestErrorsAndWarnings(t *testing.T) {
	failure := lease.Errorf(lease.CodeGateBlocked, "the gate is shut\nfor two reasons").Hint("acop status")
	failure.Details.Reasons = []lease.Reason{
		{Message: "api awaits review", Hint: "acop accept api"}, {Message: "ui is blocked"},
	}
	age := int64(300)
	p, out := printerOn(pipe)
	p.Warnings(&engine.Reply{})
	p.Warnings(&engine.Reply{Warnings: []string{"origin is out of reach"}, Stale: true, StaleAgeSeconds: &age})
	p.Error(failure)
	wantText(t, out.String(), `
warning: origin is out of reach
warning: this may be stale: it is the board as last seen 5m ago
error: the gate is shut [gate_blocked]
       for two reasons
  - api awaits review
    hint: acop accept api
  - ui is blocked
hint: acop status
`)
}

func TestConflictIsRelativeOnATerminal(t *testing.T) {
	grant := lease.Grant{Claim: lease.Claim{WorkItemID: "api", Worker: "alice", ExpiresAt: noon.Add(90 * time.Minute)}}
	p, out := printerOn(80)
	p.Error(grant.Conflict("api", "", noon))
	wantParts(t, out.String(), "api is held by alice for another 1h30m")
}

func TestPrimerStaysShortWhateverTheBoardHolds(t *testing.T) {
	wordy := strings.Repeat("a ", 128)
	primer := &service.Primer{
		Agent: wordy, Held: slices.Repeat([]lease.Claim{{WorkItemID: wordy}}, 50),
		Next: slices.Repeat([]lease.WorkItem{{ID: wordy, Title: wordy}}, 3),
	}
	var out strings.Builder
	if err := New(&out, nil).Result("prime", primer); err != nil || len(strings.Fields(out.String())) >= 600 {
		t.Errorf("%d words, and error %v", len(strings.Fields(out.String())), err)
	}
}
