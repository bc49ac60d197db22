package plan

import (
	"os"
	"path/filepath"
	"slices"

	"acop/internal/set"
	"acop/internal/text"
	"acop/lease"
)

// Look records whether the file of another plan exists, and which of the drafts' titles it has too.
func (s *Source) Look(other string, drafts []lease.Draft) {
	if s.Exists == nil {
		s.Exists = map[string]bool{}
	}
	if s.Shares == nil {
		s.Shares = map[string][]string{}
	}
	path := filepath.FromSlash(other)
	if !filepath.IsAbs(path) {
		path = filepath.Join(s.root, path)
	}
	info, err := os.Stat(path)
	s.Exists[other] = !os.IsNotExist(err)
	if err != nil || !info.Mode().IsRegular() {
		return
	}
	titles, known := titlesAt(path)
	if !known {
		return
	}
	shared := []string{}
	for i := range drafts {
		if title := text.PlainTitle(drafts[i].WorkItem.Title); titles[title] {
			shared = append(shared, title)
		}
	}
	s.Shares[other] = shared
}

// titlesAt returns the plain titles of the plan in a file, if it can be read.
func titlesAt(path string) (titles set.Set[string], known bool) {
	opened, err := os.Open(path)
	if err != nil {
		return nil, false
	}
	defer opened.Close()
	file, err := Detect.Read(path, opened)
	if err != nil {
		return nil, lease.AsError(err).Details.Hint == emptyPlanHint
	}
	return set.By(file.Drafts, func(d lease.Draft) string { return text.PlainTitle(d.WorkItem.Title) }), true
}

// pairMoved finds the tasks that came here from another plan. Many plans have a task such as "Run the tests", so a
// title counts only if the other plan has lost it.
func (m *matcher) pairMoved() error {
	if m.Partial() {
		return nil
	}
	free := map[string][]*Pairing{}
	for _, p := range m.tasks {
		if title := text.PlainTitle(p.Task.Title); p.free() && title != "" {
			free[title] = append(free[title], p)
		}
	}
	if len(free) == 0 {
		return nil
	}
	items := filter(m.movable(), func(k *Known) bool { return free[text.PlainTitle(k.Task.Title)] != nil })
	if err := m.needLookAt(items); err != nil {
		return err
	}
	kept := map[string]set.Set[string]{}
	for name, titles := range m.Shares {
		kept[name] = set.Of(titles)
	}
	for _, item := range slices.Backward(items) {
		title := text.PlainTitle(item.Task.Title)
		titles, read := kept[item.Task.Plan]
		if len(free[title]) == 0 || !item.Task.Left && (!read || titles[title]) {
			continue
		}
		switch p := free[title][0]; {
		case item.begun && !p.saysTheSame(item), m.allNew():
			continue
		case p.open() && item.done():
			m.doubt(p, item)
		default:
			p.take(item)
		}
		free[title] = free[title][1:]
	}
	return nil
}

// movable returns the work of other plans, less what was cancelled or belongs to an earlier use of its file.
func (m *matcher) movable() []*Known {
	own, headings := set.Of(m.own), map[string]string{}
	for _, k := range m.board.work {
		if !k.Task.Left {
			headings[k.Task.Plan] = k.Task.Heading
		}
	}
	return filter(m.board.work, func(k *Known) bool {
		if k.taken || own[k] || k.Task.Plan == "" || k.Task.Plan == Piped || m.ofOtherGoal(k) {
			return false
		}
		heading, inUse := headings[k.Task.Plan]
		outdated := inUse && heading != k.Task.Heading && m.otherHeading(k)
		return !outdated && (!k.Status.Terminal() || k.done())
	})
}

// needLookAt asks for the files of the plans that may still have these items.
func (m *matcher) needLookAt(items []*Known) error {
	var names []string
	asked := set.Set[string]{}
	for _, k := range items {
		if _, looked := m.Exists[k.Task.Plan]; !looked && !k.Task.Left && asked.Add(k.Task.Plan) {
			names = append(names, k.Task.Plan)
		}
	}
	if len(names) == 0 {
		return nil
	}
	return m.askAbout(names...)
}

// checkReplacements is checkRewordings for tasks without a number. A task with none of the old title's words may
// still be begun work, if it has that work's text, or has alone taken its place in the file.
func (m *matcher) checkReplacements() {
	if m.Partial() {
		return
	}
	// A place is named by the work before it that is still in the file.
	goneAfter, addedAfter := map[*Known][]*Known{}, map[*Known][]*Pairing{}
	byText := map[string][]*Known{}
	var before *Known
	for _, item := range m.own {
		switch {
		case item.Task.Left:
			continue
		case item.taken:
			before = item
		default:
			goneAfter[before] = append(goneAfter[before], item)
		}
		byText[item.Task.Text] = append(byText[item.Task.Text], item)
	}
	delete(byText, "")
	delete(byText, ownText("").Text)
	places := make([]*Known, len(m.tasks))
	before = nil
	for i, p := range m.tasks {
		if places[i] = before; p.Item != nil {
			before = p.Item
		} else {
			addedAfter[before] = append(addedAfter[before], p)
		}
	}
	for i, p := range m.tasks {
		items := byText[p.Task.Text]
		if len(items) != 1 && len(addedAfter[places[i]]) == 1 {
			items = goneAfter[places[i]]
		}
		if len(items) != 1 || !p.free() || !p.open() || p.Task.Key != "" {
			continue
		}
		item := items[0]
		if !item.taken && item.Task.Key == "" && item.begun && (item.done() || item.Status.Open()) &&
			!m.otherHeading(item) {
			m.doubt(p, item)
		}
	}
}
