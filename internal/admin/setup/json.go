package setup

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

const (
	serversKey = "mcpServers"
	serverName = "acop"
	// Each tab stands for one level of the file's own indentation.
	jsonServer = "{\n\t\"type\": \"stdio\",\n\t\"command\": \"acop\",\n\t\"args\": [\"mcp\"]\n}"
	whitespace = " \t\r\n"
)

// jsonConfig is the syntax tree of an mcp.json. An object that it lacks is nil.
type jsonConfig struct {
	tree                 hujson.Value
	top, servers, server *hujson.Object
}

func parseJSON(content string) (c jsonConfig, err error) {
	if c.tree, err = hujson.Parse([]byte(content)); err != nil {
		return c, errors.New("it is not valid JSON: " + strings.TrimPrefix(err.Error(), "hujson: "))
	}
	if c.top, _ = c.tree.Value.(*hujson.Object); c.top == nil {
		return c, errors.New("it is not a JSON object")
	}
	if c.servers, err = childObject(c.top, serversKey); c.servers != nil {
		c.server, err = childObject(c.servers, serverName)
	}
	return c, err
}

func named(name string) func(hujson.ObjectMember) bool {
	return func(m hujson.ObjectMember) bool {
		key, _ := m.Name.Value.(hujson.Literal)
		return key.String() == name
	}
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

func addToJSON(content string) (string, error) {
	if strings.Trim(content, whitespace) == "" {
		content = "{}" + newlineOf(content)
	}
	c, err := parseJSON(content)
	if err != nil {
		return "", err
	}
	if c.server != nil {
		if !slices.ContainsFunc(c.server.Members, named("command")) && !slices.ContainsFunc(c.server.Members, named("url")) {
			return "", errNoCommand
		}
		return content, nil
	}
	style := layoutOf(c.top, newlineOf(content))
	if c.servers == nil {
		c.servers = &hujson.Object{}
		style.appendMember(c.top, 0, serversKey, c.servers)
	}
	server := strings.NewReplacer("\n", style.line(2), "\t", style.indent).Replace(jsonServer)
	style.appendMember(c.servers, 1, serverName, hujson.Literal(server))
	return c.tree.String(), nil
}

func removeFromJSON(content string) (string, error) {
	if fresh, _ := addToJSON(""); strings.ReplaceAll(content, "\r", "") == fresh {
		return "", nil
	}
	if strings.Trim(content, whitespace) == "" {
		return content, nil
	}
	c, err := parseJSON(content)
	if c.server == nil {
		return content, err
	}
	removeMember(c.servers, slices.IndexFunc(c.servers.Members, named(serverName)))
	return c.tree.String(), nil
}
