package ui

import (
	"math"
	"slices"
)

const (
	gutter = 2
	// readableProse is the width below which prose shrinks only to spare the keys.
	readableProse = 20
	// widestPadding keeps one long cell in a pipe from padding every other row.
	widestPadding = 60
)

// role says how a column gives way on a narrow terminal.
type role int

const (
	// Key columns, such as IDs, shrink last.
	Key role = iota
	// Prose columns shrink first.
	Prose
	// Optional columns are dropped before prose becomes unreadable.
	Optional
	// Remark is a last column whose cells move under their row if they do not fit.
	Remark
)

// Table is rows in aligned columns.
type Table struct {
	indent int
	roles  []role
	Rows   []Row
}

// Row is one row of a table.
type Row struct {
	Cells []Phrase
	// Detail goes under the row, and is cut to one line.
	Detail Phrase
	// Margin starts the lines under the row.
	Margin Phrase
	// text, in a row without cells, is a line that ignores the columns.
	text Phrase
	// lead starts such a line, and any further ones are aligned after it.
	lead Phrase
}

// NewTable starts a table with a column for each role.
func NewTable(roles ...role) *Table { return &Table{roles: roles} }

// IndentedTable is like [NewTable], for a table under a heading.
func IndentedTable(roles ...role) *Table { return &Table{indent: Indent, roles: roles} }

// Add adds a row of cells.
func (t *Table) Add(cells ...Phrase) { t.Rows = append(t.Rows, Row{Cells: cells}) }

// Text adds a line that ignores the columns.
func (t *Table) Text(parts ...Phrase) { t.Rows = append(t.Rows, Row{text: Concat(parts...)}) }

// Under adds a point beneath the last row, wrapped and never cut.
func (t *Table) Under(text Phrase) {
	t.Rows = append(t.Rows, Row{lead: Concat(Spaces(t.indent+Indent), Faint("- ")), text: text})
}

// Table adds a table, fitted to the terminal.
func (pg *Page) Table(t *Table) {
	widths := make([]int, len(t.roles))
	for i := range widths {
		widths[i] = t.widestCell(i, math.MaxInt)
	}
	if pg.Terminal() {
		t.fit(widths, pg.Width-t.indent)
	}
	for _, r := range t.Rows {
		switch {
		case r.Cells == nil:
			pg.Hang(r.lead, r.text)
		case pg.Terminal():
			pg.fittedRow(t, r, widths)
		default:
			pg.wholeRow(t, r, widths)
		}
	}
}

// widestCell measures a column, passing over the cells that are wider than limit.
func (t *Table) widestCell(column, limit int) int {
	widest := 0
	for _, r := range t.Rows {
		if column >= len(r.Cells) {
			continue
		}
		if width := r.Cells[column].Width(); width <= limit {
			widest = max(widest, width)
		}
	}
	return widest
}

// fit narrows the columns until they fill no more than room. A width of zero hides a column.
func (t *Table) fit(widths []int, room int) {
	excess := func() int {
		total := -gutter
		for _, width := range widths {
			if width > 0 {
				total += width + gutter
			}
		}
		return total - room
	}
	shrink := func(r role, floor int) {
		for excess() > 0 {
			widest := -1
			for i, width := range widths {
				if t.roles[i] == r && width > floor && (widest < 0 || width > widths[widest]) {
					widest = i
				}
			}
			if widest < 0 {
				return
			}
			widths[widest]--
		}
	}
	drop := func(r role) {
		for i := range slices.Backward(widths) {
			if t.roles[i] == r && excess() > 0 {
				widths[i] = 0
			}
		}
	}
	for i := range widths {
		widths[i] = min(widths[i], room)
	}
	shrink(Remark, room*2/5)
	if last := len(widths) - 1; t.roles[last] == Remark {
		// Remarks that will move under their rows need no room in the column.
		widths[last] = t.widestCell(last, widths[last])
	}
	shrink(Prose, readableProse)
	drop(Optional)
	drop(Remark)
	shrink(Prose, narrowestText)
	drop(Prose)
	shrink(Key, 1)
}

func (pg *Page) fittedRow(t *Table, r Row, widths []int) {
	cells := slices.Clone(r.Cells)
	var below Phrase
	if last := len(cells) - 1; t.roles[last] == Remark && cells[last].Width() > widths[last] {
		below, cells[last] = cells[last], nil
	}
	var shown []int
	for i, width := range widths[:len(cells)] {
		if width > 0 {
			shown = append(shown, i)
		}
	}
	for len(shown) > 0 && len(cells[shown[len(shown)-1]]) == 0 {
		shown = shown[:len(shown)-1]
	}
	line := Spaces(t.indent)
	for n, i := range shown {
		if n == len(shown)-1 {
			line = Concat(line, cells[i].Cut(pg.Width-line.Width()))
		} else {
			line = Concat(line, cells[i].Cut(widths[i]).Padded(widths[i]+gutter))
		}
	}
	pg.Line(line)

	margin := Concat(Spaces(t.indent), r.Margin).Padded(t.indent + Indent)
	if secondColumn := t.indent + widths[0] + gutter; secondColumn <= pg.Width/3 {
		margin = margin.Padded(secondColumn)
	}
	if len(below) > 0 {
		for _, line := range pg.wrap(below, margin.Width()) {
			pg.Line(margin, line)
		}
	}
	if len(r.Detail) > 0 {
		pg.Line(margin, r.Detail.Cut(pg.Width-margin.Width()))
	}
}

// wholeRow keeps a row on one line, so that grep finds all of it.
func (pg *Page) wholeRow(t *Table, r Row, widths []int) {
	line := Spaces(t.indent)
	for i, cell := range r.Cells {
		if widths[i] > 0 {
			line = Concat(line, cell.Padded(min(widths[i], widestPadding)), Spaces(gutter))
		}
	}
	pg.Line(Joined("  ", line.trimmed(), r.Detail))
}
