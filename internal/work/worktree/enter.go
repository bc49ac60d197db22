package worktree

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"

	"acop/internal/board"
	"acop/internal/checkout/publish"
	"acop/internal/engine"
	"acop/internal/git"
	"acop/internal/settings"
	"acop/internal/text"
	"acop/internal/work/code"
	"acop/lease"
)

// Trees is the worktrees of one clone's items.
type Trees struct {
	Board engine.Service
	Repo  code.Repo
	// Agent is who acts in the worktrees, where no name is given.
	Agent string
	// Push publishes checkpoints even if the settings do not.
	Push bool
	// Into is the branch from which worktrees start, if not the main one.
	Into string
}

// plan is what a worktree is to hold.
type plan struct {
	// base is where the item's own change begins; "" leaves that to the completion. head is the branch's commit.
	base, head string
	// resumed is the checkpoint that head comes from.
	resumed *lease.Checkpoint
	// carried is an earlier round's change, to be applied on head.
	carried *lease.Change
	// undo is where the branch was before a move that did not end.
	undo string
	// outdated says that the branch holds another try at an earlier round than the one that was completed.
	outdated bool
}

// CheckoutResult is the worktree of an item.
type CheckoutResult struct {
	engine.Reply
	Path   string   `json:"path"`
	Branch string   `json:"branch"`
	Notes  []string `json:"notes,omitempty"`
}

// Checkout gives the caller a worktree: of the work so far while the item is open, and after that of its completed commit.
func (ts Trees) Checkout(ctx context.Context, id string) (*CheckoutResult, error) {
	item, err := engine.Show.Call(ctx, ts.Board, engine.ItemRequest{ID: id})
	if err != nil {
		return nil, err
	}
	caller, err := engine.Holdings.Call(ctx, ts.Board, engine.HoldingsRequest{})
	if err != nil {
		return nil, err
	}
	ts.Agent = caller.Agent
	open := ts.Review
	if item.WorkItem.Status.Open() {
		open = ts.Enter
	}
	t, err := open(ctx, item)
	if wait, ok := errors.AsType[*WaitError](err); ok {
		return nil, wait.Refusal(id)
	} else if err != nil {
		return nil, err
	}
	item.Warnings = append(item.Warnings, t.Warnings...)
	return &CheckoutResult{item.Reply, t.Path, t.Branch, t.Notes}, nil
}

// Enter returns the item's worktree, with the work that was done on it so far. The error may be a [*WaitError].
func (ts Trees) Enter(ctx context.Context, item *engine.ShowResult) (*Tree, error) {
	// Every round of a review carries on in the first one's branch, from the newest round that left any code.
	first, latest := item, item
	for first.Supersedes != "" {
		var err error
		if first, err = engine.ShowSeen(ctx, ts.Board, first.Supersedes); err != nil {
			return nil, err
		}
		if latest.Checkpoint == nil && !hasCode(latest.Completion) {
			latest = first
		}
	}
	name := board.FileName(first.WorkItem.ID)
	t := &Tree{Path: filepath.Join(home(ts.Repo), name), Branch: "work/" + name, repo: ts.Repo}
	undo := ts.Repo.Resolve(ctx, t.movingRef())
	p, err := ts.plan(ctx, t, item, latest, undo)
	if err != nil {
		return nil, err
	}
	// A new branch's start is recorded first, or after a kill its commits would pass for the item's own.
	if p.undo = undo; p.base != "" && ts.Repo.Resolve(ctx, "refs/heads/"+t.Branch) == "" {
		if _, err := ts.Repo.Git(ctx, "update-ref", startRef(item.WorkItem.ID), p.base); err != nil {
			return nil, err
		}
	}
	made, err := t.open(ctx, p.head)
	if err != nil {
		return nil, err
	}
	if !t.IsOwn() {
		if p.resumed != nil || p.carried != nil {
			t.warn("%s is checked out in %s, which acop leaves as it is, without the work that was done elsewhere", t.Branch, t.Path)
		}
		return t, nil
	}
	here, err := ts.adopt(ctx, t, item.WorkItem.ID)
	if err != nil {
		return nil, err
	}
	here.ClearCheckoutLocks(ctx) // The git of a killed run may have left them.
	moved, err := t.apply(ctx, here, item.WorkItem.ID, p, made)
	if paths := conflicts(ctx, here); paths != "" {
		t.note("The work conflicts with what the branch has now. Resolve the conflicts and commit: %s", paths)
	}
	if made || moved {
		t.updateSubmodules(ctx)
	}
	return t, err
}

