package plan

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"acop/internal/lazy"
	"acop/internal/set"
)

const (
	numberPattern = `(?:T-?\d+[a-z]?(?:\.\d+)*|\d+(?:\.\d+)*[a-z]?)\b`
	rangePattern  = `(` + numberPattern + `)(?:\s*(?:[-–—]|\.\.+|through|to)\s*(` + numberPattern + `))?`
	listPattern   = `((?:(?:tasks?\s+)?` + rangePattern + `(?:[\s,&+/]|and\b)*)+)`
)

var (
	numberRange = lazy.Regexp(`(?i)` + rangePattern)
	// waitsFor finds "depends on T012, T013" and "_Dependencies: 1.1_".
	waitsFor = lazy.Regexp(
		`(?i)(?:^|[^\pL])(depends(?: on)?|depend on|dependenc(?:y|ies)|deps|blocked by|prerequisites?|after|requires)` +
			`([\s:*]+)` + listPattern)
	// relation splits "T008 blocks T009" and "Tests (T004-T007) before implementation (T008-T014)".
	relation = lazy.Regexp(`(?i)\b(?:(blocks?|before)|depends? on|blocked by|requires?|after)\b|(→|->)`)
	aside    = lazy.Regexp(`\(\pL[^()]*\)`)
	negation = lazy.Regexp(`(?i)\b(no|not|never|parallel|independent\w*)\b|n't`)
	denial   = lazy.Regexp(`(?i)(?:\b(?:no|not|never|no longer)|n['’]t)[\s*]*$`)
	// annotation is a line of details that describes no work.
	annotation = lazy.Regexp(`(?i)^[-*_\s]*(requirements?|validates|depends on|dependencies|blocked by)[*_]*:`)
)

// ordering works out what each task of a checklist waits for.
type ordering struct {
	*checklist
	prefix string
	// numbered has the positions of the tasks with each number, and stated what the text says each task waits for.
	numbered map[string][]int
	stated   map[*task][]*task
	entries  int
}

// order fills in each task's after.
// Only work waits and is waited for, so the order holds on a board that has no epics too.
func (c *checklist) order(prefix string) error {
	o := ordering{checklist: c, prefix: prefix, numbered: map[string][]int{}, stated: map[*task][]*task{}}
	for i, t := range c.tasks {
		if t.number != "" {
			o.numbered[strings.ToUpper(t.number)] = append(o.numbered[strings.ToUpper(t.number)], i)
		}
	}
	for _, t := range c.tasks {
		o.readOwnText(t)
	}
	for _, line := range c.statements {
		for clause := range strings.SplitSeq(strings.ReplaceAll(line, ". ", ";"), ";") {
			o.readStatement(clause)
		}
	}
	o.chain()
	if o.full() {
		return tooManyEntries(0, maxEntries(0))
	}
	return nil
}

func (o *ordering) full() bool { return o.entries > maxEntries(0) }

// named returns the tasks that a text names by number or range, and the numbers that no task has.
// Unless plain is set it takes only numbers such as T001, since "after 3 retries" names no task.
func (o *ordering) named(s string, plain bool) (tasks []*task, unknown []string) {
	for _, m := range numberRange().FindAllStringSubmatch(strings.ToUpper(s), -1) {
		first, last := o.numbered[m[1]], o.numbered[m[2]]
		switch {
		case o.full() || !plain && m[1][0] != 'T':
		case first == nil:
			unknown = append(unknown, m[1])
		case last != nil && first[0] < last[0]:
			tasks = append(tasks, o.tasks[first[0]:last[0]+1]...)
			o.entries += last[0] - first[0]
		default:
			for _, i := range first {
				tasks = append(tasks, o.tasks[i])
			}
			o.entries += len(first)
		}
	}
	return tasks, unknown
}

func (o *ordering) readOwnText(t *task) {
	// An underscore of emphasis would hide the end of a number.
	own := strings.NewReplacer("_", " ", "`", "").Replace(t.title + "\n" + withoutCode(t.details()))
	o.wait([]*task{t}, t.waits)
	for line := range strings.Lines(own) {
		if !strings.ContainsAny(line, "0123456789") {
			continue
		}
		for _, at := range waitsFor().FindAllStringSubmatchIndex(line, -1) {
			verb, gap, list := strings.ToLower(line[at[2]:at[3]]), line[at[4]:at[5]], line[at[6]:at[7]]
			if denial().MatchString(line[max(0, at[2]-len(" no longer ")):at[2]]) {
				continue
			}
			plain := verb != "after" && verb != "requires" || strings.Contains(gap, ":") ||
				strings.HasPrefix(strings.ToLower(list), "task")
			on, unknown := o.named(list, plain)
			if t.isHeading && verb == "after" && !strings.Contains(gap, ":") {
				// In a long text this tells what will happen, as in "it goes after Task 5".
				on, unknown = slices.DeleteFunc(on, func(other *task) bool { return other.line > t.line }), nil
			}
			o.wait([]*task{t}, on)
			for _, number := range unknown {
				t.after = append(t.after, o.prefix+number)
			}
		}
	}
}

