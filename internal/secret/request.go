package secret

import (
	"reflect"
	"strings"
)

// Strings in the fields of these names are always text. In others, a single word is taken for an identifier.
const textFields = "Summary Details Reason Title Description Question Answer Notes Output Progress ProgressSummary " +
	"Justification Message Failure Cause Risk Mitigations SuggestedResolution ValidationFocus Subject Hint Labels"

// exactFields are compared with what other machines have, so they must not depend on this one's secrets.
const exactFields = "Keys Key PublicKey Command Paths Path Files"

// RedactRequest returns a request with all its text masked, and leaves the original as it is.
// It calls learn before it masks anything, and not at all for a request without text.
func RedactRequest(request any, learn func()) any {
	masked, _ := RedactAndWarn(request, learn)
	return masked
}

// RedactAndWarn is [RedactRequest], with a warning for the caller if it has masked anything.
func RedactAndWarn(request any, learn func()) (_ any, warnings []string) {
	if request == nil {
		return nil, nil
	}
	r := &redactor{learn: learn}
	masked, changed := r.redact(reflect.ValueOf(request), "")
	if changed {
		warnings = []string{"some of the text looks like a secret, so the board has " + mask +
			" in its place; if it is none, say it in other words"}
	}
	return masked.Interface(), warnings
}

type redactor struct {
	learn  func()
	values []string
}

func (r *redactor) text(text, field string) string {
	if text == "" || (!strings.ContainsAny(text, " \n=:") && !among(field, textFields)) || among(field, exactFields) {
		return text
	}
	if r.learn != nil {
		r.learn()
		r.learn, r.values = nil, knownValues()
	}
	return cover(text, find(text, r.values), 0)
}

// redact copies only what it changes, since a plan may be large.
func (r *redactor) redact(v reflect.Value, field string) (masked reflect.Value, changed bool) {
	switch v.Kind() {
	case reflect.String:
		if text := r.text(v.String(), field); text != v.String() {
			return reflect.ValueOf(text).Convert(v.Type()), true
		}
	case reflect.Pointer, reflect.Interface:
		return r.redactTarget(v, field)
	case reflect.Struct:
		return r.redactFields(v)
	case reflect.Slice:
		return r.redactElements(v, field)
	case reflect.Map:
		return r.redactEntries(v, field)
	default:
	}
	return v, false
}

func (r *redactor) redactTarget(v reflect.Value, field string) (reflect.Value, bool) {
	if v.IsNil() {
		return v, false
	}
	target, changed := r.redact(v.Elem(), field)
	switch {
	case !changed:
		return v, false
	case v.Kind() == reflect.Interface:
		return target, true
	}
	return copyOf(target).Addr(), true
}

func copyOf(v reflect.Value) reflect.Value {
	copied := reflect.New(v.Type()).Elem()
	copied.Set(v)
	return copied
}

func (r *redactor) redactFields(v reflect.Value) (_ reflect.Value, copied bool) {
	for i := range v.NumField() {
		if !v.Field(i).CanInterface() || v.Field(i).IsZero() {
			continue
		}
		masked, changed := r.redact(v.Field(i), v.Type().Field(i).Name)
		if !changed {
			continue
		}
		if !copied {
			v, copied = copyOf(v), true
		}
		v.Field(i).Set(masked)
	}
	return v, copied
}

func (r *redactor) redactElements(v reflect.Value, field string) (_ reflect.Value, copied bool) {
	if v.Type().Elem().Kind() == reflect.Uint8 {
		return v, false
	}
	for i := range v.Len() {
		masked, changed := r.redact(v.Index(i), field)
		if !changed {
			continue
		}
		if !copied {
			v, copied = reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v), true
		}
		v.Index(i).Set(masked)
	}
	return v, copied
}

func (r *redactor) redactEntries(v reflect.Value, field string) (_ reflect.Value, anyChanged bool) {
	entries := reflect.MakeMapWithSize(v.Type(), v.Len())
	for key, value := range v.Seq2() {
		masked, changed := r.redact(value, field)
		entries.SetMapIndex(key, masked)
		anyChanged = anyChanged || changed
	}
	return entries, anyChanged
}
