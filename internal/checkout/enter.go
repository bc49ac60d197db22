package checkout

import (
	"context"
	"errors"
	"os"
	"time"

	"acop/internal/board"
	"acop/internal/checkout/publish"
	"acop/internal/engine"
	"acop/internal/git"
	"acop/internal/settings"
	"acop/internal/text"
	"acop/lease"
	"acop/verbs"
)

// Clone is the directories of one clone's items.
type Clone struct {
	Board engine.Service
	// Repo is the user's clone, and never one of acop's directories.
	Repo *git.Repo
	// Agent is who acts in the directories, where no name is given.
	Agent string
	// Into is the branch from which work starts, if not the main one.
	Into string
}

// timeout bounds the wait for a directory that another process has.
func (c Clone) timeout() time.Duration {
	if board := engine.Direct(c.Board); board != nil {
		return board.Options().Timeout
	}
	return engine.DefaultTimeout
}

// Result is the directory of an item.
type Result struct {
	engine.Reply
	Path   string   `json:"path"`
	Branch string   `json:"branch"`
	Notes  []string `json:"notes,omitempty"`
}

// Checkout gives the caller a directory: of the work so far while the item is open, and then of its completed commit.
func (c Clone) Checkout(ctx context.Context, id string) (*Result, error) {
	item, err := verbs.Show.Call(ctx, c.Board, verbs.ItemRequest{ID: id})
	if err != nil {
		return nil, err
	}
	caller, err := verbs.Holdings.Call(ctx, c.Board, verbs.HoldingsRequest{})
	if err != nil {
		return nil, err
	}
	c.Agent = caller.Agent
	var d *Dir
	if item.WorkItem.Status.Open() {
		d, err = c.visit(ctx, item)
	} else {
		d, err = c.review(ctx, item)
	}
	if wait, ok := errors.AsType[*WaitError](err); ok {
		return nil, wait.Refusal(id)
	}
	if err != nil {
		return nil, err
	}
	d.Close()
	item.Warnings = append(item.Warnings, d.Warnings...)
	return &Result{item.Reply, d.Path, d.Branch, d.Notes}, nil
}

// visit is Enter for a person, who only looks if a runner is at work there.
func (c Clone) visit(ctx context.Context, item *verbs.ShowResult) (*Dir, error) {
	first, _, err := c.rounds(ctx, item)
	if err != nil {
		return nil, err
	}
	d := workDir(c.Repo, board.FileName(first.WorkItem.ID))
	if err := d.load(); err != nil {
		return nil, err
	}
	if run := d.state.Run; run != nil && item.Claim != nil && run.ClaimID == item.Claim.ID {
		d.note("A command is at work here, under acop run or acop ship.")
		return d, nil
	}
	return c.Enter(ctx, item, nil, nil)
}

// rounds returns an item's first round, which names its directory, and the newest one that left any code.
func (c Clone) rounds(ctx context.Context, item *verbs.ShowResult) (first, latest *verbs.ShowResult, err error) {
	first, latest = item, item
	for first.Supersedes != "" {
		if first, err = verbs.ShowSeen(ctx, c.Board, first.Supersedes); err != nil {
			return nil, nil, err
		}
		if latest.Checkpoint == nil && !hasCode(latest.Completion) {
			latest = first
		}
	}
	return first, latest, nil
}

// Enter returns the item's directory, with the work that was done on it so far. The caller calls [Dir.Close].
// A runner gives its terms, and supervises the set-up. The error may be a [*WaitError].
func (c Clone) Enter(ctx context.Context, item *verbs.ShowResult, run *Run, supervise Supervisor) (*Dir, error) {
	first, latest, err := c.rounds(ctx, item)
	if err != nil {
		return nil, err
	}
	d := workDir(c.Repo, board.FileName(first.WorkItem.ID))
	if err := d.acquire(ctx, c.timeout()); err != nil {
		d.Close()
		return nil, err
	}
	d.state.Run = run
	if err := c.enter(ctx, d, item, latest, supervise); err != nil {
		d.Close()
		return nil, err
	}
	return d, nil
}

