package checkout

import (
	"cmp"
	"context"
	"slices"

	"acop/internal/git"
	"acop/lease"
)

// State says whether a branch has a change.
type State int

const (
	// Unknown says that the branch has changed all of the change's files, in a way that is not the change.
	// Somebody may have merged it and resolved a conflict.
	Unknown State = iota
	// Absent says that the branch lacks the change.
	Absent
	// Present says that merging the change adds nothing, or that the branch had it and has only edited it since.
	Present
	// Reverted says that the branch had the change, a later commit undid it, and nothing brought it back.
	Reverted
)

func (s State) String() string { return [...]string{"unknown", "absent", "present", "reverted"}[s] }

// Presence is the answer of [Find].
type Presence struct {
	State State
	// Commit brought a change that is present, or undid one that is reverted.
	Commit string
}

// Find looks for a change in the history of tip, however it was merged. Content decides, through git's merge.
// Where this clone lacks the change's commit, or it has none, the stored list of files stands in for it.
func Find(ctx context.Context, repo *git.Repo, merger *git.Merger, change *lease.Change, tip string) (Presence, error) {
	s := &search{repo: repo, merger: merger, tip: tip}
	return s.find(ctx, change)
}

func (s *search) find(ctx context.Context, change *lease.Change) (Presence, error) {
	if len(change.Files) == 0 || change.Commit == s.tip {
		return Presence{Present, s.tip}, nil
	}
	if change.Base == s.tip {
		return Presence{State: Absent}, nil
	}
	if err := s.load(ctx, change); err != nil {
		return Presence{}, err
	}
	if err := s.readHistory(ctx); err != nil {
		return Presence{}, err
	}
	if !s.history.Touched {
		return Presence{State: Absent}, nil
	}
	atTip, err := s.repo.FilesAt(ctx, s.tip, s.paths)
	if err != nil {
		return Presence{}, err
	}
	if s.neverArrived(atTip) && !s.mayBeRenamed(atTip) {
		return Presence{State: Absent}, nil
	}
	if err := s.followRenames(ctx, atTip); err != nil {
		return Presence{}, err
	}
	if err := s.rebuild(ctx); err != nil {
		return Presence{}, err
	}
	return s.decide(ctx, atTip)
}

// FindInside says whether one change holds another. What the outer one's base has already does not count.
func FindInside(ctx context.Context, repo *git.Repo, merger *git.Merger, inner, outer *lease.Change) (State, error) {
	s := &search{repo: repo, merger: merger, tip: outer.Commit, mayTrim: true}
	found, err := s.find(ctx, inner)
	if err != nil || found.State == Absent || outer.Base == "" {
		return found.State, err
	}
	below, err := Find(ctx, repo, merger, inner, outer.Base)
	if below.State == Present {
		return Absent, err
	}
	return found.State, err
}

// search is the state of one call of [Find].
type search struct {
	repo   *git.Repo
	merger *git.Merger
	tip    string
	// mayTrim takes the removal of a part for an edit. Work that is built on a change still carries the rest of it.
	mayTrim bool
	// base is the change's, or "" if it has none in this clone.
	base string
	// files lists the change, without renames. It is cut short if incomplete is set.
	files      []lease.FileChange
	incomplete bool
	paths      []string
	// before and after are the change's trees. Without after, only versions of files can be compared.
	before, after string
	history       git.PathHistory
}

func (s *search) load(ctx context.Context, change *lease.Change) error {
	trees, err := s.merger.Trees(ctx, change.Base, change.Commit, s.tip)
	if err != nil {
		return err
	}
	s.files = withoutRenames(change.Files)
	s.incomplete = change.Omitted > 0
	s.before = trees[0]
	if s.before != "" {
		s.base = change.Base
	}
	if s.before != "" && change.Commit != "" {
		s.after = trees[1]
	}
	if s.incomplete && s.after != "" {
		s.incomplete = false
		if s.files, err = s.repo.Diff(ctx, s.before, s.after, false); err != nil {
			return err
		}
	}
	for _, file := range s.files {
		s.paths = append(s.paths, file.Path)
	}
	return nil
}

