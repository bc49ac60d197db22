package verbs

import (
	"context"

	"acop/internal/engine"
)

// ReviewRequest takes the lease on a review, or renews or releases it.
type ReviewRequest = engine.ReviewRequest

// ReviewResult is a lease on a review.
type ReviewResult = engine.ReviewResult

// Review leases the review of completed work, so that nobody else does the same one. Accept and Reject end it.
func (b *Board) Review(ctx context.Context, req ReviewRequest) (*ReviewResult, error) {
	return engine.Review.Call(ctx, b.inner(), req)
}
