package board

import (
	"bytes"
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// withUnknown encodes a record along with the fields of its stored version that this program does not know.
func withUnknown(record any, stored []byte) ([]byte, error) {
	understood := reflect.New(reflect.TypeOf(record)).Interface()
	if err := json.Unmarshal(stored, understood); err != nil {
		return nil, err
	}
	var values [3]hujson.Value
	for i, source := range []any{record, json.RawMessage(stored), understood} {
		data, err := Encode(source)
		if err != nil {
			return nil, err
		}
		values[i], err = hujson.Parse(data)
		if err != nil {
			return nil, err
		}
		values[i].Minimize()
	}
	carry(values[0], values[1], values[2])
	return Encode(json.RawMessage(values[0].Pack()))
}

// carry copies to next the fields of stored that decoding drops. understood is stored after decoding.
func carry(next, stored, understood hujson.Value) {
	carryElements(elements(next), elements(stored), elements(understood))
	object, isObject := next.Value.(*hujson.Object)
	if !isObject {
		return
	}
	written, known := byName(next), byName(understood)
	for _, member := range members(stored) {
		name := folded(nameOf(member))
		switch is, was := written[name], known[name]; {
		case is.Value != nil:
			carry(is, member.Value, was)
		case was.Value == nil:
			object.Members = append(object.Members, member)
		case name == folded("acop"):
			// This object is left out when it has no known fact, which does not end the others.
			rest := hujson.Value{Value: &hujson.Object{}}
			carry(rest, member.Value, was)
			if len(members(rest)) > 0 {
				object.Members = append(object.Members, hujson.ObjectMember{Name: member.Name, Value: rest})
			}
		}
	}
}

// carryElements pairs the elements that are unchanged, and then those with the same first field, which is
// a record's ID.
func carryElements(next, stored, understood []hujson.Value) {
	id := func(element hujson.Value) string {
		if fields := members(element); len(fields) > 0 {
			return fields[0].Value.String()
		}
		return ""
	}
	next, taken := slices.Clone(next), map[int]bool{}
	for _, key := range []func(hujson.Value) string{hujson.Value.String, id} {
		free := map[string][]int{}
		for i, element := range understood[:min(len(understood), len(stored))] {
			if k := key(element); !taken[i] {
				free[k] = append(free[k], i)
			}
		}
		next = slices.DeleteFunc(next, func(element hujson.Value) bool {
			k := key(element)
			if len(free[k]) == 0 {
				return false
			}
			i := free[k][0]
			free[k], taken[i] = free[k][1:], true
			carry(element, stored[i], understood[i])
			return true
		})
	}
}

// storedVersion returns the content that a write to path succeeds: the file's own or, for a claim that
// ends, the active one's.
func (v *View) storedVersion(path string) ([]byte, error) {
	data, err := v.Read(path)
	if rest, ends := strings.CutPrefix(path, EndedDir+"/"); ends && data == nil && err == nil &&
		len(rest) > len("x/y/") {
		return v.Read(ActiveDir + "/" + rest[:len("x/")] + rest[len("x/y/"):])
	}
	return data, err
}

// CheckCarried refuses a record, just decoded from path, whose unknown fields are not those that it had
// in an earlier view.
func (v *View) CheckCarried(earlier *View, path string, record any) error {
	if v.Format() < 2 || !v.files.sawUnknown.Load() && !strings.HasPrefix(path, EndedDir) {
		return nil
	}
	var encoded [2][]byte
	for i, view := range []*View{earlier, v} {
		stored, err := view.storedVersion(path)
		if err != nil {
			return err
		}
		if stored != nil && decodeStrictly(stored, reflect.New(reflect.TypeOf(record)).Interface()) == nil {
			stored = nil
		}
		encoded[i], err = encodeOver(record, stored)
		if err != nil {
			return Damaged(path, err)
		}
	}
	if !bytes.Equal(encoded[0], encoded[1]) {
		return errors.New("only a lead adds, changes or removes a field that acop does not know")
	}
	return nil
}

func encodeOver(record any, stored []byte) ([]byte, error) {
	if stored == nil {
		return Encode(record)
	}
	return withUnknown(record, stored)
}

func members(value hujson.Value) []hujson.ObjectMember {
	if object, ok := value.Value.(*hujson.Object); ok {
		return object.Members
	}
	return nil
}

func elements(value hujson.Value) []hujson.Value {
	if array, ok := value.Value.(*hujson.Array); ok {
		return array.Elements
	}
	return nil
}

func nameOf(member hujson.ObjectMember) string { return member.Name.Value.(hujson.Literal).String() }

// folded makes names equal that the decoder takes for the same, so that no carried field can override a known one.
func folded(name string) string { return strings.ToUpper(strings.ToLower(name)) }

func byName(value hujson.Value) map[string]hujson.Value {
	fields := map[string]hujson.Value{}
	for _, member := range members(value) {
		fields[folded(nameOf(member))] = member.Value
	}
	return fields
}
