package plan

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

// wantTickets compares each draft's ID, status, priority, ^parent, <dependencies, #labels and a ! for each blocker.
func wantTickets(t *testing.T, file File, format Format, want ...string) {
	t.Helper()
	var got []string
	for _, d := range file.Drafts {
		line := fmt.Sprintf("%s %s %s", d.WorkItem.ID, d.WorkItem.Status, d.WorkItem.Priority)
		for _, part := range [][2]string{
			{" ^", d.Parent}, {" <", strings.Join(d.After, ",")}, {" #", strings.Join(d.Labels, ",")},
		} {
			if part[1] != "" {
				line += part[0] + part[1]
			}
		}
		got = append(got, singleSpaced(line+" "+strings.Repeat("!", len(d.Blockers))))
	}
	if file.Report == nil || file.Report.Format != format || !slices.Equal(got, want) {
		t.Errorf("got\n%s\nwant, as %s,\n%s\nreport: %+v",
			strings.Join(got, "\n"), format, strings.Join(want, "\n"), file.Report)
	}
}

func readTickets(t *testing.T, content string) File {
	t.Helper()
	file, err := Detect.Read("export", strings.NewReader(content))
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func TestTaskmaster(t *testing.T) {
	file := readTickets(t, `{"auth": {"metadata": {}, "tasks": [{"id": "1", "title": "Log in", "dependencies": ["9"]}]},
	"master": {"tasks": [
		{"id": 1, "title": "Schema", "status": "done", "subtasks": [{"id": 1, "title": "Forgotten", "status": "pending"}]},
		{"id": 2, "title": "API", "priority": "high", "details": ["a", "b"], "testStrategy": null, "subtasks": [
			{"id": 1, "title": "Routes", "status": "in-progress"},
			{"id": 2, "title": "Errors", "dependencies": [1]},
			{"id": 10, "title": "Docs", "dependencies": ["2.2", 3]}]},
		{"id": 3, "title": "Later", "status": "deferred"},
		{"id": 4, "title": "Never", "status": "cancelled"},
		{"id": 5, "title": "Waits", "status": "blocked", "dependencies": [2.10]}]}}`)
	wantTickets(t, file, "taskmaster", "tm-1 accepted", "tm-1.1 ready ^tm-1 !", "tm-2 ready high",
		"tm-2.1 ready high ^tm-2",
		"tm-2.2 ready high ^tm-2 <tm-2.1", "tm-2.10 ready high ^tm-2 <tm-2.2,tm-3", "tm-3 ready !", "tm-4 cancelled !",
		"tm-5 ready <tm-2.10", "tm-auth-1 ready #auth !")
	if got := file.Drafts[2].WorkItem.Summary; got != "Details:\na\nb" {
		t.Errorf("summary %q", got)
	}
	untagged := readTickets(t, `{"meta": {"v": 1}, "tasks": [{"id": 1, "title": "Old", "status": "pending"}]}`)
	wantTickets(t, untagged, "taskmaster", "tm-1 ready")
}

func TestGitHub(t *testing.T) {
	const url = "https://example.com/o/r/issues/"
	file := readTickets(t, `[
	{"number": 7, "title": "g", "state": "OPEN", "url": "`+url+`7", "labels": [{"name": "status: on-hold"}]},
	{"number": 6, "title": "f", "state": "OPEN", "url": "`+url+`6",
		"blockedBy": {"nodes": [{"number": 1, "state": "OPEN", "url": "https://example.com/o/other/issues/1"}]}},
	{"number": 5, "title": "e", "state": "OPEN", "url": "`+url+`5", "body": "**Depends on:** #1 and #4. See #3",
		"blockedBy": {"nodes": [{"number": 99, "state": "CLOSED"}], "totalCount": 1}},
	{"number": 4, "title": "d", "state": "OPEN", "url": "`+url+`4", "labels": [{"name": "priority/high"}], "parent": {"number": 3}},
	{"number": 3, "title": "c", "state": "OPEN", "url": "`+url+`3", "parent": null, "milestone": null},
	{"number": 2, "title": "b", "state": "CLOSED", "url": "`+url+`2", "stateReason": "NOT_PLANNED"},
	{"number": 1, "title": "a", "state": "CLOSED", "url": "`+url+`1", "stateReason": "COMPLETED"}]`)
	wantTickets(t, file, "github", "gh-1 accepted", "gh-2 cancelled !", "gh-3 ready",
		"gh-4 ready high ^gh-3 #priority/high",
		"gh-5 ready <gh-1,gh-4", "gh-6 ready !", "gh-7 ready #status: on-hold !")
}

func TestBacklog(t *testing.T) {
	project := t.TempDir()
	for name, content := range map[string]string{
		"config.yml":                "statuses: [To Do, Live]\ntask_prefix: app\n",
		"tasks/app-30 - Renamed.md": "---\nid: APP-30\ntitle: Renamed\n---\n",
		"tasks/app-31 - Next.md":    "---\nid: APP-31\ntitle: Next\ndependencies: [task-30]\n---\n",
		"tasks/readme.md":           "Tasks live here.",
		"tasks/task-10 - Ten.md": "---\nid: TASK-010\ntitle: Ten\nstatus: To Do\nassignee: @me\n" +
			"dependencies: [2, task-01]\n---\n",
		"tasks/task-2 - Two.md": "\ufeff---\r\nid: task-2\r\ntitle: Two\r\nlabels: ui\r\nassignee:\r\n" +
			"  - @me\r\n---\r\nText\r\n",
		"tasks/task-2.1 - Part.md": "---\nid: task-2.1\ntitle: Part\nparent_task_id: task-2\n" +
			"priority: low\n---\n",
		"tasks/task-11 - First.md":        "---\nid: task-11\ntitle: First\nstatus: Live\nordinal: 1000\n---\n",
		"completed/task-1 - One.md":       "---\nid: task-1\ntitle: One\nstatus: Done\n---\n",
		"drafts/draft-100 - Idea.md":      "---\nid: draft-100\ntitle: Idea\nstatus: To Do\n---\n",
		"archive/tasks/task-2 - Older.md": "---\nid: task-2\ntitle: Older\n---\n",
	} {
		path := filepath.Join(project, "backlog", name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	for _, folder := range []string{project, filepath.Join(project, "backlog")} {
		file, err := (Reader{}).ReadFolder("backlog", folder)
		if err != nil {
			t.Fatal(err)
		}
		wantTickets(t, file, "backlog", "task-11 accepted", "app-30 ready", "app-31 ready <app-30",
			"task-1 accepted", "task-2 ready #ui", "task-2.1 ready low ^task-2",
			"task-10 ready <task-2,task-1", "draft-100 ready !")
	}
}

func TestJiraAndLinear(t *testing.T) {
	jira := readTickets(t, `Summary,Issue key,Issue id,Issue Type,Status,Resolution,Priority,Labels,Labels,Parent,`+
		`Outward issue link (Blocks),Votes
Shop,S-1,101,Epic,To Do,,Medium,,,,,3
Cart,S-2,102,Story,In Progress,,Highest,web,pay,101,S-3,
Pay,S-3,103,Bug,To Do,,Low,,,101,,
Fax,S-4,104,Task,Done,Won't Do,,,,,,
Odd,S-5,105,Task,With legal,,,,,,,
Empty,S-6,106,Epic,To Do,,,,,,,
`)
	wantTickets(t, jira, "csv", "S-1 ready medium", "S-2 ready urgent ^S-1 #web,pay", "S-3 ready low ^S-1 <S-2",
		"S-4 cancelled !",
		"S-5 ready !", "S-6 ready !")
	if !slices.ContainsFunc(jira.Report.LeftOut, func(r Remark) bool {
		return slices.Equal(r.Subjects, []string{"Votes"})
	}) {
		t.Errorf("the unread column is not reported: %+v", jira.Report.LeftOut)
	}
	wantTickets(t, readTickets(t, `ID,Title,Status,Priority,Labels,Completed,Archived,Blocked by
E-1,One,Live,No priority,"a, b",2026-01-05T10:00:00Z,
E-2,Two,Todo,Urgent,,,,"E-1, E-9"
E-3,Three,Backlog,,,,2026-01-05T10:00:00Z,
`), "csv", "E-1 accepted #a,b", "E-2 ready urgent <E-1 !", "E-3 ready !")
}

func TestSpreadsheetsAsTheyAreSaved(t *testing.T) {
	const clean = "ID,Task,Notes,Done,Depends on\na,Café,\"one\n- [ ] two\",x,\nb,5\" disk,,,Café\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().
		String(strings.ReplaceAll(clean, ",", "\t"))
	for name, content := range map[string]string{
		"clean": clean, "UTF-16 with tabs": utf16,
		"BOM and CRLF":    "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":              strings.ReplaceAll(clean, "\n", "\r"),
		"CR between rows": strings.Replace(strings.ReplaceAll(clean, "\n", "\r"), "one\r", "one\n", 1),
		"semicolons":      strings.ReplaceAll(clean, ",", ";"),
		"sep":             "sep=|\n" + strings.ReplaceAll(clean, ",", "|"),
		"title rows":      "Plan for May,,,,\n,,,,\n" + clean + ",,,,\n",
	} {
		t.Run(name, func(t *testing.T) {
			file := readTickets(t, content)
			wantTickets(t, file, "csv", "a accepted", "b ready <a")
			if w := file.Drafts[0].WorkItem; w.Title != "Café" || w.Summary != "one\n- [ ] two" {
				t.Errorf("got %q and %q", w.Title, w.Summary)
			}
		})
	}
}

func TestRowsWithoutIDsKeepTheirsWhenMoved(t *testing.T) {
	before, after := readTickets(t, "Title\nOne\nTwo\n"), readTickets(t, "Title,Blocks\nNew,Two\nTwo\n")
	wantTickets(t, after, "csv", stableID("New")+" ready", before.Drafts[1].WorkItem.ID+" ready <"+stableID("New"))
}

func TestTrackerRefusals(t *testing.T) {
	for _, c := range []struct {
		format        Format
		content, want string
	}{
		{"csv", "Colour,Size\nred,1\n", "no title column"},
		{"csv", "Title,Status\nOne,open\n\"Two,open\nThree,open\n", "f:3: a cell's quotes"},
		{"csv", "Title,Status\nOne, two,open\n", "f:2: has 3 cells"},
		{"csv", "Title,Status\n,open\n", "is empty in every row"},
		{"github", `[{"title": "a"}]`, "needs its number"},
		{"taskmaster", `{"master": {"tasks": [{"id": 1, "subtasks": 3}]}}`, "must be a list"},
		{"taskmaster", `{"master": {"tasks": [`, "ends too soon"},
		{"taskmaster", `{}`, "is required"},
	} {
		if _, err := c.format.Read("f", strings.NewReader(c.content)); err == nil ||
			!strings.Contains(err.Error(), c.want) {
			t.Errorf("%q: got %v, want %q", c.content, err, c.want)
		}
	}
}

func TestChecklistsAndPlansAreNotTakenForExports(t *testing.T) {
	for _, content := range []string{
		"# TODO\n\n* [ ] One\n", "Fields: id, name, status\n\n- [ ] One\n",
		`{"tasks": [{"title": "One", "after": []}]}`,
	} {
		if in := (&input{data: []byte(content)}); holdsCSV(in) || holdsTaskmaster(in) {
			t.Errorf("%q is taken for an export", content)
		}
	}
}
