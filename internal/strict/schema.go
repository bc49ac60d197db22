package strict

import (
	"bytes"
	jsonv1 "encoding/json"
	"errors"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"acop/internal/text"
)

// schemaRules adds what the protocol's JSON Schemas say and the library does not:
// required fields, no nulls, 60.0 as an integer, and times in lower case.
type schemaRules struct {
	options json.Options
	data    []byte
	partial bool
	// given points to each field that has been decoded in the objects now open.
	given []any
	// checked is set while a struct is handed back to the library, which offers it again.
	checked bool
}

// The library caches what it learns about types in the options, so they are reused.
var rulesPool = sync.Pool{New: func() any {
	r := &schemaRules{}
	r.options = json.JoinOptions(json.RejectUnknownMembers(true),
		json.WithUnmarshalers(json.UnmarshalFromFunc(r.apply)))
	return r
}}

func decode(data []byte, into any, partial bool) error {
	r := rulesPool.Get().(*schemaRules)
	r.data, r.partial = data, partial
	if err := json.Unmarshal(data, into, r.options); err != nil {
		return explain(data, err)
	}
	clear(r.given[:cap(r.given)])
	r.data, r.given = nil, r.given[:0]
	rulesPool.Put(r)
	return nil
}

// apply sees each value before the library does, and leaves it to the library with ErrUnsupported.
func (r *schemaRules) apply(tokens *jsontext.Decoder, into any) error {
	if r.checked {
		r.checked = false
		return errors.ErrUnsupported
	}
	if within, _ := tokens.StackIndex(tokens.StackDepth()); within == '{' && !r.partial {
		r.given = append(r.given, into)
	}
	v, kind := reflect.ValueOf(into).Elem(), tokens.PeekKind()
	switch t := v.Type(); {
	case t == reflect.TypeFor[jsonv1.RawMessage](), kind == 'n' && r.partial:
	case t == reflect.TypeFor[time.Time](), kind == 'n', kind == '0' && v.CanInt():
		return r.scalar(tokens, v)
	case kind == '{' && t.Kind() == reflect.Struct && !r.partial:
		return r.object(tokens, v)
	}
	return errors.ErrUnsupported
}

func (r *schemaRules) scalar(tokens *jsontext.Decoder, v reflect.Value) error {
	raw, err := tokens.ReadValue()
	if err != nil {
		return err
	}
	place := func() (int, string) {
		return lineAt(r.data, int(tokens.InputOffset())), fieldPath(tokens.StackPointer())
	}
	t, problem := v.Type(), ""
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch {
	case t == reflect.TypeFor[time.Time]():
		if raw.Kind() == '"' && v.Addr().Interface().(*time.Time).UnmarshalJSON(bytes.ToUpper(raw)) == nil {
			return nil
		}
		problem = `is not a time like "2026-01-31T09:00:00Z"`
	case raw.Kind() == 'n':
		line, field := place()
		return wrongKind(line, field, t, 'n')
	default:
		problem = setInteger(v, string(raw))
		if problem == "" {
			return nil
		}
	}
	line, field := place()
	return Invalid(line, field, "%s %s", text.Shorten(text.Line(string(raw)), 60), problem)
}

func setInteger(v reflect.Value, literal string) (problem string) {
	n, err := strconv.ParseInt(literal, 10, 64)
	// A float holds a whole number exactly below 2^53.
	if number, _ := strconv.ParseFloat(literal, 64); number != math.Trunc(number) {
		return "is not a whole number"
	} else if math.Abs(number) < 1<<53 {
		n, err = int64(number), nil
	}
	if err != nil || v.OverflowInt(n) {
		return "is out of range"
	}
	v.SetInt(n)
	return ""
}

func (r *schemaRules) object(tokens *jsontext.Decoder, v reflect.Value) error {
	start, outer := int(tokens.InputOffset()), len(r.given)
	r.checked = true
	if err := json.UnmarshalDecode(tokens, v.Addr().Interface()); err != nil {
		return err
	}
	for _, f := range fieldsOf(v.Type()) {
		if f.required && !slices.Contains(r.given[outer:], v.FieldByIndex(f.index).Addr().Interface()) {
			start += bytes.IndexByte(r.data[start:], '{')
			return Invalid(lineAt(r.data, start), fieldPath(tokens.StackPointer().AppendToken(f.name)), "is required")
		}
	}
	r.given = r.given[:outer]
	return nil
}

type field struct {
	name     string
	index    []int
	required bool
}

// knownFields maps a reflect.Type to its []field, and fills on first use.
var knownFields sync.Map

// fieldsOf returns the keys that a struct's json tags name. As in Go, an outer field hides an embedded one.
func fieldsOf(t reflect.Type) []field {
	if known, ok := knownFields.Load(t); ok {
		return known.([]field)
	}
	var fields []field
	for member := range t.Fields() {
		name, options, _ := strings.Cut(member.Tag.Get("json"), ",")
		inner, isPointer := member.Type, member.Type.Kind() == reflect.Pointer
		if isPointer {
			inner = inner.Elem()
		}
		switch {
		case name != "" && name != "-":
			fields = slices.DeleteFunc(fields, func(f field) bool { return f.name == name })
			fields = append(fields, field{name, member.Index, !strings.Contains(options, "omit")})
		case name == "" && (member.Anonymous || options == "embed"):
			for _, f := range fieldsOf(inner) {
				if !slices.ContainsFunc(fields, func(outer field) bool { return outer.name == f.name }) {
					fields = append(fields, field{
						f.name, slices.Concat(member.Index, f.index), f.required && !isPointer,
					})
				}
			}
		}
	}
	knownFields.Store(t, fields)
	return fields
}
