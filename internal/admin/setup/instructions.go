package setup

import (
	"os"
	"path/filepath"
	"strings"
)

var instructionSection = section{"<!-- acop: begin (remove with: acop setup --uninstall) -->", "<!-- acop: end -->"}

// Agents read this in every conversation, so the detail is left to "acop prime".
var instructions = strings.ReplaceAll(`## Working with other agents

Work in this repository is coordinated with acop.

- Run 'acop prime' first: it says how to work here, what you hold and what is next.
- Claim before you edit: 'acop claim --next', or 'acop claim ID'.
- When the work is done and committed, run 'acop complete'.
- Exit status 4 means that your lease is gone: stop editing at once.
`, "'", "`")

func instructionFiles(root string) (files []sharedFile) {
	for _, name := range []string{"AGENTS.md", "CLAUDE.md"} {
		if _, err := os.Stat(filepath.Join(root, name)); err == nil {
			files = append(files, sharedFile{name, addInstructions, removeInstructions})
		}
	}
	if len(files) == 0 {
		return []sharedFile{{"AGENTS.md", addInstructions, removeInstructions}}
	}
	return files
}

func addInstructions(content string) (string, error) {
	// Where git cannot make a symbolic link, it checks out a file that holds the target's name.
	if target := strings.TrimPrefix(content, "./"); target == "AGENTS.md" || target == "CLAUDE.md" {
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