func withoutCode(s string) string {
	var prose strings.Builder
	for i, piece := range strings.Split(s, "```") {
		if i%2 == 0 {
			prose.WriteString(piece)
		}
	}
	return prose.String()
}

// readStatement takes a clause of the section on dependencies.
func (o *ordering) readStatement(clause string) {
	clause = aside().ReplaceAllStringFunc(clause, func(words string) string {
		if relation().MatchString(words) || negation().MatchString(words) {
			return ""
		}
		return words
	})
	verbs, sides := relation().FindAllStringSubmatch(clause, -1), relation().Split(clause, -1)
	if negation().MatchString(clause) || len(sides) != len(verbs)+1 {
		return
	}
	for i, verb := range verbs {
		earlier, _ := o.named(sides[i], false)
		later, _ := o.named(sides[i+1], false)
		if verb[1] == "" && verb[2] == "" {
			earlier, later = later, earlier
		}
		// Ranges that overlap sum up tasks that alternate, and the file has their order.
		first := set.Of(earlier)
		if !slices.ContainsFunc(later, func(t *task) bool { return first[t] }) {
			o.wait(later, earlier)
		}
		if verb[2] == "" {
			// After any verb but an arrow, the subject of the next is unclear.
			return
		}
	}
}

func (o *ordering) wait(tasks, on []*task) {
	on = o.work(on)
	for _, t := range o.work(tasks) {
		o.entries += len(on)
		if o.full() {
			return
		}
		for _, other := range on {
			if other != t {
				o.stated[t] = append(o.stated[t], other)
			}
		}
	}
}

// work replaces each epic with the work in it.
func (o *ordering) work(tasks []*task) []*task {
	var work []*task
	for _, t := range tasks {
		if !t.isEpic() {
			work = append(work, t)
		} else {
			o.entries += len(t.children)
			if !o.full() {
				work = append(work,
					o.work(slices.DeleteFunc(slices.Clone(t.children), func(c *task) bool { return c.optional }))...)
			}
		}
	}
	return work
}

// waves returns the wave of each task that Kiro's dependency graph lists, from 1.
func (o *ordering) waves() map[*task]int {
	waves := map[*task]int{}
	for _, block := range o.graphs {
		var graph struct {
			Waves []struct{ Tasks []json.RawMessage }
		}
		if json.Unmarshal([]byte(block), &graph) != nil {
			continue
		}
		for i, wave := range graph.Waves {
			for _, number := range wave.Tasks {
				listed, _ := o.named(string(number), true)
				for _, t := range o.work(listed) {
					waves[t] = i + 1
				}
			}
		}
	}
	return waves
}

// sequence returns the work in the order of the waves, or else of the file, with each task after those
// that it is said to wait for.
func (o *ordering) sequence(waves map[*task]int) []*task {
	work := slices.DeleteFunc(slices.Clone(o.tasks), (*task).isEpic)
	rank, latest := make(map[*task]int, len(work)), 0
	for _, t := range work {
		// A task that is in no wave, such as a checkpoint, follows all that is above it.
		rank[t] = 2*latest + 1
		if waves[t] > 0 {
			rank[t], latest = 2*waves[t], max(latest, waves[t])
		}
	}
	slices.SortStableFunc(work, func(a, b *task) int { return cmp.Compare(rank[a], rank[b]) })
	sequence, seen := make([]*task, 0, len(work)), make(map[*task]bool, len(work))
	var visit func(t *task)
	visit = func(t *task) {
		if seen[t] {
			return
		}
		seen[t] = true
		if t.parent != nil && !t.parent.isEpic() {
			visit(t.parent)
		}
		for _, on := range o.stated[t] {
			visit(on)
		}
		sequence = append(sequence, t)
	}
	for _, t := range work {
		visit(t)
	}
	return sequence
}

// together reports whether a task may run beside the one before it.
func together(a, b *task, waves map[*task]int) bool {
	plain := func(t *task) bool { return t.number == "" && !t.listed }
	switch {
	case waves[a] > 0 || waves[b] > 0:
		return waves[a] == waves[b]
	case plain(a) && plain(b):
		return a.section.phase == b.section.phase
	}
	return a.parallel && b.parallel && a.section == b.section
}

// chain makes each group of tasks that may run together wait for the group before it.
func (o *ordering) chain() {
	var (
		waves         = o.waves()
		before, group []*task
		previous      *task
	)
	for _, t := range o.sequence(waves) {
		if previous != nil && !together(previous, t, waves) && len(group) > 0 {
			if !slices.ContainsFunc(group, func(t *task) bool { return !t.done() }) {
				// A ticked task waits for nothing, so the open work before it has to be named.
				group = append(group, slices.DeleteFunc(before, (*task).done)...)
			}
			before, group = group, nil
		}
		o.entries += len(before)
		if o.full() {
			return
		}
		for _, on := range before {
			if on.done() || !t.done() {
				t.after = append(t.after, on.id)
			}
		}
		for _, on := range o.stated[t] {
			t.after = append(t.after, on.id)
		}
		if p := t.parent; p != nil && !p.isEpic() && (p.done() || !t.done()) && !slices.Contains(o.stated[p], t) {
			t.after = append(t.after, p.id)
		}
		previous = t
		if !t.optional {
			group = append(group, t)
		}
	}
}
