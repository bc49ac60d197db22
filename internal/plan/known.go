package plan

import (
	"slices"
	"strings"
	"time"

	"acop/internal/lazy"
	"acop/lease"
)

// Known is a piece of work on the board, through all its rounds.
type Known struct {
	// ID is that of the first round, and Live that of the last, whose status is Status.
	ID, Live string
	Status   lease.Status
	// Task is as it was last imported. For an item that remembers none, it is made up from the item.
	Task       lease.Task
	Remembered bool

	next, earlier string
	// begun says that somebody has worked on it.
	begun    bool
	created  time.Time
	position int
	taken    bool
}

// Board is what an import has to know of a board: the items of [Source.OwnPlans] and [Source.Related].
type Board struct {
	// byID has every round. After [Board.join], all the rounds of one piece of work lead to the same value.
	byID map[string]*Known
	work []*Known
}

// writtenFrom ends the summary of a Markdown task that was imported before items remembered their plan.
var writtenFrom = lazy.Regexp(`^From (.+?)\.(?: Any specification .*)?$`)

// Add takes the next item, in any order.
func (b *Board) Add(item *lease.Item) {
	w := &item.WorkItem
	k := &Known{
		ID: w.ID, Live: w.ID, Status: w.Status, Remembered: item.Task != nil, created: w.CreatedAt,
		position: item.Position, next: item.SupersededBy, earlier: item.Supersedes, begun: item.FencingToken > 0,
	}
	if k.Remembered {
		k.Task = *item.Task
	} else {
		k.Task = lease.Task{Key: w.ID, Title: w.Title}
		from := writtenFrom().FindStringSubmatch(w.Summary[strings.LastIndexByte(w.Summary, '\n')+1:])
		if from != nil && strings.HasPrefix(w.ID, prefixOf(from[1])) {
			k.Task.Plan, k.Task.Key = from[1], strings.TrimPrefix(w.ID, prefixOf(from[1]))
		}
	}
	if b.byID == nil {
		b.byID = map[string]*Known{}
	}
	b.byID[w.ID] = k
	b.work = append(b.work, k)
}

// join folds later rounds into the first, and puts the work in the order in which it was created.
func (b *Board) join() {
	b.work = slices.DeleteFunc(b.work, func(k *Known) bool {
		earlier := b.byID[k.earlier]
		return earlier != nil && earlier.next == k.ID
	})
	for _, k := range b.work {
		for round := b.byID[k.next]; round != nil && round != k && round.earlier == k.Live; round = b.byID[round.next] {
			k.Live, k.Status, k.begun = round.ID, round.Status, k.begun || round.begun
			if round.Remembered {
				k.Task, k.Remembered = round.Task, true
			}
			b.byID[round.ID] = k
		}
	}
	slices.SortFunc(b.work, func(x, y *Known) int {
		if order := x.created.Compare(y.created); order != 0 {
			return order
		} else if x.position != y.position {
			return x.position - y.position
		}
		return strings.Compare(x.ID, y.ID)
	})
}

// done reports whether the work is past changing.
func (k *Known) done() bool { return k.Status.Delivered() || k.Status == lease.Completed }

// group is the items of one plan. Those that remember none are grouped by the import that created them.
type group struct {
	plan    string
	created time.Time
}

func (k *Known) group() group {
	if k.Task.Plan != "" {
		return group{plan: k.Task.Plan}
	}
	return group{created: k.created.UTC()}
}
