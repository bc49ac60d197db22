package goal_test

import (
	"fmt"
	"math/bits"
	"math/rand/v2"
	"strings"
	"testing"

	"acop/internal/goal"
	"acop/internal/plan"
	"acop/lease"
)

func request() *goal.Request {
	var landed lease.Draft
	landed.WorkItem = lease.WorkItem{ID: "old", Title: "Old work"}
	return &goal.Request{
		Goal: "Add limits", Checks: []string{"unit"}, Earlier: []goal.Task{{Draft: landed, Status: lease.Consumed}},
		OnBoard: func(id string) bool { return id == "old" || id == "other" },
	}
}

func TestAdoptRefusesWhatIsNotAPlannersToSay(t *testing.T) {
	for answer, want := range map[string]string{
		"- {title: A, branch: live}":                     "branch",
		"- {title: A, for: ann}":                         "for a person",
		"- {title: A, lane: fast}":                       "lane",
		"- {title: A, paths: ./.acop.yaml}":              ".acop.yaml",
		"- {title: A, parent: other}":                    "parent",
		"- {title: A, after: unknown}":                   "no item of this plan",
		"- {title: A, requires: luck}":                   "no check",
		"- {title: A, labels: goal-0123456789}":          "another goal",
		"- {id: old, title: Something else}":             "never be built",
		"- [x] Done already\n- [ ] Not yet":              "marked as done",
		"- {title: A, after: B}\n- {title: B, after: A}": "cycle",
		"items: []": "items",
	} {
		if _, err := request().Adopt(answer); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: want an error with %q, and got %v", answer, want, err)
		}
	}
}

func TestAnAdoptedPlanReadsBackAsItWas(t *testing.T) {
	adopted, err := request().Adopt(`
- id: old
- id: other
  title: "[ui] Fix: #12, & more"
  paths: ["*.go", "a,b/{c,d}"]
  after: [old]
  requires: unit
  summary: "  indented\n` + "```yaml\\n- x\\n```" + `\n---\nDone when: it works"
`)
	if err != nil {
		t.Fatal(err)
	}
	read, err := plan.Read("plan.yaml", strings.NewReader(adopted.Text))
	if err != nil || len(read) != 2 {
		t.Fatalf("%v\n%s", err, adopted.Text)
	}
	for i, want := range adopted.Drafts {
		if fmt.Sprint(read[i].WorkItem, read[i].After, read[i].Requirements) !=
			fmt.Sprint(want.WorkItem, want.After, want.Requirements) {
			t.Errorf("want %+v, and got %+v", want, read[i])
		}
	}
	if read[0].WorkItem.Title != "Old work" || read[1].WorkItem.ID == "other" {
		t.Errorf("the earlier item must stay, and the unrelated one be left alone:\n%s", adopted.Text)
	}
}

// The oracle tries every subset of the items.
func TestShapeOfRandomPlans(t *testing.T) {
	const size = 8
	dice := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		drafts, below := make([]lease.Draft, size), make([]uint, size)
		for i := range drafts {
			drafts[i].WorkItem.ID = fmt.Sprint(i)
			for j := range i {
				if dice.IntN(4) == 0 {
					drafts[i].After, below[i] = append(drafts[i].After, fmt.Sprint(j)), below[i]|below[j]|1<<j
				}
			}
		}
		width, length := 0, 0
		for subset := range uint(1 << size) {
			n, ordered := bits.OnesCount(subset), 0
			for i := range size {
				if subset&(1<<i) != 0 {
					ordered += bits.OnesCount(below[i] & subset)
				}
			}
			if ordered == 0 {
				width = max(width, n)
			}
			if ordered == n*(n-1)/2 {
				length = max(length, n)
			}
		}
		shape, err := goal.Measure(drafts, nil)
		if err != nil || shape.Width != width || len(shape.CriticalPath) != length {
			t.Fatalf("%b: want width %d and length %d, and got %+v, %v", below, width, length, shape, err)
		}
	}
}
