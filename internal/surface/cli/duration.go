package cli

import (
	"errors"
	"time"

	"acop/internal/text"
)

func parsePositiveDuration(s string) (time.Duration, error) {
	d, err := text.ParseDuration(s)
	if err == nil && d == 0 {
		return 0, errors.New("must be more than zero")
	}
	return d, err
}

// parseTTL returns seconds. Zero would ask for the default, and rounding would
// grant a lease other than the one asked for, so both are refused.
func parseTTL(s string) (int64, error) {
	d, err := text.ParseDuration(s)
	if err == nil && (d == 0 || d%time.Second != 0) {
		return 0, errors.New("a TTL is a whole number of seconds, at least one")
	}
	return int64(d / time.Second), err
}
