package web

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"acop/internal/checkout/look"
	"acop/lease"
)

const (
	rowsPerFilePage = 2000
	// A longer line goes on in further rows, so that a file of one line has pages too.
	longestRow = 8 << 10
)

type fileContent struct {
	ID, Commit string
	// Since is the round whose review the file is compared with, if any.
	Since       string
	File        diffFile
	Page, Pages int
	Pager       pager
}

// showFile shows one file of the commit that the address names, a page at a time.
func (s *Site) showFile(v *visit) error {
	number, err := pageAsked(v)
	if err != nil {
		return err
	}
	item, err := s.readItem(v)
	if err != nil {
		return err
	}
	ctx, board, query := v.r.Context(), s.board.As(v.session.caller), v.r.URL.Query()
	content := fileContent{ID: item.WorkItem.ID, Commit: query.Get("commit"), Since: query.Get("since"), Page: number}
	changed := lease.Errorf(lease.CodeNotActionable, "This link is for other work than the item has now.").
		Hint("Open the item's review again.")
	window := patchWindow{wanted: number, page: 1}
	request := look.DiffRequest{ID: content.ID, Cached: item.Stale}.OfFile(query.Get("path"), window.add)
	if content.Since != "" {
		reviewed, err := look.LastReviewed(ctx, board, board.Repo(), content.ID)
		if err != nil {
			return err
		}
		if reviewed == nil || reviewed.Round.ID != content.Since {
			return changed
		}
		request = request.Since(reviewed)
	}
	diff, err := look.Diff.Call(ctx, board, request)
	if err != nil {
		return err
	}
	if diff.Commit != content.Commit {
		return changed
	}
	at := slices.IndexFunc(diff.Files, func(file look.File) bool { return file.Path == query.Get("path") })
	if at < 0 {
		return lease.Errorf(lease.CodeNotFound, "This change has no file %q.", query.Get("path"))
	}
	if number > window.page {
		return lease.Invalid("page", "must be at most %d", window.page)
	}
	content.File = diffFile{File: diff.Files[at]}
	content.File.read(window.text.String())
	content.Pages = window.page
	content.Pager = newPager(v.root()+"ui/file", query, number, 1, window.page)
	v.render(page{
		Template: "file", Title: content.File.Name(), Content: content, Reply: combined(item.Reply, diff.Reply),
	})
	return nil
}

// patchWindow cuts one file's patch into pages as it goes by, and keeps one of them as a patch of its own.
type patchWindow struct {
	wanted int
	text   strings.Builder

	page, rows, size int
	// line is what has come of the current line and is in no row yet. continued says that a row has its start.
	line      []byte
	continued bool
	// oldAt and newAt are the numbers of the next lines in a hunk.
	inHunk       bool
	oldAt, newAt int
}

// add takes a line, or a piece of one.
func (w *patchWindow) add(piece []byte) {
	w.line = append(w.line, piece...)
	for len(w.line) > longestRow+1 {
		cut := longestRow
		for cut > longestRow-utf8.UTFMax && !utf8.RuneStart(w.line[cut]) {
			cut--
		}
		w.addRow(string(w.line[:cut]))
		w.line, w.continued = w.line[cut:], true
	}
	if whole, ended := bytes.CutSuffix(w.line, []byte("\n")); ended {
		w.addRow(string(whole))
		w.line, w.continued = w.line[:0], false
	}
}

func (w *patchWindow) addRow(row string) {
	if w.continued {
		row = `\ … ` + row
	}
	if w.rows >= rowsPerFilePage || w.size >= diffBytesShown {
		w.page, w.rows, w.size = w.page+1, 0, 0
		if w.page == w.wanted && w.inHunk && !strings.HasPrefix(row, "@@") {
			fmt.Fprintf(&w.text, "@@ -%d +%d @@ continued\n", w.oldAt, w.newAt)
		}
	}
	w.rows, w.size = w.rows+1, w.size+len(row)
	if w.page == w.wanted {
		w.text.WriteString(row + "\n")
	}
	switch {
	case strings.HasPrefix(row, "diff --git "):
		w.inHunk = false
	case strings.HasPrefix(row, "@@"):
		w.inHunk = true
		w.oldAt, w.newAt = hunkStart(row)
	case !w.inHunk || strings.HasPrefix(row, `\`):
	case strings.HasPrefix(row, "+"):
		w.newAt++
	case strings.HasPrefix(row, "-"):
		w.oldAt++
	default:
		w.oldAt, w.newAt = w.oldAt+1, w.newAt+1
	}
}
