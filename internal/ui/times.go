package ui

import (
	"fmt"
	"strings"
	"time"
)

const day = 24 * time.Hour

// ExactTime is RFC 3339 in UTC.
func ExactTime(t time.Time) string { return t.UTC().Format(time.RFC3339) }

// When is "5m ago" on a terminal and the exact time elsewhere.
func (pg *Page) When(t time.Time) string {
	switch elapsed := pg.Now.Sub(t); {
	case !pg.Terminal():
		return ExactTime(t)
	case elapsed.Abs() < time.Second:
		return "just now"
	case elapsed < 0:
		return "in " + Roughly(elapsed.Abs())
	default:
		return Roughly(elapsed) + " ago"
	}
}

// since is "for 5m" on a terminal, and "since" the exact time elsewhere.
func (pg *Page) since(t time.Time) string {
	if !pg.Terminal() {
		return "since " + ExactTime(t)
	}
	return "for " + Roughly(pg.Now.Sub(t))
}

// Until is "5m left" on a terminal, and "until" the exact time elsewhere.
func (pg *Page) Until(t time.Time) string {
	if !pg.Terminal() {
		return "until " + ExactTime(t)
	}
	return Roughly(t.Sub(pg.Now)) + " left"
}

// Roughly rounds, so that a lease of 30m does not read 29m as soon as it is granted.
func Roughly(d time.Duration) string {
	d = max(d, 0)
	switch {
	case d < 90*time.Second:
		return fmt.Sprintf("%ds", d.Round(time.Second)/time.Second)
	case d < 10*time.Hour:
		return Exactly(d.Round(time.Minute))
	case d < 2*day:
		return Exactly(d.Round(time.Hour))
	default:
		return fmt.Sprintf("%dd", d.Round(day)/day)
	}
}

// Exactly spells a duration as flags take it: 1h30m rather than 1h30m0s.
func Exactly(d time.Duration) string {
	s := d.String()
	if strings.HasSuffix(s, "m0s") {
		s = strings.TrimSuffix(s, "0s")
	}
	if strings.HasSuffix(s, "h0m") {
		s = strings.TrimSuffix(s, "0m")
	}
	return s
}

// Seconds is a duration of n seconds.
func Seconds(n int64) time.Duration { return time.Duration(n) * time.Second }
