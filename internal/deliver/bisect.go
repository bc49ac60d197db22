package deliver

import "math/bits"

// redBranch is the failure of the checks with nothing merged.
type redBranch struct{ failure string }

func (r *redBranch) Error() string { return r.failure }

type (
	mergeFunc func(from *step, units []*unit) ([]*step, error)
	// proveFunc returns why a step may not be pushed, or "". It repeats an earlier answer unless again is set.
	proveFunc func(s *step, again bool) (failure string, err error)
)

// selectPassing returns a step for each unit, of which the last has passed the proof or changes nothing.
// It only ever tries what is known to be good plus the next units, so it finds a unit that fails only beside another.
// With a [*redBranch] it returns the steps that passed before it was found.
func selectPassing(start *step, queue []*unit, merge mergeFunc, prove proveFunc) ([]*step, error) {
	var steps []*step
	good, failures := start, 0
	// doubted is the first suspect after which nothing has passed, and cleared the number of steps before it. One run
	// at the end serves for all such suspects.
	var doubted *step
	cleared := 0
	for len(steps) < len(queue) {
		rest := queue[len(steps):]
		trial, err := merge(good, rest[:min(len(rest), groupSize(len(queue), failures))])
		if err != nil {
			return nil, err
		}
		passed, err := bisect(good, trial, prove)
		if err != nil {
			return nil, err
		}
		steps = append(steps, trial[:passed]...)
		before := good
		if passed > 0 {
			good = trial[passed-1]
		}
		if good.head != before.head {
			doubted = nil
		}
		if passed == len(trial) {
			continue
		}
		suspect := trial[passed]
		switch {
		// A check with paths may not have run on the steps before, so their passing does not clear the branch.
		case suspect.failedByPaths() || (good.head == start.head && failures == 0):
			if err := clearBase(start, suspect, prove); err != nil {
				if doubted != nil {
					steps = steps[:cleared]
				}
				return steps, err
			}
		case good.head == before.head && doubted == nil:
			doubted, cleared = suspect, len(steps)
		}
		failure, err := confirm(suspect, prove)
		if err != nil {
			return nil, err
		}
		if failure != "" {
			suspect = good.next(suspect.unit)
			suspect.fault = failure
			failures++
		} else {
			doubted = nil
		}
		steps = append(steps, suspect)
		good = suspect
	}
	if doubted != nil {
		if err := clearBase(doubted.previous, doubted, prove); err != nil {
			return steps[:cleared], err
		}
	}
	return steps, nil
}

// clearBase returns a [*redBranch] unless what failed on the suspect passes now without it.
func clearBase(base, suspect *step, prove proveFunc) error {
	bare := *base
	bare.changed, bare.suspect = suspect.changed, suspect
	failure, err := confirm(&bare, prove)
	if failure != "" {
		return &redBranch{failure}
	}
	return err
}

// groupSize is how many units to try at once. One bad unit is the usual case.
// After two, more are likely, and smaller groups find them sooner.
func groupSize(queued, failures int) int {
	if failures < 2 {
		return queued
	}
	return 1 << max(0, bits.Len(uint(queued/(failures+1)))-1)
}

// bisect returns how many of the steps pass. If that is not all, the next one has failed.
func bisect(good *step, trial []*step, prove proveFunc) (int, error) {
	passed, failed := 0, len(trial)+1
	for n := len(trial); passed+1 < failed; n = (passed + failed) / 2 {
		if trial[n-1].head == good.head {
			passed = n
			continue
		}
		failure, err := prove(trial[n-1], false)
		if err != nil {
			return 0, err
		}
		if failure == "" {
			passed = n
		} else {
			failed = n
		}
	}
	return passed, nil
}

// confirm believes a failure only the second time.
func confirm(s *step, prove proveFunc) (string, error) {
	failure, err := prove(s, false)
	if failure == "" || err != nil {
		return "", err
	}
	return prove(s, true)
}
