package render

import (
	"encoding/csv"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"acop/internal/extension/compliance"
	"acop/internal/text"
	"acop/verbs"
)

func (pg *page) recorded(r *verbs.ComplianceResult) {
	switch {
	case r.EvidenceID != "":
		pg.done(plain("Recorded evidence "+r.EvidenceID+" on "), strong(r.WorkItemID))
	case r.ExceptionID != "":
		pg.done(plain("Granted exception "+r.ExceptionID+" to "), strong(r.WorkItemID))
	case r.Changed:
		pg.done(plain("Loaded the compliance document"))
		pg.suggest("See the matrix", command("compliance", "report"))
	default:
		pg.done(plain("Nothing to change: the board has all of this document"))
	}
	pg.released(r.Released)
}

// matrixRow is an entry with all that it refers to.
type matrixRow struct {
	compliance.Entry
	requirement compliance.Requirement
	// chain has a line for each piece of evidence, and exception is one line or none.
	chain     []string
	exception string
}

func matrixRows(r *verbs.MatrixResult) []matrixRow {
	requirements, lines, exceptions := map[string]compliance.Requirement{}, map[string]string{}, map[string]string{}
	for _, requirement := range r.Requirements {
		requirements[requirement.ID] = requirement
	}
	for _, e := range r.Evidence {
		lines[e.ID] = evidenceLine(&e)
	}
	for _, e := range r.Exceptions {
		exceptions[e.ID] = fmt.Sprintf("%s by %s as %s, until %s: %s", e.ID, e.Approver, e.Role, exactTime(e.ExpiresAt), e.Justification)
	}
	rows := make([]matrixRow, len(r.Matrix))
	for i, entry := range r.Matrix {
		rows[i] = matrixRow{Entry: entry, requirement: requirements[entry.RequirementID], exception: exceptions[entry.ExceptionID]}
		for _, id := range entry.EvidenceIDs {
			rows[i].chain = append(rows[i].chain, lines[id])
		}
	}
	return rows
}

func evidenceLine(e *compliance.Evidence) string {
	line := fmt.Sprintf("%s by %s at %s: %s", e.Kind, e.Producer, exactTime(e.CreatedAt), e.Summary)
	if !e.Passes() {
		line = "failed " + line
	}
	if links := strings.TrimSpace(e.ResourceURI + " " + strings.Join(e.ArtifactIDs, " ")); links != "" {
		line += " (" + links + ")"
	}
	return line
}

func approvals(r *verbs.MatrixResult) (rows [][]string) {
	for _, e := range r.Evidence {
		if e.Kind == compliance.KindApproval {
			rows = append(rows, []string{e.WorkItemID, evidenceLine(&e)})
		}
	}
	return rows
}

func (pg *page) matrix(r *verbs.MatrixResult) {
	if len(r.Matrix) == 0 {
		pg.say(plain("No requirement applies to any item."))
	}
	fullCommit := regexp.MustCompile(`(commit:[0-9a-f]{12})[0-9a-f]{28,}`)
	short := func(s string) string { return fullCommit.ReplaceAllString(s, "$1") }
	tones := map[compliance.Status]tone{
		compliance.Satisfied: toneGood, compliance.Excepted: toneReview, compliance.Blocked: toneBad,
		compliance.Partial: toneWarning, compliance.NotStarted: toneWarning, compliance.NotApplicable: toneFaint,
	}
	t := &table{roles: []role{key, key, key, prose, remark}}
	for _, row := range matrixRows(r) {
		t.add(strong(row.WorkItemID), plain(row.RequirementID), toned(tones[row.Status], string(row.Status)), plain(row.requirement.Name), faint(short(row.Notes)))
		for _, line := range row.chain {
			t.under(faint(short(line)))
		}
		if row.exception != "" {
			t.under(faint("exception " + row.exception))
		}
	}
	pg.table(t)
	if len(r.Gates) > 0 {
		pg.section("Policy gates")
	}
	t = &table{indent: indent, roles: []role{key, key, key, remark}}
	for _, gate := range r.Gates {
		status := toned(toneGood, gate.Status)
		if gate.Failure != "" {
			status = toned(toneBad, gate.Status)
		}
		t.add(strong(gate.ID), plain(gate.Transition), status, faint(gate.Failure))
	}
	for _, approval := range approvals(r) {
		t.under(faint(approval[0] + ": " + short(approval[1])))
	}
	pg.table(t)
}

