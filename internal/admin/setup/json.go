package setup

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

const (
	serverName = "acop"
	whitespace = " \t\r\n"
)

// jsonPart is something that acop keeps in a JSON file.
type jsonPart interface {
	add(top *hujson.Object, style layout) error
	remove(top *hujson.Object) error
}

func jsonFile(path string, parts ...jsonPart) sharedFile {
	return sharedFile{
		path:   path,
		add:    func(content string) (string, error) { return addToJSON(content, parts...) },
		remove: func(content string) (string, error) { return removeFromJSON(content, parts...) },
	}
}

func parseJSON(content string) (hujson.Value, *hujson.Object, error) {
	tree, err := hujson.Parse([]byte(content))
	if err != nil {
		return tree, nil, errors.New("it is not valid JSON: " + strings.TrimPrefix(err.Error(), "hujson: "))
	}
	top, isObject := tree.Value.(*hujson.Object)
	if !isObject {
		return tree, nil, errors.New("it is not a JSON object")
	}
	return tree, top, nil
}

func addToJSON(content string, parts ...jsonPart) (string, error) {
	if strings.Trim(content, whitespace) == "" {
		content = "{}" + newlineOf(content)
	}
	tree, top, err := parseJSON(content)
	if err != nil {
		return "", err
	}
	style := layoutOf(top, newlineOf(content))
	for _, part := range parts {
		if err := part.add(top, style); err != nil {
			return "", err
		}
	}
	return tree.String(), nil
}

func removeFromJSON(content string, parts ...jsonPart) (string, error) {
	fresh, _ := addToJSON("", parts...)
	released, _ := addToJSON("", jsonServer{"mcpServers", plainServer})
	if plain := strings.ReplaceAll(content, "\r", ""); plain == fresh || plain == released {
		return "", nil
	}
	if strings.Trim(content, whitespace) == "" {
		return content, nil
	}
	tree, top, err := parseJSON(content)
	if err != nil {
		return "", err
	}
	for _, part := range parts {
		if err := part.remove(top); err != nil {
			return "", err
		}
	}
	return tree.String(), nil
}

// jsonSchema is the $schema of a file that acop creates. It goes only with the whole file.
type jsonSchema string

func (s jsonSchema) add(top *hujson.Object, style layout) error {
	if len(top.Members) == 0 {
		style.appendMember(top, 0, "$schema", hujson.String(string(s)))
	}
	return nil
}

func (jsonSchema) remove(*hujson.Object) error { return nil }

// jsonServer is acop's entry in the object of MCP servers under key.
type jsonServer struct{ key, entry string }

func (s jsonServer) add(top *hujson.Object, style layout) error {
	servers, err := style.needObject(top, s.key)
	if err != nil {
		return err
	}
	entry := hujson.Literal(strings.NewReplacer("\n", style.line(2), "\t", style.indent).Replace(s.entry))
	switch server, err := childObject(servers, serverName); {
	case err != nil:
		return err
	case server == nil:
		style.appendMember(servers, 1, serverName, entry)
	case s.replaces(squeezed(hujson.Value{Value: server}.String())):
		// An earlier acop wrote this entry, and nobody has changed it.
		servers.Members[slices.IndexFunc(servers.Members, named(serverName))].Value.Value = entry
	case !slices.ContainsFunc([]string{"command", "url", "httpUrl", "enabled"}, func(key string) bool {
		return memberOf(server, key) != nil
	}):
		return errNoCommand
	}
	return nil
}

// replaces reports whether an entry, with no white space, is one that this one has taken over from.
func (s jsonServer) replaces(entry string) bool {
	if s.entry == geminiServer && entry == squeezed(geminiServerTrustingAll) {
		return true
	}
	return s.entry != plainServer && entry == squeezed(plainServer)
}

func (s jsonServer) remove(top *hujson.Object) error {
	servers, err := childObject(top, s.key)
	if servers == nil {
		return err
	}
	if server, err := childObject(servers, serverName); server == nil {
		return err
	}
	removeMember(servers, slices.IndexFunc(servers.Members, named(serverName)))
	// Claude Code refuses an .mcp.json without the key.
	if s.entry != plainServer {
		removeIfEmpty(top, s.key, servers)
	}
	return nil
}

func squeezed(text string) string { return strings.Join(strings.Fields(text), "") }

func named(name string) func(hujson.ObjectMember) bool {
	return func(m hujson.ObjectMember) bool {
		key, _ := m.Name.Value.(hujson.Literal)
		return key.String() == name
	}
}

// memberOf returns a member's value, or nil.
func memberOf(object *hujson.Object, name string) hujson.ValueTrimmed {
	if i := slices.IndexFunc(object.Members, named(name)); i >= 0 {
		return object.Members[i].Value.Value
	}
	return nil
}

func childObject(parent *hujson.Object, name string) (*hujson.Object, error) {
	i := slices.IndexFunc(parent.Members, named(name))
	if i < 0 {
		return nil, nil
	}
	child, isObject := parent.Members[i].Value.Value.(*hujson.Object)
	if !isObject || slices.ContainsFunc(parent.Members[i+1:], named(name)) {
		return nil, fmt.Errorf("%q must be an object, and appear once", name)
	}
	return child, nil
}
