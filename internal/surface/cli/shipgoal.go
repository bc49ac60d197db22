package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/term"
	"github.com/google/renameio/v2/maybe"
	"github.com/spf13/cobra"

	"acop/internal/filelock"
	"acop/internal/goal"
	"acop/internal/run"
	"acop/internal/text"
	"acop/lease"
)

// checkGoal refuses a goal that is blank or stands beside a plan, and one that stands in the place of a plan.
func (a *app) checkGoal(cmd *cobra.Command, words string, args []string) error {
	switch {
	case words != "" && goal.New(words) == "":
		return misuse(cmd, "--goal needs some words")
	case words != "" && len(args) > 0:
		return misuse(cmd, "give PLAN or --goal, not both; a goal of several words needs quotes")
	case len(args) == 0 || args[0] == "-":
		return nil
	}
	_, err := os.Stat(a.path(args[0]))
	hasSpace, hasEnding := strings.ContainsAny(args[0], " \n"), filepath.Ext(args[0]) != ""
	if err == nil || errors.Is(err, fs.ErrPermission) || (!hasSpace && hasEnding) {
		return nil
	}
	refusal := lease.Errorf(lease.CodeUsage, "cannot read %s: no such file or directory", text.Shorten(args[0], 200)).
		Hint("to have an agent plan it: acop ship --goal %s", text.ShellWord(args[0]))
	refusal.Details.File = a.path(args[0])
	return refusal
}

// planGoal gives a run the plan for a goal: the one on the board, else the one that this clone has kept, else a new
// one. It returns what planning has cost.
func (a *app) planGoal(cmd *cobra.Command, s *run.Ship, wanted goal.Goal) (cost lease.Cost, err error) {
	ctx := cmd.Context()
	if begun, err := a.carryOn(ctx, s, wanted); begun || err != nil {
		return cost, err
	}
	if err := s.Rehearse(ctx); err != nil {
		return cost, err
	}
	// Items remember their plan by its path, which is the same in every clone.
	path := filepath.Join(s.Worker.Repo().CloneDir(), "acop-goals", wanted.Label()+".yaml")
	if cost, err = a.keepPlan(cmd, path, planOrder{goal: wanted, work: s.Work, into: s.Into}); err != nil {
		return cost, err
	}
	a.partial = &planUsage{Usage: cost}
	a.partial.Header().ProtocolVersion = lease.Version
	if err := a.confirmPlan(ctx, path); err != nil {
		return cost, err
	}
	// Another clone may have been quicker.
	if begun, err := a.carryOn(ctx, s, wanted); begun || err != nil {
		return cost, err
	}
	if err := a.loadPlan(ctx, s, path); err != nil {
		return cost, err
	}
	if s.Plan != nil {
		s.Plan.First = true
	}
	return cost, nil
}

func (a *app) carryOn(ctx context.Context, s *run.Ship, wanted goal.Goal) (begun bool, err error) {
	if s.Drafts, begun, err = wanted.Begun(ctx, s.Worker); begun {
		s.CarriesOn = true
		a.stderr().Line("plan", "acop: the board has a plan for this goal: acop list --all --label "+wanted.Label())
	}
	return begun, err
}

// keepPlan makes the plan at path, unless it is there. A second run in this clone waits for the first one's.
func (a *app) keepPlan(cmd *cobra.Command, path string, order planOrder) (cost lease.Cost, err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return cost, err
	}
	lock := filelock.File(path + ".lock")
	if _, err := lock.TryLockContext(cmd.Context(), 100*time.Millisecond); err != nil {
		return cost, err
	}
	defer func() { err = errors.Join(err, lock.Unlock()) }()
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		a.stderr().Line("plan", "acop: this goal was planned before, in "+path)
		return cost, err
	}
	order.path = path
	result, err := a.makePlan(cmd, order)
	if err != nil {
		return cost, err
	}
	if err := maybe.WriteFile(path, []byte(result.Plan), 0o600); err != nil {
		return result.Usage, err
	}
	result.File = path
	a.stderr().Warnings(result.Header())
	return result.Usage, a.stderr().Report(result)
}

// confirmPlan asks whoever is at the terminal, if anybody is.
func (a *app) confirmPlan(ctx context.Context, path string) error {
	if !isTerminal(a.env.Stdin) || !isTerminal(a.env.Stderr) {
		return nil
	}
	plan, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if _, err := fmt.Fprintf(a.env.Stderr, "\n%s\nShip this plan? [y/N] ", text.Block(string(plan))); err != nil {
		return err
	}
	answer, err := readFile(ctx, a, "-", func(_ string, r io.Reader) (string, error) {
		return bufio.NewReader(r).ReadString('\n')
	})
	if err == nil && slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(answer))) {
		return nil
	}
	return lease.Errorf(lease.CodeNotActionable, "the plan was not shipped, and is kept in %s", path).
		Hint("edit it, or delete it to plan anew, and run the same command again")
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(file.Fd())
}