func withoutRenames(files []lease.FileChange) []lease.FileChange {
	var plain []lease.FileChange
	for path, versions := range sides(files) {
		plain = append(plain, lease.FileChange{Path: path, Old: versions[0], New: versions[1]})
	}
	return plain
}

func (s *search) readHistory(ctx context.Context) (err error) {
	s.history, err = s.repo.PathHistory(ctx, s.base, s.tip, s.paths)
	return err
}

// neverArrived reports whether a file is as the change found it, and no commit ever had it as the change leaves it.
func (s *search) neverArrived(atTip map[string]lease.FileVersion) bool {
	written := map[lease.FileChange]bool{}
	for _, commit := range s.history.Commits {
		for _, file := range commit.Files {
			written[lease.FileChange{Path: file.Path, New: file.New}] = true
		}
	}
	return slices.ContainsFunc(s.files, func(file lease.FileChange) bool {
		return atTip[file.Path] == file.Old && !written[lease.FileChange{Path: file.Path, New: file.New}]
	})
}

// mayBeRenamed reports whether the tip lacks a file that the change edits.
func (s *search) mayBeRenamed(atTip map[string]lease.FileVersion) bool {
	return slices.ContainsFunc(s.files, func(file lease.FileChange) bool {
		return file.Old != "" && file.New != "" && atTip[file.Path] == ""
	})
}

// followRenames adds the history of the names that the branch has given to the change's files.
func (s *search) followRenames(ctx context.Context, atTip map[string]lease.FileVersion) error {
	if s.before == "" || !s.mayBeRenamed(atTip) {
		return nil
	}
	moved, err := s.repo.Diff(ctx, s.before, s.tip, true)
	if err != nil {
		return err
	}
	for _, file := range moved {
		if file.From != "" && slices.Contains(s.paths, file.From) {
			s.paths = append(s.paths, file.Path)
		}
	}
	return s.readHistory(ctx)
}

// rebuild makes the trees of a change whose commit is gone, if the branch's commits yield all of its content.
func (s *search) rebuild(ctx context.Context) error {
	if s.after != "" || s.incomplete {
		return nil
	}
	// The change may be one commit, or all from the first that touches its files.
	var copies [][2]string
	for _, commit := range s.history.Commits {
		if len(commit.Files) > 0 && len(commit.Parents) > 0 {
			copies = append(copies, [2]string{commit.Parents[0], commit.ID})
			copies = append(copies, [2]string{copies[0][0], commit.ID})
		}
	}
	rebuilt, err := Rebuild(ctx, s.repo, s.merger, s.files, cmp.Or(s.before, s.tip), slices.Compact(copies))
	if rebuilt.Whole {
		s.before, s.after = rebuilt.Before, rebuilt.After
	}
	return err
}

// decide follows the change through the history, oldest commit first.
func (s *search) decide(ctx context.Context, atTip map[string]lease.FileVersion) (Presence, error) {
	found := map[string]Presence{}
	for _, commit := range s.history.Commits {
		var err error
		if found[commit.ID], err = s.presenceAt(ctx, commit, found); err != nil {
			return Presence{}, err
		}
	}
	last := found[s.tip]
	if last.State == Present {
		return last, nil
	}
	untouched := func(file lease.FileChange) bool { return atTip[file.Path] == file.Old }
	fit, err := s.try(ctx, s.tip)
	switch {
	case err != nil:
		return Presence{}, err
	case fit == addsNothing:
		return Presence{Present, s.tip}, nil
	case last.State == Reverted:
		return last, nil
	case fit == addsSomething || slices.ContainsFunc(s.files, untouched):
		return Presence{State: Absent}, nil
	}
	return Presence{State: Unknown}, nil
}

