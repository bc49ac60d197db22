package plan

import (
	"bytes"
	"errors"
	"io"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"acop/internal/set"
	"acop/internal/strict"
	"acop/lease"
)

// jsonList describes the start of a list of objects. They may stand alone, in arrays (one for each page of an API's
// answer), or in an array under a key of an object.
type jsonList struct {
	// key is empty unless the list is under one.
	key string
	// fields has the keys of the first objects, as plainKey gives them.
	fields set.Set[string]
}

func namesStories(key string) bool {
	return plainKey(key) == "userstories" || plainKey(key) == "stories"
}

// withoutFence takes JSON out of the code block that it fills. A block further down is an example in a Markdown plan.
func withoutFence(data []byte) []byte {
	if bytes.HasPrefix(data, []byte("```")) {
		return unfence(data)
	}
	return data
}

func peekList(data []byte) jsonList {
	const enoughTokens = 20_000
	list, tokens := jsonList{fields: set.Set[string]{}}, strict.Tokens(withoutFence(data))
	// fieldDepth is where the keys of the listed objects lie.
	fieldDepth := 0
	for range enoughTokens {
		depth := tokens.StackDepth()
		parent, position := tokens.StackIndex(depth)
		token, err := tokens.ReadToken()
		if err != nil || depth == 0 && token.Kind() != '{' && token.Kind() != '[' || list.key != "" && depth == 1 &&
			token.Kind() != '[' {
			break
		}
		if parent != '{' || position%2 != 0 || token.Kind() != '"' {
			continue
		}
		key := token.String()
		if fieldDepth == 0 {
			fieldDepth = depth
		}
		if depth == 1 && (namesItems(key) || namesStories(key) || key == "features") && key != "steps" &&
			tokens.PeekKind() == '[' {
			list, fieldDepth = jsonList{key: key, fields: set.Set[string]{}}, 3
		} else if depth == fieldDepth {
			list.fields.Add(plainKey(key))
		}
	}
	return list
}

func (l jsonList) hasAny(fields ...string) bool {
	return slices.ContainsFunc(fields, func(field string) bool { return l.fields[field] })
}

// listSplitter cuts a list into its objects without decoding them.
type listSplitter struct {
	splitter
	key string
	// beside has the values of the other keys of the object that has the list.
	beside []jsonField
}

type jsonField struct {
	key string
	record
}

func splitList(data []byte) (*listSplitter, error) {
	data = withoutFence(data)
	s := &listSplitter{splitter: splitter{data: data, lines: lineCounter{data: data}}, key: peekList(data).key}
	if len(bytes.TrimSpace(data)) == 0 {
		return nil, strict.Invalid(0, "", "is empty")
	}
	if _, err := countJSON(data, s.key); lease.HasCode(err, lease.CodeLimit) {
		return nil, err
	} else if err != nil {
		return nil, strict.SyntaxError(data, err)
	}
	for tokens := strict.Tokens(data); ; {
		if err := s.value(tokens); errors.Is(err, io.EOF) {
			return s, nil
		} else if err != nil {
			return nil, err
		}
	}
}

func (s *listSplitter) value(tokens *jsontext.Decoder) error {
	switch kind := tokens.PeekKind(); {
	case kind == '[':
		return eachMember(tokens, func(string) error { return s.value(tokens) })
	case kind == '{' && s.key != "" && tokens.StackDepth() == 0:
		return eachMember(tokens, func(key string) error {
			if key == s.key {
				return s.value(tokens)
			}
			r, _, err := s.next(tokens, 0)
			s.beside = append(s.beside, jsonField{key, r})
			return err
		})
	}
	r, _, err := s.next(tokens, 0)
	switch {
	case err != nil:
		return err
	case r.json[0] != '{':
		return strict.Invalid(r.line, "", "each entry of the list must be an object")
	case len(s.records) == lease.MaxImportItems:
		return tooManyItems(r.line)
	}
	s.records = append(s.records, r)
	return nil
}

// eachMember has read take each value of the array or object that comes next. In an array, the key is empty.
func eachMember(tokens *jsontext.Decoder, read func(key string) error) error {
	opening, err := tokens.ReadToken()
	if err != nil {
		return err
	}
	isObject := opening.Kind() == '{'
	for tokens.PeekKind() != ']' && tokens.PeekKind() != '}' {
		key := ""
		if isObject {
			token, err := tokens.ReadToken()
			if err != nil {
				return err
			}
			key = token.String()
		}
		if err := read(key); err != nil {
			return err
		}
	}
	_, err = tokens.ReadToken()
	return err
}
