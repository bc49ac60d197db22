package verbs_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"acop/fixtures"
	"acop/lease"
	"acop/verbs"
)

// desk is a board beside a repository of plans.
type desk struct {
	*world
	dir string
}

func newDesk(t *testing.T) *desk { return &desk{newLocalWorld(t), fixtures.Repo(t)} }

func (d *desk) write(name, content string) { writePlan(d.t, filepath.Join(d.dir, name), content) }

func (d *desk) save(name, content string) outcome[*verbs.ImportResult] {
	d.write(name, content)
	return d.importFile(filepath.Join(d.dir, name), verbs.ImportRequest{})
}

func (d *desk) build(id string) {
	d.finish(id)
	d.accept(d.bob, id).ok(d.t)
}

func TestATaskThatMovesToAnotherPlanKeepsItsItem(t *testing.T) {
	for _, sourceFirst := range []bool{true, false} {
		t.Run(fmt.Sprint("source first ", sourceFirst), func(t *testing.T) {
			d := newDesk(t)
			ids := d.save("a.md", "- [ ] Paint shed\n- [ ] Mow lawn\n- [ ] Fix gate\n- [ ] Run the tests\n").ok(t).IDs
			equal(t, "new items", d.save("b.md", "- [ ] Buy milk\n- [ ] Run the tests\n").ok(t).Created, 2)
			d.build(ids[2])
			rest := "- [ ] Paint shed\n- [ ] Run the tests\n"
			d.write("a.md", rest)
			if sourceFirst {
				d.save("a.md", rest).ok(t)
			}
			moved := "- [ ] Buy milk\n- [ ] Run the tests\n- [ ] Mow lawn\n"
			equal(t, "the moved task", d.save("b.md", moved).ok(t).IDs[2], ids[1])
			contains(t, d.save("b.md", moved+"- [ ] Fix gate\n").refused(t, lease.CodeNotActionable).Message, ids[2])
			d.save("a.md", rest).ok(t)
			d.wantStatus(ids[1], lease.Ready)
		})
	}
}

func TestAPlanKeepsItsItemsWhenItIsLinkedOrPutAside(t *testing.T) {
	d := newDesk(t)
	first := "- [ ] Paint shed\n- [ ] Mow lawn\n"
	ids := d.save("tasks.md", first).ok(t).IDs
	if os.Symlink("tasks.md", filepath.Join(d.dir, "link.md")) == nil {
		equal(t, "through a link", d.save("link.md", first).ok(t).IDs, ids)
	}
	d.save("tasks.md", "- [ ] Cache avatars\n").ok(t)
	equal(t, "put aside", d.save("old.md", first).ok(t).IDs, ids)
	d.wantStatus(ids[0], lease.Ready)
}

func TestOtherWordsInThePlaceOfBuiltWorkAreInDoubt(t *testing.T) {
	d := newDesk(t)
	ids := d.save("p.yaml", "- {title: Build the login form, summary: Use OAuth}\n- Mow lawn\n").ok(t).IDs
	d.build(ids[0])
	for _, edited := range []string{
		"- Let users sign in\n- Mow lawn\n",
		"- Mow lawn\n- {title: Let users sign in, summary: Use OAuth}\n",
	} {
		contains(t, d.save("p.yaml", edited).refused(t, lease.CodeNotActionable).Message, ids[0])
	}
	equal(t, "new items", d.save("p.yaml", "- Mow lawn\n- Export invoices\n").ok(t).Created, 1)
}

func TestTheNextFeatureIsToldByItsHeadingInEveryFormat(t *testing.T) {
	for name, form := range map[string]string{
		"prd.json":   `{"branchName":%q,"userStories":[{"id":"US-001","title":%q,"passes":false}]}`,
		"tasks.json": `{"master":{"metadata":{"description":%q},"tasks":[{"id":1,"title":%q,"status":"pending"}]}}`,
		"plan.yaml":  "name: %q\nitems:\n- %q\n",
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t)
			d.save(name, fmt.Sprintf(form, "priorities", "Add a priority field to tasks")).ok(t)
			next := d.save(name, fmt.Sprintf(form, "statuses", "Add a status field to tasks"))
			contains(t, next.refused(t, lease.CodeNotActionable).Message, `its heading was "priorities"`)
		})
	}
}

func TestRunningWorkIsPausedWhileItIsOutOfItsPlan(t *testing.T) {
	d := newDesk(t)
	whole := "- Paint shed\n- Mow lawn\n"
	id := d.save("p.yaml", whole).ok(t).IDs[0]
	d.claim(d.bob, id).ok(t)
	equal(t, "held", d.save("p.yaml", "- Mow lawn\n").ok(t).Held, []string{id})
	equal(t, "paused", d.show(id).Pause.OfPlan(), true)
	d.save("p.yaml", whole).ok(t)
	equal(t, "paused", d.show(id).Pause != nil, false)
}

func TestAnExportWithFactsFitsTheSchema(t *testing.T) {
	schemas, d := fixtures.LoadSchemas(t), newDesk(t)
	d.save("p.yaml", "- Billing\n- {title: 'Größe: 100% \"a b\"', parent: Billing, labels: api}\n").ok(t)
	documents := try(verbs.Export.Call(t.Context(), d.lead, verbs.ExportRequest{})).ok(t).Documents
	equal(t, "documents", len(documents), 2)
	for _, document := range documents {
		contains(t, string(encode(t, document)), "x.acop.facts")
		equal(t, "the schema's objection", schemas.Document(encode(t, document)), nil)
	}
}
