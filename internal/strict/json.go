// Package strict decodes JSON and YAML into structs, and refuses whatever the
// struct does not describe.
//
// Start with [JSON] or [YAML]. Both go by json tags: a field with neither
// omitempty nor omitzero is required, embedded structs are flattened, and a
// json.RawMessage takes anything. A refusal is a *lease.Error that gives the
// field's path and line; [InFile] adds the file's name.
package strict

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"reflect"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"acop/lease"
)

// JSON decodes one JSON value into the pointer into. Fields that data omits keep their values.
func JSON(data []byte, into any) error { return decode(data, into, false) }

// Partial is like [JSON], but any field may be missing or null.
func Partial(data []byte, into any) error { return decode(data, into, true) }

// explain words the library's error without Go's type names.
func explain(data []byte, err error) error {
	if ours, ok := errors.AsType[*lease.Error](err); ok {
		return ours
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok &&
		jsontext.Value(data[:syntax.ByteOffset]).IsValid() {
		return Invalid(lineAt(data, int(syntax.ByteOffset)), "", "there is more text after the end of the JSON value")
	}
	misfit, ok := errors.AsType[*json.SemanticError](err)
	if !ok || errors.Is(err, io.EOF) {
		return SyntaxError(data, err)
	}
	line, field := lineAt(data, int(misfit.ByteOffset)), fieldPath(misfit.JSONPointer)
	switch {
	case errors.Is(err, json.ErrUnknownName):
		var known []string
		for _, f := range fieldsOf(misfit.GoType) {
			known = append(known, f.name)
		}
		return Invalid(line, field, "%s", Unknown(misfit.JSONPointer.LastToken(), known))
	case errors.Is(err, strconv.ErrRange):
		return Invalid(line, field, "%.60s is out of range", misfit.JSONValue)
	case misfit.Err != nil:
		return Invalid(line, field, "%v", misfit.Err)
	}
	return wrongKind(line, field, misfit.GoType, misfit.JSONKind)
}

func wrongKind(line int, field string, t reflect.Type, found jsontext.Kind) error {
	wanted := map[reflect.Kind]string{
		reflect.String: "a string", reflect.Bool: "true or false", reflect.Slice: "a list", reflect.Struct: "an object",
		reflect.Map: "an object",
	}
	given := map[jsontext.Kind]string{'"': "a string", '0': "a number", '[': "a list", '{': "an object"}
	err := Invalid(line, field, "must be %s, not %s",
		cmp.Or(wanted[t.Kind()], "a number"), cmp.Or(given[found], found.String()))
	if t.Kind() == reflect.String && (found == '0' || found == 't' || found == 'f') {
		return err.Hint("put the value in quotes")
	}
	return err
}

// Tokens returns a tokenizer that reads data in place. It lets repeated keys
// through, so that the caller can refuse them by name.
func Tokens(data []byte) *jsontext.Decoder {
	return jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true))
}

// SyntaxError explains an error that came from the [Tokens] of data.
func SyntaxError(data []byte, err error) *lease.Error {
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	if !ok || errors.Is(err, io.ErrUnexpectedEOF) {
		return Invalid(lineAt(data, len(bytes.TrimRight(data, " \t\r\n"))), "",
			"not valid JSON: the text ends too soon")
	}
	line, field := lineAt(data, int(syntax.ByteOffset)), fieldPath(syntax.JSONPointer)
	if errors.Is(err, jsontext.ErrDuplicateName) {
		return Invalid(line, field, "is given twice")
	}
	return Invalid(line, field, "not valid JSON: %v", syntax.Err)
}

// LineOf returns the line of a field, such as work_item.owned_paths[1], in
// JSON text. It returns 1 when the field is not there.
func LineOf(data []byte, field string) int {
	for tokens := Tokens(data); ; {
		if _, err := tokens.ReadToken(); err != nil {
			return 1
		}
		if fieldPath(tokens.StackPointer()) == field {
			return lineAt(data, int(tokens.InputOffset()))
		}
	}
}

func fieldPath(pointer jsontext.Pointer) string {
	var path strings.Builder
	for step := range pointer.Tokens() {
		if _, err := strconv.ParseUint(step, 10, 32); err == nil {
			path.WriteString("[" + step + "]")
		} else {
			path.WriteString("." + step)
		}
	}
	return strings.TrimPrefix(path.String(), ".")
}
