package land

import (
	"context"
	"fmt"
	"time"

	"acop/internal/text"
	"acop/internal/work/evidence"
	"acop/lease"
)

// verdict is the last outcome of some checks on one tree.
type verdict struct {
	failure string
	runs    int
}

// command is the set-up or a check.
type command struct{ name, line string }

func (t *target) commands() (commands []command) {
	names := t.settings.LandChecks()
	if setup := t.settings.Fleet.Setup; setup != "" && len(names) > 0 {
		commands = append(commands, command{"fleet.setup", setup})
	}
	for _, name := range names {
		commands = append(commands, command{name, t.settings.Checks[name]})
	}
	return commands
}

// check is a [checkFunc]. A tree is tried twice at most, also when a lost race brings it up again.
func (p *pass) check(ctx context.Context, t *target, s step, again bool) (_ string, err error) {
	commands := t.commands()
	if len(commands) == 0 {
		return "", nil
	}
	key := fmt.Sprintf("%s %q", s.tree, commands)
	if p.verdicts[key] == nil {
		p.verdicts[key] = &verdict{}
	}
	v := p.verdicts[key]
	if v.runs == 0 || (again && v.runs == 1) {
		p.result.CheckRuns++
		v.runs++
		v.failure, err = p.run(ctx, s.head, commands, t.settings.Fleet.Limit())
	}
	return v.failure, err
}

// run gives each run a new worktree, so that nothing which another tree built or installed has a say.
func (p *pass) run(ctx context.Context, commit string, commands []command, limit time.Duration) (failure string, err error) {
	checker, err := evidence.NewFreshChecker(ctx, p.repo, commit)
	if err != nil {
		return "", err
	}
	defer checker.Close()
	limited := ctx
	if limit > 0 {
		var cancel func()
		limited, cancel = context.WithTimeout(ctx, limit)
		defer cancel()
	}
	for _, c := range commands {
		p.Progress(fmt.Sprintf("checking %s on %.12s", text.Line(c.name), commit))
		switch check, err := checker.Run(limited, c.line); {
		case ctx.Err() != nil:
			return "", context.Cause(ctx)
		case limited.Err() != nil:
			return fmt.Sprintf("the check for %s ran past the time limit of %s\n%s", c.name, limit, check.Output), nil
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
