package look

import (
	"context"
	"fmt"
	"strings"
	"unicode/utf8"

	"acop/internal/checkout"
	"acop/internal/engine"
	"acop/internal/git"
	"acop/internal/text"
	"acop/lease"
)

// Diff is the verb that shows the change under review.
var Diff = engine.Define(&verbs, diff, engine.Row{
	Name: "diff", Summary: "The change under review", Route: "GET work-items/{id}/diff", Tool: "acop_get_diff",
	Command: &engine.Command{
		Usage: "diff ID", Group: "Review", Items: engine.ItemsIn(lease.Completed, lease.Accepted),
		Short: "Fetch an item's completed work, and print its change",
		Example: `  acop diff api
  acop diff api --stat`,
	},
})

// DiffRequest asks for the change of a completed item.
type DiffRequest struct {
	ID   string `json:"work_item_id" arg:"ID"`
	Stat bool   `json:"stat,omitempty" flag:"stat" help:"only the files and their counts of lines"`
	// Cached answers from the last state seen and the commits at hand.
	Cached bool `json:"cached,omitempty" help:"do not fetch"`
}

// DiffResult is a change as git computes it.
type DiffResult struct {
	engine.Reply
	// Base is "" for an empty tree.
	Base   string `json:"base"`
	Commit string `json:"commit"`
	Files  []File `json:"files"`
	// Patch is empty if only the counts were asked for.
	Patch string `json:"patch"`
	// PatchBytes is set for a patch that is not UTF-8, which a JSON string cannot hold exactly.
	PatchBytes []byte `json:"patch_base64,omitempty"`
}

// File is one changed file, with the lines that it gains and loses.
type File struct {
	lease.FileChange
	Added   int `json:"lines_added"`
	Removed int `json:"lines_removed"`
}

// Total returns the size of the whole change.
func (r *DiffResult) Total() engine.Diffstat {
	total := engine.Diffstat{Files: len(r.Files)}
	for _, file := range r.Files {
		total.Added += file.Added
		total.Removed += file.Removed
	}
	return total
}

func diff(ctx context.Context, b *engine.Board, req DiffRequest) (*DiffResult, error) {
	var item *lease.Item
	read := func(v *engine.View) (_ *DiffResult, err error) {
		if item, err = v.Get(req.ID); err != nil {
			return nil, err
		}
		if item.Completion == nil || item.Completion.Change == nil {
			return nil, lease.Errorf(lease.CodeNotActionable, "%s is %s, and has no completed commit", item.ID(),
				item.Status()).
				Hint("acop show %s", text.ShellWord(item.ID())).About(item.ID())
		}
		return &DiffResult{Base: item.Completion.Change.Base, Commit: item.Completion.Change.Commit}, nil
	}
	answer := engine.Read[DiffResult]
	if req.Cached {
		answer = engine.ReadCached[DiffResult]
	}
	result, err := answer(ctx, b, read)
	if err != nil {
		return nil, err
	}
	repo := b.Repo()
	change := item.Completion.Change
	if req.Cached || b.Options().Offline {
		err = requirePresent(ctx, repo, item)
	} else {
		err = fetch(ctx, b, item)
	}
	if err != nil {
		return nil, err
	}
	files, err := repo.Diff(ctx, change.Base, change.Commit, true)
	if err != nil {
		return nil, err
	}
	if !checkout.Lists(change, files) {
		result.Warnings = append(result.Warnings,
			fmt.Sprintf("the files recorded for %s are not what commit %.12s changes", item.ID(), change.Commit))
	}
	patch, err := repo.Patch(ctx, change.Base, change.Commit)
	if err != nil {
		return nil, err
	}
	result.Files, err = counted(files, patch)
	if err != nil || req.Stat {
		return result, err
	}
	result.Patch = patch
	if !utf8.ValidString(patch) {
		result.PatchBytes = []byte(patch)
	}
	return result, nil
}

// requirePresent fails unless this clone has the commit of a completed item.
func requirePresent(ctx context.Context, repo *git.Repo, item *lease.Item) error {
	commit := item.Completion.Change.Commit
	present, err := repo.HasCommits(ctx, commit)
	if err != nil || present {
		return err
	}
	return lease.Errorf(lease.CodeRecordNotFound, "commit %.12s of %s is not in this clone", commit, item.ID()).
		Hint("fetch it with: acop diff %s", text.ShellWord(item.ID())).About(item.ID())
}

// Sections splits a patch by file. A file that changes its type has the same header twice.
func Sections(patch string) (parts []string) {
	header, start, at := "", 0, 0
	for line := range strings.Lines(patch) {
		if strings.HasPrefix(line, "diff --git ") && line != header {
			if at > 0 {
				parts = append(parts, patch[start:at])
			}
			header, start = line, at
		}
		at += len(line)
	}
	if at > 0 {
		parts = append(parts, patch[start:])
	}
	return parts
}

// counted counts lines in the patch, because git's own count obeys attributes.
func counted(changes []lease.FileChange, patch string) ([]File, error) {
	parts, files := Sections(patch), make([]File, len(changes))
	if len(parts) != len(changes) {
		return nil, fmt.Errorf("git printed patches for %d of %d files", len(parts), len(changes))
	}
	for i, part := range parts {
		files[i].FileChange = changes[i]
		inHunk := false
		for line := range strings.Lines(part) {
			switch {
			case line[0] == '@' || line[0] == 'd':
				inHunk = line[0] == '@'
			case inHunk && line[0] == '+':
				files[i].Added++
			case inHunk && line[0] == '-':
				files[i].Removed++
			}
		}
	}
	return files, nil
}
