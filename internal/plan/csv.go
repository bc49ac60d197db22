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

// columnNames has the headings of each kind of column. Where a row can have only one value, the first heading wins.
var columnNames = map[string][]string{
	"title": {
		"title", "summary", "task name", "task title", "task", "subject", "issue title", "name", "item", "todo",
		"titel", "titre",
	},
	"key": {
		"issue key", "work item key", "key", "id", "task id", "identifier", "issue id", "work item id", "number", "no",
		"#",
	},
	"text": {
		"description", "details", "body", "notes", "acceptance criteria", "custom field acceptance criteria",
	},
	"status":     {"status", "state"},
	"category":   {"status category"},
	"resolution": {"resolution"},
	"done":       {"done", "completed", "complete", "completed at"},
	"cancelled":  {"canceled", "cancelled"},
	"held":       {"blocked", "on hold", "archived", "flagged", "custom field flagged"},
	"priority":   {"priority"},
	"kind":       {"issue type", "work type", "work item type", "type"},
	"labels":     {"labels", "label", "tags"},
	"parent": {
		"parent key", "parent", "parent id", "parent issue", "parent task", "custom field epic link", "epic link",
	},
	"after": {
		"blocked by", "depends on", "dependencies", "dependency", "after", "predecessors", "blocked by dependencies",
		"inward issue link blocks",
	},
	"blocks": {"blocks", "blocking", "blocking dependencies", "outward issue link blocks"},
}

func columnName(heading string) string { return cmp.Or(plainWords(heading), heading) }

// columnsOf returns the positions of each kind of column. Jira repeats a heading for each value of a list.
func columnsOf(header []string) map[string][]int {
	positions, columns := map[string][]int{}, map[string][]int{}
	for i, heading := range header {
		positions[columnName(heading)] = append(positions[columnName(heading)], i)
	}
	for kind, names := range columnNames {
		for _, name := range names {
			if at := positions[name]; at != nil {
				columns[kind] = append(columns[kind], at...)
			}
		}
	}
	if titles := columns["title"]; len(titles) > 1 {
		columns["title"] = titles[:1]
		// Beside a title, a summary is more text.
		if positions["title"] != nil && positions["summary"] != nil {
			columns["text"] = slices.Concat(positions["summary"], columns["text"])
		}
	}
	return columns
}

// knownColumns counts the kinds of column in a header. It is zero for one with no title.
func knownColumns(header []string) int {
	if columns := columnsOf(header); columns["title"] != nil {
		return len(columns)
	}
	return 0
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
		return File{}, strict.Invalid(1, "", "has no title column").Hint("head one column Title, Summary, Task or Name")
	}
	l, columns := newTaskList("csv"), columnsOf(s.header.cells)
	filled := make([]bool, len(s.header.cells))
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
		case len(row.cells) > len(filled) && cmp.Or(row.cells[len(filled):]...) != "":
			return File{}, strict.Invalid(row.line, "", "has %d cells, and the header has %d",
				len(row.cells), len(filled)).
				Hint("put quotes around a cell that holds %s", quoted(string(s.separator)))
		case len(rows) == lease.MaxImportItems:
			return File{}, tooManyItems(row.line)
		default:
			for i, cell := range row.cells[:min(len(row.cells), len(filled))] {
				filled[i] = filled[i] || cell != ""
			}
			rows = append(rows, row)
		}
	}
	if len(rows) == 0 && len(l.leftOut) > 0 {
		return File{}, strict.Invalid(s.header.line, s.header.cells[columns["title"][0]], "is empty in every row").
			Hint("put the heading Title on the column that has the titles")
	}
	for _, positions := range columns {
		for _, i := range positions {
			filled[i] = false
		}
	}
	for i, heading := range s.header.cells {
		if filled[i] && (i == 0 || heading != s.header.cells[i-1] || !filled[i-1]) {
			l.leftOut.add("column", "column", cmp.Or(heading, fmt.Sprintf("number %d", i+1)))
		}
	}
	return l.addTickets(linkRows(rows))
}
