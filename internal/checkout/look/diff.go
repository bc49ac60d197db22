package look

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"acop/internal/checkout"
	"acop/internal/engine"
	"acop/internal/git"
	"acop/internal/text"
	"acop/lease"
	"acop/verbs"
)

// Diff is the verb that shows the change under review.
var Diff = engine.Define(&ownVerbs, diff, engine.Row{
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

	out          io.Writer     `json:"-"`
	visit        func(Section) `json:"-"`
	sectionLimit int           `json:"-"`
	from         string        `json:"-"`
	file         string        `json:"-"`
	fileOut      func([]byte)  `json:"-"`
}

// StreamedTo has a board of this clone write the patch to out, in place of returning it. A server still returns it.
func (r DiffRequest) StreamedTo(out io.Writer) DiffRequest {
	r.out = out
	return r
}

// BySection has a board of this clone give each file's part of the patch to visit, in place of returning the patch.
// A part that is longer than limit comes without its text.
func (r DiffRequest) BySection(limit int, visit func(Section)) DiffRequest {
	r.Stat = true
	r.sectionLimit = limit
	r.visit = visit
	return r
}

// Since has a board of this clone give only what has changed since the last review.
func (r DiffRequest) Since(reviewed *Reviewed) DiffRequest {
	r.from = reviewed.Tree
	return r
}

// OfFile has a board of this clone give one file's part of the patch to out, in pieces, in place of returning the
// patch.
func (r DiffRequest) OfFile(path string, out func(piece []byte)) DiffRequest {
	r.Stat = true
	r.file = path
	r.fileOut = out
	return r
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

	// streamed is set if the patch has been written already.
	streamed bool
}

// File is one changed file, with the lines that it gains and loses.
type File struct {
	lease.FileChange
	Added   int `json:"lines_added"`
	Removed int `json:"lines_removed"`
}

// Total returns the size of the whole change.
func (r *DiffResult) Total() verbs.Diffstat {
	total := verbs.Diffstat{Files: len(r.Files)}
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
	// Only fetching checks what a token may see.
	if (req.Cached || b.Options().Offline) && !b.ByToken() {
		err = requirePresent(ctx, repo, item)
	} else {
		err = fetch(ctx, b, item)
	}
	if err != nil {
		return nil, err
	}
	result.Base = cmp.Or(req.from, change.Base)
	files, err := repo.Diff(ctx, result.Base, change.Commit, true)
	if err != nil {
		return nil, err
	}
	if req.from == "" && !checkout.Lists(change, files) {
		result.Warnings = append(result.Warnings,
			fmt.Sprintf("the files recorded for %s are not what commit %.12s changes", item.ID(), change.Commit))
	}
	return result, result.readPatch(ctx, repo, req, files)
}

// readPatch counts each file's lines as the patch goes by. It keeps the patch only if nobody else takes it.
func (r *DiffResult) readPatch(ctx context.Context, repo *git.Repo, req DiffRequest, files []lease.FileChange) error {
	r.Files = make([]File, 0, len(files))
	sections := 0
	split := &splitter{limit: req.sectionLimit, visit: func(section Section) {
		if sections < len(files) {
			section.Path = files[sections].Path
			r.Files = append(r.Files, File{files[sections], section.Added, section.Removed})
		}
		sections++
		if req.visit != nil {
			req.visit(section)
		}
	}}
	if req.fileOut != nil {
		split.tap = func(piece []byte) {
			if sections < len(files) && files[sections].Path == req.file {
				req.fileOut(piece)
			}
		}
	}
	var whole strings.Builder
	var out io.Writer = &whole
	switch {
	case req.Stat:
		out = io.Discard
	case req.out != nil:
		out = req.out
		r.streamed = true
	}
	if err := repo.WritePatch(ctx, io.MultiWriter(split, out), r.Base, r.Commit); err != nil {
		return err
	}
	split.finish()
	if sections != len(files) {
		return fmt.Errorf("git printed patches for %d of %d files", sections, len(files))
	}
	r.Patch = whole.String()
	if !utf8.ValidString(r.Patch) {
		r.PatchBytes = []byte(r.Patch)
	}
	return nil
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

// Commits returns the commits of a change that this clone has, oldest first.
func Commits(ctx context.Context, repo *git.Repo, change *lease.Change) ([]git.Commit, error) {
	commits, err := repo.Log(ctx, change.Commit, change.Base)
	slices.Reverse(commits)
	return commits, err
}
