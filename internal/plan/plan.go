package plan

import (
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"acop/internal/strict"
	"acop/lease"
)

const emptyPlanHint = `write one item on each line, as in "- Fix the parser"`

// reader takes a plan a part at a time, so that no tree of the whole file is ever held.
type reader struct {
	linker
	section
	hasRoot bool
	// manifestLine is where a root has only a name and the like, as a package.json may.
	manifestLine int
	// anchored holds the titles and summaries that start with an anchor.
	anchored []*yaml.Node
}

// section is one YAML document or JSON value of a plan. Its defaults reach no further.
type section struct {
	// first is the position of its first draft.
	first    int
	defaults []strict.Pair
	keys     map[string]bool
}

func (r *reader) readItems(nodes ...*yaml.Node) error {
	for _, node := range nodes {
		var it item
		if err := it.read(node); err != nil {
			return err
		}
		r.anchored = append(r.anchored, it.anchored...)
		if err := r.add(&it); err != nil {
			return err
		}
	}
	return nil
}

// endSection applies the defaults, which may have come after the items.
func (r *reader) endSection() error {
	for i := r.first; i < len(r.drafts) && len(r.defaults) > 0; i++ {
		it := item{Draft: r.drafts[i], source: r.sources[i]}
		if err := it.inherit(r.defaults); err != nil {
			return err
		}
		if err := r.put(i, &it); err != nil {
			return err
		}
	}
	r.section = section{first: len(r.drafts)}
	return nil
}

func (r *reader) finish() ([]lease.Draft, error) {
	if !r.hasRoot {
		return nil, strict.Invalid(1, "", "there is nothing to import").Hint(emptyPlanHint)
	}
	if r.manifestLine > 0 && len(r.drafts) == 1 {
		return nil, strict.Invalid(r.manifestLine, "items", "is required").
			Hint("list the work under items, or give a single item a title")
	}
	if err := r.endSection(); err != nil {
		return nil, err
	}
	return r.link()
}

// readRoot takes a section, or a further part of it.
func (r *reader) readRoot(root *yaml.Node) error {
	r.hasRoot = true
	root = strict.Resolve(root)
	switch root.Kind {
	case yaml.SequenceNode:
		return r.readItems(root.Content...)
	case yaml.MappingNode:
		pairs, err := strict.Pairs(root)
		if err != nil {
			return err
		}
		has := func(field string) bool {
			return slices.ContainsFunc(pairs, func(p strict.Pair) bool { return canonical(p.Key) == field })
		}
		switch {
		case slices.ContainsFunc(pairs, func(p strict.Pair) bool { return namesItems(p.Key) }):
		case has("workitem"):
			return strict.Invalid(root.Line, "work_item", "an ACOP document must be JSON, in a file of documents only")
		case has("title") || has("id"):
			if !slices.ContainsFunc(pairs, func(p strict.Pair) bool {
				return plainKey(p.Key) == "title" || !describesPlan(p)
			}) {
				r.manifestLine = max(root.Line, 1)
			}
			return r.readItems(root)
		}
		return r.readSectionFields(root.Line, pairs)
	default:
		return strict.Invalid(root.Line, "", "a plan is a list of items, or a map with items").
			Hint(`start each item with a dash and a space, as in "- Fix the parser"`)
	}
}

func (r *reader) readSectionFields(line int, pairs []strict.Pair) error {
	if r.keys == nil {
		r.keys = map[string]bool{}
	}
	// Each part of a section has this key again.
	delete(r.keys, "items")
	for _, pair := range pairs {
		var err error
		key := plainKey(pair.Key)
		if namesItems(key) {
			key = "items"
		}
		switch {
		case r.keys[key]:
			err = strict.Invalid(pair.Line, pair.Key, "is given twice")
		case strings.HasPrefix(pair.Key, "x-"):
			// A place to define anchors, as in Compose files.
		case describesPlan(pair):
		case key == "items":
			err = r.readItems(elements(pair.Value)...)
		case key == "defaults":
			r.defaults, err = readDefaults(pair)
		default:
			err = strict.Invalid(pair.Line, pair.Key, "%s", strict.Unknown(pair.Key, []string{"items", "defaults"}))
		}
		if err != nil {
			return err
		}
		r.keys[key] = true
	}
	if !r.keys["items"] {
		return strict.Invalid(line, "items", "is required")
	}
	return nil
}
