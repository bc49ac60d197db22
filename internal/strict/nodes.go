package strict

import (
	"bytes"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"acop/internal/lazy"
	"acop/lease"
)

// The YAML parser builds a tree of some 200 bytes for each value, so it gets only so much at once.
const (
	maxPieceBytes = 16 << 20
	// MaxValues bounds the values that are held as a tree.
	MaxValues = 500_000
)

// Parser reads a YAML file whole or in pieces, and carries anchors from each piece to the next.
type Parser struct {
	anchors map[string]anchor
	// used holds the nodes that an alias referred to, before another took their anchor's name.
	used map[*yaml.Node]bool
	// aliasRoom is how many more bytes aliases may stand for.
	aliasRoom int
	// anchored counts the values that anchors keep in memory.
	anchored int
}

// anchor is a named value with its expanded size, which is zero until the value ends.
type anchor struct {
	node *yaml.Node
	size int
	// used is set once an alias refers to it.
	used bool
}

// NewParser returns a parser whose aliases may stand for aliasBytes of text in all.
func NewParser(aliasBytes int) *Parser {
	return &Parser{anchors: map[string]anchor{}, used: map[*yaml.Node]bool{}, aliasRoom: aliasBytes}
}

// TooLarge refuses the part of a file that starts at line.
func TooLarge(line int, format string, args ...any) *lease.Error {
	err := Invalid(line, "", format, args...)
	err.Code = lease.CodeLimit
	return err
}

// CheckPiece refuses YAML that is too much to parse at once.
// Every value needs one of the marks, or shares it with its key.
func CheckPiece(text []byte, line int) error {
	const hint = `shorten it; a long plan needs each item to start a line, as in "- Fix the parser"`
	if len(text) > maxPieceBytes {
		return TooLarge(line, "one YAML value takes at most %d MiB", maxPieceBytes>>20).Hint(hint)
	}
	marks := 0
	for _, mark := range []string{"\n", "-\r", "- ", "-\t", ",", ":", "?", "[", "{", "#"} {
		marks += bytes.Count(text, []byte(mark))
	}
	if marks > MaxValues {
		return TooLarge(line, "one YAML value takes at most %d lines and punctuation marks", MaxValues).Hint(hint)
	}
	return nil
}

// Parse returns the root of each document that is not empty, in text that starts at line. Any text but the first must
// start with ---. The trees are safe to walk through their aliases: they have no cycles, and a bounded size.
func (p *Parser) Parse(text []byte, line int) ([]*yaml.Node, error) {
	shift, skip := line-1, 0
	if names := p.namedIn(text); len(names) > 0 {
		// The parser must have seen an anchor. These stand in until check links each alias to the real one.
		text, shift, skip = append([]byte("[&"+strings.Join(names, " 0, &")+" 0]\n"), text...), shift-1, 1
	}
	input := bytes.NewReader(text)
	roots, err := parse(input)
	if err != nil {
		slip := explainYAML(text[:len(text)-input.Len()], err)
		slip.Details.Line += shift
		return nil, slip
	}
	source := splitLines(text)
	for _, root := range roots[skip:] {
		source.inspect(root)
		if _, err := p.check(root, "", shift, false); err != nil {
			return nil, err
		}
	}
	return roots[skip:], nil
}

// Used reports whether an alias has referred to the node so far.
func (p *Parser) Used(node *yaml.Node) bool {
	latest := p.anchors[node.Anchor]
	return p.used[node] || (latest.node == node && latest.used)
}

var standardTags = strings.Fields(
	"!!str !!int !!float !!bool !!null !!seq !!map !!merge !!timestamp !!binary !!set !!omap !!pairs")

var aliasName = lazy.Regexp(`\*[\w-]+`)

// namedIn returns the anchors of earlier pieces that text may refer to.
func (p *Parser) namedIn(text []byte) []string {
	names := map[string]bool{}
	for len(p.anchors) > 0 {
		at := aliasName().FindIndex(text)
		if at == nil {
			break
		}
		if name := string(text[at[0]+1 : at[1]]); p.anchors[name].node != nil {
			names[name] = true
		}
		text = text[at[1]:]
	}
	return slices.Collect(maps.Keys(names))
}

func parse(input io.Reader) ([]*yaml.Node, error) {
	var roots []*yaml.Node
	for documents := yaml.NewDecoder(input); ; {
		var document yaml.Node
		if err := documents.Decode(&document); errors.Is(err, io.EOF) {
			return roots, nil
		} else if err != nil {
			return nil, err
		}
		if root := document.Content[0]; root.Tag != "!!null" || root.Value != "" || root.Anchor != "" {
			roots = append(roots, root)
		}
	}
}

