package checkout

import (
	"context"
	"slices"
	"strings"

	"acop/internal/checkout/publish"
	"acop/internal/git"
	"acop/lease"
)

// measured is a change as two commits of the clone. All between them is the item's own.
type measured struct {
	start, commit string
	files         []lease.FileChange
	// dropped lists the generated files that were committed, and are left out.
	dropped []string
}

// measure returns the change from the directory's start to the files of a commit. It moves nothing.
// Where the commit's own history does not show just that change, one new commit does. subject is for that one.
func (d *Dir) measure(ctx context.Context, head, subject string) (*measured, error) {
	m := &measured{start: d.state.Start, commit: head}
	if head == m.start {
		return m, nil
	}
	if err := d.repo.HandBack(); err != nil {
		return nil, err
	}
	visited, err := d.repo.Visited()
	if err != nil {
		return nil, err
	}
	commits, err := d.clone.Log(ctx, head, m.start)
	if err != nil {
		return nil, err
	}
	plain := d.isOwnLine(commits, visited)
	tree := head
	if !plain {
		taken, tip, err := d.takenIn(ctx, head, visited)
		if err != nil {
			return nil, err
		}
		if m.start, err = d.newBase(ctx, head, taken, tip, visited); err != nil {
			return nil, err
		}
		if commits, plain, err = d.ownCommits(ctx, head, m.start, taken, visited); err != nil {
			return nil, err
		}
		if tree, err = d.withNewerSubmodules(ctx, head, m.start); err != nil {
			return nil, err
		}
	}
	if tree, m.dropped, err = d.withoutGenerated(ctx, tree, m.start, commits); err != nil {
		return nil, err
	}
	if m.files, err = d.clone.Diff(ctx, m.start, tree, true); err != nil {
		return nil, err
	}
	switch {
	case len(m.files) == 0:
		m.commit = m.start
	case !plain || tree != head:
		whole := d.summary(commits, subject)
		whole.Tree, whole.Parents = tree+"^{tree}", []string{m.start}
		m.commit, err = d.clone.CommitTree(ctx, whole)
	}
	return m, err
}

// isOwnLine reports whether commits, given newest first, lead straight down to the start and were all made for the
// item.
func (d *Dir) isOwnLine(commits []git.Commit, visited map[string]bool) bool {
	for _, commit := range commits {
		if commit.ID == d.state.Head {
			return true
		}
		if len(commit.Parents) != 1 || !visited[commit.ID] {
			return false
		}
	}
	return len(commits) > 0 && commits[len(commits)-1].Parents[0] == d.state.Start
}

// newBase returns the start, moved up to any newer commits of the target branch that head has taken in.
func (d *Dir) newBase(ctx context.Context, head, taken, tip string, visited map[string]bool) (string, error) {
	start := d.state.Start
	if taken == "" || taken == start {
		return start, nil
	}
	shared, err := d.clone.MergeBase(ctx, start, taken)
	if err != nil {
		return "", err
	}
	if shared == start {
		// After git reset --soft, the history has the newer commits and the files do not.
		return d.nearer(ctx, head, taken, start)
	}
	if shared == taken {
		// Going back behind the start undoes what lies between, and that is part of the change.
		fork, err := d.clone.MergeBase(ctx, start, tip)
		if fork != taken || err != nil {
			return start, err
		}
	}
	// The start has upstream work that the branch lacks.
	base, err := d.withUpstream(ctx, taken, shared)
	if _, wentThere := visited[taken]; !wentThere || base == taken || err != nil {
		return base, err
	}
	return d.nearer(ctx, head, base, taken)
}

// takenIn returns the newest commit of the target branch that head has, below any that the job itself has made.
func (d *Dir) takenIn(ctx context.Context, head string, visited map[string]bool) (taken, tip string, err error) {
	if tip, err = d.targetTip(ctx); tip == "" || err != nil {
		return "", "", err
	}
	if taken, err = d.clone.MergeBase(ctx, head, tip); taken == "" || err != nil {
		return "", "", err
	}
	commits, err := d.clone.Log(ctx, taken, d.state.Start)
	if err != nil {
		return "", "", err
	}
	for _, commit := range slices.Backward(commits) {
		if len(commit.Parents) > 0 && (visited[commit.ID] || commit.ID == d.state.Head) {
			taken, err = d.clone.MergeBase(ctx, commit.Parents[0], tip)
			break
		}
	}
	return taken, tip, err
}

// targetTip returns the newest commit of the branch that the work started from, and fetches it.
func (d *Dir) targetTip(ctx context.Context) (string, error) {
	branches, err := ReadBranches(ctx, d.clone, d.state.Remote)
	if lease.HasCode(err, lease.CodeUnavailable) {
		// The command cannot have taken in more than it fetched.
		branches, err = KnownBranches(ctx, d.repo.WithoutFiles())
	}
	if err != nil {
		return "", err
	}
	name := d.state.Target
	if branches.Tips[name] == "" {
		name = d.state.Main
	}
	tip := branches.Tips[name]
	if tip == "" {
		return "", nil
	}
	_, err = publish.Fetch(ctx, nil, d.clone, publish.Work{Commit: tip, Ref: "refs/heads/" + name})
	return tip, err
}

