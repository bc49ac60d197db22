package strict

import (
	"strings"
	"unicode"

	"gopkg.in/yaml.v3"

	"acop/internal/text"
)

// sourceLines is the text of a piece. It shows what the parser dropped from a value without quotes.
type sourceLines []string

func splitLines(piece []byte) sourceLines {
	return strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(piece)), "\n")
}

// inspect walks the block collections of a tree whose lines have not been shifted yet. It marks a value that starts
// with a lone ! as tagged, and records the lines of a folded one for [Lines].
func (s sourceLines) inspect(node *yaml.Node) {
	if node.Style&yaml.FlowStyle != 0 {
		return
	}
	for _, child := range node.Content {
		s.inspect(child)
	}
	if node.Kind != yaml.ScalarNode || node.Style != 0 || node.Anchor != "" || node.Value == "" || node.Line > len(s) {
		return
	}
	line := s[node.Line-1]
	if strings.Contains(line, node.Value) && !strings.Contains(line, "! ") {
		return
	}
	runes := []rune(line)
	line = string(runes[min(node.Column-1, len(runes)):])
	if strings.HasPrefix(line, "! ") {
		node.Style, node.Tag = yaml.TaggedStyle, "!"
		return
	}
	var parts []*yaml.Node
	for rest, at := node.Value, node.Line; rest != ""; at++ {
		part := strings.TrimSpace(line)
		if !strings.HasPrefix(rest, part) || at >= len(s) {
			part = rest
		} else {
			line = s[at]
		}
		rest = strings.TrimSpace(rest[len(part):])
		if part != "" {
			parts = append(parts, &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: part, Line: at})
		}
	}
	if len(parts) > 1 {
		node.Content = parts
	}
}

// Lines returns the lines that YAML folded into a value without quotes, or nil if there was only one.
func Lines(node *yaml.Node) []*yaml.Node {
	if node.Kind != yaml.ScalarNode {
		return nil
	}
	return node.Content
}

// Entries returns the entries of a list as people type one. A single value is a list of one, and outside quotes a
// line break or a comma separates entries. A comma inside brackets, as in *.{c,h}, does not.
func Entries(node *yaml.Node) []*yaml.Node {
	node = Resolve(node)
	var entries []*yaml.Node
	switch {
	case node.Kind == yaml.SequenceNode:
		for _, element := range node.Content {
			if resolved := Resolve(element); resolved.Kind == yaml.ScalarNode && resolved.Tag != "!!null" {
				entries = append(entries, Entries(resolved)...)
			} else {
				entries = append(entries, element)
			}
		}
	case node.Tag == "!!null":
	case node.Kind != yaml.ScalarNode || node.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0:
		entries = append(entries, node)
	case Lines(node) != nil:
		for _, line := range Lines(node) {
			entries = append(entries, Entries(line)...)
		}
	case node.Style == 0 && !strings.ContainsAny(node.Value, ",\n") && !strings.HasPrefix(node.Value, "- "):
		entries = append(entries, node)
	default:
		for _, value := range Separate(node.Value) {
			entries = append(entries, &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: value, Line: node.Line})
		}
	}
	return entries
}

// Separate cuts text at line breaks, and at commas outside brackets. It drops the dash before an entry.
func Separate(value string) []string {
	var parts []string
	start, depth := 0, 0
	for i, r := range value + "\n" {
		switch {
		case strings.ContainsRune("([{<", r):
			depth++
		case strings.ContainsRune(")]}>", r):
			depth = max(depth-1, 0)
		case r == '\n' || (r == ',' && depth == 0):
			if part := strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(value[start:i]), "- ")); part != "" {
				parts = append(parts, part)
			}
			start, depth = i+1, 0
		}
	}
	return parts
}

// CheckOnePath refuses an entry that looks like several paths. Read as one, it would match none of them.
func CheckOnePath(field string, node *yaml.Node) error {
	words := Separate(node.Value)
	if node.Style == 0 {
		words = strings.FieldsFunc(node.Value, func(r rune) bool { return r == ';' || unicode.IsSpace(r) })
	}
	paths := 0
	for _, word := range words {
		if strings.ContainsAny(word, "/.*") {
			paths++
		}
	}
	if paths < 2 {
		return nil
	}
	return Invalid(node.Line, field, "%q looks like several paths", text.Shorten(node.Value, 100)).
		Hint("write a list, as in [api/, docs/]; " +
			"put one path that has a space in quotes, and write ? for a comma in it")
}

// checkOneCommand refuses lines that YAML would join, when the next could as well be a command of its own.
func checkOneCommand(field string, node *yaml.Node) error {
	lines := Lines(node)
	for i := 1; i < len(lines); i++ {
		before, line := lines[i-1].Value, lines[i].Value
		continues := strings.ContainsAny(before[len(before)-1:], "&|;") || strings.ContainsAny(line[:1], `-&|;<>"'$`)
		if !continues || strings.HasPrefix(line, "- ") {
			return Invalid(lines[i].Line, field, "YAML joins %q to the line before it", text.Shorten(line, 100)).
				Hint("join separate commands with &&, or start one long value with >-")
		}
	}
	return nil
}
