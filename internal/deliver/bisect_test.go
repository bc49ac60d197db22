package deliver

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// selected runs selectPassing on trees that are lists of item numbers. It returns who is blamed, and the check's runs.
func selected(size int, red func(tree string, run int) bool) (guilty []int, runs int, err error) {
	var queue []*unit
	for i := range size {
		queue = append(queue, &unit{id: fmt.Sprintf("<%d>", i)})
	}
	merge := func(from *step, units []*unit) (steps []*step, _ error) {
		for _, u := range units {
			from = from.next(u)
			from.tree += u.id
			from.head = from.tree
			steps = append(steps, from)
		}
		return steps, nil
	}
	known := map[string]string{}
	steps, err := selectPassing(&step{}, queue, merge, func(s *step, again bool) (string, error) {
		key := s.tree
		if s.suspect != nil {
			key += " for " + s.suspect.tree
		}
		if _, ok := known[key]; !ok || again {
			runs++
			known[key] = ""
			if red(s.tree, runs) {
				known[key] = "red"
			}
		}
		return known[key], nil
	})
	for i, s := range steps {
		if !s.lands() {
			guilty = append(guilty, i)
		}
	}
	return guilty, runs, err
}

func TestFiveBadOfAHundredTakeAtMost45Runs(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	cases := [][]int{{0, 1, 2, 3, 4}, {95, 96, 97, 98, 99}, {0, 1, 97, 98, 99}, {0, 25, 50, 75, 99}}
	for range 1000 {
		cases = append(cases, slices.Sorted(slices.Values(random.Perm(100)[:5])))
	}
	for _, bad := range cases {
		guilty, runs, err := selected(100, func(tree string, _ int) bool {
			return slices.ContainsFunc(bad, func(i int) bool { return strings.Contains(tree, fmt.Sprintf("<%d>", i)) })
		})
		if err != nil || !slices.Equal(guilty, bad) || runs > 45 {
			t.Fatalf("with %v bad: blamed %v in %d runs, %v", bad, guilty, runs, err)
		}
	}
}

func TestWhoIsBlamed(t *testing.T) {
	if guilty, runs, err := selected(
		8,
		func(string, int) bool { return false },
	); guilty != nil || runs != 1 ||
		err != nil {
		t.Errorf("all good: %v in %d runs, %v", guilty, runs, err)
	}
	if guilty, _, err := selected(8, func(_ string, run int) bool { return run == 1 }); guilty != nil || err != nil {
		t.Errorf("one flaky run: %v, %v", guilty, err)
	}
	together := func(tree string, _ int) bool { return strings.Contains(tree, "<2>") && strings.Contains(tree, "<5>") }
	if guilty, _, err := selected(8, together); !slices.Equal(guilty, []int{5}) || err != nil {
		t.Errorf("two that clash: %v, %v", guilty, err)
	}
	// The sixth run is the first after <1> was found guilty.
	outage := func(tree string, run int) bool { return run > 5 || strings.Contains(tree, "<1>") }
	if guilty, _, err := selected(8, outage); !slices.Equal(guilty, []int{1}) || err == nil {
		t.Errorf("an outage in the middle of a batch: %v, %v", guilty, err)
	}
	guilty, _, err := selected(8, func(string, int) bool { return true })
	if _, red := errors.AsType[*redBranch](err); guilty != nil || !red {
		t.Errorf("a red branch: %v, %v", guilty, err)
	}
}
