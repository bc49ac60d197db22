package plan

import (
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"acop/internal/strict"
	"acop/internal/text"
	"acop/lease"
)

// item is a draft whose upstream items still go by the names that the plan gave them.
type item struct {
	lease.Draft
	source
	idLine   int
	anchored []*yaml.Node
}

// source is what must be known of an item's text until every item has been read.
type source struct {
	// given has a bit for each of itemFields that has a value.
	given uint32
	// inheritsAfter marks an after list that comes from the defaults.
	inheritsAfter bool
	// inheritsParent marks a parent that comes from the defaults.
	inheritsParent bool
	// afterListed marks an after that was typed as a list, and bareRequires a requires of names alone.
	afterListed, bareRequires bool
	afterField                string
	afterLines                []int
}

func fieldBit(key string) uint32 { return 1 << slices.Index(itemFields(), canonical(key)) }

func itemFields() []string {
	return []string{
		"title", "id", "summary", "kind", "priority", "score", "paths", "symbols", "after", "requires", "for", "branch",
		"repo", "lane",
		"parent", "labels", "found_in", "epic",
	}
}

// canonical returns the field that a key, or its alias, stands for.
func canonical(key string) string {
	key = plainKey(key)
	switch key {
	case "path", "symbol", "require", "label":
		return key + "s"
	case "name", "task":
		return "title"
	case "description", "desc", "details", "body":
		return "summary"
	case "type":
		return "kind"
	case "file", "files", "ownedpaths":
		return "paths"
	case "dependson", "depends", "dependencies", "deps", "blockedby", "needs":
		return "after"
	case "requirements":
		return "requires"
	case "assignee":
		return "for"
	case "tags":
		return "labels"
	case "laneid":
		return "lane"
	case "foundin":
		return "found_in"
	}
	return key
}

func (it *item) read(node *yaml.Node) (err error) {
	it.Line = node.Line
	node = strict.Resolve(node)
	switch node.Kind {
	case yaml.ScalarNode:
		err = it.set("title", node)
	case yaml.MappingNode:
		err = it.readFields(node)
	default:
		err = strict.Invalid(it.Line, "title", "an item is a title or a map, not a list").
			Hint("put quotes around a title that starts with [")
	}
	if err == nil && it.WorkItem.Title == "" && it.WorkItem.ID == "" {
		return strict.Invalid(it.Line, "title", "an item needs a title or an id").
			Hint("put quotes around a title that starts with #")
	}
	return err
}

// readDefaults checks the defaults, and returns their fields.
func readDefaults(pair strict.Pair) ([]strict.Pair, error) {
	if pair.Value.Tag == nullTag {
		return nil, nil
	}
	if pair.Value.Kind != yaml.MappingNode {
		return nil, strict.Invalid(pair.Line, pair.Key, "must be a map of item fields")
	}
	var it item
	if err := it.readFields(pair.Value); err != nil {
		return nil, err
	}
	if it.WorkItem.ID != "" || it.WorkItem.Title != "" {
		return nil, strict.Invalid(pair.Line, pair.Key, "cannot give an id or a title, since each item has its own")
	}
	return strict.Pairs(pair.Value)
}

// inherit takes from the defaults each field that the item leaves out.
func (it *item) inherit(defaults []strict.Pair) error {
	it.inheritsAfter = it.given&fieldBit("after") == 0
	it.inheritsParent = it.given&fieldBit("parent") == 0
	ownRequires := it.bareRequires
	for _, pair := range defaults {
		if bit := fieldBit(pair.Key); it.given&bit == 0 {
			it.given |= bit
			if err := it.set(pair.Key, pair.Value); err != nil {
				return err
			}
		}
	}
	// A requirement of every item is a check, whatever the items are called.
	it.bareRequires = ownRequires
	return nil
}

func (it *item) readFields(mapping *yaml.Node) error {
	pairs, err := strict.Pairs(mapping)
	if err != nil {
		return err
	}
	known := itemFields()
	given := make([]*strict.Pair, len(known))
	for i := range pairs {
		pair := &pairs[i]
		switch at := slices.Index(known, canonical(pair.Key)); {
		case at < 0:
			return unknownField(pair, i == 0)
		case given[at] != nil && !pair.Merged:
			return strict.Invalid(pair.Line, pair.Key, "is already given at line %d, as %s",
				given[at].Line, given[at].Key)
		case given[at] == nil:
			given[at] = pair
			if err := it.set(pair.Key, pair.Value); err != nil {
				return err
			}
		}
	}
	return nil
}

func unknownField(pair *strict.Pair, first bool) error {
	err := strict.Invalid(pair.Line, pair.Key, "%s", strict.Unknown(pair.Key, itemFields()))
	if first && pair.Value.Kind == yaml.ScalarNode {
		return err.Hint("if this is a title with a colon, put it in quotes: - %q",
			text.Shorten(pair.Key+": "+pair.Value.Value, 100))
	}
	if first {
		return err.Hint("if this is a title, write it as a field: - title: %q", text.Shorten(pair.Key, 100))
	}
	return err
}

func (it *item) set(field string, node *yaml.Node) (err error) {
	key := canonical(field)
	if node.Anchor != "" && (key == "title" || key == "summary") {
		it.anchored = append(it.anchored, node)
	}
	if node.Tag == nullTag {
		return checkUncut(field, node)
	}
	it.given |= fieldBit(field)
	switch w := &it.WorkItem; key {
	case "title":
		w.Title, err = title(field, node)
	case "id":
		it.idLine = node.Line
		w.ID, err = checked(field, node, lease.CheckID)
	case "summary":
		w.Summary, err = prose(field, node)
	case "kind":
		w.Kind, err = kind(field, node)
	case "priority":
		w.Priority, err = priority(field, node)
	case "score":
		it.HasScore = true
		w.Actionability, err = score(field, node)
	case "paths":
		w.Paths, err = list(field, node, ownedPath)
	case "symbols":
		w.Symbols, err = list(field, node, name)
	case "after":
		it.afterField, it.afterListed = field, node.Kind == yaml.SequenceNode
		for _, element := range elements(node) {
			it.afterLines = append(it.afterLines, element.Line)
		}
		it.After, err = readEach(field, elements(node), upstreamName)
	case "requires":
		it.bareRequires = !slices.ContainsFunc(elements(node), func(n *yaml.Node) bool {
			return strict.Resolve(n).Kind == yaml.MappingNode
		})
		it.Requirements, err = list(field, node, requirement)
	case "for":
		w.TargetAgent, err = checked(field, node, checkAgent)
	case "branch":
		w.Branch, err = scalar(field, node)
	case "repo":
		w.Repo, err = scalar(field, node)
	case "parent":
		it.Parent, err = prose(field, node)
	case "found_in":
		it.FoundIn, err = prose(field, node)
	case "epic":
		it.Epic, err = yesOrNo(field, node)
	case "labels":
		it.Labels, err = list(field, node, name)
	case "lane":
		it.Lane, err = scalar(field, node)
	}
	return err
}

func checkAgent(field, agent string) error {
	if agent == "" {
		return nil
	}
	if err := lease.CheckAgent(agent); err != nil {
		return lease.Invalid(field, "%s", strings.TrimPrefix(err.Error(), "agent: "))
	}
	return nil
}
