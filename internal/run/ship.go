package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"acop/internal/checkout"
	"acop/internal/deliver"
	"acop/internal/engine"
	"acop/internal/git"
	"acop/internal/host"
	"acop/internal/plan"
	"acop/internal/run/survey"
	"acop/internal/service"
	"acop/internal/set"
	"acop/internal/text"
	"acop/internal/ui"
	"acop/lease"
	"acop/verbs"
)

// longestDefaultTTL bounds how long a dead machine holds up the others.
const longestDefaultTTL = 2 * time.Minute

// Ship takes a plan to its branch: it imports, works, reviews and lands, all at once.
type Ship struct {
	// Worker works. Reviewer reviews and lands, under another name.
	Worker, Reviewer *engine.Board
	Drafts           []lease.Draft
	// Plan is where the drafts were read.
	Plan *plan.Source
	// Reread returns the plan's tasks as they are now. It is nil for a plan that can be read only once.
	Reread func(context.Context) (plan.File, error)
	// CarriesOn says that the drafts only name the items of a plan that the board has.
	CarriesOn bool

	Jobs    int    `flag:"jobs,positive" help:"run up to <N> items, and as many reviews, at once (default: fleet.jobs, or 1)"`
	Work    string `flag:"work,nonempty" help:"the preset or shell <CMD> that does an item's work (default: fleet.work)"`
	Review  string `flag:"review,nonempty" help:"the preset or shell <CMD> that reviews it (default: fleet.review, or else people do)"`
	Into    string `flag:"into,nonempty" help:"land on <BRANCH> (default: the main branch)"`
	Forever bool   `flag:"forever" help:"keep waiting for new work"`
	Label   string `flag:"label,nonempty" help:"only the work that has <LABEL>"`
	Parent  string `flag:"parent,nonempty" items:"unfinished" help:"only the work under the epic <ID>"`
	Ahead   int    `flag:"ahead" help:"start on up to <N> levels of work that is not accepted yet (default: fleet.ahead, or 0)"`
	// Issues is a label on the host.
	Issues string `flag:"issues,nonempty" help:"take the host's open issues that have <LABEL>, and close them as they land"`
	// PR and Issues need Host.
	PR   bool `flag:"pr" help:"deliver through pull requests on the host (default: land.via)"`
	Host host.Host
	// Evidence lists the requirements that the work command's exit status 0 asserts.
	Evidence []string `flag:"evidence" help:"exit status 0 of the work asserts requirement <REQ>, where it has no check; repeatable"`
	// TTLSeconds is the length of every lease.
	TTLSeconds int64 `flag:"ttl" help:"renew leases of <DURATION> (default: 2m, or the board's default-ttl if that is less)"`

	// person is the name of whoever started the run, and planner the board under that name.
	person  string
	planner *engine.Board
	// budgets are the board's, as they were at the start.
	budgets lease.Budgets

	// Out shows the run as it goes.
	Out      io.Writer
	Terminal Terminal
	Brief    func(w io.Writer, item *verbs.ShowResult, forPreset bool) error
}

func (s *Ship) narrowed() bool { return s.Label+s.Parent != "" }

// ShipResult is what a run landed, and what it had to leave.
type ShipResult struct {
	engine.Reply
	Landed  []string `json:"landed"`
	Waiting []Wait   `json:"waiting"`
	// Notes holds those of the landings, each once.
	Notes []string `json:"notes,omitempty"`
	// Usage is what the commands that this run started have reported.
	Usage lease.Cost `json:"usage"`
	// Log is the path of the run's log.
	Log string `json:"log"`
}

// Wait is an item that is not on the branch, and why.
type Wait struct {
	ID     string `json:"work_item_id"`
	Reason string `json:"reason"`
}

