package enroll

import (
	"testing"
	"time"

	"acop/lease"
)

func TestARequestWaitsAndExpires(t *testing.T) {
	now := time.Unix(1e9, 0)
	q := NewQueue(func() time.Time { return now })
	ticket, err := q.Ask("here", "ann")
	if err != nil {
		t.Fatal(err)
	}
	wantStatus := func(want Status) {
		t.Helper()
		request, key, err := q.Poll(t.Context(), ticket.Poll)
		if err != nil || request.Status != want || key != "" {
			t.Fatalf("got %+v, %v; want %s and no key", request, err, want)
		}
	}
	wantStatus(Pending)
	if _, _, err := q.Poll(t.Context(), ticket.Poll); !lease.HasCode(err, lease.CodeRateLimited) {
		t.Errorf("a second poll at once: %v", err)
	}
	if _, _, err := q.Poll(t.Context(), ticket.Approve); !lease.HasCode(err, lease.CodeRecordNotFound) {
		t.Errorf("a poll with the lead's secret: %v", err)
	}
	now = now.Add(Lifetime)
	wantStatus(Expired)
}

func TestEachAddressHasALimitForTheHour(t *testing.T) {
	now := time.Unix(1e9, 0)
	q := NewQueue(func() time.Time { return now })
	ask := func(address string, want bool) {
		t.Helper()
		if _, err := q.Ask(address, "ann"); (err == nil) != want {
			t.Fatalf("from %s: %v", address, err)
		}
	}
	for range asksPerHour {
		ask("here", true)
	}
	ask("here", false)
	ask("there", true)
	now = now.Add(time.Hour)
	ask("here", true)
}
