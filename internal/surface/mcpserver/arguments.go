package mcpserver

import (
	"bytes"
	"encoding/json"

	"github.com/go-json-experiment/json/jsontext"

	"acop/internal/strict"
)

// unquote replaces an object's values that are JSON text, such as "[\"a\"]" or "60", with what they say, where the
// type of that name is one that they fit. Models often send arguments so. All else is left for the decoder to judge.
func unquote(object []byte, typeOf func(name string) string) []byte {
	tokens := strict.Tokens(object)
	if first, err := tokens.ReadToken(); err != nil || first.Kind() != '{' {
		return object
	}
	var out []byte
	copied := 0
	for tokens.PeekKind() == '"' {
		name, err := tokens.ReadToken()
		if err != nil {
			return object
		}
		wanted := typeOf(name.String())
		value, err := tokens.ReadValue()
		if err != nil {
			return object
		}
		var inner string
		if value.Kind() == '"' && json.Unmarshal(value, &inner) == nil && fits(jsontext.Value(inner), wanted) {
			end := int(tokens.InputOffset())
			out = append(append(out, object[copied:end-len(value)]...), bytes.TrimSpace([]byte(inner))...)
			copied = end
		}
	}
	return append(out, object[copied:]...)
}

func fits(value jsontext.Value, schemaType string) bool {
	kind := value.Kind()
	switch schemaType {
	case "array":
		return kind == '[' && value.IsValid()
	case "object":
		return kind == '{' && value.IsValid()
	case "integer", "number":
		return kind == '0' && value.IsValid()
	case "boolean":
		return (kind == 't' || kind == 'f') && value.IsValid()
	}
	return false
}
