package checkout

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"acop/internal/checkout/publish"
	"acop/internal/engine"
	"acop/internal/git"
	"acop/internal/set"
	"acop/internal/text"
	"acop/lease"
	"acop/verbs"
)

// WaitError says that an item cannot start before the accepted work that it comes after has landed.
type WaitError struct{ Reason string }

func (e *WaitError) Error() string { return e.Reason }

// Refusal is the error for the caller who asked for the item's directory.
func (e *WaitError) Refusal(id string) error {
	return lease.Errorf(lease.CodeNotActionable, "%s waits for its upstream work to land: %s", id, e.Reason).
		Hint("merge that work, then: acop consume --merged").About(id)
}

// Start is where an item's work would begin now.
type Start struct {
	// Commit is the target's tip, with every accepted upstream item for that branch that is not in it yet.
	Commit string
	// Target is the branch that the work is for. Tip is its commit, or the main branch's while it does not exist.
	Target, Tip string
	Warnings    []string

	branches *Branches
	remote   string
}

// Start works out where an item would begin now. The error may be a [*WaitError].
func (c Clone) Start(ctx context.Context, item *verbs.ShowResult) (*Start, error) {
	// The board is read first: an item that lands in between is then found on the branch.
	after := slices.Concat(item.After, item.StartsOn)
	if item.Parent != "" || item.Progress != nil {
		// The item has no code yet, and leads to what its epics and children imply.
		after = []string{item.WorkItem.ID}
	}
	upstream, err := notLanded(ctx, c.Board, after)
	if err != nil {
		return nil, err
	}
	upstream = slices.DeleteFunc(upstream, func(below *lease.Item) bool { return below.ID() == item.WorkItem.ID })
	if upstream, err = footing(item, upstream); err != nil {
		return nil, err
	}
	start, err := c.target(ctx, &item.WorkItem)
	if err != nil {
		return nil, err
	}
	upstream = slices.DeleteFunc(upstream, func(accepted *lease.Item) bool {
		return start.branches.OnlyOrders(accepted, start.Target, c.Into)
	})
	if upstream, err = c.withoutUnpublished(ctx, start, item, upstream); err != nil {
		return nil, err
	}
	works := append(publish.Completed(upstream...), publish.Work{Commit: start.Tip, Ref: "refs/heads/" + start.Target})
	missing, err := publish.Fetch(ctx, c.Board, c.Repo, works...)
	if lease.HasCode(err, lease.CodeRecordNotFound) && missing[0].ID != "" {
		return nil, &WaitError{fmt.Sprintf("the code of %s is finished, but was not published", missing[0].ID)}
	}
	if err != nil {
		return nil, err
	}
	merger := c.Repo.Merger()
	defer merger.Close()
	start.Commit = start.Tip
	for _, accepted := range upstream {
		if start.Commit, err = c.include(ctx, merger, start.Commit, accepted); err != nil {
			return nil, err
		}
	}
	return start, nil
}

// withoutUnpublished leaves out work that only shares a path with the item, and that this clone has no way to get.
func (c Clone) withoutUnpublished(
	ctx context.Context, start *Start, item *verbs.ShowResult, upstream []*lease.Item,
) ([]*lease.Item, error) {
	var kept []*lease.Item
	for _, other := range upstream {
		if slices.Contains(item.StartsOn, other.ID()) && !slices.Contains(item.After, other.ID()) {
			_, err := publish.Fetch(ctx, c.Board, c.Repo, publish.Completed(other)...)
			if lease.HasCode(err, lease.CodeRecordNotFound) {
				start.Warnings = append(start.Warnings, fmt.Sprintf(
					"%s starts without the work of %s on its paths, which was not published",
					item.WorkItem.ID,
					other.ID(),
				))
				continue
			}
			if err != nil {
				return nil, err
			}
		}
		kept = append(kept, other)
	}
	return kept, nil
}

// target finds the item's branch as the remote has it now. A branch that only this clone has counts too.
func (c Clone) target(ctx context.Context, item *lease.WorkItem) (*Start, error) {
	start := &Start{remote: c.Repo.Remote()}
	branches, err := ReadBranches(ctx, c.Repo, start.remote)
	if lease.HasCode(err, lease.CodeUnavailable) && engine.Direct(c.Board) == nil {
		// An agent that reaches the board through a server may have no access to the remote.
		start.Warnings = []string{item.ID + " starts from the branch as this clone last saw it: " + err.Error()}
		branches, err = KnownBranches(ctx, c.Repo)
	}
	if err != nil {
		return nil, err
	}
	start.branches, start.Target = branches, branches.Target(item, c.Into)
	for _, name := range []string{start.Target, c.Into, branches.Main} {
		start.Tip = branches.Tips[name]
		if start.Tip == "" && git.ValidBranchName(name) {
			start.Tip, err = c.Repo.Resolve(ctx, "refs/heads/"+name)
		}
		if start.Tip != "" || err != nil {
			return start, err
		}
	}
	// Nothing has been pushed yet.
	if start.Tip, err = c.Repo.Resolve(ctx, "HEAD"); start.Tip == "" && err == nil {
		err = lease.Errorf(lease.CodeUsage, "a worktree needs a repository with at least one commit")
	}
	return start, err
}

