package checkout

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"

	"acop/internal/git"
	"acop/lease"
	"acop/verbs"
)

// changeByHand works out what a commit of a person's own checkout changed for the item. acop did not see that work
// begin, so the branches and the board have to tell. started is where acop's directory for the item began, or "".
func (w Workspace) changeByHand(ctx context.Context, held *verbs.HeldResult, started string) (*lease.Change, error) {
	revision := cmp.Or(w.Commit, "HEAD")
	commit, err := w.Repo.Resolve(ctx, revision)
	if commit == "" && w.Commit != "" && err == nil {
		err = lease.Errorf(lease.CodeUsage, "--commit %s names no commit in this repository", w.Commit)
	}
	if commit == "" || err != nil {
		return nil, err
	}
	change := &lease.Change{Commit: commit}
	if change.Branch, err = w.Repo.BranchOf(ctx, revision); err != nil {
		return nil, err
	}
	published := false
	if w.Base != "" {
		change.Base, err = w.givenBase(ctx, commit)
	} else {
		change.Base, published, err = w.fork(ctx, change, held, started)
	}
	if err != nil || change.Base == commit {
		return change, err
	}
	if err := w.narrow(ctx, change, held.Item.ID(), published); err != nil || change.Base == commit {
		return change, err
	}
	change.Files, err = w.Repo.Diff(ctx, change.Base, commit, true)
	return change, err
}

func (w Workspace) givenBase(ctx context.Context, commit string) (string, error) {
	base, err := w.Repo.Resolve(ctx, w.Base)
	if base != "" {
		base, err = w.Repo.MergeBase(ctx, commit, base)
	}
	if base == "" && err == nil {
		err = lease.Errorf(lease.CodeUsage, "--base %s names no commit that shares history with %.12s", w.Base, commit)
	}
	return base, err
}

// branchTips returns the commits that are not an item's work: those of the main branch and of its target, here and on
// the remote. The local branch that the work is on does not count, and neither does a target that the work is on.
func (w Workspace) branchTips(ctx context.Context, item *lease.WorkItem, workBranch string) ([]string, error) {
	known, err := KnownBranches(ctx, w.Repo)
	if err != nil || known.Main == "" {
		return nil, err
	}
	names := []string{known.Main}
	if target := known.Target(item, ""); target != known.Main && target != workBranch {
		names = append(names, target)
	}
	var wanted []string
	for _, name := range names {
		if name != workBranch {
			wanted = append(wanted, "refs/heads/"+name)
		}
		wanted = append(wanted, "refs/remotes/"+w.Repo.Remote()+"/"+name)
	}
	refs, err := w.Repo.Refs(ctx, wanted...)
	var tips []string
	for _, ref := range wanted {
		if refs[ref] != "" {
			tips = append(tips, refs[ref])
		}
	}
	return tips, err
}

// fork returns the commit at which the work left its branch. published says that the work is on the remote's main
// branch already, among other people's.
func (w Workspace) fork(
	ctx context.Context, change *lease.Change, held *verbs.HeldResult, started string,
) (fork string, published bool, err error) {
	tips, err := w.branchTips(ctx, &held.Item.WorkItem, change.Branch)
	if err != nil {
		return "", false, err
	}
	if fork, err = w.Repo.MergeBase(ctx, change.Commit, tips...); err != nil {
		return "", false, err
	}
	// A directory's start counts unless the worker has taken in a newer branch since.
	if counts, err := w.isChain(ctx, fork, started, change.Commit); started != "" && (counts || err != nil) {
		return started, false, err
	}
	if fork != "" && fork != change.Commit {
		return fork, false, nil
	}
	// The work is on the main branch itself, or there is none: it began where the claim did.
	published = fork != ""
	start := held.Grant.StartCommit
	if held.Earlier != nil {
		start = held.Earlier.Base
	}
	start = cmp.Or(started, start)
	if start == "" && !published && !w.Repo.Shallow {
		return "", false, nil
	}
	descends, err := w.isChain(ctx, start, change.Commit)
	if start != "" && descends {
		return start, published, nil
	}
	return change.Commit, published, err
}

// isChain reports whether each commit is in the history of the next. It passes over empty ones.
func (w Workspace) isChain(ctx context.Context, commits ...string) (bool, error) {
	if slices.Contains(commits[1:], "") {
		return false, nil
	}
	for i := 1; i < len(commits); i++ {
		if commits[i-1] == "" || commits[i-1] == commits[i] {
			continue
		}
		if descends, err := w.Repo.IsAncestor(ctx, commits[i-1], commits[i]); !descends || err != nil {
			return false, err
		}
	}
	return true, nil
}

