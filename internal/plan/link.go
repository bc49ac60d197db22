package plan

import (
	"cmp"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"acop/internal/strict"
	"acop/internal/text"
	"acop/lease"
)

// linker gathers a plan's items, names them, and turns the titles in after into IDs.
type linker struct {
	drafts  []lease.Draft
	sources []source
	// The maps hold positions in drafts. secondByTitle has the titles that repeat.
	// Titles are keyed in NFC, since an accent looks the same whether or not it is a character of its own.
	byID, byTitle, secondByTitle map[string]int
	// bytes and entries are the size of the drafts, with aliases and defaults written out.
	bytes, entries, maxEntries int
}

// newLinker makes room for count items, from a file of that size.
func newLinker(count, fileBytes int) linker {
	return linker{
		drafts: make([]lease.Draft, 0, count), sources: make([]source, 0, count), maxEntries: maxEntries(fileBytes),
		byID: make(map[string]int, count), byTitle: make(map[string]int, count), secondByTitle: map[string]int{},
	}
}

// stableID depends on the title alone, so a second import finds the same item.
// Changing it would duplicate the items of every plan that was imported before.
func stableID(title string) string {
	const slugBytes = 24
	slug := text.Slug(title, slugBytes)
	cut := len(title) > slugBytes && slug != text.Slug(title, len(title))
	lostLetters := strings.ContainsFunc(title, func(r rune) bool { return r >= utf8.RuneSelf && unicode.IsLetter(r) })
	// Many titles may share a partial slug, and only the digest tells them apart.
	if slug == "" || cut || lostLetters {
		return cmp.Or(slug, "w") + "-" + text.Digest(title, 10)
	}
	return slug + "-" + text.Digest(title, 4)
}

func (l *linker) add(it *item) error {
	w, at := &it.WorkItem, len(l.drafts)
	if at == lease.MaxImportItems {
		return tooManyItems(it.Line)
	}
	named := w.ID != ""
	if !named {
		w.ID = stableID(w.Title)
	}
	if first, taken := l.byID[w.ID]; taken && named {
		return strict.Invalid(it.idLine, "id", "%q is already defined at line %d", w.ID, l.drafts[first].Line)
	} else if taken {
		return strict.Invalid(it.Line, "title", "%q gives the same ID as the item at line %d",
			text.Shorten(w.Title, 100), l.drafts[first].Line).
			Hint("give one of them an id, or another title")
	}
	l.byID[w.ID] = at
	title := norm.NFC.String(w.Title)
	if _, taken := l.byTitle[title]; taken {
		l.secondByTitle[title] = at
	} else {
		l.byTitle[title] = at
	}
	l.drafts, l.sources = append(l.drafts, lease.Draft{}), append(l.sources, source{})
	return l.put(at, it)
}

// put replaces a draft, and holds the plan to its limits.
// Defaults count once for each item, since that is how they are stored.
func (l *linker) put(at int, it *item) error {
	size, old := textBytes(&it.Draft), &l.drafts[at]
	l.bytes += size - textBytes(old)
	l.entries += listEntries(&it.Draft) - listEntries(old)
	l.drafts[at], l.sources[at] = it.Draft, it.source
	switch {
	case size > lease.MaxRecordBytes:
		return recordTooBig(it.Line, "items")
	case l.bytes > lease.MaxImportBytes:
		return tooManyBytes(it.Line)
	case l.entries > l.maxEntries:
		return tooManyEntries(it.Line, l.maxEntries)
	}
	return nil
}

func (l *linker) link() ([]lease.Draft, error) {
	for i := range l.drafts {
		draft, source := &l.drafts[i], l.sources[i]
		if err := l.place(draft, source); err != nil {
			return nil, atLine(draft.Line, err)
		}
		if draft.After == nil {
			continue
		}
		ids := make([]string, 0, len(draft.After))
		for j, entry := range draft.After {
			for _, name := range l.names(entry, source.afterListed) {
				id, err := l.resolve(source.afterField, name)
				if err != nil {
					return nil, atLine(source.afterLines[j], err)
				}
				// "Everything comes after the setup" does not mean the setup itself.
				if !source.inheritsAfter || id != draft.WorkItem.ID {
					ids = append(ids, id)
				}
			}
		}
		draft.After = ids
	}
	for i := range l.drafts {
		if l.sources[i].bareRequires {
			if err := l.checkRequirements(&l.drafts[i]); err != nil {
				return nil, err
			}
		}
	}
	return l.drafts, nil
}

func (l *linker) defines(name string) bool {
	if _, isID := l.byID[name]; isID {
		return true
	}
	_, isTitle := l.byTitle[norm.NFC.String(name)]
	return isTitle
}

// place turns the titles in parent and found_in into IDs.
func (l *linker) place(draft *lease.Draft, source source) (err error) {
	if draft.Parent != "" {
		draft.Parent, err = l.resolve("parent", draft.Parent)
		if err != nil {
			return err
		}
	}
	if source.inheritsParent && draft.Parent == draft.WorkItem.ID {
		draft.Parent = ""
	}
	if draft.FoundIn != "" {
		draft.FoundIn, err = l.resolve("found_in", draft.FoundIn)
	}
	return err
}

func (l *linker) resolve(field, name string) (string, error) {
	if _, isID := l.byID[name]; isID {
		return name, nil
	}
	title := norm.NFC.String(name)
	first, isTitle := l.byTitle[title]
	if !isTitle {
		return name, lease.CheckID(field, name)
	}
	if second, repeats := l.secondByTitle[title]; repeats {
		a, b := &l.drafts[first], &l.drafts[second]
		return "", lease.Invalid(field, "%q is the title of the items at lines %d and %d",
			text.Shorten(name, 100), a.Line, b.Line).
			Hint("name the item by its ID: %s or %s", a.WorkItem.ID, b.WorkItem.ID)
	}
	return l.drafts[first].WorkItem.ID, nil
}
