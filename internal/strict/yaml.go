package strict

import (
	"math"
	"reflect"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"gopkg.in/yaml.v3"

	"acop/lease"
)

// YAML decodes one YAML document by the rules of [JSON]. An empty file is an empty map,
// and a list of strings is read by [Entries].
func YAML(data []byte, into any) error {
	if len(data) > lease.MaxRecordBytes {
		return TooLarge(0, "is larger than 1 MiB, the limit for such a file").Hint("shorten it")
	}
	data, err := Text(data)
	if err != nil {
		return err
	}
	data, err = transcribe(data, reflect.TypeOf(into))
	if err != nil {
		return err
	}
	return JSON(data, into)
}

func transcribe(data []byte, into reflect.Type) ([]byte, error) {
	roots, err := NewParser(4*lease.MaxRecordBytes).Parse(data, 1)
	switch {
	case err != nil:
		return nil, err
	case len(roots) == 0:
		return []byte("{}"), nil
	case len(roots) > 1:
		return nil, Invalid(roots[1].Line, "", "a second YAML document starts here; only one is allowed")
	}
	out := transcript{line: 1}
	err = out.write(roots[0], "", into)
	return out.json, err
}

// transcript is YAML written again as JSON with every value on its own line
// number, so that one decoder serves both and its errors point into the YAML.
type transcript struct {
	json []byte
	line int
}

func (t *transcript) write(node *yaml.Node, field string, into reflect.Type) error {
	t.moveTo(node.Line)
	node = Resolve(node)
	if into == reflect.TypeFor[[]string]() && node.Kind != yaml.MappingNode && node.Tag != "!!null" {
		node = &yaml.Node{Kind: yaml.SequenceNode, Content: Entries(node)}
		for _, entry := range node.Content {
			if err := CheckOnePath(field, entry); err != nil {
				return err
			}
		}
	}
	if key := shortKey(into); key != "" && node.Kind == yaml.ScalarNode && node.Tag != "!!null" {
		t.json = append(t.json, `{"`+key+`":`...)
		err := t.write(node, field, typeWithin(into, key))
		t.json = append(t.json, '}')
		return err
	}
	switch node.Kind {
	case yaml.MappingNode:
		return t.mapping(node, into)
	case yaml.SequenceNode:
		t.json = append(t.json, '[')
		for i, element := range node.Content {
			t.separate(i)
			if err := t.write(element, field, typeWithin(into, "")); err != nil {
				return err
			}
		}
		t.json = append(t.json, ']')
		return nil
	default:
		// Only text of a known type may be a command. Elsewhere a wrapped line is prose.
		if err := checkOneCommand(field, node); err != nil && into != nil {
			return err
		}
		return t.scalar(node)
	}
}

// shortKey returns the key of a struct's field that is tagged short, or "". Its value alone may stand for the struct.
func shortKey(t reflect.Type) string {
	if t == nil || t.Kind() != reflect.Struct {
		return ""
	}
	for _, f := range fieldsOf(t) {
		if t.FieldByIndex(f.index).Tag.Get("short") != "" {
			return f.name
		}
	}
	return ""
}

// typeWithin returns the type of an element, or of the field with that key. It is nil if there is none.
func typeWithin(outer reflect.Type, key string) reflect.Type {
	switch {
	case outer == nil:
	case outer.Kind() == reflect.Pointer:
		return typeWithin(outer.Elem(), key)
	case outer.Kind() == reflect.Slice || outer.Kind() == reflect.Map:
		return outer.Elem()
	case outer.Kind() == reflect.Struct:
		for _, f := range reflect.VisibleFields(outer) {
			if name, _, _ := strings.Cut(f.Tag.Get("json"), ","); name == key {
				return f.Type
			}
		}
	}
	return nil
}

func (t *transcript) mapping(node *yaml.Node, into reflect.Type) error {
	pairs, err := Pairs(node)
	if err != nil {
		return err
	}
	t.json = append(t.json, '{')
	for i, pair := range pairs {
		t.separate(i)
		t.moveTo(pair.Line)
		t.quote(pair.Key)
		t.json = append(t.json, ':')
		if err := t.write(pair.Value, pair.Key, typeWithin(into, pair.Key)); err != nil {
			return err
		}
	}
	t.json = append(t.json, '}')
	return nil
}

func (t *transcript) scalar(node *yaml.Node) error {
	var (
		truth  bool
		whole  int64
		number float64
	)
	switch tag := node.ShortTag(); {
	case tag == "!!null":
		t.json = append(t.json, "null"...)
	case tag == "!!bool" && node.Decode(&truth) == nil:
		t.json = strconv.AppendBool(t.json, truth)
	case tag == "!!int" && node.Decode(&whole) == nil:
		t.json = strconv.AppendInt(t.json, whole, 10)
	case (tag == "!!int" || tag == "!!float") && node.Decode(&number) == nil:
		if math.IsNaN(number) || math.IsInf(number, 0) {
			return Invalid(node.Line, "", "%s is not a finite number", node.Value)
		}
		t.json = strconv.AppendFloat(t.json, number, 'g', -1, 64)
	default:
		t.quote(node.Value)
	}
	return nil
}

func (t *transcript) quote(s string) {
	// The only failure is invalid UTF-8, which the YAML parser does not let through.
	t.json, _ = jsontext.AppendQuote(t.json, s)
}

func (t *transcript) separate(position int) {
	if position > 0 {
		t.json = append(t.json, ',')
	}
}

func (t *transcript) moveTo(line int) {
	for ; t.line < line; t.line++ {
		t.json = append(t.json, '\n')
	}
}
