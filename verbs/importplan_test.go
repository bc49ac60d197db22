package verbs_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"acop/internal/engine"
	"acop/internal/plan"
	"acop/lease"
	"acop/verbs"
)

// chore is a task as its author thinks of it. Only the test knows which titles were the same chore.
type chore struct {
	number, builds int
	words          []string
	ticked         bool
}

func (c *chore) title() string { return strings.Join(c.words, " ") }

func (c *chore) pick(open, ticked string) string {
	if c.ticked {
		return ticked
	}
	return open
}

// layout writes chores in one format.
type layout struct {
	file, head, between, tail string
	line                      func(c *chore) string
	ticks                     bool
}

var layouts = map[string]layout{
	"numbered": {file: "tasks.md", head: "# FEATURE\n\n", ticks: true, line: func(c *chore) string {
		return fmt.Sprintf("- [%s] T%03d %s\n", c.pick(" ", "x"), c.number, c.title())
	}},
	"checklist": {file: "TODO.md", ticks: true, line: func(c *chore) string {
		return fmt.Sprintf("- [%s] %s\n", c.pick(" ", "x"), c.title())
	}},
	"yaml": {file: "plan.yaml", line: func(c *chore) string { return "- " + c.title() + "\n" }},
	"sheet": {file: "plan.csv", head: "ID,Title,Status\n", ticks: true, line: func(c *chore) string {
		return fmt.Sprintf("%d,%s,%s\n", c.number, c.title(), c.pick("open", "done"))
	}},
	"taskmaster": {
		file: "tasks.json", head: `{"master":{"tasks":[`, between: ",", tail: "]}}", ticks: true,
		line: func(c *chore) string {
			return fmt.Sprintf(`{"id":%d,"title":%q,"status":%q}`, c.number, c.title(), c.pick("pending", "done"))
		},
	},
}

// author edits a plan, and has some of it built between the edits.
type author struct {
	*world
	layout
	random            *rand.Rand
	dir               string
	feature, folder   int
	chores, deleted   []*chore
	byTitle           map[string]*chore
	imports, refusals int
}

func (a *author) word() string {
	letters := make([]byte, 6)
	for i := range letters {
		letters[i] = byte('a' + a.random.IntN(26))
	}
	return string(letters)
}

func (a *author) insert() {
	c := &chore{number: 1, words: []string{"Add", a.word(), a.word(), a.word()}}
	for _, other := range a.chores {
		c.number = max(c.number, other.number+1)
	}
	a.chores = slices.Insert(a.chores, a.random.IntN(len(a.chores)+1), c)
}

func (a *author) renumber() {
	for i, c := range a.chores {
		c.number = i + 1
	}
}

func (a *author) path() string { return filepath.Join(a.dir, fmt.Sprint("spec", a.folder), a.file) }

func (a *author) nextFeature() {
	a.feature, a.chores, a.deleted = a.feature+1, nil, nil
	for range 5 {
		a.insert()
	}
	a.renumber()
}

// edit makes one change. A chore is reworded once at most between two imports.
func (a *author) edit(reworded map[*chore]bool) {
	at := a.random.IntN(len(a.chores))
	switch c := a.chores[at]; a.random.IntN(8) {
	case 0, 1:
		a.insert()
	case 2:
		if len(a.chores) > 4 {
			a.chores, a.deleted = slices.Delete(a.chores, at, at+1), append(a.deleted, c)
			reworded[c] = true
		}
	case 3, 4:
		if !reworded[c] {
			c.words[1+a.random.IntN(3)], reworded[c] = a.word(), true
		}
	case 5:
		c.ticked = a.ticks
	case 6:
		a.chores = slices.Insert(slices.Delete(a.chores, at, at+1), 0, c)
	case 7:
		if len(a.deleted) > 0 {
			back := a.deleted[0]
			a.chores, a.deleted = append(a.chores, back), a.deleted[1:]
			back.words, reworded[back] = a.lastImported(back), true
			a.renumber()
		}
	}
	if a.random.IntN(3) == 0 {
		a.renumber()
	}
}

// lastImported undoes a rewording that no import has seen, as an old copy of the file would.
func (a *author) lastImported(c *chore) []string {
	for title, known := range a.byTitle {
		if known == c && strings.HasPrefix(title, "last ") {
			return strings.Fields(title)[1:]
		}
	}
	return c.words
}

var doubtful = regexp.MustCompile(`the task (\S+) \("(.*?)"\) is the item (\S+) \("(.*?)"`)

