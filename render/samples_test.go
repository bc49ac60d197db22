package render

import (
	"strings"
	"testing"
	"time"

	"acop/internal/admin"
	"acop/internal/engine"
	"acop/lease"
	"acop/verbs"
)

var noon = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

const pipe = 0

// printerOn returns a printer for a colourless terminal of the given width, or for a pipe.
func printerOn(width int) (*Printer, *strings.Builder) {
	out := &strings.Builder{}
	p := New(out, func() time.Time { return noon })
	p.screen.Width = width
	return p, out
}

func rendered(t *testing.T, width int, verb string, result engine.Result) string {
	t.Helper()
	p, out := printerOn(width)
	if err := p.Result(verb, result); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func wantText(t *testing.T, got, want string) {
	t.Helper()
	want = strings.TrimPrefix(want, "\n")
	if got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func wantParts(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("%q is missing from:\n%s", part, got)
		}
	}
}

// samples returns a result for each command, with id in every name and words in all free text.
func samples(id, words string) map[string]engine.Result {
	item := lease.WorkItem{
		ID: id, Title: words, Summary: words, Status: lease.Ready, Priority: "high", Kind: "implement",
		Producer: id, CreatedAt: noon.Add(-time.Hour), Paths: []string{words}, TargetAgent: id,
	}
	claim := lease.Claim{
		ID: "c-1", WorkItemID: id, Worker: id, Status: lease.ClaimActive,
		GrantedAt: noon.Add(-12 * time.Minute), ExpiresAt: noon.Add(18 * time.Minute),
	}
	ended := func(how lease.ClaimStatus) lease.Claim {
		ended := claim
		ended.Status = how
		return ended
	}
	blockers := []lease.Blocker{
		{Code: lease.BlockerDecision, Severity: "low", Summary: words, SuggestedResolution: words},
	}
	done := &lease.Completion{
		Worker: id, At: noon, Summary: words,
		Evidence: []lease.Evidence{{RequirementID: id, Kind: lease.EvidenceAsserted}},
	}
	card := verbs.Card{
		WorkItem: item, Blockers: blockers, Claim: &claim, Completion: done,
		Heartbeat: &lease.Heartbeat{ObservedAt: noon.Add(-2 * time.Minute), ProgressSummary: words},
	}
	cards := []verbs.Card{card}
	entry := lease.Entry{
		ID: id, WorkItemID: id, Kind: "risk", Author: id, CreatedAt: noon, Status: lease.EntryActive, Summary: words,
		Details: words,
	}
	changed := &verbs.ItemResult{WorkItem: item, Blockers: blockers, Changed: true}
	return map[string]engine.Result{
		"status": &verbs.StatusResult{
			Owner: words, Agent: id, Held: cards, Ready: cards, Review: cards, Attention: cards, Blocked: cards,
			NeedsPerson: []verbs.Need{
				{Kind: verbs.NeedAnswer, ID: id, Title: words, Reason: words, Hint: "acop answer " + id},
			}, MoreNeeds: true,
			Since: &verbs.Period{
				Returned: []verbs.Outcome{{ID: id, Title: words, Agent: id, Worker: id, Reason: words, Successor: id}},
				ByAgent:  []verbs.TimeSpent{{Agent: id, Claims: 1, Working: 60}},
			},
		},
		"list": &verbs.ListResult{
			WorkItems: []lease.WorkItem{item}, Total: 60, Claims: []lease.Claim{claim},
			Blockers: map[string][]lease.Blocker{id: blockers},
		},
		"show": &verbs.ShowResult{
			Card: card, Requirements: []lease.Requirement{{ID: id, Summary: words}}, Reason: words,
			Operations: []lease.Operation{{ID: id, Description: words}},
			Artifacts:  []lease.Artifact{{ID: id, Path: words}},
			Entries:    []lease.Entry{entry}, EntriesTotal: 12,
			Acceptance: &lease.Acceptance{Agent: id, At: noon, Notes: words},
		},
		"notes": &verbs.NotesResult{ID: id, Entries: []lease.Entry{entry}, Offset: 2, Total: 9},
		"log": &verbs.LogResult{
			Events: []verbs.Event{{Commit: strings.Repeat("a", 40), At: noon, Agent: id, Subject: words}}, More: true,
		},
		"graph": &verbs.GraphResult{Nodes: []verbs.Node{
			{ID: id, Title: words, Status: lease.Ready},
			{ID: "next", Title: words, Status: lease.Blocked, After: []string{id}},
		}},
		"init": &admin.InitResult{
			Outcome: "created", Remote: id, URL: words, Ref: "refs/acop/state", Agent: id, SettingsFile: ".acop.yaml",
		},
		"config": &verbs.ConfigResult{Policy: lease.DefaultPolicy()},
		"claim": &verbs.ClaimResult{
			Claim: claim, WorkItem: &item, Requirements: []lease.Requirement{{ID: "tests"}},
		},
		"renew":     &verbs.ClaimResult{Claim: claim},
		"heartbeat": &verbs.ClaimResult{Claim: claim},
		"release":   &verbs.ClaimResult{Claim: ended(lease.ClaimReleased), Status: lease.Ready},
		"revoke":    &verbs.ClaimResult{Claim: ended(lease.ClaimRevoked), Status: lease.Ready},
		"complete":  &verbs.ClaimResult{Claim: ended(lease.ClaimReleased), Completion: done},
		"create":    &verbs.ItemResult{WorkItem: item, Created: true, Changed: true},
		"edit":      changed,
		"block":     changed,
		"cancel":    changed,
		"import":    &verbs.ImportResult{Created: 2, Unchanged: 1},
		"post":      &verbs.PostResult{Entry: entry},
		"accept":    &verbs.AcceptResult{WorkItem: item, Released: []string{id}},
		"reject":    &verbs.SupersedeResult{WorkItem: item, Successor: item},
	}
}
