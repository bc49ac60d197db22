package worktree

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"acop/internal/board"
	"acop/internal/checkout/publish"
	"acop/internal/engine"
	"acop/internal/set"
	"acop/internal/settings"
	"acop/internal/text"
	"acop/internal/work/code"
	"acop/lease"
)

// WaitError says that an item cannot start before the accepted work that it comes after has landed.
type WaitError struct{ Reason string }

func (e *WaitError) Error() string { return e.Reason }

// Refusal is the error for the caller who asked for the item's worktree.
func (e *WaitError) Refusal(id string) error {
	return lease.Errorf(lease.CodeNotActionable, "%s waits for its upstream work to land: %s", id, e.Reason).
		Hint("merge that work, then: acop consume --merged").About(id)
}

// startRef records, in this clone, the commit above which an item's own change begins.
func startRef(id string) string { return startPrefix + board.FileName(id) }

// StartOf returns the commit from which acop started the item's worktree, if the given commit is built on it, or "".
func StartOf(ctx context.Context, repo code.Repo, id, commit string) string {
	if start := repo.Resolve(ctx, startRef(id)); start != "" && repo.IsAncestor(ctx, start, commit) {
		return start
	}
	return ""
}

// start returns the target branch with every accepted upstream item that is not in it yet.
func (ts Trees) start(ctx context.Context, t *Tree, item *engine.ShowResult) (string, error) {
	// The board is read first: an item that lands in between is then found on the branch.
	after := item.After
	if item.Parent != "" || item.Progress != nil {
		after = []string{item.WorkItem.ID} // The item has no code yet, and leads to what its epics and children imply.
	}
	upstream, err := Unlanded(ctx, ts.Board, after)
	if err != nil {
		return "", err
	}
	start, err := ts.target(ctx, t, item.WorkItem.Branch)
	if err != nil {
		return "", err
	}
	if missing, err := publish.Fetch(ctx, ts.Board, ts.Repo.Repo, publish.Completed(upstream...)...); lease.HasCode(err, lease.CodeRecordNotFound) {
		return "", &WaitError{fmt.Sprintf("the code of %s is accepted, but was not published", missing[0].ID)}
	} else if err != nil {
		return "", err
	}
	merger := ts.Repo.Merger()
	defer merger.Close()
	for _, accepted := range upstream {
		if start, err = ts.include(ctx, merger, start, accepted); err != nil {
			return "", err
		}
	}
	return start, nil
}

// Unlanded returns the accepted items with code among the given ones and all that they come after, upstream first.
func Unlanded(ctx context.Context, service engine.Service, ids []string) ([]*lease.Item, error) {
	var found []*lease.Item
	seen := set.Set[string]{}
	var visit func(ids []string) error
	visit = func(ids []string) error {
		if ids = slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return seen[id] }); len(ids) == 0 {
			return nil
		}
		traced, err := engine.Trace.Call(ctx, service, engine.TraceRequest{IDs: ids, Cached: true})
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
			if err := visit(slices.Concat(item.After, current.Implied)); err != nil {
				return err
			}
			if hasCode(item.Completion) && item.Status() == lease.Accepted {
				found = append(found, item)
			}
		}
		return nil
	}
	err := visit(ids)
	return found, err
}

func hasCode(done *lease.Completion) bool {
	return done != nil && done.Change != nil && done.Change.Commit != done.Change.Base
}

// include merges an accepted item's own change into start.
func (ts Trees) include(ctx context.Context, merger *code.Merger, start string, item *lease.Item) (string, error) {
	change := item.Completion.Change
	switch {
	case ts.Repo.IsAncestor(ctx, change.Commit, start):
		return start, nil
	case change.Base == start:
		return change.Commit, nil
	}
	merged, err := merger.Apply(ctx, change.Base, change.Commit, start)
	if err != nil {
		return "", err
	}
	if len(merged.Conflicts) > 0 {
		return "", &WaitError{fmt.Sprintf("the accepted code of %s conflicts with the branch or with other upstream work, in %s",
			item.ID(), text.Shorten(strings.Join(merged.Conflicts, ", "), 300))}
	}
	if before, err := ts.Repo.Git(ctx, "rev-parse", start+"^{tree}"); err != nil || before == merged.Tree {
		return start, err // It was squashed or rebased onto the branch.
	}
	return commitTree(ctx, ts.Repo, merged.Tree, "Merge the accepted work of "+text.Line(item.ID()), start, change.Commit)
}

// target returns the tip of the item's target branch, or else of the main branch.
// A branch that only this clone has counts too, and with no such branch anywhere it is HEAD.
func (ts Trees) target(ctx context.Context, t *Tree, branch string) (string, error) {
	file, err := settings.Load(ctx, ts.Repo.Repo)
	if err != nil {
		return "", err
	}
	for _, name := range []string{branch, ts.Into, file.Gate.Base, "HEAD", "main", "master", "trunk"} {
		if name == "" {
			continue
		}
		if _, invalid := ts.Repo.Git(ctx, "check-ref-format", "refs/heads/"+name); invalid != nil {
			continue
		}
		tip, err := ts.remoteTip(ctx, name)
		if err != nil {
			// An agent that reaches the board through a server may have no access to the remote.
			if tip = ts.Repo.Resolve(ctx, "refs/remotes/"+ts.Repo.Remote()+"/"+name); tip != "" {
				t.warn("%s starts from the branch as this clone last saw it: %v", t.Branch, err)
			}
		}
		if tip == "" {
			tip = ts.Repo.Resolve(ctx, "refs/heads/"+name)
		}
		if tip != "" {
			return tip, nil
		}
	}
	if ts.Repo.Head == "" {
		return "", lease.Errorf(lease.CodeUsage, "a worktree needs a repository with at least one commit")
	}
	return ts.Repo.Head, ctx.Err()
}

func (ts Trees) remoteTip(ctx context.Context, name string) (string, error) {
	tip, err := ts.Repo.RemoteTip(ctx, name)
	if err != nil || tip == "" || ts.Repo.Resolve(ctx, tip) != "" {
		return tip, err
	}
	// No depth: a shallow clone needs the history that joins the tip to what it has.
	return tip, exclusively(ctx, ts.Repo, func() error {
		_, err := ts.Repo.Git(ctx, "fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc",
			"--", ts.Repo.Remote(), tip)
		return err
	})
}

// plainly keeps git from running hooks, and lets it commit in a clone that has no identity.
func plainly(repo code.Repo, args ...string) []string {
	return append(append(repo.NoHookOptions(), "-c", "submodule.recurse=false"), repo.WithIdentity(args...)...)
}

func commitTree(ctx context.Context, repo code.Repo, tree, message string, parents ...string) (string, error) {
	args := plainly(repo, "commit-tree", tree)
	for _, parent := range parents {
		if parent != "" {
			args = append(args, "-p", parent)
		}
	}
	id, err := repo.Pipe(ctx, strings.NewReader(message+"\n"), args...)
	return strings.TrimSpace(string(id)), err
}