// Run ships until all work has landed or waits for a person. When ctx ends, it saves the work under way and gives its
// leases back.
// Once the run has begun, there is a result beside any error.
func (s *Ship) Run(ctx context.Context) (*ShipResult, error) {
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
	view.needs.peopleReview = s.Review == "" && !s.hostReviews()
	view.Event(ui.ToneFaint, "", "the log is "+record.log.path)
	r := &shipRun{Ship: s, view: view}
	r.result = &ShipResult{Landed: []string{}, Waiting: []Wait{}, Log: record.log.path}
	r.result.ProtocolVersion = lease.Version
	runner, err := r.assemble(ctx, record)
	if err != nil {
		return nil, err
	}
	if err := r.checkPresets(); err != nil {
		return nil, err
	}
	if err := r.lookAtBranch(ctx); err != nil {
		return nil, err
	}
	if err := r.importPlan(ctx); err != nil {
		return nil, err
	}
	if err := r.takeIssues(ctx, runner); err != nil {
		return nil, err
	}
	r.startPulls()
	err = runner.Run(ctx)
	r.endPulls(ctx)
	r.result.Usage = r.work.bill.total()
	r.result.Landed, r.result.Notes = r.land.result.Landed, r.land.result.Notes
	if err == nil && ctx.Err() == nil {
		err = cmp.Or(r.lookBack(ctx), r.findReverted(ctx), r.endIssues(ctx))
	}
	err = r.conclude(ctx, runner.Source, err)
	if err == nil {
		err = r.checkEdits(ctx)
	}
	landed := "landed " + ui.Counted(len(r.result.Landed), "item")
	r.work.notifier.end(notice{Message: landed, Landed: r.result.Landed, Waiting: r.result.Waiting}, err)
	return r.result, err
}

// shipRun is the state of one [Ship.Run].
type shipRun struct {
	*Ship
	view   *liveView
	result *ShipResult
	work   *Work
	review *Review
	land   *Land
	issues *issueStage
	// pulls is nil unless the run delivers through the host.
	pulls *Pulls
}

// assemble makes the runner of all the stages.
func (r *shipRun) assemble(ctx context.Context, marks *record) (_ *Runner, err error) {
	repo := r.Worker.Repo()
	patience := service.Patience{Now: r.Worker.Options().Now, Sleep: service.Sleep}
	r.work = &Work{
		Board:    r.Worker,
		Repo:     repo,
		Patience: patience,
		View:     r.view,
		Brief:    r.Brief,
		Claim: verbs.ClaimRequest{
			Next:       true,
			InTurn:     true,
			TTLSeconds: r.TTLSeconds,
			Label:      r.Label,
			Parent:     r.Parent,
			For:        r.person,
			Ahead:      r.Ahead,
		},
		Into:         r.Into,
		Evidence:     r.Evidence,
		Worktree:     true,
		Push:         true,
		Loop:         true,
		Parallel:     r.Jobs,
		marks:        marks,
		reviewedHere: true,
		landsHere:    true,
	}
	if r.Review != "" {
		r.work.Claim.ReviewRoom = &verbs.ReviewRoom{Label: r.Label, Parent: r.Parent}
	}
	r.work.idleBehindReviews = sync.OnceFunc(func() {
		r.view.Event(
			ui.ToneFaint,
			"",
			"jobs are idle behind reviews; with --ahead 1 they would start on completed work",
		)
	})
	if err := r.work.prepare(ctx); err != nil {
		return nil, err
	}
	r.review = &Review{
		Board: r.Reviewer, Repo: repo, Patience: patience, View: r.view,
		Request: &verbs.ReviewRequest{Next: true, TTLSeconds: r.TTLSeconds, Label: r.Label, Parent: r.Parent},
		Setup:   r.work.Setup, TimeLimit: r.work.TimeLimit, Batch: Batch{Loop: true, Parallel: r.Jobs},
		shared: r.work.shared, marks: marks, workedHere: true, into: r.Into,
	}
	r.work.blame.forever, r.review.blame.forever = r.Forever, r.Forever
	if r.work.Command, err = ParseCommand(r.Work); err != nil {
		return nil, err
	}
	if r.review.Command, err = ParseCommand(r.Review); err != nil {
		return nil, err
	}
	if err := r.review.chooseFallback(); err != nil {
		return nil, err
	}
	r.land = &Land{
		Lander: deliver.Lander{Board: r.Reviewer, Informed: true}, Request: deliver.Request{Into: r.Into},
		View: r.view, narrowed: r.narrowed(), carriesOn: true,
	}
	r.land.prepare()
	if r.land.Lander.Unpushed, err = checkout.UnpushedSettings(ctx, repo); err != nil {
		return nil, err
	}
	var reviews Stage = r.review
	if r.Review == "" {
		reviews = byPeople{}
	}
	stages := []Stage{r.work, reviews, r.land}
	if r.PR {
		stages = r.throughHost(reviews, marks)
	}
	source := boardSource{r.Worker, r.work.scope(), r.Jobs}
	resume := &recovery{worker: r.Worker, reviewer: r.Reviewer, source: source, marks: marks, view: r.view}
	resume.payTabs(ctx)
	return &Runner{
		Source:  source,
		Stages:  append(stages, resume),
		Forever: r.Forever,
		View:    r.work.notify(repo, r.Review == "" && !r.hostReviews()),
	}, nil
}