// Review returns a worktree of a completed item's commit, on a branch of its own.
func (ts Trees) Review(ctx context.Context, item *engine.ShowResult) (*Tree, error) {
	id := item.WorkItem.ID
	if item.Completion == nil || item.Completion.Change == nil {
		return nil, lease.Errorf(lease.CodeNotActionable, "%s is %s, and has no commit to check out", id, item.WorkItem.Status).
			Hint("acop show %s", text.ShellWord(id)).About(id)
	}
	if err := ts.fetch(ctx, item); err != nil {
		return nil, err
	}
	name, commit := board.FileName(id), item.Completion.Change.Commit
	t := &Tree{Path: filepath.Join(home(ts.Repo), name+".review"), Branch: "review/" + name, repo: ts.Repo}
	made, err := t.open(ctx, commit)
	if err != nil {
		return nil, err
	}
	if made {
		t.updateSubmodules(ctx)
	}
	if differing, err := t.git(ctx, "diff", "--name-only", commit, "--"); err != nil || differing != "" {
		t.warn("%s was changed, and no longer has the files of commit %.12s", t.Path, commit)
	}
	if t.IsOwn() {
		_, err = ts.adopt(ctx, t, "")
	}
	return t, err
}

// fetch brings an item's completed commit or its checkpoint.
func (ts Trees) fetch(ctx context.Context, shown *engine.ShowResult) error {
	item := &lease.Item{WorkItem: shown.WorkItem, Facts: lease.Facts{Completion: shown.Completion, Checkpoint: shown.Checkpoint}}
	_, err := publish.Fetch(ctx, ts.Board, ts.Repo.Repo, publish.Recorded(item)...)
	return err
}

// adopt records in a worktree who acts in it, and on which item.
func (ts Trees) adopt(ctx context.Context, t *Tree, id string) (code.Repo, error) {
	here, err := git.Discover(ctx, t.Path)
	if err != nil {
		return code.Repo{}, err
	}
	return code.Repo{Repo: here}, settings.Assignment{Agent: ts.Agent, Item: id}.Store(here)
}

func (ts Trees) plan(ctx context.Context, t *Tree, item, latest *engine.ShowResult, undo string) (p plan, err error) {
	id, repo := item.WorkItem.ID, ts.Repo
	local := cmp.Or(undo, repo.Resolve(ctx, "refs/heads/"+t.Branch), repo.Resolve(ctx, "refs/remotes/"+repo.Remote()+"/"+t.Branch))
	missing := ts.fetch(ctx, latest)
	if missing != nil && !lease.HasCode(missing, lease.CodeRecordNotFound) {
		return p, missing
	}
	if missing != nil {
		t.note("The earlier work cannot be fetched, and is left out: %v.", missing)
	} else if saved := latest.Checkpoint; saved != nil {
		t.note("%s", saved.Describe())
		seen := repo.Resolve(ctx, checkpointRef(id)) == saved.Tip()
		if local != "" && local != saved.Commit && (seen || repo.IsAncestor(ctx, saved.Tip(), local)) {
			return plan{base: cmp.Or(StartOf(ctx, repo, id, local), saved.Base), head: local}, nil // This clone went further.
		}
		return plan{base: saved.Base, head: saved.Commit, resumed: saved}, nil
	}
	started := repo.Resolve(ctx, startRef(id))
	if local != "" && local != started && (started != "" || missing != nil || !hasCode(latest.Completion)) {
		return plan{head: local}, nil
	}
	if p.base, err = ts.start(ctx, t, item); err != nil {
		return p, err
	}
	if p.head = p.base; missing != nil || !hasCode(latest.Completion) {
		return p, nil
	}
	earlier := *latest.Completion.Change
	if local != "" && repo.IsAncestor(ctx, earlier.Commit, local) {
		earlier.Commit = local
	} else {
		p.outdated = local != "" && started == ""
	}
	t.note("This worktree carries on from the change of %s.", latest.WorkItem.ID)
	if earlier.Base == p.base {
		p.head = earlier.Commit
	} else {
		p.carried = &earlier
	}
	return p, nil
}
