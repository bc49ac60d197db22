package plan

import (
	"bytes"
	"errors"
	"io"

	"github.com/go-json-experiment/json/jsontext"
	"gopkg.in/yaml.v3"

	"acop/internal/strict"
	"acop/lease"
)

// readJSONPlan reads a plan that was written as JSON. The YAML parser would
// refuse JSON Lines and escaped surrogate pairs, and is slower.
func readJSONPlan(data []byte) ([]lease.Draft, error) {
	count, err := countJSON(data, "items")
	if lease.HasCode(err, lease.CodeLimit) {
		return nil, err
	} else if err != nil {
		return readFlowPlan(data, err)
	}
	tree := jsonTree{
		tokens: strict.Tokens(data), lines: lineCounter{data: data},
		reader: reader{linker: newLinker(count, len(data))},
	}
	for {
		root, err := tree.node(0, true)
		if errors.Is(err, io.EOF) {
			return tree.finish()
		}
		if err == nil {
			err = tree.readRoot(root)
		}
		if err == nil {
			err = tree.endSection()
		}
		if err != nil {
			return nil, err
		}
	}
}

// readFlowPlan tries text that stopped being JSON as YAML, such as [one, two].
// If it is neither, a quoted string on the way shows that JSON was meant.
func readFlowPlan(data []byte, notJSON error) ([]lease.Draft, error) {
	drafts, err := readYAMLPlan(data)
	if _, notYAML := errors.AsType[unparsed](err); !notYAML {
		return drafts, err
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](notJSON); !ok ||
		bytes.ContainsRune(data[:syntax.ByteOffset], '"') {
		return nil, strict.SyntaxError(data, notJSON)
	}
	return nil, err
}

// jsonTree builds YAML nodes from JSON tokens, and hands each item to the reader as soon as it ends.
type jsonTree struct {
	reader
	tokens *jsontext.Decoder
	lines  lineCounter
}

// node reads one value. A list that holdsItems comes back empty.
func (t *jsonTree) node(depth int, holdsItems bool) (*yaml.Node, error) {
	token, err := t.tokens.ReadToken()
	if err != nil {
		return nil, err
	}
	node := &yaml.Node{Kind: yaml.ScalarNode, Line: t.lines.at(int(t.tokens.InputOffset()))}
	switch token.Kind() {
	case '{':
		node.Kind = yaml.MappingNode
		return node, t.fill(node, depth, '}', false)
	case '[':
		node.Kind = yaml.SequenceNode
		return node, t.fill(node, depth, ']', holdsItems)
	case 'n':
		node.Tag = nullTag
	default:
		node.Style, node.Value = yaml.DoubleQuotedStyle, token.String()
	}
	return node, nil
}

func (t *jsonTree) fill(parent *yaml.Node, depth int, closer jsontext.Kind, holdsItems bool) error {
	for t.tokens.PeekKind() != closer {
		count := len(parent.Content)
		child, err := t.node(depth+1,
			depth == 0 && closer == '}' && count%2 == 1 && namesItems(parent.Content[count-1].Value))
		if err != nil {
			return err
		}
		if !holdsItems {
			parent.Content = append(parent.Content, child)
			continue
		}
		if err := t.readItems(child); err != nil {
			return err
		}
	}
	_, err := t.tokens.ReadToken()
	return err
}