// include merges an accepted item's own change into a commit.
func (c Clone) include(ctx context.Context, merger *git.Merger, start string, item *lease.Item) (string, error) {
	change := item.Completion.Change
	if change.Base == start {
		return change.Commit, nil
	}
	trees, err := merger.Trees(ctx, start, change.Base, change.Commit)
	if err != nil {
		return "", err
	}
	merged, err := merger.Apply(ctx, change.Base, change.Commit, start)
	if err != nil {
		return "", err
	}
	if len(merged.Conflicts) > 0 {
		// It may have been merged by hand, and edited since.
		found, err := Find(ctx, c.Repo, merger, change, start)
		if err != nil || found.State == Present {
			return start, err
		}
		return "", &WaitError{fmt.Sprintf(
			"the %s code of %s conflicts with the branch or with other upstream work, in %s",
			item.Status(), item.ID(), listed(merged.Conflicts))}
	}
	if merged.Tree == trees[0] {
		return start, nil
	}
	return c.Repo.CommitTree(ctx, git.NewCommit{
		Tree: merged.Tree, Parents: []string{start, change.Commit}, Sign: true,
		Message: "Merge the " + string(item.Status()) + " work of " + text.Line(item.ID()) + "\n",
	})
}

// holdsStaleUpstream reports whether a start was made with upstream work that has been sent back or cancelled since.
func (c Clone) holdsStaleUpstream(ctx context.Context, start, tip string) (bool, error) {
	if start == tip {
		return false, nil
	}
	commits, err := c.Repo.Log(ctx, start, tip)
	if err != nil || len(commits) == 0 {
		return false, err
	}
	lookup := verbs.TraceRequest{Cached: true}
	for _, commit := range commits {
		lookup.Commits = append(lookup.Commits, commit.ID)
	}
	traced, err := verbs.Trace.Call(ctx, c.Board, lookup)
	if err != nil {
		return false, err
	}
	for _, current := range traced.Items {
		item := current.Item
		if item.Status() == lease.Cancelled || !hasCode(item.Completion) {
			return true, nil
		}
		if !slices.Contains(lookup.Commits, item.Completion.Change.Commit) {
			return true, nil
		}
	}
	return false, nil
}

// Unlanded returns the completed and the accepted items with code among the given ones and all that they come after,
// upstream first.
func Unlanded(ctx context.Context, service engine.Service, ids []string) ([]*lease.Item, error) {
	found, err := notLanded(ctx, service, ids)
	return slices.DeleteFunc(found, func(item *lease.Item) bool { return !isUnlanded(item) }), err
}

func isUnlanded(item *lease.Item) bool {
	return hasCode(item.Completion) && (item.Status() == lease.Completed || item.Status() == lease.Accepted)
}

// notLanded is like [Unlanded], for items in any status.
func notLanded(ctx context.Context, service engine.Service, ids []string) ([]*lease.Item, error) {
	var found []*lease.Item
	seen := set.Set[string]{}
	var visit func(ids []string) error
	visit = func(ids []string) error {
		ids = slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return seen[id] })
		if len(ids) == 0 {
			return nil
		}
		traced, err := verbs.Trace.Call(ctx, service, verbs.TraceRequest{IDs: ids, Cached: true})
		if err != nil {
			return err
		}
		for _, id := range ids {
			current := traced.Items[traced.ByID[id]]
			if current == nil || !seen.Add(current.Item.ID()) {
				continue
			}
			item := current.Item
			if hasCode(item.Completion) && item.Status() == lease.Consumed {
				continue // What it was built on landed before it.
			}
			if err := visit(slices.Concat(item.Upstream(), current.Implied)); err != nil {
				return err
			}
			found = append(found, item)
		}
		return nil
	}
	err := visit(ids)
	return found, err
}

func hasCode(done *lease.Completion) bool { return done != nil && done.Change.HasCode() }

// listed names some paths in a message.
func listed(paths []string) string { return text.Shorten(strings.Join(paths, ", "), 300) }
