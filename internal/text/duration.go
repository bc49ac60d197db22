package text

import (
	"errors"
	"strings"
	"time"
)

// ParseDuration reads Go's durations, plain seconds, and days as in 7d or 1d12h.
func ParseDuration(s string) (time.Duration, error) {
	if strings.HasPrefix(s, "-") {
		return 0, errors.New("must not be negative")
	}
	if s != "" && strings.Trim(s, "0123456789.") == "" {
		s += "s"
	}
	if days, rest, ok := strings.Cut(s, "d"); ok && days != "" && strings.Trim(days, "0123456789.") == "" {
		// Twenty-four terms of N hours leave fractions and overflow to the standard parser.
		s = strings.Repeat(days+"h", 24) + rest
	}
	d, err := time.ParseDuration(s)
	if err != nil {
		return 0, errors.New("write a duration as 90s, 30m, 2h, 7d or plain seconds")
	}
	return d, nil
}
