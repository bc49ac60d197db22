package plan

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"acop/internal/strict"
	"acop/internal/text"
	"acop/lease"
)

const nullTag = "!!null"

// scalar returns the text as it was typed, so that 1.10 and 007 stay what they are.
func scalar(field string, node *yaml.Node) (string, error) {
	switch {
	case node.Kind != yaml.ScalarNode:
		return "", strict.Invalid(node.Line, field, "must be text, not a list or a map").
			Hint("put quotes around text that has a colon, or that starts with [ or {")
	case node.Tag == nullTag:
		return "", nil
	case len(node.Value) > lease.MaxRecordBytes:
		return "", recordTooBig(node.Line, field)
	}
	return strings.TrimSpace(node.Value), nil
}

func checked(field string, node *yaml.Node, check func(field, value string) error) (string, error) {
	value, err := scalar(field, node)
	if err != nil {
		return "", err
	}
	return value, atLine(node.Line, check(field, value))
}

func name(field string, node *yaml.Node) (string, error) {
	value, err := scalar(field, node)
	if err == nil && value == "" {
		return "", strict.Invalid(node.Line, field, "must not be empty")
	}
	return value, err
}

func enum[T ~string](field string, node *yaml.Node, allowed []T) (T, error) {
	value, err := scalar(field, node)
	if err != nil {
		return "", err
	}
	if lower := T(strings.ToLower(value)); slices.Contains(allowed, lower) {
		return lower, nil
	}
	return "", atLine(node.Line, lease.OneOf(field, T(text.Shorten(value, 100)), allowed))
}

func yesOrNo(field string, node *yaml.Node) (bool, error) {
	value, err := scalar(field, node)
	if err != nil {
		return false, err
	}
	yes, err := strconv.ParseBool(value)
	if err != nil {
		return false, strict.Invalid(node.Line, field, "%q is not true or false", value)
	}
	return yes, nil
}

func score(field string, node *yaml.Node) (float64, error) {
	value, err := scalar(field, node)
	if err != nil {
		return 0, err
	}
	if number, err := strconv.ParseFloat(value, 64); err == nil && number >= 0 && number <= 1 {
		return number, nil
	}
	return 0, strict.Invalid(node.Line, field, "%q is not a number between 0 and 1, such as 0.8",
		text.Shorten(value, 100))
}

func ownedPath(field string, node *yaml.Node) (string, error) {
	if err := strict.CheckOnePath(field, node); err != nil {
		return "", err
	}
	return checked(field, node, lease.CheckPath)
}

func requirement(field string, node *yaml.Node) (lease.Requirement, error) {
	if node.Kind != yaml.MappingNode {
		id, err := checked(field, node, lease.CheckID)
		return lease.NewRequirement(id), err
	}
	pairs, err := strict.Pairs(node)
	if err != nil {
		return lease.Requirement{}, err
	}
	known := []string{"id", "kind", "summary"}
	var values [3]string
	for _, pair := range pairs {
		switch at, path := slices.Index(known, requirementKey(pair.Key)), field+"."+pair.Key; {
		case at < 0:
			err = strict.Invalid(pair.Line, path, "%s", strict.Unknown(pair.Key, known))
		case values[at] != "" && !pair.Merged:
			err = strict.Invalid(pair.Line, path, "is given twice")
		case values[at] == "":
			values[at], err = scalar(path, pair.Value)
		}
		if err != nil {
			return lease.Requirement{}, err
		}
	}
	r := lease.NewRequirement(values[0])
	r.Kind, r.Summary = cmp.Or(values[1], r.Kind), cmp.Or(values[2], r.Summary)
	return r, atLine(node.Line, lease.CheckID(field+".id", r.ID))
}

func requirementKey(key string) string {
	if field := canonical(key); field != "title" {
		return field
	}
	return "id"
}

// elements lets a single value stand for a list of one.
func elements(node *yaml.Node) []*yaml.Node {
	switch {
	case node.Kind == yaml.SequenceNode:
		return node.Content
	case node.Tag == nullTag:
		return nil
	}
	return []*yaml.Node{node}
}

// list never returns a nil list: an empty one clears the stored value.
func list[T any](field string, node *yaml.Node, read func(field string, node *yaml.Node) (T, error)) ([]T, error) {
	return readEach(field, strict.Entries(node), read)
}

func readEach[T any](
	field string, nodes []*yaml.Node, read func(field string, node *yaml.Node) (T, error),
) ([]T, error) {
	values := make([]T, len(nodes))
	for i, element := range nodes {
		var err error
		values[i], err = read(field, strict.Resolve(element))
		if err != nil {
			return nil, err
		}
	}
	return values, nil
}
