package deliver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"acop/internal/checkout"
	"acop/internal/settings"
	"acop/internal/text"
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
		s.checks = append(s.checks, command{name, file.Checks[name].Run})
	}
	return s
}

// suitesFor returns the checks of the old tip's settings, with those that items require, and of the new tip's.
// The old ones keep a change from weakening its own checks. The new ones keep the branch from turning red.
// So do those of own, which are settings that this clone has not pushed yet. They may be nil.
func suitesFor(old, next, own *settings.File, required []string) []suite {
	before := suiteOf(old, appendNew(slices.Clone(old.LandChecks()), required...))
	suites := []suite{before}
	for _, file := range []*settings.File{next, cmp.Or(own, &settings.File{})} {
		more := suiteOf(file, file.LandChecks())
		if more.setup != before.setup || more.limit != before.limit {
			suites = append(suites, more)
			continue
		}
		for _, c := range more.checks {
			if !slices.Contains(suites[0].checks, c) {
				suites[0].checks = append(suites[0].checks, c)
			}
		}
	}
	return slices.DeleteFunc(suites, func(s suite) bool { return len(s.checks) == 0 })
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
	checker, err := checkout.NewFreshChecker(ctx, p.repo, commit)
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
	err = checker.SetUp(limited, s.setup)
	if _, failed := errors.AsType[*checkout.SetupError](err); failed && ctx.Err() == nil {
		return "fleet.setup: " + err.Error(), nil
	}
	if err != nil {
		return "", cmp.Or(context.Cause(ctx), err)
	}
	for _, c := range s.checks {
		p.Progress(fmt.Sprintf("checking %s on %.12s", text.Line(c.name), commit))
		check, err := checker.Run(limited, c.line)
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
			return checkout.Failure(c.name, check), nil
		}
	}
	return "", nil
}
