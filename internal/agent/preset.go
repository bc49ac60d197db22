// Package agent turns the name of a coding agent into a headless command with a prompt, and reads the agent's final
// answer.
//
// A preset leaves the agent's sandbox and permission checks on. The agent may then be unable to write .git or to reach
// the board, so all that it has to tell acop goes in its final answer.
package agent

import (
	"os/exec"
	"strings"

	"mvdan.cc/sh/v3/shell"

	"acop/internal/process"
	"acop/lease"
)

// Preset is an agent, and the user's own options for it.
type Preset struct {
	client
	name    string
	options []string
}

// Is reports whether a word names a preset.
func Is(word string) bool {
	_, found := clients[word]
	return found
}

// Command reads a work or review command. NAME and "NAME+ OPTIONS" are presets, whose arguments [Preset.Work] and
// [Preset.Review] add. Anything else is for the shell, and has no Preset.
func Command(line string) ([]string, *Preset, error) {
	name, options, _ := strings.Cut(strings.TrimSpace(line), "+")
	if !Is(name) {
		return process.ShellArgs(line), nil, nil
	}
	p := &Preset{client: clients[name], name: name}
	var err error
	if p.options, err = shell.Fields(options, nil); err != nil {
		return nil, nil, lease.Errorf(lease.CodeUsage, "cannot read the options after %s+: %v", name, err).
			Hint("give only options, as in: %s+ --model NAME", name)
	}
	if _, err := exec.LookPath(p.program); err != nil {
		return nil, nil, lease.Errorf(lease.CodeUsage, "the preset %s needs the program %s on PATH", name, p.program).
			Hint("install it, and sign in to it once")
	}
	return []string{p.program}, p, nil
}
