package agent

import (
	"encoding/json"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"
)

// What the agents load from a project, at any depth. Names are in lower case, since a file system may ignore case.
var (
	ownDirectories = []string{".agents", ".claude", ".codex", ".cursor", ".gemini", ".opencode"}
	ownFiles       = []string{
		"agents.md", "agents.override.md", "claude.md", "claude.local.md", "gemini.md", ".cursorrules",
		".mcp.json", "opencode.json", "opencode.jsonc", ".cursorignore", ".cursorindexingignore", ".geminiignore",
		// Gemini CLI loads .env. OpenCode is built on Bun, whose files the others are.
		".env", ".env.local", ".env.development", ".env.development.local", ".env.production",
		".env.production.local", ".env.test", ".env.test.local", "bunfig.toml",
	}
)

// Keys of settings whose values name further files.
var (
	instructionKeys = []string{
		"instructions", "fileName", "contextFileName", "project_doc_fallback_filenames", "model_instructions_file",
		"experimental_instructions_file", "config_file",
	}
	commandKeys = []string{"command", "args", "plugin", "notify", "preload", "envFile", "apiKeyHelper"}
)

var (
	imported     = regexp.MustCompile(`(?:^|[\s(*_])@((?:\\ |[^\s])+)`)
	substituted  = regexp.MustCompile(`\{file:([^}]+)\}`)
	rootVariable = regexp.MustCompile(`(\$\w+|\$\{[^}]*\}|\$\([^)]*\))"?/|file://`)
	commandWord  = regexp.MustCompile(`[^\s"';&|<>()=]+`)
)

// Loads reports whether an agent takes settings or instructions from a file of a project.
func Loads(file string) bool {
	parts := strings.Split(strings.ToLower(file), "/")
	isOwn := func(part string) bool { return slices.Contains(ownDirectories, part) }
	return slices.Contains(ownFiles, parts[len(parts)-1]) || slices.ContainsFunc(parts, isOwn)
}

// References is what a file of settings or instructions makes an agent load or run as well.
type References struct {
	// Paths are from the file's directory or from the project's. Some name nothing.
	Paths []string
	// Scripts are such paths too, but the agent does not look in them for further references.
	Scripts []string
	// Patterns are globs for instruction files, which match at any depth.
	Patterns []string
}

// ReferencesIn reads a file that an agent loads. Settings that are malformed name nothing, for the agent too.
func ReferencesIn(file string, content []byte) References {
	var found References
	var settings any
	switch path.Ext(file) {
	case ".json", ".jsonc":
		plain, err := hujson.Standardize(content)
		if err == nil && json.Unmarshal(plain, &settings) == nil {
			found.collect("", settings)
		}
	case ".toml":
		if toml.Unmarshal(content, &settings) == nil {
			found.collect("", settings)
		}
	default:
		for _, match := range imported.FindAllSubmatch(content, -1) {
			name, _, _ := strings.Cut(strings.ReplaceAll(string(match[1]), `\ `, " "), "#")
			found.Paths = append(found.Paths, name, strings.TrimRight(name, ".,;:!?)*_"))
		}
	}
	return found
}

// collect walks settings of any shape, since each agent nests these keys in its own way.
func (r *References) collect(key string, value any) {
	switch value := value.(type) {
	case map[string]any:
		for name, member := range value {
			r.collect(name, member)
		}
	case []any:
		for _, element := range value {
			r.collect(key, element)
		}
	case string:
		for _, match := range substituted.FindAllStringSubmatch(value, -1) {
			r.Paths = append(r.Paths, match[1])
		}
		if slices.Contains(instructionKeys, key) {
			r.Paths = append(r.Paths, value)
			r.Patterns = append(r.Patterns, "**/"+path.Clean(value))
		}
		if slices.Contains(commandKeys, key) {
			line := rootVariable.ReplaceAllString(value, "")
			r.Scripts = append(r.Scripts, line)
			r.Scripts = append(r.Scripts, commandWord.FindAllString(line, -1)...)
		}
	}
}
