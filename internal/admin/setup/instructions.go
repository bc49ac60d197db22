package setup

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/tailscale/hujson"
)

var instructionSection = section{"<!-- acop: begin (remove with: acop setup --uninstall) -->", "<!-- acop: end -->"}

// Agents read this in every conversation, so the detail is left to "acop prime".
var instructions = strings.ReplaceAll(`## Working with other agents

Work in this repository is coordinated with acop. If acop started you, follow its prompt or brief alone. Otherwise:

- Run 'acop prime' first: it says how to work here, what you hold and what is next.
- Claim before you edit: 'acop claim --next', or 'acop claim ID'.
- When the work is done and committed, run 'acop complete'.
- Exit status 4 means that your lease is gone: stop editing at once.
`, "'", "`")

const agentsFile, claudeFile = "AGENTS.md", "CLAUDE.md"

func agentsInstructions(string) string { return agentsFile }

func claudeInstructions(root string) string {
	return firstThere(root, claudeFile, ".claude/"+claudeFile)
}

// Codex reads an override in place of AGENTS.md.
func codexInstructions(root string) string {
	const override = "AGENTS.override.md"
	if info, err := os.Stat(filepath.Join(root, override)); err == nil && info.Size() > 0 {
		return override
	}
	return agentsFile
}

// Gemini CLI reads GEMINI.md, unless context.fileName gives another name, or a list of them.
func geminiInstructions(root string) string {
	content, _ := readIfThere(filepath.Join(root, geminiSettings)) // Editing the file reports what is wrong with it.
	tree, _, err := parseJSON(strings.TrimPrefix(content, byteOrderMark))
	for _, pointer := range []string{"/context/fileName/0", "/context/fileName"} {
		if err != nil || tree.Find(pointer) == nil {
			continue
		}
		if name, _ := tree.Find(pointer).Value.(hujson.Literal); name.Kind() == '"' &&
			name.String() == filepath.Base(name.String()) &&
			filepath.IsLocal(name.String()) {
			return name.String()
		}
	}
	return "GEMINI.md"
}

// instructionFile gets acop's section. Some clients read one of AGENTS.md and CLAUDE.md only
// for want of the other, so a file that would hold nothing else refers to the project's own.
func instructionFile(root, name string) sharedFile {
	add := func(content string) (string, error) {
		other := map[string]string{agentsFile: claudeFile, claudeFile: agentsFile}[name]
		if other != "" && !hasOwnText(content) {
			if theirs, err := readIfThere(filepath.Join(root, other)); err == nil && hasOwnText(theirs) {
				return addInstructions(content, instructions+"\nRead @"+other+" for the project's own instructions.\n")
			}
		}
		return addInstructions(content, instructions)
	}
	return sharedFile{name, add, removeInstructions}
}

func hasOwnText(content string) bool {
	rest, _ := removeInstructions(content)
	return strings.Trim(rest, whitespace+byteOrderMark) != ""
}

func addInstructions(content, instructions string) (string, error) {
	// Where git cannot make a symbolic link, it checks out a file that holds the target's name.
	if target := strings.TrimPrefix(content, "./"); target == agentsFile || target == claudeFile {
		return content, nil
	}
	before, _, found, err := instructionSection.split("it", content)
	block := instructionSection.around(instructions)
	if !found {
		return appendBlock(content, block), err
	}
	_, after, _ := strings.Cut(content, instructionSection.end)
	return before + strings.ReplaceAll(strings.TrimSuffix(block, "\n"), "\n", newlineOf(content)) + after, nil
}

func removeInstructions(content string) (string, error) {
	before, after, found, err := instructionSection.split("it", content)
	if !found {
		return content, err
	}
	return cutBlock(content, len(before), len(content)-len(after)), nil
}
