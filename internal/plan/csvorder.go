package plan

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"golang.org/x/text/unicode/norm"

	"acop/internal/lazy"
)

var (
	// Jira's ranks sort as text. They tell their column in any language.
	jiraRank = lazy.Regexp(`^[0-2]\|[0-9a-z]+:[0-9a-z]*$`)
	jiraKey  = lazy.Regexp(`^[A-Z][A-Z0-9_]*-\d+$`)
)

// sortRows puts the top of the backlog first, since work starts in the order of the file.
func sortRows(rows []csvRow, width int) {
	if len(rows) == 0 {
		return
	}
	for i := range width {
		if everyCell(rows, i, func(cell string) bool { return jiraRank().MatchString(cell) }) {
			rows[0].columns["rank"] = []int{i}
			sortByCell(rows, "rank", cmp.Compare[string])
			return
		}
	}
	if at := rows[0].columns["rank"]; at != nil && everyCell(rows, at[0], isNumber) {
		sortByCell(rows, "rank", compareNumbers)
		return
	}
	delete(rows[0].columns, "rank")
	if isNewestFirst(rows) {
		slices.Reverse(rows)
	}
}

// everyCell reports whether a column has values, and all of them fit.
func everyCell(rows []csvRow, column int, fits func(string) bool) bool {
	found := false
	for _, row := range rows {
		if column < len(row.cells) && row.cells[column] != "" {
			if !fits(row.cells[column]) {
				return false
			}
			found = true
		}
	}
	return found
}

// sortByCell puts the rows with an empty cell last.
func sortByCell(rows []csvRow, kind string, compare func(a, b string) int) {
	slices.SortStableFunc(rows, func(a, b csvRow) int {
		x, y := a.first(kind), b.first(kind)
		if x == "" || y == "" {
			return cmp.Compare(y, x)
		}
		return compare(x, y)
	})
}

func isNumber(cell string) bool {
	return !math.IsNaN(numberIn(cell))
}

// numberIn gives NaN for a cell that is no number.
func numberIn(cell string) float64 {
	number, err := strconv.ParseFloat(norm.NFKC.String(cell), 64)
	if err != nil {
		return math.NaN()
	}
	return number
}

func compareNumbers(a, b string) int { return cmp.Compare(numberIn(a), numberIn(b)) }

// isNewestFirst recognises Jira's default order: each row has a key, and an ID that is lower than the one above.
func isNewestFirst(rows []csvRow) bool {
	above := ""
	for _, row := range rows {
		ids := row.all("key")
		if len(ids) != 2 || !jiraKey().MatchString(ids[0]) || !isNumber(ids[1]) ||
			above != "" && compareNumbers(ids[1], above) >= 0 {
			return false
		}
		above = ids[1]
	}
	return true
}
