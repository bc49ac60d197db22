// Package ship takes a plan to its branch: it imports, works, reviews and lands, all at once.
//
// Start with [Ship.Run]. The board is the only state, so any number of runs share the work, and a new one carries on for a dead one.
package ship

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"time"

	"acop/internal/checkout"
	"acop/internal/engine"
	"acop/internal/git"
	"acop/internal/set"
	"acop/internal/ui"
	"acop/lease"
)

// longestDefaultTTL bounds how long a dead machine holds up the others.
const longestDefaultTTL = 2 * time.Minute

// Ship is the commands and the limits of one run.
type Ship struct {
	// Worker imports and works. Reviewer reviews and lands, under another name.
	Worker, Reviewer *engine.Board
	Drafts           []lease.Draft

	Jobs    int    `flag:"jobs,positive" help:"run up to <N> items, and as many reviews, at once (default: fleet.jobs, or 1)"`
	Work    string `flag:"work,nonempty" help:"the preset or shell <CMD> that does an item's work (default: fleet.work)"`
	Review  string `flag:"review,nonempty" help:"the preset or shell <CMD> that reviews it (default: fleet.review, or else people do)"`
	Into    string `flag:"into,nonempty" help:"land on <BRANCH> (default: the main branch)"`
	Forever bool   `flag:"forever" help:"keep waiting for new work"`
	Label   string `flag:"label,nonempty" help:"only the work that has <LABEL>"`
	Parent  string `flag:"parent,nonempty" items:"unfinished" help:"only the work under the epic <ID>"`
	// Evidence lists the requirements that the work command's exit status 0 asserts.
	Evidence []string `flag:"evidence" help:"exit status 0 of the work asserts requirement <REQ>, where it has no check; repeatable"`
	// TTLSeconds is the length of every lease.
	TTLSeconds int64 `flag:"ttl" help:"renew leases of <DURATION> (default: 2m, or the board's default-ttl if that is less)"`

	// Out shows the run as it goes.
	Out      io.Writer
	Terminal Terminal
	Brief    func(io.Writer, *engine.ShowResult) error
}

func (s *Ship) narrowed() bool { return s.Label+s.Parent != "" }

// Result is what a run landed, and what it had to leave.
type Result struct {
	engine.Reply
	Landed  []string `json:"landed"`
	Waiting []Wait   `json:"waiting"`
	// Notes holds those of the landings, each once.
	Notes []string `json:"notes,omitempty"`
	// Log is the path of the run's log.
	Log string `json:"log"`
}

// Wait is an item that is not on the branch, and why.
type Wait struct {
	ID     string `json:"work_item_id"`
	Reason string `json:"reason"`
}

// Run ships until all work has landed or waits for a person. When ctx ends, it saves the work under way and gives its leases back.
// Once the run has begun, there is a result beside any error.
func (s *Ship) Run(ctx context.Context) (*Result, error) {
	if err := s.prepare(ctx); err != nil {
		return nil, err
	}
	record, err := openRecord(filepath.Join(s.Worker.Store().Dir(), "ship"))
	if err != nil {
		return nil, fmt.Errorf("starting the run's log: %w", err)
	}
	defer record.close()
	view, closeView := openView(s.Out, record.log, s.Terminal)
	defer closeView()
	r := &run{Ship: s, record: record, view: view, result: &Result{Landed: []string{}, Waiting: []Wait{}, Log: record.log.Name()}}
	r.result.ProtocolVersion = lease.Version
	view.event(ui.ToneFaint, "ship", "the log is "+r.result.Log)
	if err := r.makeCrew(ctx); err != nil {
		return nil, err
	}
	if len(s.Drafts) > 0 {
		imported, err := engine.Import.Call(ctx, s.Worker, engine.ImportRequest{Drafts: s.Drafts})
		if err != nil {
			return nil, err
		}
		r.result.Warnings = imported.Warnings
		view.event(ui.ToneFaint, "ship", fmt.Sprintf("imported %d new, %d changed, %d unchanged", imported.Created, imported.Updated, imported.Unchanged))
	}
	if err = r.loop(ctx); err == nil && ctx.Err() == nil {
		r.lookBack(ctx)
	}
	return r.result, r.conclude(ctx, err)
}

// lookBack sees to the work that other runs landed: this clone may still have its worktrees, and it may be on another branch.
func (r *run) lookBack(ctx context.Context) {
	r.warn("ship", checkout.Clone{Board: r.Worker, Repo: r.Worker.Repo()}.Tidy(ctx))
	var earlier []string
	landed := set.Of(r.result.Landed)
	for _, draft := range r.Drafts {
		if id := draft.WorkItem.ID; id != "" && !landed[id] {
			earlier = append(earlier, id)
		}
	}
	r.result.Warnings = append(r.result.Warnings, r.lander.Elsewhere(ctx, r.Into, earlier)...)
}

