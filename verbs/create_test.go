package verbs_test

import (
	"testing"

	"acop/lease"
	"acop/verbs"
)

func TestARepeatedCreateResetsNothing(t *testing.T) {
	w := newLocalWorld(t)
	equal(t, "created", w.create("a", paths("src"), requires("test")).ok(t).Created, true)
	claim := w.claim(w.ada, "a").ok(t).Claim
	w.wantCommits(0, func() {
		again := w.create("a", func(d *lease.Draft) { d.WorkItem.Status = lease.Ready }).ok(t)
		equal(t, "created, changed", []bool{again.Created, again.Changed}, []bool{false, false})
	})
	equal(t, "changed", w.create("a", func(d *lease.Draft) { d.WorkItem.Title = "New" }).ok(t).Changed, true)
	shown := w.show("a")
	equal(t, "title", shown.WorkItem.Title, "New")
	equal(t, "status", shown.WorkItem.Status, lease.Claimed)
	equal(t, "claim", shown.Claim, &claim)
	equal(t, "paths", shown.WorkItem.Paths, []string{"src"})
	equal(t, "requirements", shown.Requirements, []lease.Requirement{lease.NewRequirement("test")})
}

func TestTermsAreFixedWhileClaimed(t *testing.T) {
	w := newLocalWorld(t)
	w.create("a", paths("src"), requires("test")).ok(t)
	w.claim(w.ada, "a").ok(t)
	w.create("a", paths("docs")).refused(t, lease.CodeNotActionable)
	w.create("a", requires("lint")).refused(t, lease.CodeNotActionable)
	dropTest := verbs.EditRequest{ID: "a", Requirements: verbs.ListEdit{Drop: []string{"test"}}}
	try(verbs.Edit.Call(t.Context(), w.ada, dropTest)).refused(t, lease.CodeNotActionable)
	w.release(w.ada, "a").ok(t)
	try(verbs.Edit.Call(t.Context(), w.lead, dropTest)).ok(t)
	equal(t, "paths", w.create("a", paths("docs")).ok(t).WorkItem.Paths, []string{"docs"})
}

func TestIDsAreOpaque(t *testing.T) {
	w := newLocalWorld(t)
	ids := []string{"a", "A", "../a", "a/b", "CON", ".git", "work:a b\nc", "日本"}
	var drafts []lease.Draft
	for _, id := range ids {
		drafts = append(drafts, draft(id))
	}
	w.plan(drafts...)
	for _, id := range ids {
		equal(t, "ID", w.show(id).WorkItem.ID, id)
	}
}

func TestImportIsOneCommitOrNothing(t *testing.T) {
	w := newLocalWorld(t)
	load := func(drafts ...lease.Draft) outcome[*verbs.ImportResult] {
		return try(verbs.Import.Call(t.Context(), w.lead, verbs.ImportRequest{Drafts: drafts}))
	}
	bad := draft("c", paths("../outside"))
	bad.File, bad.Line = "plan.yaml", 7
	w.wantCommits(0, func() {
		details := load(draft("a"), bad).refused(t, lease.CodeSchemaViolation).Details
		equal(t, "place", details, lease.Details{File: "plan.yaml", Line: 7, Field: "work_item.owned_paths[0]"})
	})
	w.wantCommits(1, func() {
		equal(t, "created", load(draft("b", after("a")), draft("a")).ok(t).Created, 2)
		equal(t, "unchanged", load(draft("b", after("a")), draft("a")).ok(t).Unchanged, 2)
	})
	w.wantStatus("b", lease.Blocked)
}

func TestExportReadsBackIntoTheSameBoardAndAnother(t *testing.T) {
	w := newLocalWorld(t)
	w.plan(draft("done"), draft("a", paths("src"), requires("test")), draft("b", after("a")))
	w.finish("done")
	w.accept(w.lead, "done").ok(t)
	try(verbs.Post.Call(t.Context(), w.ada, lease.Entry{WorkItemID: "a", Summary: "seen"})).ok(t)
	exported := try(verbs.Export.Call(t.Context(), w.lead, verbs.ExportRequest{})).ok(t).Documents
	var drafts []lease.Draft
	for _, document := range exported {
		drafts = append(drafts, lease.Draft{Document: document, HasScore: true})
	}
	w.wantCommits(0, func() { w.plan(drafts...) })
	t.Run("another", func(t *testing.T) {
		other := newLocalWorld(t)
		other.plan(drafts...)
		equal(
			t,
			"documents",
			try(verbs.Export.Call(t.Context(), other.lead, verbs.ExportRequest{})).ok(t).Documents,
			exported,
		)
		equal(t, "marked as imported", other.show("done").Imported, true)
	})
}
