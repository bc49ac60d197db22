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

type command struct {
	name string
	settings.Check
}

// checkResult is the last outcome of some suites on one tree.
type checkResult struct {
	failure string
	runs    int
	// failed is the check that failed, if it was one, and crowded says that it did so beside others.
	failed  command
	crowded bool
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
			same := func(other command) bool { return other.name == c.name && other.Equal(c.Check) }
			if !slices.ContainsFunc(suites[0].checks, same) {
				suites[0].checks = append(suites[0].checks, c)
			}
		}
	}
	return slices.DeleteFunc(suites, func(s suite) bool { return len(s.checks) == 0 })
}

// narrowed returns the suites with only the checks that are wanted.
func narrowed(suites []suite, wanted func(suite, command) bool) []suite {
	var kept []suite
	for _, s := range suites {
		s.checks = slices.DeleteFunc(slices.Clone(s.checks), func(c command) bool { return !wanted(s, c) })
		if len(s.checks) > 0 {
			kept = append(kept, s)
		}
	}
	return kept
}

// dueAt leaves out the checks under whose paths nothing has changed since the branch's tip.
func (p *pass) dueAt(ctx context.Context, t *target, s *step, suites []suite) ([]suite, error) {
	if len(narrowed(suites, func(_ suite, c command) bool { return len(c.Paths) > 0 })) == 0 {
		return suites, nil
	}
	if s.tree != t.tree {
		files, err := p.repo.Diff(ctx, t.tip, s.head, false)
		if err != nil {
			return nil, err
		}
		s.changed = (&lease.Change{Files: files}).Paths()
	}
	return narrowed(suites, func(_ suite, c command) bool { return c.AppliesTo(s.changed) }), nil
}

// proveChecks tries a tree twice at most, also when a lost race brings it up again. The second time, each check is
// alone on the machine. One that has passed on the tree, here or for whoever landed it, does not run again
// unless the step doubts it.
func (p *pass) proveChecks(ctx context.Context, t *target, s *step, suites []suite, again bool) (string, error) {
	suites, err := p.dueAt(ctx, t, s, suites)
	if len(suites) == 0 || err != nil {
		return "", err
	}
	key := fmt.Sprintf("%s %#v", s.tree, suites)
	if len(narrowed(suites, func(_ suite, c command) bool { return s.doubts(c) })) > 0 {
		key += " for " + s.suspect.tree
	}
	last := p.checked[key]
	if last == nil {
		last = &checkResult{}
	} else if !again || last.runs > 1 {
		s.checked = last
		return last.failure, nil
	}
	if s.tree == t.tree {
		recorded, err := checkout.PassedAtLanding(ctx, p.board, p.repo, t.tip)
		if err != nil {
			return "", err
		}
		p.passed[s.tree] = appendNew(p.passed[s.tree], recorded...)
	}
	suites = narrowed(suites, func(each suite, c command) bool {
		return s.doubts(c) || !slices.Contains(p.passed[s.tree], checkout.CheckDigest(each.setup, c.Run))
	})
	if len(suites) > 0 {
		p.result.CheckRuns++
	}
	result := &checkResult{runs: last.runs + 1}
	for _, each := range suites {
		if err := p.run(ctx, t, s, each, result); err != nil {
			return "", err
		}
		if result.failure != "" {
			break
		}
	}
	p.checked[key] = result
	s.checked = result
	if last.crowded && result.failure == "" {
		p.result.warn(checkout.ClashWarning(last.failed.name))
		return "", checkout.NoteClash(ctx, p.repo, last.failed.Run)
	}
	return result.failure, nil
}

// run gives each run a new checkout, so that nothing which another tree built or installed has a say.
func (p *pass) run(ctx context.Context, t *target, at *step, s suite, result *checkResult) error {
	checker, err := checkout.NewFreshChecker(ctx, p.repo, at.head)
	if err != nil {
		return err
	}
	defer checker.Close()
	checker.Base, checker.Limit, checker.Alone = t.tip, s.limit, result.runs > 1
	err = checker.SetUp(ctx, s.setup)
	if _, failed := errors.AsType[*checkout.SetupError](err); failed && ctx.Err() == nil {
		result.failure = "fleet.setup: " + err.Error()
		return nil
	}
	if err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	for _, c := range s.checks {
		doing := fmt.Sprintf("checking %s on %.12s", text.Line(c.name), at.head)
		p.Progress(doing)
		checker.Waiting = func() { p.Progress(doing + ", after other checks on this machine") }
		check, err := checker.Run(ctx, c.Check)
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case err != nil && checker.Overdue():
			result.failure = fmt.Sprintf("the check for %s ran past the time limit of %s\n%s",
				c.name, s.limit, check.Output)
		case lease.HasCode(err, lease.CodeValidationRequired):
			result.failure = fmt.Sprintf("the check for %s: %v", c.name, err)
		case err != nil:
			return err
		case check.ExitStatus != 0:
			result.failure = checkout.Failure(c.name, check)
		default:
			p.passed[at.tree] = appendNew(p.passed[at.tree], checkout.CheckDigest(s.setup, c.Run))
			continue
		}
		result.failed, result.crowded = c, checker.Crowded
		return nil
	}
	return nil
}
