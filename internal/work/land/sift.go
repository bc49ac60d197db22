package land

import (
	"math/bits"

	"acop/internal/set"
)

// step is the branch after one unit's turn. One that does not land leaves head and tree as they were.
type step struct {
	unit       *unit
	head, tree string
	// fault is why the unit is to be returned. held says that something which it needs did not land.
	fault string
	held  bool
}

func (s step) lands() bool { return s.fault == "" && !s.held }

func (s step) note(landed set.Set[string]) {
	for _, id := range s.unit.ids() {
		landed[id] = s.lands()
	}
}

// redBranch is the failure of the checks with nothing merged.
type redBranch struct{ failure string }

func (r *redBranch) Error() string { return r.failure }

type (
	mergeFunc func(from step, units []*unit, landed set.Set[string]) ([]step, error)
	// checkFunc returns the failure of a step's tree, or "". It repeats an earlier answer unless again is set.
	checkFunc func(s step, again bool) (failure string, err error)
)

// sift returns a step for each unit, of which the last has passed the checks or is the start.
// It only ever tries what is known to be good plus the next units, so a unit that fails only beside another is found too.
// With a [*redBranch] it returns the steps that changed nothing.
func sift(start step, queue []*unit, merge mergeFunc, check checkFunc) (steps []step, err error) {
	good, landed, guilty := start, set.Set[string]{}, 0
	for rest := queue; len(rest) > 0; rest = queue[len(steps):] {
		trial, err := merge(good, rest[:min(len(rest), groupSize(len(queue), guilty))], landed)
		if err != nil {
			return nil, err
		}
		passed, err := bisect(good, trial, check)
		if err != nil {
			return nil, err
		}
		for _, s := range trial[:passed] {
			s.note(landed)
			steps, good = append(steps, s), s
		}
		if passed == len(trial) {
			continue
		}
		if good.tree == start.tree {
			if failure, err := confirm(good, check); err != nil {
				return nil, err
			} else if failure != "" {
				return steps, &redBranch{failure}
			}
		}
		suspect := trial[passed]
		if suspect.fault, err = confirm(suspect, check); err != nil {
			return nil, err
		} else if suspect.fault != "" {
			suspect.head, suspect.tree = good.head, good.tree
			guilty++
		}
		suspect.note(landed)
		steps, good = append(steps, suspect), suspect
	}
	return steps, nil
}

// groupSize is how many units to try at once. One bad unit is the usual case; after two, more are likely, and smaller groups find them sooner.
func groupSize(queued, guilty int) int {
	if guilty < 2 {
		return queued
	}
	return 1 << max(0, bits.Len(uint(queued/(guilty+1)))-1)
}

// bisect returns how many of the steps pass. If that is not all, the next one has failed.
func bisect(good step, trial []step, check checkFunc) (int, error) {
	passed, failed := 0, len(trial)+1
	for n := len(trial); passed+1 < failed; n = (passed + failed) / 2 {
		if s := trial[n-1]; s.tree == good.tree {
			passed = n
		} else if failure, err := check(s, false); err != nil {
			return 0, err
		} else if failure == "" {
			passed = n
		} else {
			failed = n
		}
	}
	return passed, nil
}

// confirm believes a failure only the second time.
func confirm(s step, check checkFunc) (string, error) {
	if failure, err := check(s, false); failure == "" || err != nil {
		return "", err
	}
	return check(s, true)
}
