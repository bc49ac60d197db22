package plan

import (
	"bytes"
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"acop/internal/lazy"
	"acop/internal/strict"
	"acop/lease"
)

var csvImporter = importer{
	format: "csv", about: "a Jira or Linear export, or a spreadsheet with a title column",
	holds: holdsCSV, read: readCSV,
}

var checkboxLine = lazy.Regexp(`(?m)^[ \t]*(?:[-*+]|\d+[.)]) +\[.\]`)

func holdsCSV(in *input) bool {
	if startsLikeJSON(in.data) || !mayBeAnotherFormat(in.data, nil) {
		return false
	}
	s, found := findSheet(in.data)
	named := slices.Contains([]string{".csv", ".tsv"}, strings.ToLower(filepath.Ext(in.name)))
	head := in.data[:min(len(in.data), pieceBytes)]
	// A checklist outside a quoted cell is Markdown, whatever words a line above it has.
	box := checkboxLine().FindIndex(head)
	isChecklist := box != nil && bytes.Count(head[:box[0]], []byte(`"`))%2 == 0
	return named || !isChecklist && (s.known > 1 || found && s.header.line <= 2 && !bytes.HasPrefix(head, []byte("# ")))
}

func readCSV(in *input) (File, error) {
	s, found := findSheet(in.data)
	if !found {
		return File{}, unclear(in.name, strict.Invalid(1, "", "has no title column"),
			"head one column Title, Summary, Task or Name")
	}
	l, columns := newTaskList("csv"), columnsOf(s.header.cells)
	width := len(s.header.cells)
	var rows []csvRow
	for cells, err := range sheetRows(s.data, s.separator) {
		row := csvRow{cells, columns}
		switch {
		case err != nil:
			return File{}, err
		case cmp.Or(row.cells...) == "" || slices.Equal(row.cells, s.header.cells) ||
			strings.HasPrefix(row.cells[0], "sep="):
		case row.line < s.header.line || row.first("title") == "":
			l.leftOut.add("row", "row above the header or with no title", fmt.Sprintf("line %d", row.line))
		case row.isTotal():
			l.leftOut.add("total", "row of totals", fmt.Sprintf("line %d", row.line))
		case len(row.cells) > width && cmp.Or(row.cells[width:]...) != "":
			return File{}, strict.Invalid(row.line, "", "has %d cells, and the header has %d",
				len(row.cells), width).
				Hint("put quotes around a cell that holds %s", quoted(string(s.separator)))
		case len(rows) == lease.MaxImportItems:
			return File{}, tooManyItems(row.line)
		default:
			rows = append(rows, row)
		}
	}
	if len(rows) == 0 && len(l.leftOut) > 0 {
		return File{}, strict.Invalid(s.header.line, s.header.cells[columns["title"][0]], "is empty in every row").
			Hint("put the heading Title on the column that has the titles")
	}
	sortRows(rows, width)
	unread := unreadColumns(s.header.cells, rows)
	if err := l.checkUnread(in.name, s.header, rows, unread); err != nil {
		return File{}, err
	}
	for i, heading := range s.header.cells {
		if unread[i] != nil && (i == 0 || heading != s.header.cells[i-1] || unread[i-1] == nil) {
			l.leftOut.add("column", "column", cmp.Or(heading, fmt.Sprintf("number %d", i+1)))
		}
	}
	return l.addTickets(linkRows(rows))
}
