package setup

import (
	"bytes"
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
