package plan

import (
	"cmp"
	"slices"
	"strings"

	"acop/internal/lazy"
)

// startsWithDate tells "5 Jan 2026" from "due 1/2/27" and "3 of 10 steps".
var startsWithDate = lazy.Regexp(`(?i)^(?:(?:done|yes)\W+)?(?:\d{1,4}[-/. 年]+(?:\d{1,2}|\pL{3,})[-/., 月]+\d|` +
	`\d{8,}|(?:mon|tue|wed|thu|fri|sat|sun|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\pL*[.,]? (?:\pL+ )?\d)`)

const disagreement = "one field says that it is finished, and another that it is not"

// csvRow is a row whose cells can be asked for by the kind of their column.
type csvRow struct {
	sheetRow
	columns map[string][]int
}

func (r csvRow) all(kind string) []string {
	var values []string
	for _, i := range r.columns[kind] {
		if i < len(r.cells) && r.cells[i] != "" {
			values = append(values, r.cells[i])
		}
	}
	return values
}

func (r csvRow) first(kind string) string { return cmp.Or(r.all(kind)...) }

// isTotal reports whether the row only sums up the others.
func (r csvRow) isTotal() bool {
	return slices.Contains([]string{"total", "totals", "subtotal", "grand total"}, plainWords(r.first("title"))) &&
		cmp.Or(r.first("key"), r.first("status"), r.first("text")) == ""
}

// isSet reads a tick, a yes or a date.
func (r csvRow) isSet(kind string) bool {
	return slices.ContainsFunc(r.all(kind), func(cell string) bool {
		return isTick(cell) || startsWithDate().MatchString(cell)
	})
}

func isTick(cell string) bool {
	return slices.Contains([]string{
		"x", "[x]", "y", "yes", "true", "1", "100%", "done", "✓", "✔", "✅", "☑", "ja", "oui", "sí", "si", "sim", "wahr",
		"vrai", "verdadero", "verdadeiro",
	}, strings.TrimSuffix(strings.ToLower(cell), "\ufe0f"))
}

// saysNothing reports whether a cell only stands in for an empty one.
func saysNothing(cell string) bool {
	return slices.Contains([]string{
		"", "-", "–", "—", "☐", "[ ]", "none", "n/a", "null", "no", "n", "false", "0", "0%", "nein", "non", "não",
		"falsch", "faux", "falso",
	}, strings.ToLower(cell))
}

func splitCell(cell string) []string {
	parts := strings.FieldsFunc(cell, func(r rune) bool { return r == ',' || r == ';' || r == '\n' })
	for i := range parts {
		parts[i] = strings.TrimSpace(parts[i])
	}
	return parts
}

func (r csvRow) ticket() ticket {
	title := singleSpaced(r.first("title"))
	t := ticket{
		id: cmp.Or(r.first("key"), stableID(title)), title: title, summary: strings.Join(r.all("text"), "\n\n"),
		line:   r.line,
		status: r.first("status"), priority: r.first("priority"), kind: r.first("kind"),
		labels: splitCell(strings.Join(r.all("labels"), ",")),
	}
	category := r.first("category")
	t.status = cmp.Or(t.status, category, r.first("resolution"))
	t.stage = stageOf(t.status)
	switch {
	case t.stage == stageCancelled || stageOf(r.first("resolution")) == stageCancelled || r.isSet("cancelled"):
		t.stage = stageCancelled
	case stageOf(category) == stageDone, (t.status == "" || t.stage == stageUnknown) && r.isSet("done"):
		t.stage = stageDone
	case t.status == "" && !saysNothing(r.first("done")):
		t.status, t.stage = r.first("done"), stageOf(r.first("done"))
	}
	if t.stage != stageDone && t.stage != stageCancelled && (r.isSet("done") ||
		slices.ContainsFunc(r.all("status"), func(status string) bool {
			return stageOf(status) == stageDone || stageOf(status) == stageCancelled
		})) {
		t.hold = disagreement
	}
	if t.stage == stageDone && strings.EqualFold(r.first("done"), "false") && !r.isSet("done") {
		t.stage, t.hold = stageOpen, disagreement
	}
	if slices.ContainsFunc(r.all("held"), func(cell string) bool { return !saysNothing(cell) }) {
		t.hold = "it is marked as blocked, flagged or archived"
	}
	return t
}

// linkRows resolves references, which name a row by any of its IDs or by its title.
func linkRows(rows []csvRow) []ticket {
	tickets, named := make([]ticket, len(rows)), make(map[string]*ticket, 2*len(rows))
	key := func(name string) string { return strings.ToLower(strings.TrimPrefix(singleSpaced(name), "#")) }
	for i, row := range rows {
		tickets[i] = row.ticket()
		named[key(tickets[i].title)] = cmp.Or(named[key(tickets[i].title)], &tickets[i])
	}
	for i, row := range slices.Backward(rows) {
		for _, id := range append(row.all("key"), tickets[i].id) {
			named[key(id)] = &tickets[i]
		}
	}
	resolve := func(cells []string) (ids []string) {
		for _, cell := range cells {
			names := []string{cell}
			if named[key(cell)] == nil {
				names = splitCell(cell)
			}
			for _, name := range names {
				if t := named[key(name)]; t != nil {
					ids = append(ids, t.id)
				} else if !saysNothing(name) {
					ids = append(ids, name)
				}
			}
		}
		return ids
	}
	for i, row := range rows {
		t := &tickets[i]
		t.parent, t.after = cmp.Or(resolve(row.all("parent"))...), append(t.after, resolve(row.all("after"))...)
		for _, id := range resolve(row.all("blocks")) {
			if waiting := named[key(id)]; waiting != nil {
				waiting.after = append(waiting.after, t.id)
			}
		}
	}
	return tickets
}