// prepare refuses, before anything is written, a run that could not get as far as landing.
func (s *Ship) prepare(ctx context.Context) error {
	if !git.ValidBranchName(cmp.Or(s.Into, "main")) {
		return lease.Errorf(lease.CodeUsage, "--into needs the name of a branch, and %q is none", s.Into)
	}
	_, err := engine.ReadFresh(ctx, s.Worker, func(v *engine.View) (*engine.Reply, error) {
		if err := v.CheckUpgraded(); err != nil {
			return nil, err
		}
		if err := s.checkLabel(v); err != nil {
			return nil, err
		}
		policy, err := v.Policy()
		if err != nil {
			return nil, err
		}
		if s.TTLSeconds == 0 {
			s.TTLSeconds = min(policy.DefaultTTLSeconds, int64(longestDefaultTTL.Seconds()))
		}
		if v.Members != nil {
			return &engine.Reply{}, s.checkKeys(v.Members, policy.SelfAcceptance)
		}
		s.Reviewer = s.Reviewer.As(engine.Caller{Agent: v.Agent + "-reviewer"})
		return &engine.Reply{}, nil
	})
	return err
}

// checkLabel keeps a misspelt label from passing for finished work. A run that waits for new work may be ahead of its label.
func (s *Ship) checkLabel(v *engine.View) error {
	if s.Label == "" || s.Forever || slices.ContainsFunc(s.Drafts, func(d lease.Draft) bool { return slices.Contains(d.Labels, s.Label) }) {
		return nil
	}
	_, total, err := v.List(engine.ListRequest{Labels: []string{s.Label}, Statuses: lease.Statuses(), Limit: 1})
	if err != nil || total > 0 {
		return err
	}
	return lease.Errorf(lease.CodeNotFound, "no item has the label %q", s.Label).
		Hint("check its spelling against acop list --all, or add --forever to wait for such work")
}

// checkKeys finds out who the reviewer is on a signed board, where only a key can say.
func (s *Ship) checkKeys(roster *lease.Roster, selfAcceptance bool) error {
	_, worker, err := s.Worker.Signer(roster, false)
	if err != nil {
		return err
	}
	_, reviewer, err := s.Reviewer.Signer(roster, false)
	if err != nil {
		return err
	}
	const hint = "give ship a second private key with --review-key FILE or ACOP_REVIEW_KEY, " +
		"after: acop agents add NAME --key FILE.pub --role reviewer"
	switch {
	case !worker.Has(lease.RoleWorker) && !worker.Has(lease.RoleLead):
		return lease.Errorf(lease.CodeForbidden, "%s lacks the role worker", worker.Name).Hint("set ACOP_KEY to a worker's key")
	case !reviewer.Has(lease.RoleReviewer) && !reviewer.Has(lease.RoleLead):
		return lease.Errorf(lease.CodeForbidden, "reviewing and landing need the role reviewer, which %s lacks", reviewer.Name).Hint(hint)
	case reviewer.Name == worker.Name && s.Review != "" && !selfAcceptance:
		return lease.Errorf(lease.CodeForbidden, "on a signed board the key is the identity, and %s cannot review its own work", worker.Name).Hint(hint)
	}
	s.Reviewer = s.Reviewer.As(engine.Caller{Agent: reviewer.Name})
	return nil
}

// conclude lists what is left, from the last state seen.
func (r *run) conclude(ctx context.Context, failure error) error {
	left, err := r.survey(context.WithoutCancel(ctx), true)
	if err == nil {
		r.result.Waiting = engine.OrEmpty(left.needs)
	}
	for _, wait := range r.result.Waiting {
		r.view.note(wait.ID, "waits: "+wait.Reason)
	}
	r.view.note("ship", fmt.Sprintf("ended with %d landed and %d waiting", len(r.result.Landed), len(r.result.Waiting)))
	switch {
	case failure != nil:
		r.view.note("ship", failure.Error())
		return failure
	case err != nil:
		return err
	case len(r.result.Waiting) == 0:
		return nil
	case ctx.Err() != nil:
		return lease.Errorf(lease.CodeCommandFailed, "interrupted, with %s left", ui.Counted(len(left.needs), "item")).
			Hint("the same command carries on from here")
	}
	return lease.Errorf(lease.CodeNotActionable, "%s cannot land without a person", ui.Counted(len(left.needs), "item")).Hint("acop status")
}

// Render writes the result for people.
func (r *Result) Render(pg *ui.Page) {
	switch {
	case len(r.Landed) > 0:
		pg.Done(ui.Plain("Landed " + ui.Counted(len(r.Landed), "item") + ": " + pg.Some(r.Landed, ", ")))
	case len(r.Waiting) == 0:
		pg.Done(ui.Plain("Nothing is left to land"))
	default:
		pg.Say(ui.Plain("This run landed nothing"))
	}
	for _, note := range r.Notes {
		pg.Bullet(ui.Plain(note))
	}
	if len(r.Waiting) > 0 {
		pg.Section("Waiting")
	}
	for _, wait := range r.Waiting {
		pg.Bullet(ui.Joined(": ", ui.Strong(wait.ID), ui.Plain(wait.Reason)))
	}
	pg.Say(ui.Labelled("Log:", ui.Plain(r.Log)))
}