// MatrixMarkdown writes the compliance report as Markdown.
func MatrixMarkdown(w io.Writer, r *verbs.MatrixResult) error {
	var matrix, chain, gates [][]string
	for _, row := range matrixRows(r) {
		matrix = append(matrix, []string{
			row.WorkItemID, row.RequirementID, row.requirement.Name, row.requirement.Category, string(row.Status), exactTime(row.AssessedAt), row.Notes,
		})
		for _, line := range row.chain {
			chain = append(chain, []string{row.WorkItemID, row.RequirementID, line})
		}
		if row.exception != "" {
			chain = append(chain, []string{row.WorkItemID, row.RequirementID, "exception " + row.exception})
		}
	}
	for _, gate := range r.Gates {
		gates = append(gates, []string{gate.ID, gate.Name, gate.Transition, gate.Status, gate.Failure})
	}
	var out strings.Builder
	section := func(title string, rows [][]string, columns ...string) {
		if len(rows) > 0 {
			out.WriteString("\n## " + title + "\n\n" + markdownRow(columns...) + strings.Repeat("| --- ", len(columns)) + "|\n")
		}
		for _, row := range rows {
			out.WriteString(markdownRow(row...))
		}
	}
	section("Matrix", matrix, "Item", "Requirement", "Name", "Category", "Status", "Assessed", "Notes")
	section("Evidence and exceptions", chain, "Item", "Requirement", "Record")
	section("Approvals", approvals(r), "Item", "Record")
	section("Policy gates", gates, "Gate", "Name", "Guards", "Status", "Why")
	_, err := io.WriteString(w, "# Compliance report\n"+out.String())
	return err
}

// MatrixCSV writes the matrix with the specification's columns, and then its chain of evidence.
func MatrixCSV(w io.Writer, r *verbs.MatrixResult) error {
	records := [][]string{strings.Fields("work_item_id requirement_id requirement_name category completeness_status evidence_count " +
		"exception_id blocker_codes last_assessed_at_utc evidence exception approvals notes")}
	approved := map[string][]string{}
	for _, approval := range approvals(r) {
		approved[approval[0]] = append(approved[approval[0]], approval[1])
	}
	for _, row := range matrixRows(r) {
		records = append(records, []string{
			asText(row.WorkItemID), asText(row.RequirementID), asText(row.requirement.Name), asText(row.requirement.Category), string(row.Status),
			strconv.Itoa(len(row.chain)), asText(row.ExceptionID), strings.Join(row.BlockerCodes, " "), exactTime(row.AssessedAt),
			asText(strings.Join(row.chain, " | ")), asText(row.exception), asText(strings.Join(approved[row.WorkItemID], " | ")), asText(row.Notes),
		})
	}
	var out strings.Builder
	if err := csv.NewWriter(&out).WriteAll(records); err != nil {
		return err
	}
	// Excel reads UTF-8 only after a byte order mark, which other readers trip on; ASCII needs none.
	mark := ""
	if utf8.RuneCountInString(out.String()) < out.Len() {
		mark = "\ufeff"
	}
	_, err := io.WriteString(w, mark+out.String())
	return err
}

// A cell that starts like a formula, or that would be read as a number or a date. Where
// the separator is a semicolon, what follows one starts a cell.
var computed = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(^|;)([\s"]*[=+\-@＝＋－＠])|^(\s*\d[\d\s.,:/%eE+-]*)$`)
})

func asText(cell string) string { return computed().ReplaceAllString(text.Line(cell), "$1'$2$3") }
