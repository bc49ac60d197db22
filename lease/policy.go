package lease

import (
	"cmp"
	"time"
)

const longestTTLSeconds = 366 * 24 * 60 * 60

// Policy is the part of a board's settings that lives in the board.
type Policy struct {
	DefaultTTLSeconds int64 `json:"default_ttl_seconds"`
	MaxTTLSeconds     int64 `json:"max_ttl_seconds"`
	SelfAcceptance    bool  `json:"self_acceptance"`
	Budgets
	// Pause is set while the whole board is paused.
	Pause *Pause `json:"pause,omitempty"`
}

// DefaultPolicy is the policy of a new board.
func DefaultPolicy() Policy { return Policy{DefaultTTLSeconds: 30 * 60, MaxTTLSeconds: 24 * 60 * 60} }

// Validate refuses a policy under which no sensible claim could be made.
func (p Policy) Validate() error {
	if err := p.Pause.validate(); err != nil {
		return err
	}
	switch {
	case p.MaxTTLSeconds < 1 || p.MaxTTLSeconds > longestTTLSeconds:
		return Invalid("max_ttl_seconds", "must be between one second and 366 days")
	case p.DefaultTTLSeconds < 1 || p.DefaultTTLSeconds > p.MaxTTLSeconds:
		return Invalid("default_ttl_seconds", "must be between one second and the longest TTL, %s",
			time.Duration(p.MaxTTLSeconds)*time.Second)
	}
	return p.validate()
}

// TTL returns the lease length in seconds for a request, where zero asks for the default.
func (p Policy) TTL(requested int64) (int64, error) {
	switch {
	case requested < 0:
		return 0, Invalid("requested_ttl_seconds", "must be at least 1")
	case requested > p.MaxTTLSeconds:
		longest := time.Duration(p.MaxTTLSeconds) * time.Second
		return 0, Invalid("requested_ttl_seconds", "%d is longer than this board's longest TTL, %s",
			requested, longest).
			Hint("ask for %s at most and renew, or raise the limit: acop config max-ttl DURATION", longest)
	}
	return cmp.Or(requested, p.DefaultTTLSeconds), nil
}
