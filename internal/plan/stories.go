package plan

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"acop/internal/strict"
	"acop/internal/text"
)

// Stories and drafts have no schema: people and models name their fields freely. So they are read as the rows of a
// sheet whose headings are the keys.
var (
	ralphImporter = importer{
		hasDocuments: true,
		format:       "ralph",
		about:        "a ralph loop's prd.json",
		usualFiles:   []string{"prd.json", "scripts/ralph/prd.json"},
		holds:        holdsStories,
		read:         readStories,
	}
	draftsImporter = importer{
		format: "drafts", about: "a JSON list of issues that are yet to be filed", holds: holdsDrafts, read: readDrafts,
	}
)

const (
	// maxStoryFields keeps a file whose objects all have different keys from becoming a huge, empty sheet.
	maxStoryFields = 200
	// storyTitleLength is how much of its description names a story that has no title.
	storyTitleLength = 120
)

func holdsStories(in *input) bool {
	list := peekList(in.data)
	return namesStories(list.key) || list.fields["passes"] || list.fields["description"] && list.fields["steps"] &&
		list.fields["category"]
}

func holdsDrafts(in *input) bool {
	list := peekList(in.data)
	// A plan's own fields mean a plan.
	return list.fields["title"] && list.fields["body"] && plainKey(list.key) != "tasks" &&
		!list.hasAny("paths", "files", "symbols", "requires", "kind", "lane")
}

func readDrafts(in *input) (File, error) {
	l := newTaskList("drafts")
	rows, err := readObjects(l, in)
	if err != nil {
		return File{}, err
	}
	tickets := linkRows(rows)
	for i := range tickets {
		t := &tickets[i]
		t.readLabels()
		if refs := writtenDependencies(t.summary); len(refs) > 0 && len(t.after) == 0 {
			// The numbers are those that the issues have on the host, or were expected to get there.
			t.hold = "its text says that it waits for issue " + refs[0] + ", and drafts have no numbers"
		}
	}
	return l.addTickets(tickets)
}

func readStories(in *input) (File, error) {
	l := newTaskList("ralph")
	rows, err := readObjects(l, in)
	if err != nil || len(rows) == 0 {
		return File{}, cmp.Or[error](err, strict.Invalid(1, "", "has no stories"))
	}
	columns := rows[0].columns
	if at := columns["priority"]; at != nil && everyCell(rows, at[0], isNumber) {
		// The number is a place in the order.
		sortByCell(rows, "priority", compareNumbers)
		delete(columns, "priority")
	}
	tickets := linkRows(rows)
	if columns["after"] == nil && columns["blocks"] == nil {
		chainStories(l, tickets)
	}
	file, err := l.addTickets(tickets)
	file.Heading = headingIn(withoutFence(in.data))
	return file, err
}

// headingIn returns what a JSON object calls the plan that it holds or describes, or "".
func headingIn(object []byte) string {
	var head struct{ Project, ProjectName, BranchName, SourceFile, PRDSource, Title, Name, Description looseText }
	if json.Unmarshal(object, &head) != nil {
		return ""
	}
	feature := cmp.Or(head.BranchName, head.SourceFile, head.PRDSource, head.Title, head.Name, head.Description)
	return strings.TrimSpace(string(cmp.Or(head.Project, head.ProjectName) + " " + feature))
}

// chainStories keeps the order of a loop, which does one story at a time, so that each may build on those before it.
func chainStories(l *taskList, tickets []ticket) {
	last := ""
	for i := range tickets {
		t := &tickets[i]
		if t.stage == stageDone || t.stage == stageCancelled {
			continue
		}
		if t.stage == stageBlocked {
			// The story before it is not what blocks it.
			t.stage = stageHeld
		}
		if last != "" {
			t.after = append(t.after, last)
			l.mapped.add("story_order", "story after the one before it, since the file states no dependencies", t.id)
		}
		last = t.id
	}
}

