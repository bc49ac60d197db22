package setup

import (
	"bytes"
	"errors"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// layout is how a JSON file breaks and indents lines; it is zero for a file of one line.
// Members are added and removed here because hujson's Patch leaves layout to
// Format, which would rewrite the whole file.
type layout struct{ newline, indent string }

func layoutOf(top *hujson.Object, newline string) layout {
	if len(top.Members) == 0 {
		return layout{newline, "  "}
	}
	lead := string(top.Members[0].Name.BeforeExtra)
	i := strings.LastIndex(lead, "\n")
	if i < 0 {
		return layout{}
	}
	line := lead[i+1:]
	return layout{newline, strings.TrimSuffix(line, strings.TrimLeft(line, whitespace))}
}

func (l layout) line(depth int) string { return l.newline + strings.Repeat(l.indent, depth) }

// appendMember keeps a trailing comma if there is one, and a last comment beside what it describes.
func (l layout) appendMember(object *hujson.Object, depth int, name string, value hujson.ValueTrimmed) {
	comments := bytes.TrimRight(object.AfterExtra, whitespace)
	closing, lead := object.AfterExtra[len(comments):], l.line(depth+1)
	if lead == "" && len(comments) > 0 {
		lead = string(closing)
	}
	member := hujson.ObjectMember{
		Name:  hujson.Value{BeforeExtra: hujson.Extra(string(comments) + lead), Value: hujson.String(name)},
		Value: hujson.Value{BeforeExtra: hujson.Extra(" "), Value: value},
	}
	if n := len(object.Members); n == 0 && len(closing) == 0 {
		closing = hujson.Extra(l.line(depth))
	} else if n > 0 && object.Members[n-1].Value.AfterExtra != nil {
		member.Value.AfterExtra = hujson.Extra{}
	}
	object.Members, object.AfterExtra = append(object.Members, member), closing
}

// removeMember keeps the comments around the member.
func removeMember(object *hujson.Object, i int) {
	gone := object.Members[i]
	object.Members = slices.Delete(object.Members, i, i+1)
	next := &object.AfterExtra
	if i < len(object.Members) {
		next = &object.Members[i].Name.BeforeExtra
	}
	kept := bytes.TrimRight(gone.Name.BeforeExtra, whitespace)
	// A line comment must keep a newline, or it would swallow what follows.
	if len(kept) > 0 && !bytes.HasPrefix(bytes.TrimLeft(*next, " \t\r"), []byte("\n")) {
		kept = gone.Name.BeforeExtra
	}
	*next = slices.Concat(kept, []byte(*next))
	switch {
	case len(object.Members) == 0 && len(bytes.Trim(*next, whitespace)) == 0:
		*next = nil
	case i == len(object.Members) && i > 0:
		// To hujson, a last value's AfterExtra that is not nil means a trailing comma.
		last := &object.Members[i-1].Value
		if gone.Value.AfterExtra == nil {
			*next, last.AfterExtra = slices.Concat(last.AfterExtra, *next), nil
		} else if last.AfterExtra == nil {
			last.AfterExtra = hujson.Extra{}
		}
	}
}

// needObject returns the object under a key of the top level, which it adds if need be.
func (l layout) needObject(top *hujson.Object, name string) (*hujson.Object, error) {
	child, err := childObject(top, name)
	if child == nil && err == nil {
		child = &hujson.Object{}
		l.appendMember(top, 0, name, child)
	}
	return child, err
}

// needList returns a list in the top level's object parentName, which it adds if need be.
func (l layout) needList(parent *hujson.Object, parentName, name string) (*hujson.Array, error) {
	if memberOf(parent, name) == nil {
		l.appendMember(parent, 1, name, &hujson.Array{})
	}
	list, isList := memberOf(parent, name).(*hujson.Array)
	if !isList {
		return nil, errors.New(parentName + "." + name + " must be a list")
	}
	return list, nil
}

// removeIfEmpty removes the member name, whose value is child, if that holds not even a comment.
func removeIfEmpty(parent *hujson.Object, name string, child *hujson.Object) {
	if len(child.Members) == 0 && len(child.AfterExtra) == 0 {
		removeMember(parent, slices.IndexFunc(parent.Members, named(name)))
	}
}

// asMembers lets edit treat a list's elements as members without names.
func asMembers(list *hujson.Array, edit func(*hujson.Object)) {
	object := &hujson.Object{AfterExtra: list.AfterExtra}
	for _, element := range list.Elements {
		object.Members = append(object.Members, hujson.ObjectMember{
			Name: hujson.Value{BeforeExtra: element.BeforeExtra}, Value: element,
		})
	}
	edit(object)
	list.Elements, list.AfterExtra = nil, object.AfterExtra
	for _, member := range object.Members {
		member.Value.BeforeExtra = member.Name.BeforeExtra
		list.Elements = append(list.Elements, member.Value)
	}
}
