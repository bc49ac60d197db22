package text

import (
	"errors"
	"strings"
	"time"
)

// ParseSince reads the start of a period that ends now: a duration, a date, a date and time, the last time that
// the clock showed a time of day, today or yesterday. What names no zone is in the zone of now.
func ParseSince(s string, now time.Time) (time.Time, error) {
	s = strings.TrimSpace(s)
	if ago, err := ParseDuration(s); err == nil {
		return now.Add(-ago), nil
	}
	onDay := func(daysAgo int, clock time.Time) time.Time {
		return time.Date(now.Year(), now.Month(), now.Day()-daysAgo, clock.Hour(), clock.Minute(), clock.Second(), 0,
			now.Location())
	}
	s = strings.ToUpper(s)
	switch s {
	case "TODAY":
		return onDay(0, time.Time{}), nil
	case "YESTERDAY":
		return onDay(1, time.Time{}), nil
	}
	for _, layout := range []string{"15:04", time.TimeOnly} {
		if clock, err := time.Parse(layout, s); err == nil {
			if today := onDay(0, clock); !today.After(now) {
				return today, nil
			}
			return onDay(1, clock), nil
		}
	}
	for _, layout := range []string{
		time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly,
	} {
		if then, err := time.ParseInLocation(layout, strings.Replace(s, " ", "T", 1), now.Location()); err == nil {
			if then.After(now) {
				return time.Time{}, errors.New("is in the future; it is now " + now.Format(time.RFC3339))
			}
			return then, nil
		}
	}
	return time.Time{},
		errors.New("write a duration as 12h or 2d, or a time as 18:00, yesterday, 2026-06-01 or 2026-06-01T18:00:00Z")
}
