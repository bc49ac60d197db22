package plan

import (
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"iter"
	"strings"

	"acop/internal/lazy"
	"acop/internal/strict"
)

// headerRows is how far down a header is looked for, below a sheet's title and empty rows.
const headerRows = 20

// sheet is a spreadsheet saved as text.
type sheet struct {
	data      []byte
	separator rune
	header    sheetRow
	// known counts the columns of the header that have a meaning.
	known int
}

type sheetRow struct {
	cells []string
	line  int
}

// Excel takes the separator from such a first line.
var separatorLine = lazy.Regexp(`(?i)\A"?sep=([^\r\n"])"?[,;\t]*\r?\n`)

// findSheet tries each separator on the first rows, and keeps the row with a title column and the most known ones.
func findSheet(data []byte) (best sheet, found bool) {
	head := data[:min(len(data), pieceBytes)]
	// Excel for Mac ended rows with a carriage return alone, which the library does not know.
	if at := bytes.IndexAny(head, "\r\n"); at >= 0 && head[at] == '\r' && !bytes.Contains(head, []byte("\r\n")) {
		data = bytes.ReplaceAll(data, []byte("\r"), []byte("\n"))
		head = data[:len(head)]
	}
	separators := ",;\t"
	if match := separatorLine().FindSubmatch(head); match != nil {
		separators = string(match[1])
	}
	for _, separator := range separators {
		tried, widest := 0, 0
		for row, err := range sheetRows(head, separator) {
			tried++
			if err != nil || tried > headerRows {
				break
			}
			known, filled := knownColumns(row.cells), filledCells(row.cells)
			// Below a header that acop does not know, a row may well say Task and Done.
			isData := widest > 2 && filled <= widest && known <= 2
			if known > best.known && !isData {
				best = sheet{data: data, separator: separator, header: row, known: known}
			}
			widest = max(widest, filled)
			// A later row is data, even if its cells read like the names of columns.
			if best.separator == separator && len(best.header.cells) > 1 && best.known > 1 {
				break
			}
		}
	}
	return best, best.known > 0
}

// sheetRows yields the rows with their cells trimmed.
func sheetRows(data []byte, separator rune) iter.Seq2[sheetRow, error] {
	open := func(offset int, lazy bool) *csv.Reader {
		r := csv.NewReader(bytes.NewReader(data[offset:]))
		r.Comma, r.FieldsPerRecord, r.LazyQuotes, r.TrimLeadingSpace = separator, -1, lazy, separator != '\t'
		return r
	}
	return func(yield func(sheetRow, error) bool) {
		lines := lineCounter{data: data}
		for r, base := open(0, false), 0; ; {
			start := base + int(r.InputOffset())
			line := lines.at(len(data) - len(bytes.TrimLeft(data[start:], "\r\n")))
			cells, err := r.Read()
			if errors.Is(err, csv.ErrBareQuote) {
				// A quote inside a cell, as in 5" disk, is text.
				// Only this row is read so, or an unclosed quote would swallow the rest.
				lazy := open(start, true)
				cells, err = lazy.Read()
				base = start + int(lazy.InputOffset())
				r = open(base, false)
			}
			if errors.Is(err, io.EOF) {
				return
			} else if err != nil {
				yield(sheetRow{}, strict.Invalid(line, "", "a cell's quotes do not match").
					Hint(`close the quote, and write "" for one inside it`))
				return
			}
			for i, cell := range cells {
				cells[i] = cellText(cell)
			}
			if !yield(sheetRow{cells, line}, nil) {
				return
			}
		}
	}
}

// cellText drops the apostrophe with which an export keeps text from being taken for a formula.
func cellText(cell string) string {
	cell = strings.TrimSpace(cell)
	if len(cell) > 1 && cell[0] == '\'' && strings.ContainsRune("=+-@>", rune(cell[1])) {
		return cell[1:]
	}
	return cell
}

func filledCells(cells []string) (count int) {
	for _, cell := range cells {
		if cell != "" {
			count++
		}
	}
	return count
}
