package checkout

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"

	"acop/internal/git"
	"acop/lease"
)

// revertsPart tells the loss of a part of the change from an edit, by a commit's content or else by its words.
func (s *search) revertsPart(ctx context.Context, commit git.PathCommit, found map[string]Presence) (bool, error) {
	var bringers []git.PathCommit
	for _, earlier := range s.history.Commits {
		at, seen := found[earlier.ID]
		later := at.State == Present && at.Commit != earlier.ID
		if !seen || later || len(earlier.Files) == 0 {
			continue
		}
		if saysItReverts(commit.Message, earlier.Commit) {
			return true, nil
		}
		bringers = append(bringers, earlier)
	}
	if s.mayTrim {
		return false, nil
	}
	for _, edit := range commit.Files {
		back, err := s.takesBack(ctx, commit, edit, bringers)
		if back || err != nil {
			return back, err
		}
	}
	return false, nil
}

var revertedID = regexp.MustCompile(`This reverts commit ([0-9a-f]{4,})`)

func saysItReverts(message string, earlier git.Commit) bool {
	for _, match := range revertedID.FindAllStringSubmatch(message, -1) {
		if strings.HasPrefix(earlier.ID, match[1]) {
			return true
		}
	}
	subject, _, _ := strings.Cut(earlier.Message, "\n")
	return strings.HasPrefix(message, `Revert "`+subject+`"`)
}

// takesBack reports whether a commit's edit of one file undoes what the change, or a commit that brought it, did there.
func (s *search) takesBack(
	ctx context.Context, commit git.PathCommit, edit lease.FileChange, bringers []git.PathCommit,
) (bool, error) {
	at := slices.IndexFunc(s.files, func(file lease.FileChange) bool { return file.Path == edit.Path })
	if at < 0 {
		return false, nil
	}
	own := s.files[at]
	if edit.New == "" && own.Old == "" {
		diff, err := s.repo.Diff(ctx, commit.Parents[0], commit.ID, true)
		renamed := slices.ContainsFunc(diff, func(file lease.FileChange) bool { return file.From == edit.Path })
		return err == nil && !renamed, err
	}
	reverse := lease.FileChange{Path: edit.Path, Old: edit.New, New: edit.Old}
	isReversed := func(earlier git.PathCommit) bool { return slices.Contains(earlier.Files, reverse) }
	if edit.New == own.Old || slices.ContainsFunc(bringers, isReversed) {
		return true, nil
	}
	// Other edits have changed the file's versions, so only its lines can tell.
	brought, err := s.lineBalance(ctx, own)
	if err != nil || len(brought) == 0 {
		return false, err
	}
	taken, err := s.lineBalance(ctx, reverse)
	return err == nil && maps.Equal(brought, taken), err
}

// lineBalance counts how many times a file gains or loses each line. It is empty where this clone lacks the content.
func (s *search) lineBalance(ctx context.Context, file lease.FileChange) (map[string]int, error) {
	here, err := s.repo.HasContent(ctx, []lease.FileVersion{file.Old, file.New})
	if err != nil || !here {
		return nil, err
	}
	balance := map[string]int{}
	for sign, version := range map[int]lease.FileVersion{-1: file.Old, 1: file.New} {
		const submodule = "160000"
		mode, id := version.Split()
		if id == "" || mode == submodule {
			continue
		}
		content, err := s.repo.Blob(ctx, id)
		if err != nil {
			return nil, err
		}
		for line := range strings.Lines(string(content)) {
			balance[strings.TrimRight(line, "\r\n")] += sign
		}
	}
	maps.DeleteFunc(balance, func(_ string, count int) bool { return count == 0 })
	return balance, nil
}
