package run

import (
	"testing"
	"time"

	"acop/internal/agent"
	"acop/lease"
	"acop/verbs"
)

func TestAnOutageIsWaitedOutInFewRuns(t *testing.T) {
	var resting rests
	command, began := Command{Args: []string{"agent"}}, time.Unix(0, 0)
	runs := 0
	for now := began; ; now = now.Add(time.Second) {
		if _, awake := resting.awake(now, command); !awake {
			continue
		}
		if waited := now.Sub(began); waited >= 5*time.Minute {
			if waited > 6*time.Minute || runs > 6 {
				t.Errorf("work went on after %v and %d failed runs", waited, runs)
			}
			return
		}
		runs++
		// Every job meets the outage, and that is one rest.
		for range 8 {
			resting.begin(&unavailable{command: command, outage: true}, now)
		}
	}
}

func TestALimitRestsOnlyItsCommandAndUntilItsReset(t *testing.T) {
	now := time.Unix(1e9, 0)
	first, second := Command{Args: []string{"first"}}, Command{Args: []string{"second"}}
	for reset, want := range map[time.Duration]time.Duration{
		3 * time.Hour: 3 * time.Hour, -time.Hour: 5 * time.Second, 1000 * time.Hour: 24 * time.Hour,
	} {
		var resting rests
		resting.begin(&unavailable{command: first, until: now.Add(reset)}, now)
		resting.served(first, now) // A job that began earlier has ended well.
		before, _ := resting.awake(now.Add(want-time.Second), first, second)
		after, _ := resting.awake(now.Add(want), first, second)
		if before.key() != "second" || after.key() != "first" {
			t.Errorf("with a reset in %v: %s just before %v, and then %s", reset, before.key(), want, after.key())
		}
	}
}

func TestAConversationIsResumedOnlyWhereItLeftOff(t *testing.T) {
	kept := keptConversation{Conversation: agent.Conversation{ID: "c"}, Round: "api", FencingToken: 2}
	claim := func(id, supersedes string, token int64, rejections int) *verbs.ShowResult {
		item := &verbs.ShowResult{Supersedes: supersedes, FencingToken: token}
		item.WorkItem = lease.WorkItem{ID: id}
		for range rejections {
			item.Earlier = append(item.Earlier, verbs.PastRound{Completed: true})
		}
		return item
	}
	for name, c := range map[string]struct {
		item *verbs.ShowResult
		want bool
	}{
		"the next claim":         {claim("api", "", 3, 0), true},
		"after another's claim":  {claim("api", "", 4, 0), false},
		"a first rejection":      {claim("api-r2", "api", 1, 1), true},
		"a second rejection":     {claim("api-r3", "api", 1, 2), false},
		"after another's rework": {claim("api-r2", "api", 2, 1), false},
	} {
		if got := kept.continues(c.item); got != c.want {
			t.Errorf("%s: resumed is %v", name, got)
		}
	}
}
