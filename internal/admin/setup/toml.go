package setup

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

const tomlServer = `[mcp_servers.acop]
command = "acop"
args = ["mcp"]
`

var errInlineServers = errors.New("mcp_servers is an inline table; write each server as [mcp_servers.NAME]")

type codexServer struct{ Command, URL string }

// parseTOML returns acop's entry, or nil.
func parseTOML(content string) (*codexServer, error) {
	var config struct {
		Servers struct{ Acop *codexServer } `toml:"mcp_servers"`
	}
	err := toml.Unmarshal([]byte(content), &config)
	if located, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, column := located.Position()
		err = fmt.Errorf("line %d, column %d: %w", line, column, err)
	}
	return config.Servers.Acop, err
}

func addToTOML(content string) (string, error) {
	switch server, err := parseTOML(content); {
	case err != nil:
		return "", err
	case server != nil && *server == codexServer{}:
		return "", errNoCommand
	case server != nil:
		return content, nil
	}
	content = appendBlock(content, tomlServer)
	if server, err := parseTOML(content); server == nil || err != nil {
		return "", errInlineServers
	}
	return content, nil
}

func removeFromTOML(content string) (string, error) {
	if server, err := parseTOML(content); server == nil || err != nil {
		return content, err
	}
	for _, lines := range slices.Backward(serverLines(content)) {
		content = cutBlock(content, lines.start, lines.end)
	}
	if server, err := parseTOML(content); server != nil || err != nil {
		return "", errInlineServers
	}
	return content, nil
}

type span struct{ start, end int }

// serverLines finds each run of headers and keys under mcp_servers.acop in valid TOML.
// A run ends with the last line of text before a comment or another key.
func serverLines(content string) (spans []span) {
	parser := unstable.Parser{KeepComments: true}
	parser.Reset([]byte(content))
	var table []string
	open := -1
	closeAt := func(next int) {
		if open >= 0 {
			end := len(strings.TrimRight(content[:next], whitespace))
			rest, _, _ := strings.Cut(content[end:next], "\n")
			spans, open = append(spans, span{open, min(end+len(rest)+1, next)}), -1
		}
	}
	for parser.NextExpression() {
		node := parser.Expression()
		key, offset := keyOf(node)
		if node.Kind == unstable.KeyValue {
			key = slices.Concat(table, key)
		} else if node.Kind != unstable.Comment {
			table = key
		}
		start := strings.LastIndex(content[:offset], "\n") + 1
		if len(key) < 2 || key[0] != "mcp_servers" || key[1] != serverName {
			closeAt(start)
		} else if open < 0 {
			open = start
		}
	}
	closeAt(len(content))
	return spans
}

// keyOf returns an expression's key, and an offset in its first line.
func keyOf(node *unstable.Node) (key []string, offset uint32) {
	if node.Kind == unstable.Comment {
		return nil, node.Raw.Offset
	}
	for parts := node.Key(); parts.Next(); {
		key, offset = append(key, string(parts.Node().Data)), parts.Node().Raw.Offset
	}
	return key, offset
}
