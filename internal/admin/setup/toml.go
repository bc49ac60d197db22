package setup

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// plainTOMLServer is what an earlier acop wrote.
const plainTOMLServer = `[mcp_servers.acop]
command = "acop"
args = ["mcp"]
`

// Codex gives a server a few fixed variables, and those in env_vars.
func tomlServer() string {
	var lines strings.Builder
	for names := range slices.Chunk(slices.Concat(ownVariables, gitVariables), 5) {
		lines.WriteString(`  "` + strings.Join(names, `", "`) + "\",\n")
	}
	return fmt.Sprintf("%stool_timeout_sec = %.0f\nenv_vars = [\n%s]\n", plainTOMLServer, toolTimeout.Seconds(), &lines)
}

// codexReads is how many bytes of instructions Codex reads by default.
const codexReads = 32 << 10

// codexWarnings says what Codex will still lack after the changes.
func codexWarnings(root string, changes []change) (warnings []string) {
	planned := map[string]string{}
	for _, c := range changes {
		planned[c.path] = strings.TrimPrefix(c.content, byteOrderMark)
	}
	server, _ := parseTOML(planned[filepath.Join(root, codexConfig)])
	if server == nil {
		return nil
	}
	if server.Command != "" && (server.EnvVars == nil || server.Timeout == nil) {
		warnings = append(warnings,
			"your own entry in "+codexConfig+" lacks env_vars or tool_timeout_sec, so ACOP_AGENT may not reach acop, "+
				"or a check may time out; add them, or delete the entry and run this again")
	}
	if name := codexInstructions(root); strings.Index(planned[filepath.Join(root, name)],
		instructionSection.end) > codexReads {
		warnings = append(warnings, "by default Codex reads only the first 32 KiB of "+name+"; move acop's section up")
	}
	return warnings
}

var errInlineServers = errors.New("mcp_servers is an inline table; write each server as [mcp_servers.NAME]")

type codexServer struct {
	Command, URL string
	// Only their presence matters.
	EnvVars any `toml:"env_vars"`
	Timeout any `toml:"tool_timeout_sec"`
}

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
	case server != nil && server.Command == "" && server.URL == "":
		return "", errNoCommand
	case server != nil:
		if at := serverLines(content); len(at) == 1 &&
			squeezed(content[at[0].start:at[0].end]) == squeezed(plainTOMLServer) {
			return content[:at[0].start] + strings.ReplaceAll(tomlServer(), "\n",
				newlineOf(content)) + content[at[0].end:], nil
		}
		return content, nil
	}
	content = appendBlock(content, tomlServer())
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
