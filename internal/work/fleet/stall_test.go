package fleet

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

// In a history, a letter takes that item, and its capital ends the run: x and y succeed, and the others fail at once.
func TestWhoIsBlamedWhenOnlyDoubtedItemsAreLeft(t *testing.T) {
	for history, blamed := range map[string]int{
		"aA":         1,
		"aAbB":       0,
		"xXaAbB":     0, // The quota ran out after x.
		"xaAbBcCX":   0, // x had begun before it did.
		"xaAbBX":     2,
		"aAbBcCxX":   3,
		"aAxXbBcCdD": 1,
	} {
		synctest.Test(t, func(t *testing.T) {
			f, jobs := &Fleet{Loop: true}, map[rune]*Job{}
			for _, step := range history {
				time.Sleep(time.Second)
				if step >= 'a' {
					jobs[step] = &Job{Fleet: f, itemID: string(step), taken: time.Now(), atOnce: true}
					f.doubts.started(jobs[step])
					continue
				}
				j := jobs[step-'A'+'a']
				if step < 'X' {
					j.failure = commandFailed("failed")
					j.doubt()
				}
				f.doubts.ended(j)
			}
			_, stalled := errors.AsType[*Stalled](f.doubts.settle(nil))
			if len(f.doubts.blamed) != blamed || stalled != (len(f.doubts.items()) > 0) {
				t.Errorf("%s: blamed %v, stalled: %v", history, f.doubts.blamed, stalled)
			}
			if time.Sleep(doubtLasts + time.Second); len(f.doubts.items()) > 0 {
				t.Errorf("%s: the pause does not end", history)
			}
		})
	}
}