// save writes and imports the plan, and answers a refusal truthfully.
func (a *author) save(isNewFeature bool) {
	var lines []string
	for _, c := range a.chores {
		delete(a.byTitle, "last "+strings.Join(a.lastImported(c), " "))
		lines, a.byTitle[c.title()], a.byTitle["last "+c.title()] = append(lines, a.line(c)), c, c
	}
	head := strings.ReplaceAll(a.head, "FEATURE", fmt.Sprint("Feature ", a.feature))
	writePlan(a.t, a.path(), head+strings.Join(lines, a.between)+a.tail)
	var req verbs.ImportRequest
	a.imports++
	for tries := 0; ; tries++ {
		result := a.importFile(a.path(), req)
		if result.err == nil {
			a.refusals += min(tries, 1)
			return
		}
		refusal := result.refused(a.t, lease.CodeNotActionable)
		doubts := doubtful.FindAllStringSubmatch(refusal.Message, -1)
		switch {
		case tries > 3:
			a.t.Fatalf("answers do not help: %s", refusal.Message)
		case doubts == nil && isNewFeature:
			req.New = append(req.New, "all")
		case doubts == nil:
			req.Same = append(req.Same, "all")
		}
		for _, doubt := range doubts {
			if a.byTitle[doubt[2]] == a.byTitle[doubt[4]] {
				req.Same = append(req.Same, doubt[1]+"="+doubt[3])
			} else {
				req.New = append(req.New, doubt[1])
			}
		}
	}
}

// build takes up to so many ready items through their review.
func (a *author) build(most int) {
	for range most {
		ready := a.ready()
		if len(ready) == 0 {
			return
		}
		c := a.byTitle[ready[0].Title]
		if !slices.Contains(a.chores, c) || c.ticked || c.builds > 0 || c.title() != ready[0].Title {
			a.t.Fatalf(
				"import %d: %s (%s) is on offer, and the chore is %+v",
				a.imports,
				ready[0].ID,
				ready[0].Title,
				c,
			)
		}
		c.builds++
		a.finish(ready[0].ID)
		a.accept(a.bob, ready[0].ID).ok(a.t)
		if a.random.IntN(2) == 0 {
			try(verbs.Consume.Call(a.t.Context(), a.lead, verbs.ConsumeRequest{ID: ready[0].ID})).ok(a.t)
		}
	}
}

func (a *author) buildTheRest() {
	a.build(1000)
	for _, c := range a.chores {
		if !c.ticked && c.builds != 1 {
			a.t.Fatalf("import %d: %q was built %d times", a.imports, c.title(), c.builds)
		}
	}
}

func TestEveryOpenTaskIsBuiltOnceHoweverThePlanIsEdited(t *testing.T) {
	for name, format := range layouts {
		for seed := range uint64(planSeeds) {
			t.Run(fmt.Sprint(name, seed), func(t *testing.T) {
				a := &author{world: newLocalWorld(t), layout: format, dir: t.TempDir(), byTitle: map[string]*chore{}}
				a.random = rand.New(rand.NewPCG(seed, uint64(len(name))))
				for range 2 {
					a.nextFeature()
					a.save(true)
					for range 7 {
						a.build(a.random.IntN(2))
						if a.random.IntN(5) == 0 {
							equal(t, "moving the file", os.Remove(a.path()), nil)
							a.folder++
						}
						reworded := map[*chore]bool{}
						for range 1 + a.random.IntN(3) {
							a.edit(reworded)
						}
						a.save(false)
					}
					a.buildTheRest()
				}
				if 2*a.refusals > a.imports {
					t.Errorf("%d of %d imports were refused", a.refusals, a.imports)
				}
			})
		}
	}
}

const planSeeds = 2

func writePlan(t *testing.T, path, content string) {
	t.Helper()
	equal(t, "making the folder", os.MkdirAll(filepath.Dir(path), 0o700), nil)
	equal(t, "writing the plan", os.WriteFile(path, []byte(content), 0o600), nil)
}

func (w *world) importFile(path string, req verbs.ImportRequest) outcome[*verbs.ImportResult] {
	opened := try(os.Open(path)).ok(w.t)
	defer opened.Close()
	file := try(plan.Detect.Read(path, opened)).ok(w.t)
	req.Drafts, req.Plan = file.Drafts, file.Source
	return try(verbs.ImportFile(w.t.Context(), w.lead, req))
}

func (w *world) ready() []lease.WorkItem {
	ready := engine.ListRequest{Statuses: []lease.Status{lease.Ready}}
	return try(verbs.List.Call(w.t.Context(), w.lead, ready)).ok(w.t).WorkItems
}
