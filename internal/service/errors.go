package service

import (
	"slices"

	"acop/lease"
)

// IsLeaseGone reports whether an error says that the caller must stop working.
func IsLeaseGone(err error) bool {
	return hasAnyCode(err, lease.CodeLeaseExpired, lease.CodeClaimReleased, lease.CodeClaimRevoked)
}

// IsOutage reports whether the owner could not serve a call for now. Nothing was written.
func IsOutage(err error) bool {
	return hasAnyCode(err, lease.CodeUnavailable, lease.CodeRateLimited)
}

// IsUnanswered reports whether a call got no verdict: there was an outage, or a write's outcome is unknown.
func IsUnanswered(err error) bool {
	return IsOutage(err) || lease.HasCode(err, lease.CodeOutcomeUnknown)
}

// IsNotActionable reports whether an item's state, or a gate, forbids what was asked.
func IsNotActionable(err error) bool {
	return hasAnyCode(err, lease.CodeNotActionable, lease.CodeSuperseded, lease.CodeCancelled,
		lease.CodeValidationRequired, lease.CodeGateBlocked)
}

// IsNotFound reports whether the item, claim or other record does not exist.
func IsNotFound(err error) bool {
	return hasAnyCode(err, lease.CodeNotFound, lease.CodeClaimNotFound, lease.CodeRecordNotFound)
}

func hasAnyCode(err error, codes ...lease.Code) bool {
	return err != nil && slices.Contains(codes, lease.AsError(err).Code)
}
