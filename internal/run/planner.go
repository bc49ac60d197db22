package run

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"acop/internal/agent"
	"acop/internal/checkout"
	"acop/internal/git"
	"acop/internal/goal"
	"acop/internal/process/started"
	"acop/internal/service"
	"acop/internal/settings"
	"acop/internal/ui"
	"acop/lease"
)

const (
	planning = "planning"
	// plannerID stands for the planner in a view.
	plannerID = "plan"
	planFile  = "plan.yaml"
	// mostCorrections is how often a plan goes back to its planner.
	mostCorrections = 3
)

// Planner has an agent write a plan. It holds no lease, and writes nothing to the board.
type Planner struct {
	Repo     *git.Repo
	Settings *settings.File
	Command  Command
	// Into is the branch that the agent reads, if not the main one.
	Into  string
	Brief agent.PlanBrief
	// Budget is for all of its runs together.
	Budget lease.Budget
	// Judge returns what the agent has to put right in a plan, or nil.
	Judge func(ctx context.Context, plan string) error
	View  View
}

// planTask is the state of one [Planner.Run].
type planTask struct {
	*Planner
	*job
	run *shared
	// fallback has no Args unless fleet.fallback is a preset: a shell command for work writes no plan.
	fallback Command
	blame    blame
	call     call
	spent    lease.Usages
}

// Run returns once Judge has taken a plan. The cost is good beside an error too.
func (p *Planner) Run(ctx context.Context) (lease.Cost, error) {
	t := &planTask{Planner: p, run: &shared{file: p.Settings, view: p.View}}
	// A fallback that is not installed is no reason not to plan.
	if fallback, err := ParseCommand(p.Settings.Fleet.Fallback); err == nil && fallback.Preset != nil {
		t.fallback = fallback
	}
	learnSecrets(ctx, p.Repo)
	t.job = t.run.newJob(ctx, nil, planning, plannerID, nil)
	t.timeLimit = p.Settings.Fleet.Limit()
	// Commands run under a lease. Nobody competes for this one.
	const term = 24 * time.Hour
	t.held = &heldLease{itemID: plannerID, renew: func(context.Context) (left, ttl time.Duration, err error) {
		return term, term, nil
	}}
	defer t.run.keeper.keep(ctx, t.held, term, term, 0)()
	err := t.inCheckout(ctx)
	return t.run.bill.total(), err
}

func (t *planTask) inCheckout(ctx context.Context) error {
	dir, noPushes, err := checkout.ForPlanner(ctx, t.Repo, t.Into)
	if err != nil {
		return err
	}
	defer dir.Discard()
	place, release, err := checkout.JobEnv(dir, t.Repo, "")
	if err != nil {
		return err
	}
	defer release()
	env := started.Without(started.Anonymous(environ(dir.Path)), "ACOP_CLAIM", "ACOP_WORK_ITEM", "ACOP_PLAN")
	t.call = call{
		dir:   dir.Path,
		env:   started.Job{Plans: true}.Environ(slices.Concat(env, place, noPushes)),
		again: agent.PlanAgain,
	}
	for corrections := 0; ; corrections++ {
		plan, err := t.ask(ctx)
		if err != nil {
			return err
		}
		fault := t.judge(ctx, plan)
		switch {
		case fault == nil:
			return nil
		case ctx.Err() != nil:
			return interrupted("interrupted; nothing was written")
		case corrections == mostCorrections:
			return commandFailed("the planner gave no plan that can be imported, in %d runs: %v", corrections+1, fault).
				Hint("say more in the goal, or try another planner; nothing was written")
		}
		t.Brief.Refused, t.Brief.Fault = plan, fault.Error()
		if hint := lease.AsError(fault).Details.Hint; hint != "" {
			t.Brief.Fault += "\n" + hint
		}
		t.call.news = "Your plan was refused. Put this right:\n" + t.Brief.Fault
		t.View.Event(ui.ToneWarning, plannerID, "back to the planner: "+fault.Error())
	}
}

func (t *planTask) judge(ctx context.Context, plan string) error {
	switch {
	case plan == "" && t.call.command.Preset == nil:
		return commandFailed("the command wrote nothing to $ACOP_PLAN")
	case plan == "":
		return commandFailed("the answer has no whole block of YAML")
	case len(plan) > goal.LargestText:
		return commandFailed("the plan is larger than %d MiB", goal.LargestText>>20)
	}
	return t.Judge(ctx, plan)
}

// ask gets one answer. At a limit it rests, or turns to the fallback.
func (t *planTask) ask(ctx context.Context) (string, error) {
	for {
		command, awake := t.run.rests.awake(time.Now(), t.Command, t.fallback)
		if !awake {
			if service.Sleep(ctx, glance) != nil {
				return "", interrupted("interrupted; nothing was written")
			}
			continue
		}
		plan, err := t.runCommand(ctx, command)
		resting := asUnavailable(err)
		if resting == nil {
			t.run.rests.served(command, time.Now())
			return plan, err
		}
		t.run.rest(resting, t.fallback, &t.blame)
		if t.blame.isStalled() {
			return "", err
		}
	}
}

func (t *planTask) runCommand(ctx context.Context, command Command) (_ string, err error) {
	left, spent := t.Budget.Less(t.spent.Total())
	if spent {
		return "", errOverBudget
	}
	t.begin(left)
	defer func() { t.spent = t.spent.With(t.used().Total()) }()
	c := t.call
	if c.files, err = os.MkdirTemp("", "acop-plan-"); err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(c.files) }()
	c.command, t.call.command = command, command
	if command.Preset != nil {
		// As in a review, the sandbox lets the agent write nothing, so the plan is in its answer.
		c.turn = agent.Turn{Prompt: t.Brief.Prompt(""), Review: true}
		answer, err := t.invoke(ctx, &c)
		t.call.conversation, t.call.news = c.conversation, c.news
		if err != nil {
			return "", err
		}
		return answer.Plan(), nil
	}
	brief, plan := filepath.Join(c.files, briefFile), filepath.Join(c.files, planFile)
	if err := os.WriteFile(brief, []byte(t.Brief.Prompt(plan)), 0o600); err != nil {
		return "", err
	}
	c.env = append(slices.Clone(c.env), "ACOP_BRIEF="+brief, "ACOP_PLAN="+plan)
	if _, err := t.invoke(ctx, &c); err != nil {
		return "", err
	}
	return readPlanFile(plan)
}

// readPlanFile returns "" if there is no such file, and stops just past the largest plan.
func readPlanFile(path string) (string, error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) || (err == nil && !info.Mode().IsRegular()) {
		return "", nil
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(io.LimitReader(file, goal.LargestText+1))
	return string(data), err
}

// Rehearse refuses a run that could not start, before a planner is paid for its plan. It writes nothing.
func (s *Ship) Rehearse(ctx context.Context) error {
	trial := *s
	trial.Label = "" // The plan may bring it.
	if err := trial.prepare(ctx); err != nil {
		return err
	}
	view, closeView := openView(io.Discard, io.Discard, func() (ui.Screen, int) { return ui.Screen{}, 0 })
	defer closeView()
	r := &shipRun{Ship: &trial, view: view, work: &Work{}, review: &Review{}}
	var err error
	if r.work.Command, err = ParseCommand(s.Work); err != nil {
		return err
	}
	if r.review.Command, err = ParseCommand(s.Review); err != nil {
		return err
	}
	if err := r.checkPresets(); err != nil {
		return err
	}
	return r.lookAtBranch(ctx)
}