// narrow leaves out the finished items on which this one is stacked.
func (w Workspace) narrow(ctx context.Context, change *lease.Change, id string, published bool) error {
	commits, err := w.Repo.Log(ctx, change.Commit, change.Base)
	if err != nil {
		return err
	}
	lookup := verbs.TraceRequest{Cached: true}
	for _, commit := range commits {
		lookup.Commits = append(lookup.Commits, commit.ID)
		lookup.IDs = append(lookup.IDs, ItemsNamed(commit.Message)...)
	}
	traced, err := verbs.Trace.Call(ctx, w.Keeper, lookup)
	if err != nil {
		return err
	}
	mine, others := make([]bool, len(commits)), make([][]string, len(commits))
	for i, commit := range commits {
		owners := slices.Clone(traced.ByCommit[commit.ID])
		for _, named := range ItemsNamed(commit.Message) {
			owners = append(owners, traced.ByID[named])
		}
		for _, owner := range owners {
			if other := traced.Items[owner]; owner == id {
				mine[i] = true
			} else if other != nil && hasCode(other.Item.Completion) {
				others[i] = append(others[i], owner)
			}
		}
	}
	// A cut must leave all of this item's commits above it, and no merge, which would bring in other work.
	end := len(commits)
	for i, commit := range commits {
		if w.Base == "" && !slices.Contains(mine[i:], true) {
			theirs, err := w.endsOtherWork(ctx, commits[i:], others[i], traced)
			if err != nil {
				return err
			}
			if theirs || published {
				change.Base, end = commit.ID, i
				break
			}
		}
		if len(commit.Parents) > 1 {
			break
		}
	}
	change.Includes = slices.Compact(slices.Sorted(slices.Values(slices.Concat(others[:end]...))))
	return nil
}

// endsOtherWork reports whether the first of some commits is where another item's change ends, with nothing added.
// A trailer only says where to look, since an amended commit keeps it.
func (w Workspace) endsOtherWork(
	ctx context.Context, commits []git.Commit, named []string, traced *verbs.TraceResult,
) (bool, error) {
	top := commits[0]
	if len(named) > 0 && len(traced.ByCommit[top.ID]) > 0 {
		return true, nil
	}
	merger := w.Repo.Merger()
	defer merger.Close()
	for _, id := range named {
		for _, first := range commits {
			if len(first.Parents) == 0 {
				break
			}
			same, err := isSameChange(
				ctx,
				w.Repo,
				merger,
				traced.Items[id].Item.Completion.Change,
				first.Parents[0],
				top.ID,
			)
			if same || err != nil {
				return same, err
			}
		}
	}
	return false, nil
}

// leftOut names the item's files that were never committed. If they are all the work there is, that is a refusal.
func (w Workspace) leftOut(ctx context.Context, held *verbs.HeldResult, change *lease.Change) ([]string, error) {
	owned := held.Item.WorkItem.Paths
	if w.Repo.Root == "" || (len(owned) == 0 && change.HasCode()) {
		return nil, nil
	}
	// In a person's checkout, an item with no paths has no claim on what happens to lie about.
	everything := len(owned) == 0 && w.Dir != nil
	scope := git.Untracked
	if len(owned) == 0 && !everything {
		scope = git.Tracked
	}
	status, err := w.Repo.Status(ctx, scope)
	if err != nil {
		return nil, err
	}
	paths := slices.DeleteFunc(status.Paths(), func(path string) bool {
		if isSettings(path) || (w.Dir != nil && (w.Dir.isGenerated(path) || w.Dir.isSettled(path))) {
			return true
		}
		if len(owned) > 0 {
			return !lease.Covers(owned, filepath.ToSlash(filepath.Clean(path)))
		}
		info, err := os.Lstat(filepath.Join(w.Repo.Root, path))
		return !everything && err == nil && info.ModTime().Before(held.Grant.Claim.GrantedAt)
	})
	if len(paths) == 0 {
		return nil, nil
	}
	id := held.Item.ID()
	if !change.HasCode() {
		return nil, unfinished("nothing is committed for %s, and these files are changed: %s", id, listed(paths)).
			Hint("commit them, and run the command again; if the item has no code, give --commit HEAD").About(id)
	}
	return []string{"not committed, and so not part of what was completed for " + id + ": " + listed(paths)}, nil
}
