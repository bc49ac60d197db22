package compliance

import (
	"encoding/csv"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"acop/internal/lazy"
	"acop/internal/text"
	"acop/internal/ui"
)

// Render writes the result for people.
func (r *ComplianceResult) Render(pg *ui.Page) {
	switch {
	case r.EvidenceID != "":
		pg.Done(ui.Plain("Recorded evidence "+r.EvidenceID+" on "), ui.Strong(r.WorkItemID))
	case r.ExceptionID != "":
		pg.Done(ui.Plain("Granted exception "+r.ExceptionID+" to "), ui.Strong(r.WorkItemID))
	case r.Changed:
		pg.Done(ui.Plain("Loaded the compliance document"))
		pg.Suggest("See the matrix", ui.Command("compliance", "report"))
	default:
		pg.Done(ui.Plain("Nothing to change: the board has all of this document"))
	}
	pg.Released(r.Released)
}

// matrixRow is an entry with all that it refers to.
type matrixRow struct {
	Entry
	requirement Requirement
	// chain has a line for each piece of evidence, and exception is one line or none.
	chain     []string
	exception string
}

func matrixRows(r *MatrixResult) []matrixRow {
	requirements, lines, exceptions := map[string]Requirement{}, map[string]string{}, map[string]string{}
	for _, requirement := range r.Requirements {
		requirements[requirement.ID] = requirement
	}
	for _, e := range r.Evidence {
		lines[e.ID] = evidenceLine(&e)
	}
	for _, e := range r.Exceptions {
		exceptions[e.ID] = fmt.Sprintf("%s by %s as %s, until %s: %s",
			e.ID, e.Approver, e.Role, ui.ExactTime(e.ExpiresAt), e.Justification)
	}
	rows := make([]matrixRow, len(r.Matrix))
	for i, entry := range r.Matrix {
		rows[i] = matrixRow{
			Entry: entry, requirement: requirements[entry.RequirementID], exception: exceptions[entry.ExceptionID],
		}
		for _, id := range entry.EvidenceIDs {
			rows[i].chain = append(rows[i].chain, lines[id])
		}
	}
	return rows
}

func evidenceLine(e *Evidence) string {
	line := fmt.Sprintf("%s by %s at %s: %s", e.Kind, e.Producer, ui.ExactTime(e.CreatedAt), e.Summary)
	if !e.Passes() {
		line = "failed " + line
	}
	if links := strings.TrimSpace(e.ResourceURI + " " + strings.Join(e.ArtifactIDs, " ")); links != "" {
		line += " (" + links + ")"
	}
	return line
}

func approvals(r *MatrixResult) (rows [][]string) {
	for _, e := range r.Evidence {
		if e.Kind == KindApproval {
			rows = append(rows, []string{e.WorkItemID, evidenceLine(&e)})
		}
	}
	return rows
}

// Render writes the result for people.
func (r *MatrixResult) Render(pg *ui.Page) {
	if len(r.Matrix) == 0 {
		pg.Say(ui.Plain("No requirement applies to any item."))
	}
	fullCommit := regexp.MustCompile(`(commit:[0-9a-f]{12})[0-9a-f]{28,}`)
	short := func(s string) string { return fullCommit.ReplaceAllString(s, "$1") }
	tones := map[Status]ui.Tone{
		Satisfied: ui.ToneGood, Excepted: ui.ToneReview, Blocked: ui.ToneBad,
		Partial: ui.ToneWarning, NotStarted: ui.ToneWarning, NotApplicable: ui.ToneFaint,
	}
	t := ui.NewTable(ui.Key, ui.Key, ui.Key, ui.Prose, ui.Remark)
	for _, row := range matrixRows(r) {
		t.Add(ui.Strong(row.WorkItemID), ui.Plain(row.RequirementID), ui.Toned(tones[row.Status], string(row.Status)),
			ui.Plain(row.requirement.Name), ui.Faint(short(row.Notes)))
		for _, line := range row.chain {
			t.Under(ui.Faint(short(line)))
		}
		if row.exception != "" {
			t.Under(ui.Faint("exception " + row.exception))
		}
	}
	pg.Table(t)
	if len(r.Gates) > 0 {
		pg.Section("Policy gates")
	}
	t = ui.IndentedTable(ui.Key, ui.Key, ui.Key, ui.Remark)
	for _, gate := range r.Gates {
		status := ui.Toned(ui.ToneGood, gate.Status)
		if gate.Failure != "" {
			status = ui.Toned(ui.ToneBad, gate.Status)
		}
		t.Add(ui.Strong(gate.ID), ui.Plain(gate.Transition), status, ui.Faint(gate.Failure))
	}
	for _, approval := range approvals(r) {
		t.Under(ui.Faint(approval[0] + ": " + short(approval[1])))
	}
	pg.Table(t)
}

// WriteMarkdown writes the compliance report as Markdown.
func (r *MatrixResult) WriteMarkdown(w io.Writer) error {
	var matrix, chain, gates [][]string
	for _, row := range matrixRows(r) {
		matrix = append(matrix, []string{
			row.WorkItemID, row.RequirementID, row.requirement.Name, row.requirement.Category, string(row.Status),
			ui.ExactTime(row.AssessedAt), row.Notes,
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
			out.WriteString("\n## " + title + "\n\n" + ui.MarkdownRow(columns...) + strings.Repeat("| --- ",
				len(columns)) + "|\n")
		}
		for _, row := range rows {
			out.WriteString(ui.MarkdownRow(row...))
		}
	}
	section("Matrix", matrix, "Item", "Requirement", "Name", "Category", "Status", "Assessed", "Notes")
	section("Evidence and exceptions", chain, "Item", "Requirement", "Record")
	section("Approvals", approvals(r), "Item", "Record")
	section("Policy gates", gates, "Gate", "Name", "Guards", "Status", "Why")
	_, err := io.WriteString(w, "# Compliance report\n"+out.String())
	return err
}

// WriteCSV writes the matrix with the specification's columns, and then its chain of evidence.
func (r *MatrixResult) WriteCSV(w io.Writer) error {
	records := [][]string{
		strings.Fields("work_item_id requirement_id requirement_name category completeness_status evidence_count " +
			"exception_id blocker_codes last_assessed_at_utc evidence exception approvals notes"),
	}
	approved := map[string][]string{}
	for _, approval := range approvals(r) {
		approved[approval[0]] = append(approved[approval[0]], approval[1])
	}
	for _, row := range matrixRows(r) {
		records = append(records, []string{
			asText(row.WorkItemID), asText(row.RequirementID), asText(row.requirement.Name),
			asText(row.requirement.Category),
			string(row.Status),
			strconv.Itoa(len(row.chain)), asText(row.ExceptionID), strings.Join(row.BlockerCodes, " "),
			ui.ExactTime(row.AssessedAt),
			asText(strings.Join(row.chain, " | ")), asText(row.exception),
			asText(strings.Join(approved[row.WorkItemID], " | ")),
			asText(row.Notes),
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
var computed = lazy.Regexp(`(^|;)([\s"]*[=+\-@＝＋－＠])|^(\s*\d[\d\s.,:/%eE+-]*)$`)

func asText(cell string) string { return computed().ReplaceAllString(text.Line(cell), "$1'$2$3") }
