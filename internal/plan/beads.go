package plan

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"acop/internal/strict"
	"acop/internal/text"
	"acop/lease"
)

// bead is one line of a Beads export. Unknown fields are ignored, since each
// release of Beads adds some.
type bead struct {
	Record       string           `json:"_type"`
	ID           string           `json:"id"`
	Title        string           `json:"title"`
	Description  string           `json:"description"`
	Design       string           `json:"design"`
	Criteria     string           `json:"acceptance_criteria"`
	Notes        string           `json:"notes"`
	Status       string           `json:"status"`
	Priority     *int             `json:"priority"`
	Type         string           `json:"issue_type"`
	Assignee     string           `json:"assignee"`
	CreatedBy    string           `json:"created_by"`
	CreatedAt    string           `json:"created_at"`
	UpdatedAt    string           `json:"updated_at"`
	ClosedAt     string           `json:"closed_at"`
	CloseReason  string           `json:"close_reason"`
	DeferUntil   string           `json:"defer_until"`
	ExternalRef  string           `json:"external_ref"`
	Labels       []string         `json:"labels"`
	Ephemeral    bool             `json:"ephemeral"`
	Template     bool             `json:"is_template"`
	Pinned       bool             `json:"pinned"`
	Dependencies []beadDependency `json:"dependencies"`
	Comments     []beadComment    `json:"comments"`

	line                               int
	created, updated, closed, deferred time.Time
}

type beadDependency struct {
	On   string `json:"depends_on_id"`
	Type string `json:"type"`
	// Metadata is an object, or in most exports a string that holds one.
	Metadata json.RawMessage `json:"metadata"`
}

// beadComment omits the comment's ID, which is a number in older exports and text in newer ones.
type beadComment struct {
	Author    string `json:"author"`
	Text      string `json:"text"`
	CreatedAt string `json:"created_at"`

	created time.Time
}

// isClosed also takes the words that agents write in place of closed.
func (b *bead) isClosed() bool {
	return slices.Contains([]string{"closed", "done", "complete", "completed", "resolved"}, b.Status)
}

// blocks reports whether Beads holds back the issues that depend on this one.
func (b *bead) blocks() bool { return !b.isClosed() && b.Status != "pinned" && b.Status != "tombstone" }

// skipped says why the issue is not work, or returns "" if it is.
func (b *bead) skipped() string {
	switch {
	case b.Status == "tombstone":
		return "tombstone"
	case b.Template:
		return "template"
	case b.Ephemeral:
		return "ephemeral"
	}
	return ""
}

// holdsBeads reports whether the first object has a key that Beads writes and no plan has.
func holdsBeads(data []byte) bool {
	for key := range firstKeys(data) {
		switch key {
		case "_type", "issue_type", "created_at", "updated_at":
			return true
		case "items":
			return false
		}
	}
	return false
}

// beadsImport is an export on its way to drafts.
type beadsImport struct {
	*taskList
	issues   []*bead
	position map[string]int
	// now decides whether a deferral has run out.
	now time.Time
	// parents and children hold positions, for each issue.
	parents, children [][]int
	// held marks the issues that Beads holds back for a dependency that the board cannot have.
	held []bool
	// epic marks the issues whose children name them as their parent.
	epic []bool
}

func readBeads(data []byte, now time.Time) (File, error) {
	records, err := splitDocuments(data)
	if err != nil {
		return File{}, err
	}
	in := beadsImport{taskList: newTaskList(Beads), position: make(map[string]int, len(records)), now: now}
	for i, r := range records {
		if err := in.addRecord(r, i+1); err != nil {
			return File{}, r.locate(err)
		}
	}
	after, err := in.dependencies(maxEntries(len(data)))
	if err != nil {
		return File{}, err
	}
	in.findEpics(after)
	var deleted []string
	for i, b := range in.issues {
		if b.Status == "tombstone" {
			deleted = append(deleted, b.ID)
		}
		if reason := b.skipped(); reason != "" {
			in.leftOut.add(reason, reason+" issue", b.ID)
			continue
		}
		draft, err := in.draft(i, after[i])
		if err != nil {
			return File{}, atLine(b.line, err)
		}
		in.place(&draft, i, after)
		if _, err := in.add(draft); err != nil {
			return File{}, err
		}
	}
	file, err := in.file()
	file.Deleted = deleted
	return file, err
}

