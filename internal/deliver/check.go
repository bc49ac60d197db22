package deliver

import (
	"context"
	"fmt"
	"slices"
	"time"

	"acop/internal/settings"
	"acop/internal/text"
	"acop/internal/work/code"
	"acop/internal/work/evidence"
	"acop/lease"
)

// suite is checks that share a set-up, and so a checkout.
type suite struct {
	setup  string
	checks []command
	limit  time.Duration
}

type command struct{ name, line string }

// checkResult is the last outcome of some suites on one tree.
type checkResult struct {
	failure string
	runs    int
}

func suiteOf(file *settings.File, names []string) suite {
	s := suite{setup: file.Fleet.Setup, limit: file.Fleet.Limit()}
	for _, name := range names {
		s.checks = append(s.checks, command{name, file.Checks[name]})
	}
	return s
}

// suitesFor returns the checks of the old tip's settings, with those that items require, and of the new tip's.
// The old ones keep a change from weakening its own checks. The new ones keep the branch from turning red.
func suitesFor(old, next *settings.File, required []string) []suite {
	before := suiteOf(old, appendNew(slices.Clone(old.LandChecks()), required...))
	after := suiteOf(next, next.LandChecks())
	if before.setup == after.setup && before.limit == after.limit {
		for _, c := range after.checks {
			if !slices.Contains(before.checks, c) {
				before.checks = append(before.checks, c)
			}
		}
		after.checks = nil
	}
	return slices.DeleteFunc([]suite{before, after}, func(s suite) bool { return len(s.checks) == 0 })
}

// proveChecks tries a tree twice at most, also when a lost race brings it up again.
func (p *pass) proveChecks(ctx context.Context, s *step, suites []suite, again bool) (string, error) {
	if len(suites) == 0 {
		return "", nil
	}
	key := fmt.Sprintf("%s %#v", s.tree, suites)
	last := p.checked[key]
	if last == nil {
		last = &checkResult{}
	} else if !again || last.runs > 1 {
		return last.failure, nil
	}
	p.result.CheckRuns++
	var failure string
	for _, each := range suites {
		var err error
		if failure, err = p.run(ctx, s.head, each); err != nil {
			return "", err
		}
		if failure != "" {
			break
		}
	}
	p.checked[key] = &checkResult{failure: failure, runs: last.runs + 1}
	return failure, nil
}

// run gives each run a new checkout, so that nothing which another tree built or installed has a say.
func (p *pass) run(ctx context.Context, commit string, s suite) (failure string, err error) {
	checker, err := evidence.NewFreshChecker(ctx, code.Repo{Repo: p.repo}, commit)
	if err != nil {
		return "", err
	}
	defer checker.Close()
	limited := ctx
	if s.limit > 0 {
		var cancel func()
		limited, cancel = context.WithTimeout(ctx, s.limit)
		defer cancel()
	}
	commands := s.checks
	if s.setup != "" {
		commands = slices.Concat([]command{{"fleet.setup", s.setup}}, commands)
	}
	for i, c := range commands {
		p.Progress(fmt.Sprintf("checking %s on %.12s", text.Line(c.name), commit))
		run := checker.Run
		if i == 0 && s.setup != "" {
			run = checker.RunSetUp
		}
		check, err := run(limited, c.line)
		switch {
		case ctx.Err() != nil:
			return "", context.Cause(ctx)
		case limited.Err() != nil:
			return fmt.Sprintf("the check for %s ran past the time limit of %s\n%s", c.name, s.limit, check.Output), nil
		case lease.HasCode(err, lease.CodeValidationRequired):
			return fmt.Sprintf("the check for %s: %v", c.name, err), nil
		case err != nil:
			return "", err
		case check.ExitStatus != 0:
			return evidence.Failure(c.name, check), nil
		}
	}
	return "", nil
}
