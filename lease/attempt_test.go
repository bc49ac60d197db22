package lease_test

import (
	"testing"

	"acop/lease"
)

func TestFailuresOutliveTheAttemptsThatAreKept(t *testing.T) {
	var item lease.Item
	want := 0
	for i := range 200 {
		attempt := lease.Attempt{Stage: lease.StageWork, Outcome: lease.OutcomeInterrupted}
		if i%3 == 0 {
			attempt.Outcome = lease.OutcomeFailed
			want++
		}
		item.AddAttempt(attempt)
		if i == 90 {
			item.MarkSetAside()
			want = 0
		}
		if item.Failures() != want || len(item.Attempts) > 32 {
			t.Fatalf("after %d: %d failures in %d attempts, want %d", i, item.Failures(), len(item.Attempts), want)
		}
	}
}
