package plan

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"acop/internal/strict"
	"acop/lease"
)

// record is the text of one JSON value, and the line on which it starts.
type record struct {
	json []byte
	line int
}

// locate turns a line within the record into a line of the file. An error
// without a line gets the line of its field.
func (r record) locate(err error) error {
	located := lease.AsError(err)
	if located.Details.Line == 0 {
		located.Details.Line = strict.LineOf(r.json, located.Details.Field)
	}
	located.Details.Line += r.line - 1
	return located
}

// export is what acop export --json prints.
type export struct {
	ProtocolVersion string          `json:"protocol_version"`
	Documents       json.RawMessage `json:"documents"`
	Stale           bool            `json:"stale,omitempty"`
	StaleAgeSeconds int64           `json:"stale_age_seconds,omitempty"`
	Warnings        []string        `json:"warnings,omitempty"`
}

func startsLikeJSON(data []byte) bool {
	data = bytes.TrimSpace(data)
	return len(data) > 0 && (data[0] == '{' || data[0] == '[')
}

// holdsDocuments reports whether the first object has a key that only a document has.
func holdsDocuments(data []byte) bool {
	for key := range firstKeys(data) {
		switch strings.ToLower(key) {
		case "protocol_version", "work_item", "work_item_id", "documents":
			return true
		case "items":
			return false
		}
	}
	return false
}

// firstKeys yields the keys of the first object, each with the offset at which
// it ends, for as long as the text is JSON.
func firstKeys(data []byte) iter.Seq2[string, int] {
	return func(yield func(string, int) bool) {
		tokens := strict.Tokens(data)
		token, err := tokens.ReadToken()
		if err == nil && token.Kind() == '[' {
			token, err = tokens.ReadToken()
		}
		if err != nil || token.Kind() != '{' {
			return
		}
		// No item has more tokens, so a huge one is not read to its end only to be refused.
		for depth, count := tokens.StackDepth(), 0; count < 2*strict.MaxValues &&
			tokens.StackDepth() >= depth; count++ {
			_, position := tokens.StackIndex(depth)
			isKey := tokens.StackDepth() == depth && position%2 == 0
			token, err := tokens.ReadToken()
			if err != nil || isKey && token.Kind() == '"' && !yield(token.String(), int(tokens.InputOffset())) {
				return
			}
		}
	}
}

// splitter cuts JSON text into documents without decoding them.
type splitter struct {
	data    []byte
	lines   lineCounter
	records []record
}

func splitDocuments(data []byte) ([]record, error) {
	if len(bytes.TrimSpace(data)) == 0 {
		return nil, strict.Invalid(0, "", "is empty")
	}
	if _, err := countJSON(data, "documents"); lease.HasCode(err, lease.CodeLimit) {
		return nil, err
	}
	s := splitter{data: data, lines: lineCounter{data: data}}
	for tokens := strict.Tokens(data); ; {
		var err error
		if tokens.PeekKind() == '[' {
			err = s.array(tokens, 0)
		} else {
			err = s.object(tokens)
		}
		if errors.Is(err, io.EOF) {
			return s.records, nil
		} else if _, ours := errors.AsType[*lease.Error](err); ours {
			return nil, err
		} else if err != nil {
			return nil, strict.SyntaxError(data, err)
		}
	}
}

// array takes each element of the list that tokens is about to read. The
// tokenizer's text starts at base in the file.
func (s *splitter) array(tokens *jsontext.Decoder, base int) error {
	if _, err := tokens.ReadToken(); err != nil {
		return err
	}
	for tokens.PeekKind() != ']' {
		element, _, err := s.next(tokens, base)
		if err != nil {
			return err
		}
		s.records = append(s.records, element)
	}
	_, err := tokens.ReadToken()
	return err
}

// object takes a document, or the documents of an export.
func (s *splitter) object(tokens *jsontext.Decoder) error {
	object, start, err := s.next(tokens, 0)
	if err != nil {
		return err
	}
	if bytes.Contains(object.json, []byte(`"documents"`)) {
		for key, end := range firstKeys(object.json) {
			if key == "documents" {
				return s.export(object, start+end)
			}
		}
	}
	s.records = append(s.records, object)
	return nil
}

func (s *splitter) export(object record, keyEnd int) error {
	if err := unsupportedVersion(object); err != nil {
		return err
	}
	var wrapper export
	if err := strict.JSON(object.json, &wrapper); err != nil {
		return object.locate(err)
	}
	if err := lease.CheckVersion(wrapper.ProtocolVersion); err != nil {
		return object.locate(err)
	}
	if wrapper.Documents[0] != '[' {
		return object.locate(lease.Invalid("documents", "must be a list"))
	}
	return s.array(strict.Tokens(wrapper.Documents), keyEnd+bytes.IndexByte(s.data[keyEnd:], '['))
}

func (s *splitter) next(tokens *jsontext.Decoder, base int) (r record, start int, err error) {
	value, err := tokens.ReadValue()
	if err != nil {
		return record{}, 0, err
	}
	end := base + int(tokens.InputOffset())
	start = end - len(value)
	return record{json: s.data[start:end], line: s.lines.at(start)}, start, nil
}