func (r *shipRun) importPlan(ctx context.Context) error {
	if len(r.Drafts) == 0 && r.Plan == nil {
		return nil
	}
	imported, err := verbs.ImportFile(ctx, r.planner, verbs.ImportRequest{Drafts: r.Drafts, Plan: r.Plan})
	if err != nil {
		return err
	}
	r.result.Warnings = imported.Warnings
	for i, id := range imported.IDs {
		r.Drafts[i].WorkItem.ID = id
	}
	r.view.Event(ui.ToneFaint, "", fmt.Sprintf("imported %d new, %d changed, %d unchanged",
		imported.Created, imported.Updated, imported.Unchanged))
	return nil
}

// lookBack sees to the work that other runs landed: this clone may still have its worktrees, and it may be on another
// branch. Then a task that the run answers for is listed as waiting.
func (r *shipRun) lookBack(ctx context.Context) error {
	for _, warning := range r.work.clone("").Tidy(ctx) {
		r.view.Warning("", warning)
	}
	var owed, earlier []string
	landed := set.Of(r.result.Landed)
	for _, draft := range r.Drafts {
		switch id := draft.WorkItem.ID; {
		case id == "" || landed[id]:
		case r.judgedByPlan() && !draft.WorkItem.Status.Finished():
			owed = append(owed, id)
		default:
			earlier = append(earlier, id)
		}
	}
	r.result.Warnings = append(r.result.Warnings, r.land.Lander.Elsewhere(ctx, r.Into, earlier)...)
	misplaced, err := r.land.Lander.Misplaced(ctx, r.Into, owed)
	r.listAsWaiting(misplaced)
	return err
}

func (r *shipRun) listAsWaiting(items []deliver.Setback) {
	for _, item := range items {
		r.result.Waiting = append(r.result.Waiting, Wait{item.ID, item.Reason})
		r.view.note(item.ID, "waits: "+item.Reason)
	}
}

// findReverted lists as waiting the open tasks of the plan whose work has landed, and is no longer on the branch.
func (r *shipRun) findReverted(ctx context.Context) error {
	var ids []string
	for _, draft := range r.Drafts {
		if work := draft.WorkItem; work.ID != "" && !work.Status.Finished() {
			ids = append(ids, work.ID)
		}
	}
	reverted, err := r.land.Lander.Reverted(ctx, r.Into, ids)
	r.listAsWaiting(reverted)
	return err
}

// prepare refuses, before anything is written, a run that could not get as far as landing.
func (s *Ship) prepare(ctx context.Context) error {
	if !git.ValidBranchName(cmp.Or(s.Into, "main")) {
		return lease.Errorf(lease.CodeUsage, "--into needs the name of a branch, and %q is none", s.Into)
	}
	if s.Ahead < 0 {
		return lease.Errorf(lease.CodeUsage, "--ahead needs a number of levels, 0 or more")
	}
	_, err := engine.ReadFresh(ctx, s.Worker, func(v *engine.View) (*engine.Reply, error) {
		if err := verbs.NeedAttempts(v); err != nil {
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
			// A renewal may have to wait for the push before it, and then for its own.
			usual := max(longestDefaultTTL, 6*s.Worker.Options().PushInterval)
			s.TTLSeconds = min(policy.DefaultTTLSeconds, int64(usual.Seconds()))
		}
		s.person, s.planner, s.budgets = v.Agent, s.Worker, policy.Budgets
		if v.Members != nil {
			return &engine.Reply{}, s.checkKeys(v, policy.SelfAcceptance)
		}
		// The person keeps their own name, so that they can judge the work.
		s.Worker = s.Worker.As(engine.Caller{Agent: lease.WorkerFor(v.Agent)})
		s.Reviewer = s.Reviewer.As(engine.Caller{Agent: v.Agent + "-reviewer"})
		return &engine.Reply{}, nil
	})
	return err
}