// presenceAt says whether a commit has the change, given what is known of its ancestors.
func (s *search) presenceAt(ctx context.Context, commit git.PathCommit, found map[string]Presence) (Presence, error) {
	var inherited, first Presence
	for i, parent := range commit.Parents {
		if i == 0 {
			first = found[parent]
		}
		if state := found[parent].State; inherited.State != Present && (state == Present || state == Reverted) {
			inherited = found[parent]
		}
	}
	if len(commit.Files) == 0 && inherited.State == first.State {
		return first, nil
	}
	if inherited.State == Present {
		undone, err := s.undoes(ctx, commit, found)
		if undone {
			return Presence{Reverted, commit.ID}, err
		}
		return inherited, err
	}
	brought, err := s.brings(ctx, commit)
	if brought {
		return Presence{Present, commit.ID}, err
	}
	return inherited, err
}

// brings reports whether a commit has the change, and its parent did not.
func (s *search) brings(ctx context.Context, commit git.PathCommit) (bool, error) {
	fit, err := s.try(ctx, commit.ID)
	if err != nil || len(commit.Parents) == 0 {
		return fit == addsNothing, err
	}
	if fit == addsNothing {
		// A change that takes something out adds nothing to a branch which has yet to get that.
		fit, err = s.try(ctx, commit.Parents[0])
		return fit != addsNothing, err
	}
	if s.after == "" || len(commit.Files) < len(s.files) {
		return false, nil
	}
	// A second merge need not be idle, as with merge=union. The first one then has to give this very commit.
	merged, err := s.merger.Apply(ctx, s.before, s.after, commit.Parents[0])
	return err == nil && len(merged.Conflicts) == 0 && merged.Tree == commit.Tree, err
}

// undoes reports whether a commit has nothing left of the change, or takes a part of it back.
func (s *search) undoes(ctx context.Context, commit git.PathCommit, found map[string]Presence) (bool, error) {
	reversal, err := s.tryReversed(ctx, commit.ID)
	if err != nil || reversal == addsNothing {
		return err == nil, err
	}
	reverts, err := s.revertsPart(ctx, commit, found)
	if err != nil || !reverts {
		return false, err
	}
	fit, err := s.try(ctx, commit.ID)
	return err == nil && fit != addsNothing, err
}

// outcome is what merging a change into a commit would do.
type outcome int

const (
	conflicts outcome = iota
	addsSomething
	addsNothing
)

func (s *search) try(ctx context.Context, commit string) (outcome, error) {
	if s.after == "" {
		return s.compare(ctx, commit, func(file lease.FileChange) lease.FileVersion { return file.New })
	}
	return s.merge(ctx, s.before, s.after, commit)
}

func (s *search) tryReversed(ctx context.Context, commit string) (outcome, error) {
	if s.after == "" {
		return s.compare(ctx, commit, func(file lease.FileChange) lease.FileVersion { return file.Old })
	}
	return s.merge(ctx, s.after, s.before, commit)
}

func (s *search) merge(ctx context.Context, from, to, onto string) (outcome, error) {
	merged, err := s.merger.Apply(ctx, from, to, onto)
	if err != nil || len(merged.Conflicts) > 0 {
		return conflicts, err
	}
	trees, err := s.merger.Trees(ctx, onto)
	if err != nil || trees[0] != merged.Tree {
		return addsSomething, err
	}
	return addsNothing, nil
}

// compare stands in for a merge where content is missing. It can only tell that a commit has every file as wanted.
func (s *search) compare(
	ctx context.Context, commit string, wanted func(lease.FileChange) lease.FileVersion,
) (outcome, error) {
	if s.incomplete {
		return conflicts, nil
	}
	versions, err := s.repo.FilesAt(ctx, commit, s.paths)
	differs := func(file lease.FileChange) bool { return versions[file.Path] != wanted(file) }
	if err != nil || slices.ContainsFunc(s.files, differs) {
		return conflicts, err
	}
	return addsNothing, nil
}
