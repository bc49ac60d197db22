package demo

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"acop/lease"
)

// race has every agent claim the item at once.
func (s *narrator) race(ctx context.Context, agents []string, id string) {
	s.printf("\n")
	if s.err != nil {
		return
	}
	steps, failures := make([]Step, len(agents)), make([]error, len(agents))
	var wg sync.WaitGroup
	for i, agent := range agents {
		steps[i] = Step{Agent: agent, Args: []string{"claim", id}}
		wg.Go(func() { failures[i] = s.execute(ctx, &steps[i], nil) })
	}
	wg.Wait()
	s.steps = append(s.steps, steps...)
	if s.err = errors.Join(failures...); s.err != nil {
		return
	}
	s.winner, s.err = soleWinner(steps)
	for _, step := range steps {
		outcome := "held by " + s.winner
		if step.Agent == s.winner {
			outcome = "won"
		}
		s.printf("%-22s exit %d, %s\n", step.prompt(), step.Exit, outcome)
	}
}

// soleWinner checks that one claim succeeded, and that the others were told whose.
func soleWinner(steps []Step) (string, error) {
	conflict := lease.CodeClaimConflict.ExitStatus()
	var winners []string
	for _, step := range steps {
		if step.Exit == 0 {
			winners = append(winners, step.Agent)
		} else if step.Exit != conflict {
			return "", step.unexpected(conflict)
		}
	}
	if len(winners) != 1 {
		return "", fmt.Errorf("the race had %d winners", len(winners))
	}
	for _, step := range steps {
		if step.Exit != 0 && !strings.Contains(step.Output, winners[0]) {
			return "", fmt.Errorf("%s was not told that %s won: %s", step.Agent, winners[0], step.Output)
		}
	}
	return winners[0], nil
}