// addRecord takes one record. The report goes by its number, which blank lines do not shift.
func (in *beadsImport) addRecord(r record, number int) error {
	b := &bead{line: r.line}
	// Unmarshal fills what it can, so a record of another shape still shows its type.
	err := json.Unmarshal(r.json, b)
	if b.Record != "" && b.Record != "issue" {
		in.leftOut.add("record", quoted(b.Record)+" record, which is not an issue", fmt.Sprintf("record %d", number))
		return nil
	}
	if err != nil {
		return wrongType(err)
	}
	b.Status, b.Type = keyword(b.Status), keyword(b.Type)
	for i := range b.Dependencies {
		b.Dependencies[i].Type = strings.ReplaceAll(keyword(b.Dependencies[i].Type), "_", "-")
	}
	if err := b.check(); err != nil {
		return err
	}
	i, repeated := in.position[b.ID]
	if !repeated {
		in.position[b.ID] = len(in.issues)
		in.issues = append(in.issues, b)
		return nil
	}
	// A git merge can leave both versions of an issue in the file, in either order.
	in.leftOut.add("duplicate", "older copy of a repeated issue", b.ID)
	if !b.updated.Before(in.issues[i].updated) {
		in.issues[i] = b
	}
	return nil
}

// keyword forgives the letter case and the spaces of an export that was edited by hand.
func keyword(typed string) string { return strings.ToLower(strings.TrimSpace(typed)) }

// check refuses what cannot be imported, and parses the times.
func (b *bead) check() error {
	if err := lease.CheckID("id", b.ID); err != nil {
		return err
	}
	if err := parseTime("created_at", b.CreatedAt, &b.created); err != nil {
		return err
	}
	if err := parseTime("updated_at", b.UpdatedAt, &b.updated); err != nil {
		return err
	}
	if err := parseTime("closed_at", b.ClosedAt, &b.closed); err != nil {
		return err
	}
	if err := parseTime("defer_until", b.DeferUntil, &b.deferred); err != nil {
		return err
	}
	for i := range b.Comments {
		c := &b.Comments[i]
		if err := parseTime(fmt.Sprintf("comments[%d].created_at", i), c.CreatedAt, &c.created); err != nil {
			return err
		}
	}
	for i, dependency := range b.Dependencies {
		if err := lease.CheckID(fmt.Sprintf("dependencies[%d].depends_on_id", i), dependency.On); err != nil {
			return err
		}
	}
	return nil
}

func parseTime(field, value string, into *time.Time) error {
	if value == "" {
		return nil
	}
	at, err := time.Parse(time.RFC3339, value)
	// An offset can carry a time out of the years that JSON can hold.
	*into = at.UTC()
	if err != nil || into.Year() < 0 || into.Year() > 9999 {
		return lease.Invalid(field, "%s is not a time such as 2026-01-31T09:00:00Z", quoted(value))
	}
	return nil
}

// wrongType words a decoding error without Go's type names.
func wrongType(err error) error {
	mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err)
	if !ok {
		return err
	}
	want := map[reflect.Kind]string{
		reflect.String: "text", reflect.Int: "a whole number", reflect.Bool: "true or false", reflect.Slice: "a list",
	}[mismatch.Type.Kind()]
	return strict.Invalid(0, mismatch.Field, "must be %s", cmp.Or(want, "an object"))
}

func quoted(value string) string { return fmt.Sprintf("%q", text.Shorten(value, 40)) }