// readObjects returns a row for each object of a list. Its text has every field that has no other meaning.
func readObjects(l *taskList, in *input) ([]csvRow, error) {
	list, err := splitList(in.data)
	if err != nil {
		return nil, err
	}
	for _, other := range list.beside {
		if nested := peekList(other.json); bytes.Contains(other.json, []byte(`"passes"`)) ||
			other.json[0] == '[' && nested.fields["title"] && nested.hasAny("body", "acceptancecriteria") {
			return nil, unclear(in.name, strict.Invalid(other.line, other.key, "is a second list of work"),
				"move its entries to "+quoted(list.key))
		}
		l.leftOut.add("key", "key beside the list", other.key)
	}
	header, rows, err := objectRows(list.records)
	if err != nil || len(rows) == 0 {
		return nil, err
	}
	// Two more columns hold the title and the text that are put together here.
	columns, width := columnsOf(header), len(header)
	for i := range rows {
		rows[i].columns = columns
		rows[i].cells = append(rows[i].cells, make([]string, width+2-len(rows[i].cells))...)
	}
	unread := unreadColumns(header, rows)
	if err := l.checkUnread(in.name, sheetRow{header, rows[0].line}, rows, unread); err != nil {
		return nil, err
	}
	texts := slices.Clone(columns["text"])
	for i, key := range header {
		if len(unread[i]) > 0 && strings.HasPrefix(plainKey(key), "assignee") {
			l.leftOut.add("key", "field", key)
		} else if len(unread[i]) > 0 {
			texts = append(texts, i)
		}
	}
	for _, row := range rows {
		firstLine, _, _ := strings.Cut(row.first("text"), "\n")
		row.cells[width] = cmp.Or(row.first("title"), text.Shorten(firstLine, storyTitleLength))
		if row.cells[width] == "" {
			return nil, unclear(in.name, strict.Invalid(row.line, "title", "is required"), "give each entry a title")
		}
		row.cells[width+1] = objectText(header, row.cells, texts)
	}
	columns["title"], columns["text"] = []int{width}, []int{width + 1}
	return rows, nil
}

func objectRows(records []record) (header []string, rows []csvRow, err error) {
	positions := map[string]int{}
	for _, r := range records {
		cells, tokens := make([]string, len(header)), strict.Tokens(r.json)
		err := eachMember(tokens, func(key string) (err error) {
			if _, known := positions[key]; !known {
				positions[key], header, cells = len(header), append(header, key), append(cells, "")
			}
			if len(header) > maxStoryFields {
				return strict.TooLarge(r.line, "the entries take at most %d different keys", maxStoryFields)
			}
			cells[positions[key]], err = valueText(tokens, plainKey(key) == "labels" || key == "milestone")
			return err
		})
		if err != nil {
			return nil, nil, err
		}
		rows = append(rows, csvRow{sheetRow: sheetRow{cells, r.line}})
	}
	return header, rows, nil
}

// valueText writes a value as lines. With namesOnly, an object stands for its name or title.
func valueText(tokens *jsontext.Decoder, namesOnly bool) (string, error) {
	if kind := tokens.PeekKind(); kind != '[' && kind != '{' {
		token, err := tokens.ReadToken()
		if err != nil || kind == 'n' {
			return "", err
		}
		return strings.TrimSpace(token.String()), nil
	}
	var lines []string
	err := eachMember(tokens, func(key string) error {
		value, err := valueText(tokens, namesOnly)
		switch {
		case value == "":
		case key == "" || namesOnly && (key == "name" || key == "title"):
			lines = append(lines, value)
		case !namesOnly:
			lines = append(lines, key+": "+value)
		}
		return err
	})
	return strings.Join(lines, "\n"), err
}

// objectText joins some cells, each under its key, except for the main text.
func objectText(header, cells []string, positions []int) string {
	parts := make([][2]string, len(positions))
	for n, i := range positions {
		parts[n][1] = cells[i]
		if name := columnName(header[i]); name != "description" && name != "body" {
			parts[n][0] = header[i] + ":\n"
		}
	}
	return paragraphs(parts...)
}
