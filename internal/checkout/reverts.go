package checkout

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"acop/internal/board"
	"acop/internal/git"
	"acop/internal/set"
	"acop/lease"
	"acop/verbs"
)

// Reverts maps landed items to what has undone them, such as "commit 1a2b reverted".
type Reverts map[string]string

// FindReverts says which of some landed items are reverted: by one of the items that the board knows, landed or not,
// or by a commit in the history of tip.
func FindReverts(
	ctx context.Context, repo *git.Repo, merger *git.Merger, landed []*lease.Item, known []board.Revert, tip string,
) (Reverts, error) {
	reverts := Reverts{}
	for _, revert := range known {
		at := slices.IndexFunc(landed, func(item *lease.Item) bool { return item.ID() == revert.Of })
		if at < 0 {
			continue
		}
		restored, err := IsRestored(ctx, repo, merger, landed[at], revert.Item, tip)
		if err != nil {
			return nil, err
		}
		if !restored {
			reverts[revert.Of] = revert.By
		}
	}
	rest := slices.DeleteFunc(slices.Clone(landed), func(item *lease.Item) bool { return reverts[item.ID()] != "" })
	byCommits, err := revertedByCommits(ctx, repo, merger, rest, tip)
	maps.Copy(reverts, byCommits)
	return reverts, err
}

// IsRestored reports whether an item that reverts a landed one has landed too, and tip has the work all the same.
func IsRestored(
	ctx context.Context, repo *git.Repo, merger *git.Merger, landed, revert *lease.Item, tip string,
) (bool, error) {
	if revert.Status() != lease.Consumed || tip == "" {
		return false, nil
	}
	if !hasCode(revert.Completion) {
		return true, nil // It took nothing back.
	}
	found, err := Find(ctx, repo, merger, revert.Completion.Change, tip)
	if err != nil || found.State == Reverted || !hasCode(landed.Completion) {
		return found.State == Reverted, err
	}
	// An agent's revert may have left the work in, or other work may have brought it back.
	s, err := searchWithTrees(ctx, repo, merger, landed.Completion.Change, tip)
	if err != nil {
		return false, err
	}
	fit, err := s.try(ctx, tip)
	return fit == addsNothing, err
}

// revertedByCommits says which of some landed items have been reverted in the history of tip. It reads that once, and
// searches only for an item of which a commit seems to take something back. What a later item removes is no revert.
func revertedByCommits(
	ctx context.Context, repo *git.Repo, merger *git.Merger, landed []*lease.Item, tip string,
) (Reverts, error) {
	if tip == "" || !slices.ContainsFunc(landed, func(item *lease.Item) bool { return item.LandedIn != tip }) {
		return nil, nil
	}
	commits, err := repo.Since(ctx, tip, earliestLandings(landed))
	if err != nil {
		return nil, err
	}
	others := outsideItems(commits, tip)
	if len(others) == 0 {
		return nil, nil
	}
	suspects, err := suspectsAmong(ctx, repo, landed, commits, others)
	if err != nil {
		return nil, err
	}
	reverts, byOthers := Reverts{}, set.By(others, func(c git.PathCommit) string { return c.ID })
	for _, item := range suspects {
		found, err := Find(ctx, repo, merger, item.Completion.Change, tip)
		if err != nil {
			return nil, err
		}
		if found.State == Reverted && byOthers[found.Commit] {
			reverts[item.ID()] = fmt.Sprintf("commit %.12s reverted", found.Commit)
		}
	}
	return reverts, nil
}

// earliestLandings leaves out the items that come after another of them, and so landed later.
func earliestLandings(landed []*lease.Item) (commits []string) {
	ids := set.By(landed, (*lease.Item).ID)
	for _, item := range landed {
		if !slices.ContainsFunc(item.After, func(id string) bool { return ids[id] }) {
			commits = append(commits, item.LandedIn)
		}
	}
	return commits
}

// outsideItems returns the commits that are no item's work, or that call themselves reverts. Children come first.
func outsideItems(commits []git.PathCommit, tip string) (others []git.PathCommit) {
	reached := set.Of([]string{tip})
	for _, commit := range commits {
		isItems := len(ItemsNamed(commit.Message)) > 0
		if revertedID.MatchString(commit.Message) || (reached[commit.ID] && !isItems) {
			others = append(others, commit)
		}
		for i, parent := range commit.Parents {
			if reached[commit.ID] && (i == 0 || !isItems) {
				reached.Add(parent)
			}
		}
	}
	return others
}

