package run

import (
	"errors"
	"strings"
	"testing"
	"time"
	"unicode"
)

func everything(string) bool { return true }

// In a history, a small letter is an item that fails and changes nothing, and a capital one that succeeds.
func TestWhoseFailureCounts(t *testing.T) {
	for history, want := range map[string]struct {
		counted string
		stalled bool
	}{
		"a":     {"a", false},
		"aX":    {"a", false},
		"abcX":  {"a b c", false},
		"ab":    {"", true},
		"abc":   {"", true},
		"Xab":   {"", true},
		"abXab": {"a b a b", false},
		"Xabc":  {"", true},
		"aXbcd": {"a", true},
	} {
		b := &blame{}
		var counted []string
		count := func(ids []string) {
			for _, id := range ids {
				b.counted(id)
				counted = append(counted, id)
			}
		}
		for _, item := range history {
			if unicode.IsUpper(item) {
				count(b.succeed(string(item)))
			} else {
				b.suspect(string(item), "it failed")
			}
		}
		guilty, _ := b.settle(everything, time.Time{})
		count(guilty)
		got := strings.Join(counted, " ")
		stalled := b.cause("work") != nil
		if got != want.counted || stalled != want.stalled {
			t.Errorf("%s: counted %q and stalled %t, want %+v", history, got, stalled, want)
		}
	}
}

func TestARunThatLastsForEverBacksOff(t *testing.T) {
	b, now := &blame{forever: true}, time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	for _, pause := range []time.Duration{30 * time.Second, time.Minute, 2 * time.Minute} {
		for _, id := range []string{"a", "b", "c"} {
			b.suspect(id, "overloaded")
		}
		b.settle(everything, now)
		if _, resumed := b.settle(everything, now.Add(pause-time.Second)); resumed || !b.isStalled() {
			t.Fatalf("it went on before %v", pause)
		}
		now = now.Add(pause)
		if guilty, resumed := b.settle(everything, now); !resumed || len(guilty) > 0 || b.isStalled() {
			t.Fatalf("after %v: resumed %t, guilty %q", pause, resumed, guilty)
		}
	}
}

func TestACauseOutsideTheItemIsNotRetriedWithoutEnd(t *testing.T) {
	b, now := &blame{}, time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	for try := 1; try <= mostRetries; try++ {
		if except, _ := b.passedOver(now); len(except) > 0 {
			t.Fatalf("try %d was not offered", try)
		}
		b.excuse("a", errors.New("git was killed"), now)
		now = now.Add(time.Hour)
	}
	if except, soon := b.passedOver(now); len(except) != 1 || soon || b.cause("work") == nil {
		t.Errorf("passed over %q, soon %t, cause %v", except, soon, b.cause("work"))
	}
}
