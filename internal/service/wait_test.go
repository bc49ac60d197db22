package service_test

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"acop/internal/engine"
	"acop/internal/service"
	"acop/lease"
	"acop/verbs"
)

// refusing gives its refusals in order, and then grants the claim.
type refusing struct {
	refusals []error
	asked    int
}

func (b *refusing) Do(context.Context, *engine.Row, any) (engine.Result, error) {
	if b.asked++; b.asked <= len(b.refusals) {
		return nil, b.refusals[b.asked-1]
	}
	return &verbs.ClaimResult{}, nil
}

func patience(limit time.Duration, pauses *[]time.Duration) service.Patience {
	var now time.Time
	return service.Patience{
		Limit: limit,
		Now:   func() time.Time { return now },
		Sleep: func(_ context.Context, d time.Duration) error {
			now, *pauses = now.Add(d), append(*pauses, d)
			return nil
		},
	}
}

func TestWaitRetriesOnlyWhatTimeCanRemove(t *testing.T) {
	for _, test := range []struct {
		code    lease.Code
		status  lease.Status
		retried bool
	}{
		{lease.CodeClaimConflict, "", true},
		{lease.CodeNoWork, "", true},
		{lease.CodeUnavailable, "", true},
		{lease.CodeNotActionable, lease.Blocked, true},
		{lease.CodeNotActionable, lease.Completed, false},
		{lease.CodeCancelled, lease.Cancelled, false},
		{lease.CodeNotFound, "", false},
		{lease.CodeOutcomeUnknown, "", false},
	} {
		board := &refusing{
			refusals: []error{&lease.Error{Code: test.code, Details: lease.Details{Status: test.status}}},
		}
		_, err := waitForClaim(t.Context(), board, patience(time.Minute, new([]time.Duration)))
		if retried := err == nil; retried != test.retried {
			t.Errorf("%s %s: retried = %v, want %v", test.code, test.status, retried, test.retried)
		}
	}
}

func TestWaitEndsAtTheLimitWithTheLastRefusal(t *testing.T) {
	board := &refusing{}
	for i := range 100 {
		board.refusals = append(board.refusals, lease.Errorf(lease.CodeNoWork, "refusal %d", i))
	}
	var pauses []time.Duration
	_, err := waitForClaim(t.Context(), board, patience(time.Minute, &pauses))
	if !errors.Is(err, board.refusals[board.asked-1]) {
		t.Errorf("got %v after %d attempts, want the last refusal", err, board.asked)
	}
	var total time.Duration
	for _, pause := range pauses {
		total += pause
	}
	if total != time.Minute || board.asked != len(pauses)+1 {
		t.Errorf(
			"asked %d times around %d pauses of %s in all, want a last attempt at one minute",
			board.asked,
			len(pauses),
			total,
		)
	}
	if pauses[0] > 250*time.Millisecond || pauses[5] < 2*time.Second || slices.Max(pauses) > 4*time.Second {
		t.Errorf("pauses %v should grow from 250ms to at most 4s", pauses)
	}
}

func TestWaitStopsAtOnce(t *testing.T) {
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for name, limit := range map[string]time.Duration{"without patience": 0, "when cancelled": time.Hour} {
		board := &refusing{refusals: []error{lease.Errorf(lease.CodeClaimConflict, "held")}}
		_, err := waitForClaim(cancelled, board, service.Patience{Limit: limit, Now: time.Now, Sleep: service.Sleep})
		if !lease.HasCode(err, lease.CodeClaimConflict) || board.asked != 1 {
			t.Errorf("%s: got %v after %d attempts, want the first refusal", name, err, board.asked)
		}
	}
}

func waitForClaim(ctx context.Context, board engine.Service, patience service.Patience) (*verbs.ClaimResult, error) {
	return service.WaitForClaim(ctx, patience, func() (*verbs.ClaimResult, error) {
		return verbs.Claim.Call(ctx, board, verbs.ClaimRequest{})
	})
}