// suspectsAmong returns the items of which one of the other commits says that it reverts a commit, or puts a file back
// as it was, or adds and removes the opposite lines.
func suspectsAmong(
	ctx context.Context, repo *git.Repo, landed []*lease.Item, commits, others []git.PathCommit,
) (suspects []*lease.Item, err error) {
	var edits []lease.FileChange
	var saying []git.PathCommit
	for _, commit := range others {
		edits = append(edits, commit.Files...)
		if strings.Contains(strings.ToLower(commit.Message), "revert") {
			saying = append(saying, commit)
		}
	}
	byID, byItem := map[string]git.PathCommit{}, map[string][]git.PathCommit{}
	for _, commit := range commits {
		byID[commit.ID] = commit
		for _, id := range ItemsNamed(commit.Message) {
			byItem[id] = append(byItem[id], commit)
		}
	}
	edited := set.By(edits, func(edit lease.FileChange) string { return edit.Path })
	own, said, shared := map[string][]lease.FileChange{}, set.Set[string]{}, set.Set[string]{}
	var compared []lease.FileChange
	for _, item := range landed {
		id, files := item.ID(), withoutRenames(item.Completion.Change.Files)
		for _, commit := range append(byItem[id], byID[item.LandedIn]) {
			files = append(files, commit.Files...)
			if slices.ContainsFunc(
				saying,
				func(c git.PathCommit) bool { return saysItReverts(c.Message, commit.Commit) },
			) {
				said.Add(id)
			}
		}
		own[id] = slices.DeleteFunc(files, func(file lease.FileChange) bool { return !edited[file.Path] })
		for _, file := range own[id] {
			shared.Add(file.Path)
			compared = append(compared, file)
		}
	}
	edits = slices.DeleteFunc(edits, func(edit lease.FileChange) bool { return !shared[edit.Path] })
	sums, err := repo.LineSums(ctx, blobsOf(append(compared, edits...)))
	if err != nil {
		return nil, err
	}
	type effect struct {
		path    string
		version lease.FileVersion
		lines   uint64
	}
	sum := func(version lease.FileVersion) uint64 {
		_, id := version.Split()
		return sums[id]
	}
	restored, balanced := set.Set[effect]{}, set.Set[effect]{}
	for _, edit := range edits {
		restored.Add(effect{path: edit.Path, version: edit.New})
		balanced.Add(effect{path: edit.Path, lines: sum(edit.Old) - sum(edit.New)})
	}
	isTakenBack := func(file lease.FileChange) bool {
		return restored[effect{path: file.Path, version: file.Old}] ||
			balanced[effect{path: file.Path, lines: sum(file.New) - sum(file.Old)}]
	}
	return slices.DeleteFunc(slices.Clone(landed), func(item *lease.Item) bool {
		return !said[item.ID()] && !slices.ContainsFunc(own[item.ID()], isTakenBack)
	}), nil
}

func blobsOf(files []lease.FileChange) []string {
	blobs := set.Set[string]{}
	for _, file := range files {
		for _, version := range []lease.FileVersion{file.Old, file.New} {
			if mode, id := version.Split(); id != "" && mode != git.SubmoduleMode {
				blobs.Add(id)
			}
		}
	}
	return slices.Collect(maps.Keys(blobs))
}

// Under names the reverted work in a foundation that no person has chosen to do without, or returns "".
func (r Reverts) Under(foundation board.Foundation) string {
	var named []string
	for _, item := range foundation.Landed {
		by := r[item.ID()]
		if by == "" {
			continue
		}
		words := board.RevertWords(item.ID(), by)
		if !slices.ContainsFunc(
			foundation.Waivers,
			func(waiver string) bool { return strings.Contains(waiver, words) },
		) {
			named = append(named, words)
		}
	}
	// More would not fit a blocker. They are named once these are waived.
	const mostNamed = 5
	return strings.Join(named[:min(len(named), mostNamed)], ", and ")
}

// RevertedError says that an item comes after work which its branch no longer has.
type RevertedError struct{ ID, Upstream string }

// Reason is the error without the item's name.
func (e *RevertedError) Reason() string { return board.RevertReason(e.ID, e.Upstream) }

func (e *RevertedError) Error() string { return e.ID + " " + e.Reason() }

// checkFoundation stops a runner before it builds on reverted work, and warns a person.
func (c Clone) checkFoundation(ctx context.Context, d *Dir, item *verbs.ShowResult, start *Start) error {
	if len(item.After) == 0 && item.Parent == "" && item.Progress == nil {
		return nil
	}
	id := item.WorkItem.ID
	traced, err := verbs.Trace.Call(ctx, c.Board, verbs.TraceRequest{FoundationOf: id, Cached: true})
	if err != nil {
		return err
	}
	merger := c.Repo.Merger()
	defer merger.Close()
	reverts, err := FindReverts(ctx, c.Repo, merger, traced.Foundation.Landed, traced.Foundation.Reverts, start.Tip)
	upstream := reverts.Under(traced.Foundation)
	switch {
	case upstream == "" || err != nil:
		return err
	case d.state.Run != nil:
		return &RevertedError{id, upstream}
	}
	d.warn("%s comes after %s", id, upstream)
	return nil
}
