// Package agent turns the name of a coding agent into a headless command with a prompt, and reads the agent's final
// answer.
//
// A preset leaves the agent's sandbox and permission checks on. The agent may then be unable to write .git or to reach
// the board, so all that it has to tell acop goes in its final answer.
package agent

import (
	"os/exec"
	"slices"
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

// Work makes cmd do the item in the brief. The agent may run the checks, which are shell commands.
func (p *Preset) Work(cmd *exec.Cmd, brief string, checks []string) *Answer {
	var allowed []string
	for _, check := range checks {
		// In a rule, these characters would allow more than the check itself.
		if p.allow != "" && !strings.ContainsAny(check, "(),*\n") {
			allowed = append(allowed, p.allow+"("+check+")")
		}
	}
	var more []string
	if len(allowed) > 0 {
		more = []string{"--allowed-tools=" + strings.Join(allowed, ",")}
	}
	return p.prepare(cmd, p.work, more, p.WorkPrompt(brief, checks, nil))
}

// Review makes cmd judge the change in the brief. The directory files has the whole patch.
func (p *Preset) Review(cmd *exec.Cmd, brief, patch, files string) *Answer {
	more := slices.Clone(p.reviewOnly)
	if p.addDirectory != "" {
		more = append(more, p.addDirectory+"="+files)
	}
	return p.prepare(cmd, p.review, more, p.ReviewPrompt(brief, patch))
}

// prepare sends the prompt on standard input, which has no limit of length and which other users cannot see.
func (p *Preset) prepare(cmd *exec.Cmd, mode, more []string, prompt string) *Answer {
	if slices.ContainsFunc(p.options, func(option string) bool {
		flag, _, _ := strings.Cut(option, "=")
		return slices.Contains(p.modeFlags, flag)
	}) {
		mode = nil
	}
	cmd.Args = slices.Concat(cmd.Args, p.headless, mode, more, p.options)
	if p.env != "" {
		cmd.Env = append([]string{p.env}, cmd.Environ()...) // Of two values, the later counts.
	}
	answer := &Answer{}
	cmd.Stdin, cmd.Stdout = strings.NewReader(prompt), answer
	return answer
}