// checkLabel keeps a misspelt label from passing for finished work. A run that waits for new work may be ahead of its
// label.
func (s *Ship) checkLabel(v *engine.View) error {
	if s.Label == "" || s.Forever || s.Label == s.Issues ||
		slices.ContainsFunc(s.Drafts, func(d lease.Draft) bool { return slices.Contains(d.Labels, s.Label) }) {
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
func (s *Ship) checkKeys(v *engine.View, selfAcceptance bool) error {
	roster := v.Members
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
		return lease.Errorf(lease.CodeForbidden, "%s lacks the role worker", worker.Name).
			Hint("set ACOP_KEY to a worker's key")
	case !reviewer.Has(lease.RoleReviewer) && !reviewer.Has(lease.RoleLead):
		return lease.Errorf(lease.CodeForbidden, "reviewing and landing need the role reviewer, which %s lacks", reviewer.Name).
			Hint(hint)
	case reviewer.Name == worker.Name && s.Review != "" && !selfAcceptance:
		return lease.Errorf(lease.CodeForbidden, "on a signed board the key is the identity, and %s cannot review its own work", worker.Name).
			Hint(hint)
	}
	s.Reviewer = s.Reviewer.As(engine.Caller{Agent: reviewer.Name})
	if s.Ahead > 0 {
		return verbs.NeedAhead(v, worker.Roles)
	}
	return nil
}

// conclude lists what is left, from the last state seen.
func (r *shipRun) conclude(ctx context.Context, source Source, failure error) error {
	board, err := source.Survey(context.WithoutCancel(ctx), false, true)
	if err != nil {
		return cmp.Or(failure, err)
	}
	r.work.branch.heed(board)
	workCause, reviewCause := r.work.cause(), r.review.blame.cause("the review")
	for _, left := range board.Left {
		reason := left.Reason
		switch {
		case left.NeedsPerson:
		case left.Status == lease.Completed && left.Reason == survey.WaitsForBudget:
			reason = "is finished, and its review " + reason + "; a person can accept or reject it"
		case left.Status == lease.Ready && r.work.branch.isClosed():
			reason = r.work.branch.whyNotStarted(board)
		case left.Status == lease.Ready && workCause != nil:
			reason = workCause.Error()
		case left.Status == lease.Completed && reviewCause != nil:
			reason = reviewCause.Error()
		case left.Status == lease.Accepted || (left.Status == lease.Completed && r.hostReviews()):
			reason = cmp.Or(text.Shorten(r.land.whyLeft(left.ID), longestReason), reason)
		}
		r.result.Waiting = append(r.result.Waiting, Wait{left.ID, reason})
		r.view.note(left.ID, "waits: "+reason)
	}
	owed := len(r.result.Waiting)
	if r.judgedByPlan() {
		if owed, err = r.unshipped(context.WithoutCancel(ctx)); err != nil {
			return cmp.Or(failure, err)
		}
	}
	for _, note := range r.result.Notes {
		r.view.note("land", "acop: "+note)
	}
	r.view.note("ship", fmt.Sprintf("ended with %d landed and %d waiting", len(r.result.Landed), len(r.result.Waiting)))
	if failure = cmp.Or(failure, r.work.bypass); failure != nil {
		r.view.note("ship", failure.Error())
		return failure
	}
	left := ui.Counted(len(r.result.Waiting), "item")
	stall, stalled := errors.AsType[*suspected](errors.Join(workCause, reviewCause))
	switch {
	case owed == 0:
		return nil
	case ctx.Err() != nil:
		return commandFailed("interrupted, with %s left", left).Hint("the same command carries on from here")
	case stalled:
		return stall
	case board.Budget.Refusal != nil:
		return board.Budget.Refusal
	}
	return lease.Errorf(lease.CodeNotActionable, "%s cannot land without a person", left).
		Hint("%s", r.work.branch.wayOn(board))
}

const longestReason = 1000

// Render writes the result for people.
func (r *ShipResult) Render(pg *ui.Page) {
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
	if r.Usage.Runs > 0 {
		pg.Say(ui.Labelled("Usage:", ui.Cost(r.Usage)))
	}
	pg.Say(ui.Labelled("Log:", ui.Plain(r.Log)))
}