func (c Clone) enter(ctx context.Context, d *Dir, item, latest *verbs.ShowResult, supervise Supervisor) error {
	start, err := c.Start(ctx, item)
	if err != nil {
		return err
	}
	if err := c.checkFoundation(ctx, d, item, start); err != nil {
		return err
	}
	d.Warnings = append(d.Warnings, start.Warnings...)
	d.state.Target, d.state.Main, d.state.Remote = start.Target, start.branches.Main, start.remote
	if err := c.open(ctx, d, start, item); err != nil {
		return err
	}
	if latest, err = c.dropDiscarded(ctx, d, start, item, latest); err != nil {
		return err
	}
	next, err := c.choose(ctx, d, start, item.WorkItem.ID, latest)
	if err != nil {
		return err
	}
	d.state.Item, d.state.Named = item.WorkItem.ID, item.WorkItem.Paths
	if err := (settings.Assignment{Agent: c.Agent, Item: item.WorkItem.ID}).Store(d.repo); err != nil {
		return err
	}
	if next != nil {
		return d.fill(ctx, next, supervise)
	}
	if err := d.save(); err != nil {
		return err
	}
	return d.resume(ctx, supervise)
}

// open makes the directory's repository if there is none, and brings its copy of the target branch up to date.
func (c Clone) open(ctx context.Context, d *Dir, start *Start, item *verbs.ShowResult) error {
	if d.exists() {
		d.repo.ClearCheckoutLocks(ctx) // The git of a killed run may have left them.
		if err := d.repo.DropBrokenRefs(ctx); err != nil {
			return err
		}
		return d.repo.WithoutFiles().UpdateRefs(ctx, start.copies(false)...)
	}
	refs := map[string]string{}
	for _, update := range start.copies(true) {
		refs[update.Ref] = update.New
	}
	if err := d.repo.Create(ctx, d.Branch, refs); err != nil {
		return err
	}
	if err := d.adoptLinkedWorktree(ctx, item); err != nil {
		return err
	}
	return d.checkVacant()
}

// copies returns the refs through which a job sees its target branch. Its local branch of that name is its own to move.
func (s *Start) copies(withLocal bool) []git.RefUpdate {
	name := s.Target
	if s.branches.Tips[name] != s.Tip {
		name = s.branches.Main
	}
	if !git.ValidBranchName(name) {
		return nil
	}
	updates := []git.RefUpdate{{Ref: "refs/remotes/" + s.remote + "/" + name, New: s.Tip}}
	if s.remote == "" {
		updates[0].Ref = "refs/remotes/clone/" + name
	}
	if withLocal {
		updates = append(updates, git.RefUpdate{Ref: "refs/heads/" + name, New: s.Tip})
	}
	return updates
}

// checkVacant refuses to take over files that acop did not put there.
func (d *Dir) checkVacant() error {
	entries, err := os.ReadDir(d.Path)
	if errors.Is(err, os.ErrNotExist) || (err == nil && len(entries) == 0) {
		return nil
	}
	if err != nil {
		return err
	}
	return lease.Errorf(lease.CodeUsage, "%s holds files that this clone did not put there", d.Path).
		Hint("move that directory away, and run the command again")
}

// review returns a directory with a completed item's commit.
func (c Clone) review(ctx context.Context, item *verbs.ShowResult) (*Dir, error) {
	id := item.WorkItem.ID
	if item.Completion == nil || item.Completion.Change == nil {
		return nil, lease.Errorf(lease.CodeNotActionable, "%s is %s, and has no commit to check out",
			id, item.WorkItem.Status).Hint("acop show %s", text.ShellWord(id)).About(id)
	}
	if err := c.fetch(ctx, item); err != nil {
		return nil, err
	}
	d := reviewDir(c.Repo, board.FileName(id))
	defer d.Close()
	if err := d.acquire(ctx, c.timeout()); err != nil {
		return nil, err
	}
	commit := item.Completion.Change.Commit
	if !d.exists() {
		if d.isLinkedWorktree() {
			return d, nil
		}
		if err := errors.Join(d.checkVacant(), d.repo.Create(ctx, d.Branch, nil)); err != nil {
			return nil, err
		}
	}
	d.state.Item = id
	if err := (settings.Assignment{Agent: c.Agent}).Store(d.repo); err != nil {
		return nil, err
	}
	if !d.repo.HasFiles() || d.state.Filling != nil {
		return d, d.fill(ctx, &layout{Start: commit, Head: commit}, nil)
	}
	status, err := d.repo.Status(ctx, git.Tracked)
	if err == nil && (status.Head != commit || len(status.Changed) > 0) {
		d.warn("%s was changed, and no longer has the files of commit %.12s", d.Path, commit)
	}
	return d, err
}

// fetch brings an item's completed commit or its checkpoint.
func (c Clone) fetch(ctx context.Context, shown *verbs.ShowResult) error {
	facts := lease.Facts{Completion: shown.Completion, Checkpoint: shown.Checkpoint}
	_, err := publish.Fetch(
		ctx,
		c.Board,
		c.Repo,
		publish.Recorded(&lease.Item{WorkItem: shown.WorkItem, Facts: facts})...)
	return err
}