// check moves a tree down by shift lines, links its aliases, and returns its expanded size.
func (p *Parser) check(node *yaml.Node, field string, shift int, anchored bool) (int, error) {
	const nodeBytes = 8
	node.Line += shift
	if node.Anchor != "" {
		if earlier := p.anchors[node.Anchor]; earlier.used {
			p.used[earlier.node] = true
		}
		p.anchors[node.Anchor], anchored = anchor{node: node}, true
	}
	if anchored {
		p.anchored++
		if p.anchored > MaxValues {
			return 0, TooLarge(node.Line, "anchors hold at most %d values", MaxValues).
				Hint("remove the anchors (&) that no alias uses")
		}
	}
	if node.Kind == yaml.AliasNode {
		target := p.anchors[node.Value]
		node.Alias = target.node
		if target.size == 0 {
			return 0, Invalid(node.Line, field, "the alias *%s is inside the value that it stands for", node.Value)
		}
		target.used = true
		p.anchors[node.Value] = target
		p.aliasRoom -= target.size
		if p.aliasRoom < 0 {
			err := Invalid(node.Line, field, "the aliases up to *%s expand to far more text than the file holds",
				node.Value)
			err.Code = lease.CodeLimit
			return 0, err.Hint("use fewer aliases, or split the file")
		}
		return target.size, nil
	}
	// YAML would drop the first word of "!important fix" without a sound.
	if node.Style&yaml.TaggedStyle != 0 && !slices.Contains(standardTags, node.Tag) {
		return 0, Invalid(node.Line, field, "YAML reads %q as a tag", node.Tag).
			Hint("put quotes around text that starts with !")
	}
	if node.Style == 0 && spacedByNoBreak(node.Value) {
		return 0, noBreakSpace(node.Line, field)
	}
	total := nodeBytes + len(node.Value)
	for i, child := range node.Content {
		if node.Kind == yaml.MappingNode {
			field = node.Content[i&^1].Value
		}
		size, err := p.check(child, field, shift, anchored)
		if err != nil {
			return 0, err
		}
		total += size
	}
	if p.anchors[node.Anchor].node == node {
		p.anchors[node.Anchor] = anchor{node: node, size: total}
	}
	return total, nil
}

// Resolve returns the node that an alias stands for, and any other node as it is.
func Resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// Pair is a key of a YAML map, with the key's line and its value.
type Pair struct {
	Key   string
	Line  int
	Value *yaml.Node
	// Merged marks a pair that came in through a << key.
	Merged bool
}

// Pairs returns a map's own pairs, repeats included, and then those that its
// merge keys add.
func Pairs(mapping *yaml.Node) ([]Pair, error) {
	pairs := make([]Pair, 0, len(mapping.Content)/2)
	var sources []*yaml.Node
	for i := 0; i+1 < len(mapping.Content); i += 2 {
		line, key, value := mapping.Content[i].Line, Resolve(mapping.Content[i]), Resolve(mapping.Content[i+1])
		switch {
		case key.Kind != yaml.ScalarNode:
			return nil, Invalid(line, "", "a key must be text").Hint("put quotes around text that starts with { or [")
		case key.Tag != "!!merge":
			if value.Tag == "!!null" && value.LineComment == "" {
				// The parser gives the comment after an empty value to its key.
				value.LineComment = key.LineComment
			}
			pairs = append(pairs, Pair{Key: key.Value, Line: line, Value: value})
		case value.Kind == yaml.SequenceNode:
			sources = append(sources, value.Content...)
		default:
			sources = append(sources, mapping.Content[i+1])
		}
	}
	if len(sources) == 0 {
		return pairs, nil
	}
	return merge(pairs, sources)
}

func merge(pairs []Pair, sources []*yaml.Node) ([]Pair, error) {
	taken := map[string]bool{}
	for _, pair := range pairs {
		taken[pair.Key] = true
	}
	for _, source := range sources {
		if Resolve(source).Kind != yaml.MappingNode {
			return nil, Invalid(source.Line, "<<", "must be a map, or a list of maps")
		}
		offered, err := Pairs(Resolve(source))
		if err != nil {
			return nil, err
		}
		for _, pair := range offered {
			if !taken[pair.Key] {
				taken[pair.Key], pair.Merged = true, true
				pairs = append(pairs, pair)
			}
		}
	}
	return pairs, nil
}
