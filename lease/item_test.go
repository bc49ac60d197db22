package lease_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"acop/lease"
)

var noon = time.Date(2026, time.June, 1, 12, 0, 0, 0, time.UTC)

func newItem(t *testing.T, doc lease.Document) *lease.Item {
	t.Helper()
	doc.WorkItem.ID = "a"
	item, err := lease.NewItem(&lease.Draft{Document: doc}, "lead", noon, false)
	wantCode(t, err, "")
	return item
}

// claimed returns an item that ada holds for a minute from noon.
func claimed(t *testing.T, doc lease.Document) (*lease.Item, *lease.Grant) {
	t.Helper()
	item := newItem(t, doc)
	grant, err := item.Grant("c-1", lease.Intent{Worker: "ada", TTLSeconds: 60}, noon)
	wantCode(t, err, "")
	return item, grant
}

// wantCode takes the empty code to mean success.
func wantCode(t *testing.T, err error, code lease.Code) {
	t.Helper()
	if (err == nil) != (code == "") || (err != nil && !lease.HasCode(err, code)) {
		t.Fatalf("got error %#v, want code %q", err, code)
	}
}

func TestNewItemStatus(t *testing.T) {
	blocker := func(code string) []lease.Blocker { return []lease.Blocker{{Code: code, Severity: "low"}} }
	for _, test := range []struct {
		given     lease.Status
		blockers  []lease.Blocker
		importing bool
		want      lease.Status
	}{
		{given: "", want: lease.Ready},
		{given: lease.Blocked, want: lease.Blocked},
		{given: lease.RequiresAttention, want: lease.RequiresAttention},
		{given: lease.Ready, blockers: blocker("x.vendor.thing"), want: lease.Blocked},
		{given: lease.Ready, blockers: blocker("review_required"), want: lease.Ready},
		{given: lease.Blocked, blockers: blocker("review_required"), want: lease.Blocked},
		{given: lease.InProgress, importing: true, want: lease.Ready},
		{given: lease.Accepted, importing: true, want: lease.Accepted},
		{given: lease.Accepted},
		{given: lease.Claimed},
		{given: "READY", importing: true},
		{given: lease.Ready, blockers: blocker("made_up")},
	} {
		draft := lease.Draft{
			Document: lease.Document{WorkItem: lease.WorkItem{ID: "a", Status: test.given}, Blockers: test.blockers},
		}
		item, err := lease.NewItem(&draft, "lead", noon, test.importing)
		switch {
		case test.want == "":
			wantCode(t, err, lease.CodeSchemaViolation)
		case err != nil || item.Status() != test.want || item.Imported != (test.want == lease.Accepted):
			t.Errorf("%+v: got %+v, %v", test, item, err)
		}
	}
}

func TestValidateDisbelievesAnEditedStatus(t *testing.T) {
	for _, status := range []lease.Status{
		lease.Claimed, lease.InProgress, lease.Completed, lease.Accepted, lease.Consumed, "done",
	} {
		item := newItem(t, lease.Document{})
		item.WorkItem.Status = status
		wantCode(t, item.Validate(), lease.CodeSchemaViolation)
	}
}

func TestReviseTellsOmittedFromEmpty(t *testing.T) {
	item := newItem(t, lease.Document{
		WorkItem: lease.WorkItem{Title: "kept", Paths: []string{"src"}, Symbols: []string{"Pay"}},
	})
	next, err := item.Revise(&lease.Draft{
		HasScore: true, Document: lease.Document{WorkItem: lease.WorkItem{Paths: []string{}}},
	})
	wantCode(t, err, "")
	if w := next.WorkItem; w.Title != "kept" || len(w.Symbols) != 1 || len(w.Paths) != 0 || w.Actionability != 0 {
		t.Errorf("revised to %+v", w)
	}
	if len(item.WorkItem.Paths) != 1 {
		t.Error("the original changed")
	}
}

func TestLeaseEndsAtItsExpiry(t *testing.T) {
	_, grant := claimed(t, lease.Document{})
	for offset, live := range map[time.Duration]bool{
		0: true, time.Minute - 1: true, time.Minute: false,
		-time.Hour: true, -48 * time.Hour: false, // A lease from a clock that is days ahead locks nothing.
	} {
		if grant.Live(noon.Add(offset)) != live {
			t.Errorf("at %v, Live is not %v", offset, live)
		}
	}
}

func TestCheckHolder(t *testing.T) {
	for how, code := range map[lease.ClaimStatus]lease.Code{
		lease.ClaimReleased: lease.CodeClaimReleased, lease.ClaimExpired: lease.CodeLeaseExpired,
		lease.ClaimRevoked: lease.CodeClaimRevoked,
	} {
		item, grant := claimed(t, lease.Document{})
		wantCode(t, grant.CheckHolder("ada"), "")
		wantCode(t, grant.CheckHolder("Ada"), lease.CodeUnauthorizedWorker)
		item.End(grant, how, "", noon)
		wantCode(t, grant.CheckHolder("ada"), code)
		if item.Status() != lease.Ready || grant.Live(noon) {
			t.Errorf("after the claim was %s, the item is %s", how, item.Status())
		}
	}
}

func TestRefusedCompletionChangesNothing(t *testing.T) {
	item, grant := claimed(t, lease.Document{
		Requirements: []lease.Requirement{lease.NewRequirement("test"), lease.NewRequirement("lint")},
	})
	err := item.Complete(grant, &lease.Completion{Worker: "ada", Evidence: []lease.Evidence{{RequirementID: "test"}}})
	wantCode(t, err, lease.CodeValidationRequired)
	if missing := lease.AsError(err).Details.Missing; !slices.Equal(missing, []string{"lint"}) {
		t.Errorf("missing %v", missing)
	}
	if item.Status() != lease.Claimed || !grant.Live(noon) {
		t.Errorf("the item is %s and its claim %s", item.Status(), grant.Claim.Status)
	}
}

func TestPolicyTTL(t *testing.T) {
	for requested, want := range map[int64]int64{0: 1800, 1: 1, 86400: 86400, 86401: 0, -1: 0} {
		if got, err := lease.DefaultPolicy().TTL(requested); got != want || (err == nil) != (want > 0) {
			t.Errorf("TTL(%d) = %d, %v", requested, got, err)
		}
	}
	wantCode(t, lease.Policy{DefaultTTLSeconds: 61, MaxTTLSeconds: 60}.Validate(), lease.CodeSchemaViolation)
}

func TestCheckID(t *testing.T) {
	for id, valid := range map[string]bool{
		"work:a/b c": true, "日本": true, strings.Repeat("x", 256): true,
		strings.Repeat("x", 257): false, "": false, " ": false, "a\x00": false, "\xff": false,
	} {
		if err := lease.CheckID("id", id); (err == nil) != valid {
			t.Errorf("CheckID(%q) = %v", id, err)
		}
	}
}
