package plan

import (
	"strings"
	"testing"

	"acop/lease"
)

func TestJiraInOtherLanguages(t *testing.T) {
	for _, content := range []string{
		"Résumé,Clé de ticket,Type de ticket,État,Résolution,Priorité,Lien du ticket entrant (Blocks)," +
			"Champs personnalisés (Rank)\nc,S-3,Tâche,A faire,,Haute,S-2,0|i0000b:\n" +
			"a,S-1,Tâche,Terminé(e),Terminé,,,0|hzzzzz:\nd,S-4,Tâche,Fermé,Doublon,,,\nb,S-2,Bug,En cours,,,,0|i00007:i\n",
		"Zusammenfassung;Vorgangsschlüssel;Vorgangs-ID;Status;Lösung;Priorität;Ausgehende Verknüpfung (Blocks)\n" +
			"d;S-4;14;Fertig;Duplikat;;\nc;S-3;13;Zu erledigen;;Hoch;\nb;S-2;12;In Arbeit;;;S-3\na;S-1;9;Fertig;Fertig;;\n",
		"要約,課題キー,ステータス,優先度,Blocked by,Rank\nd,S-4,対応しない,,,10\na,S-1,完了,,,1\nb,S-2,進行中,,,2\n" +
			"c,S-3,未着手,高,S-2,3\n",
	} {
		wantTickets(t, readTickets(t, content), "csv", "S-1 accepted", "S-2 ready", "S-3 ready high <S-2",
			"S-4 cancelled !")
	}
}

func TestEveryStatusColumnCounts(t *testing.T) {
	wantTickets(t, readTickets(t, "ID,Title,Status,State,Done\na,A,Todo,closed,\nb,B,Todo,open,x\nc,C,Todo,open,\n"),
		"csv", "a ready !", "b ready !", "c ready")
	wantTickets(t, readTickets(t, "ID,Title,Resolution,Owner\na,A,Fixed,Kim\nb,B,Unresolved,Kim\n"),
		"csv", "a accepted", "b ready")
	wantTickets(t, readTickets(t, "ID,Title,Status,Design\na,A,Open,Done\n"), "csv", "a ready")
}

func TestUnclearFilesAreRefused(t *testing.T) {
	for content, cause := range map[string]string{
		"Title,Lane\nA,Ideas\nB,Done\n":                                 `Lane: may hold a status, such as "Done"`,
		"Title,Status,Dev progress\nA,,100%\n":                          "Dev progress: may hold a status",
		"Otsikko,Avain,Tyyppi,Tila\nA,S-1,Task,Done\nB,S-2,Task,Done\n": "has no title column",
		"Summary,Κατάσταση\nA,Έγινε\nB,Νέο\n":                           "Κατάσταση: may hold a status",
		"Titel,Fas\nA,Avslutad\nB,Ny\n":                                 "Fas: may hold a status",
		"Title,\nA,x\nB,\n":                                             "column 2: may hold a status",
		"Title,Status,Linkki (Blocks)\nA,Open,B\nB,Open,\n":             "which task waits",
		`{"userStories": [{"title": "A", "isFinished": true}]}`:         "isFinished: may hold a status",
		`{"userStories": [{"id": "A", "passes": false}]}`:               "title: is required",
		`{"stories": [{"title": "A"}], "bugs": [{"passes": 0}]}`:        "bugs: is a second list",
		`{"phases": [{"stories": [{"title": "A"}]}]}`:                   "phases",
	} {
		_, err := Detect.Read("f.csv", strings.NewReader(content))
		if err == nil || !strings.Contains(err.Error(), cause) ||
			!strings.Contains(lease.AsError(err).Details.Hint, "acop plan --revise f") {
			t.Errorf("%q: got %v, want %q", content, err, cause)
		}
	}
}

func TestIssuesFromAPIs(t *testing.T) {
	const (
		first = `[{"id": 96, "number": 6, "title": "f", "state": "open", "created_at": "2026-01-05T09:00:00Z",
			"comments": 2, "issue_dependencies_summary": {"blocked_by": 1}},
			{"number": 5, "title": "e", "state": "open", "body": "Needs #4, #3", "type": null, "pull_request": null}]`
		second = `[{"number": 5, "title": "e", "state": "open"},
			{"number": 4, "title": "d", "state": "closed", "pull_request": {"merged_at": "2026-01-05T09:00:00Z"}},
			{"number": 3, "title": "c", "state": "open", "body": null, "labels": [{"id": 1, "name": "P1"}]},
			{"number": 2, "title": "b", "state": "open", "pull_request": {}},
			{"number": 1, "title": "a", "state": "closed", "state_reason": "not_planned"}]`
	)
	for _, content := range []string{
		"```json\n" + first + second + "\n```\n", first + second, "[]\n" + first + "\n" + second, "[" + first + "," + second + "]",
		`{"total_count": 6, "items": ` + first + `}{"items": ` + second + `}`,
	} {
		wantTickets(t, readTickets(t, content), "github", "gh-1 cancelled !", "gh-3 ready high #P1",
			"gh-5 ready <gh-3", "gh-6 ready !")
	}
	const url = "https://example.com/group/shop/-/issues/"
	wantTickets(t, readTickets(t, `[
		{"id": 93, "iid": 3, "title": "c", "state": "opened", "web_url": "`+url+`3", "description": "Requires: a/b#1"},
		{"id": 92, "iid": 2, "title": "b", "state": "opened", "web_url": "`+url+`2", "labels": ["ui"], "type": "ISSUE",
			"description": "Blocked by `+url+`1"},
		{"id": 91, "iid": 1, "title": "a", "state": "closed", "web_url": "`+url+`1"}]`),
		"github", "gl-1 accepted", "gl-2 ready <gl-1 #ui", "gl-3 ready !")
}

