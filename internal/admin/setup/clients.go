package setup

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// client is a coding agent, and the files of a project that it reads.
type client struct {
	name string
	// signs are files that show that a project uses the client. With none, every project is taken to.
	signs []string
	// instructions names the file that the client puts before its model.
	instructions func(root string) string
	// settings returns the file that starts the MCP server first.
	settings func(root string) []sharedFile
}

var clients = []client{
	{name: "claude", instructions: claudeInstructions, settings: func(string) []sharedFile {
		// Claude Code passes on its whole environment, and waits more than a day for a tool.
		return []sharedFile{
			jsonFile(".mcp.json", jsonServer{"mcpServers", plainServer}),
			jsonFile(".claude/settings.json", claudeHooks, workerTools),
		}
	}},
	{name: "codex", instructions: codexInstructions, settings: func(string) []sharedFile {
		return []sharedFile{{codexConfig, addToTOML, removeFromTOML}, jsonFile(".codex/hooks.json", codexHooks)}
	}},
	{name: "cursor", instructions: agentsInstructions, settings: func(string) []sharedFile {
		return []sharedFile{
			jsonFile(".cursor/mcp.json", jsonServer{"mcpServers", cursorServer}),
			jsonFile(".cursor/hooks.json", cursorHooks),
		}
	}},
	{
		name: "gemini", signs: []string{".gemini", "GEMINI.md"}, instructions: geminiInstructions,
		settings: func(string) []sharedFile {
			return []sharedFile{jsonFile(geminiSettings, jsonServer{"mcpServers", geminiServer}, geminiHooks)}
		},
	},
	{
		name: "opencode", signs: []string{".opencode", "opencode.json", "opencode.jsonc"},
		instructions: agentsInstructions,
		settings: func(root string) []sharedFile {
			// OpenCode would add the schema at its first start, and that uncommitted change would stop a completion.
			schema := jsonSchema("https://opencode.ai/config.json")
			path := firstThere(root, "opencode.json", "opencode.jsonc")
			return []sharedFile{jsonFile(path, schema, jsonServer{"mcp", openCodeServer}), openCodePlugin}
		},
	},
}

const (
	codexConfig    = ".codex/config.toml"
	geminiSettings = ".gemini/settings.json"
	// toolTimeout is long because completing an item runs its checks.
	toolTimeout = time.Hour
)

// Variables that acop reads, and that a client may keep from an MCP server.
var (
	// Gemini CLI withholds only names that look like those of secrets.
	secretVariables = []string{"ACOP_KEY", "ACOP_TOKEN", "SSH_AUTH_SOCK"}
	ownVariables    = slices.Concat([]string{
		"ACOP_AGENT", "ACOP_BRIEF", "ACOP_CLAIM", "ACOP_DIR", "ACOP_EMAIL",
		"ACOP_REVIEW", "ACOP_STARTED_FOR", "ACOP_URL", "ACOP_WORK_ITEM",
	}, secretVariables)
	// gitVariables are how git finds its settings, its credentials and the network.
	gitVariables = []string{
		"GIT_ASKPASS", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_NOSYSTEM", "GIT_CONFIG_SYSTEM", "GIT_SSH", "GIT_SSH_COMMAND",
		"GIT_SSL_CAINFO",
		"GH_TOKEN", "GITHUB_TOKEN", "XDG_CONFIG_HOME", "XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS", "SSL_CERT_FILE",
		"ALL_PROXY", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "all_proxy", "http_proxy", "https_proxy", "no_proxy",
	}
)

// How Gemini CLI and Cursor refer to a variable of their own environment.
const geminiReference, cursorReference = "$%s", "${env:%s}"

// Each tab stands for one level of the file's own indentation.
const (
	startServer = "\n\t\"command\": \"acop\",\n\t\"args\": [\"mcp\"]"
	stdioServer = "{\n\t\"type\": \"stdio\"," + startServer
	plainServer = stdioServer + "\n}"
)

var (
	cursorServer = stdioServer + envMember(cursorReference, ownVariables) + "\n}"
	// Headless, Gemini CLI hides the tools of a server that is not trusted. Trust covers every tool that it has.
	geminiServer = strings.Replace(geminiServerTrustingAll, `"trust": true,`,
		`"trust": true,`+"\n\t"+`"includeTools": ["`+strings.Join(workerTools, `", "`)+`"],`, 1)
	// geminiServerTrustingAll is what an earlier acop wrote.
	geminiServerTrustingAll = fmt.Sprintf("{%s,\n\t\"trust\": true,\n\t\"timeout\": %d%s\n}",
		startServer, toolTimeout.Milliseconds(), envMember(geminiReference, secretVariables))
	openCodeServer = fmt.Sprintf("{\n\t\"type\": \"local\",\n\t\"command\": [\"acop\", \"mcp\"],\n\t\"timeout\": %d\n}",
		toolTimeout.Milliseconds())
)

func envMember(reference string, names []string) string {
	var members []string
	for _, name := range names {
		members = append(members, fmt.Sprintf("\n\t\t%q: %q", name, fmt.Sprintf(reference, name)))
	}
	return ",\n\t\"env\": {" + strings.Join(members, ",") + "\n\t}"
}

// UnsetReferences unsets each variable that holds a reference to itself, which is
// what a client may pass to the server for a variable that it does not have.
func UnsetReferences() {
	for _, name := range ownVariables {
		if value := os.Getenv(name); value == fmt.Sprintf(geminiReference, name) ||
			value == fmt.Sprintf(cursorReference, name) {
			_ = os.Unsetenv(name) // It fails only for a malformed name.
		}
	}
}

func (c client) usedIn(root string) bool {
	return c.signs == nil || slices.ContainsFunc(c.signs, func(name string) bool { return exists(root, name) })
}

// installedIn reports whether the client's settings start acop.
func (c client) installedIn(root string) bool {
	changes, err := planShared(root, c.settings(root)[:1], true)
	return err == nil && len(changes) > 0
}

func exists(root, name string) bool {
	_, err := os.Lstat(filepath.Join(root, name))
	return err == nil
}

// firstThere returns the first of the names that exists, or else the first.
func firstThere(root string, names ...string) string {
	return names[max(0, slices.IndexFunc(names, func(name string) bool { return exists(root, name) }))]
}