// withUpstream adds the start's upstream work to a newer commit of the target branch.
// If they conflict, the command has chosen between them, and its choice is part of the change.
func (d *Dir) withUpstream(ctx context.Context, taken, shared string) (string, error) {
	if shared == taken {
		return d.state.Start, nil
	}
	merger := d.clone.Merger()
	defer merger.Close()
	trees, err := merger.Trees(ctx, taken)
	if err != nil {
		return "", err
	}
	merged, err := merger.Apply(ctx, shared, d.state.Start, taken)
	if err != nil || len(merged.Conflicts) > 0 || merged.Tree == trees[0] {
		return taken, err
	}
	return d.clone.CommitTree(ctx, git.NewCommit{
		Tree: merged.Tree, Parents: []string{taken, d.state.Start}, Sign: true,
		Message: "Merge the accepted upstream work\n",
	})
}

// nearer returns the usual base, unless head differs from the other in fewer files. So a command that began afresh on
// the
// target branch has left the upstream work behind, and has not deleted it.
func (d *Dir) nearer(ctx context.Context, head, usual, other string) (string, error) {
	fromUsual, err := d.clone.Diff(ctx, usual, head, false)
	if err != nil {
		return "", err
	}
	fromOther, err := d.clone.Diff(ctx, other, head, false)
	if len(fromOther) < len(fromUsual) {
		return other, err
	}
	return usual, err
}

// withNewerSubmodules returns head, or a tree in which the submodules that the base has moved follow it.
// git pull leaves them as they were checked out, which would pass for moving them back.
func (d *Dir) withNewerSubmodules(ctx context.Context, head, base string) (string, error) {
	if base == d.state.Start || !d.repo.HasSubmodules() {
		return head, nil
	}
	moved, err := d.clone.Diff(ctx, d.state.Start, base, false)
	if err != nil {
		return "", err
	}
	files, err := d.clone.Diff(ctx, base, head, false)
	if err != nil {
		return "", err
	}
	restored := map[string]lease.FileVersion{}
	for _, file := range files {
		mode, _ := file.New.Split()
		if mode == git.SubmoduleMode &&
			slices.Contains(moved, lease.FileChange{Path: file.Path, Old: file.New, New: file.Old}) {
			restored[file.Path] = file.Old
		}
	}
	return d.overlay(ctx, head, restored)
}

// overlay returns a tree with some files replaced, or the commit or tree itself if there are none.
func (d *Dir) overlay(ctx context.Context, tree string, files map[string]lease.FileVersion) (string, error) {
	if len(files) == 0 {
		return tree, nil
	}
	merger := d.clone.Merger()
	defer merger.Close()
	return merger.Overlay(ctx, tree, files)
}

// ownCommits returns the commits whose messages describe the change. plain says that they are just what lies between
// base and head, so that they can stay.
func (d *Dir) ownCommits(
	ctx context.Context, head, base, taken string, visited map[string]bool,
) (commits []git.Commit, plain bool, err error) {
	if commits, err = d.clone.Log(ctx, head, base); err != nil {
		return nil, false, err
	}
	// What the start had, and the base or the command has copied or amended, is somebody else's.
	below, err := d.clone.Log(ctx, d.state.Start, base)
	if err != nil {
		return nil, false, err
	}
	rewritten, err := d.clone.Log(ctx, base, head)
	if err != nil {
		return nil, false, err
	}
	others := slices.Concat(below, rewritten)
	if taken != "" && taken != base {
		theirs, err := d.clone.Log(ctx, taken, base)
		if err != nil {
			return nil, false, err
		}
		others = append(others, theirs...)
	}
	commits = slices.DeleteFunc(commits, func(commit git.Commit) bool {
		return slices.ContainsFunc(others, func(other git.Commit) bool {
			return other.ID == commit.ID || (visited[commit.ID] && other.Message == commit.Message)
		})
	})
	return commits, len(others) == 0, nil
}

// withoutGenerated returns head, unless one of its commits has taken in a file that is no work.
// Then it returns a tree in which those files are as the base has them, and the others lack set-up's edits.
func (d *Dir) withoutGenerated(
	ctx context.Context, head, base string, commits []git.Commit,
) (tree string, dropped []string, err error) {
	if len(d.state.Generated) == 0 {
		return head, nil, nil
	}
	files, err := d.clone.Diff(ctx, base, head, false)
	if err != nil {
		return "", nil, err
	}
	restored, err := d.withoutSetupEdits(ctx, files)
	if err != nil {
		return "", nil, err
	}
	for _, file := range files {
		generated, err := d.holdsGenerated(ctx, file)
		if err != nil {
			return "", nil, err
		}
		if generated {
			restored[file.Path] = file.Old
			dropped = append(dropped, file.Path)
		}
	}
	if len(restored) > 0 {
		tree, err = d.overlay(ctx, head, restored)
		return tree, dropped, err
	}
	// A later commit may have taken it out again.
	for _, commit := range commits[min(1, len(commits)):] {
		files, err := d.clone.Diff(ctx, base, commit.ID, false)
		if err != nil {
			return "", nil, err
		}
		unfit := func(file lease.FileChange) bool { return d.isGenerated(file.Path) || d.isShared(file.Path) }
		if slices.ContainsFunc(files, unfit) {
			tree, err = d.clone.TreeOf(ctx, head)
			return tree, nil, err
		}
	}
	return head, nil, nil
}

func firstLine(message string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(message), "\n")
	return strings.TrimSpace(line)
}