func TestDependenciesInText(t *testing.T) {
	for body, want := range map[string]string{
		"Blocked by: #1 (the store, as in #7), #2 (the mailer)":            "1 2",
		"Depends on #1 the store and #2 - the mailer. See #3":              "1 2",
		"## Dependencies\r\n- Requires: #1 (first)\r\n- Blocks: #5\r\n":    "1",
		"### Blocked by\n\n- #1 store\n- The mailer (#2)\n\n## Next\n- #3": "1 2",
		"**Dependencies:**\n- #1\n- Blocks:\n  - #4":                       "1",
		"Depends on #1,\n#2\n\n#3 is similar":                              "1 2",
		"Depends on: #1; blocks #2":                                        "1",
		"Depends on [the store](https://example.com/o/r/issues/1), o/s#2":  "o/r#1 o/s#2",
		"Blocked by: none (see #3)":                                        "",
		"No longer blocked by #1. Requires a parser like that of #2":       "",
		"<!-- Depends on #1 -->\n```\nDepends on #2\n```\n~~Needs #3~~":    "",
	} {
		if got := strings.Join(writtenDependencies(body), " "); got != want {
			t.Errorf("%q: got %q, want %q", body, got, want)
		}
	}
}

func TestAnIssueNamesThoseThatItBlocks(t *testing.T) {
	for body, want := range map[string]string{
		"Blocks #5 and #6":                               "5 6 <",
		"Depends on #1, blocks #2":                       "2 < 1",
		"Blocks: #2, depends on #1":                      "2 < 1",
		"## Blocks\n- #2 the mailer\n- Depends on: #1":   "2 < 1",
		"## Dependencies\n- Blocks:\n  - #2":             "2 <",
		"Blocks are drawn as in #2. No longer blocks #3": "<",
	} {
		got := strings.Join(append(append(writtenDependents(body), "<"), writtenDependencies(body)...), " ")
		if got != want {
			t.Errorf("%q: got %q, want %q", body, got, want)
		}
	}
	wantTickets(t, readTickets(t, `[{"number": 1, "title": "a", "state": "open"},
		{"number": 2, "title": "b", "state": "open", "body": "Blocks #1, #9"}]`),
		"github", "gh-1 ready <gh-2", "gh-2 ready")
}

func TestAColumnWithTheLooksOfAStatusIsAWarning(t *testing.T) {
	warnings := readTickets(t, "Title,Keadaan,Owner\nA,Selesai,Kim\nB,Baru,Kim\n").Report.Warnings
	if len(warnings) != 1 || strings.Join(warnings[0].Subjects, " ") != "Keadaan" {
		t.Errorf("got %v", warnings)
	}
}

func TestOnlyADateSaysWhenARowWasDone(t *testing.T) {
	wantTickets(t, readTickets(t, "ID,Title,Done\na,A,05/janv./26 9:00\nb,B,Mon Jan 05 2026\nc,C,due 1/2/27\n"+
		"d,D,3 of 10 steps\n"), "csv", "a accepted", "b accepted", "c ready !", "d ready !")
}

func TestDrafts(t *testing.T) {
	file := readTickets(t, `{"issues": [{"title": "A", "body": "Text", "labels": [{"name": "bug", "color": "f00"}],
		"assignees": ["kim"], "milestone": "May"}, {"title": "B", "body": "", "depends_on": ["A"]},
		{"title": "C", "body": "Blocked by #2"}, {"title": "D", "state": "closed"}]}`)
	wantTickets(t, file, "drafts", stableID("A")+" ready #bug", stableID("B")+" ready <"+stableID("A"),
		stableID("C")+" ready !", stableID("D")+" accepted")
	if w := file.Drafts[0].WorkItem; w.Summary != "Text\n\nmilestone:\nMay" || w.Kind != "repair" {
		t.Errorf("got %q, of the kind %q", w.Summary, w.Kind)
	}
}

func TestStories(t *testing.T) {
	file := readTickets(t, `{"project": "Shop", "userStories": [
		{"id": "US-3", "title": "c", "priority": 10, "passes": false},
		{"id": "US-1", "title": "a", "priority": 1, "passes": true},
		{"id": "US-2", "title": "b", "description": "Text", "acceptanceCriteria": ["One", "Two"], "priority": 2,
			"passes": false, "notes": "", "hints": {"file": "a.go"}}]}`)
	wantTickets(t, file, "ralph", "US-1 accepted", "US-2 ready", "US-3 ready <US-2")
	if got := file.Drafts[1].WorkItem.Summary; got != "Text\n\nacceptanceCriteria:\nOne\nTwo\n\nhints:\nfile: a.go" {
		t.Errorf("summary %q", got)
	}
	wantTickets(t, readTickets(t, `{"tasks": [{"id": 1, "title": "a", "passes": false, "dependsOn": []},
		{"id": 2, "title": "b", "passes": false}, {"id": 3, "title": "c", "passes": false, "dependsOn": [1, 2]}]}`),
		"ralph", "1 ready", "2 ready", "3 ready <1,2")
	wantTickets(t, readTickets(t, `[{"category": "ui", "description": "A", "steps": ["Look"], "passes": true},
		{"category": "ui", "description": "B", "steps": [], "passes": false}]`),
		"ralph", stableID("A")+" accepted", stableID("B")+" ready")
}

func TestTotalsAndNumberedPriorities(t *testing.T) {
	wantTickets(t, readTickets(t, "ID,Title,Priority,Status,Done,Hours\na,A,P0-Critical,Done,FALSE,3\n,Total,,,,3\n"),
		"csv", "a ready urgent !")
}
