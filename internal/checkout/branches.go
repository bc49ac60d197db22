package checkout

import (
	"cmp"
	"context"
	"maps"
	"strings"

	"acop/internal/board"
	"acop/internal/git"
	"acop/internal/settings"
	"acop/lease"
)

// Branches is the branches of a repository at one moment.
type Branches struct {
	// Tips gives the commit of each branch, by its name.
	Tips map[string]string
	// Main is the main branch, or "" if there is none. It lacks a tip if gate.base names a branch that does not exist.
	Main string
}

// ReadBranches asks a remote for its branches, once, and fetches nothing. With no remote it reads this repository's
// own. The result has every branch that exists, so it covers any names that the caller gives.
func ReadBranches(ctx context.Context, repo *git.Repo, remote string, _ ...string) (*Branches, error) {
	if remote == "" {
		tips, head, err := branchesUnder(ctx, repo, "refs/heads/", "HEAD")
		if err != nil {
			return nil, err
		}
		return chooseMain(ctx, repo, tips, "", head)
	}
	listed, err := repo.ListRemote(ctx, remote, "HEAD", "refs/heads/*")
	if err != nil {
		return nil, lease.Errorf(lease.CodeUnavailable, "cannot list the branches: %v", err).Hint("acop doctor")
	}
	return chooseMain(ctx, repo, byName(listed.Tips, "refs/heads/"), listed.Head, "")
}

// KnownBranches returns the remote's branches as this clone last saw them, or else its own. It makes no connection.
func KnownBranches(ctx context.Context, repo *git.Repo) (*Branches, error) {
	if remote := repo.Remote(); remote != "" {
		prefix := "refs/remotes/" + remote + "/"
		tips, head, err := branchesUnder(ctx, repo, prefix, prefix+"HEAD")
		if err != nil {
			return nil, err
		}
		known, err := chooseMain(ctx, repo, tips, head, "")
		if err != nil || known.Tips[known.Main] != "" {
			return known, err
		}
	}
	return ReadBranches(ctx, repo, "")
}

// branchesUnder returns this clone's refs under a prefix, and the one of them that headRef points to.
func branchesUnder(
	ctx context.Context, repo *git.Repo, prefix, headRef string,
) (tips map[string]string, head string, err error) {
	refs, err := repo.Refs(ctx, prefix)
	if err != nil {
		return nil, "", err
	}
	head, err = repo.SymbolicTarget(ctx, headRef)
	return byName(refs, prefix), strings.TrimPrefix(head, prefix), err
}

func byName(refs map[string]string, prefix string) map[string]string {
	tips := map[string]string{}
	for ref, tip := range refs {
		if name, ok := strings.CutPrefix(ref, prefix); ok && name != "HEAD" {
			tips[name] = tip
		}
	}
	return tips
}

// chooseMain decides which branch is the main one. What a person has checked out says least, so it comes last.
func chooseMain(
	ctx context.Context, repo *git.Repo, tips map[string]string, remoteHead, checkedOut string,
) (*Branches, error) {
	file, err := settings.Load(ctx, repo)
	if err != nil {
		return nil, err
	}
	// A board that lives on a branch may be the first one pushed, which hosts then make their default.
	if name, isBranch := strings.CutPrefix(cmp.Or(file.Ref, repo.Config("acop.ref")), "refs/heads/"); isBranch {
		delete(tips, name)
	}
	if file.Gate.Base != "" {
		return &Branches{Tips: tips, Main: file.Gate.Base}, nil
	}
	for _, name := range []string{remoteHead, "main", "master", "trunk", checkedOut} {
		if tips[name] != "" {
			return &Branches{Tips: tips, Main: name}, nil
		}
	}
	return &Branches{Tips: tips}, nil
}

// Target returns the branch that an item's work starts from and lands on: the one that it names, else into, else the
// main one. An item that names the main branch, or its own work branch, has made no choice.
func (b *Branches) Target(item *lease.WorkItem, into string) string {
	named := strings.TrimPrefix(item.Branch, "refs/heads/")
	if named == "" || named == b.Main || isWorkBranchOf(item.ID, named) {
		return cmp.Or(into, b.Main)
	}
	return named
}

// OnlyOrders reports whether upstream work is for another branch than target. Work for target then comes after it,
// but is not built on its code.
func (b *Branches) OnlyOrders(upstream *lease.Item, target, into string) bool {
	own := b.Target(&upstream.WorkItem, into)
	if hasCode(upstream.Completion) && own == upstream.Completion.Change.Branch && target == cmp.Or(into, b.Main) {
		return false // The item may just name the branch on which it was done by hand.
	}
	return own != target
}

// isWorkBranchOf also knows the first round's branch, whose name later rounds inherit with the item's other fields.
func isWorkBranchOf(id, branch string) bool {
	if branch == "work/"+board.FileName(id) {
		return true
	}
	first, isRound := strings.CutSuffix(strings.TrimRight(id, "0123456789"), "-r")
	return isRound && branch == "work/"+board.FileName(first)
}

// UnpushedSettings returns the working tree's settings if they have checks that the main branch was never given, or
// else nil. A clone that is merely behind has none.
func UnpushedSettings(ctx context.Context, repo *git.Repo) (*settings.File, error) {
	own, err := settings.Load(ctx, repo)
	if err != nil || len(own.Checks) == 0 {
		return nil, err
	}
	known, err := KnownBranches(ctx, repo)
	if err != nil {
		return nil, err
	}
	if known.Tips[known.Main] == "" || repo.Head == "" {
		return own, nil
	}
	shared, err := repo.MergeBase(ctx, repo.Head, known.Tips[known.Main])
	if shared == "" || err != nil {
		return own, err
	}
	pushed, err := settings.At(ctx, repo, shared)
	if isGitFailure(err) {
		return nil, err
	}
	if err == nil && maps.EqualFunc(own.Checks, pushed.Checks, settings.Check.Equal) {
		return nil, nil
	}
	return own, nil
}
