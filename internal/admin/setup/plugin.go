package setup

import (
	_ "embed" // For the plugin's text.
	"strings"
)

//go:embed opencode.js
var pluginText string

// openCodePlugin stands in for hooks, which OpenCode has only for plugins.
// A file without acop's first line is the user's.
var openCodePlugin = sharedFile{
	path: ".opencode/plugins/acop.js",
	add: func(content string) (string, error) {
		if content != "" && !isOurPlugin(content) {
			return content, nil
		}
		return strings.ReplaceAll(strings.ReplaceAll(pluginText, "\r", ""), "\n", newlineOf(content)), nil
	},
	remove: func(content string) (string, error) {
		if isOurPlugin(content) {
			return "", nil
		}
		return content, nil
	},
}

func isOurPlugin(content string) bool { return strings.HasPrefix(content, "// Written by acop setup") }
