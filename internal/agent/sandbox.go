package agent

import (
	"slices"
	"strings"
)

// SandboxLimit says what the agent's sandbox keeps tests from doing, or is "".
func (p *Preset) SandboxLimit() string {
	lifts := func(option string) bool {
		return slices.ContainsFunc(
			[]string{
				"danger-full-access",
				"--dangerously-bypass-approvals-and-sandbox",
				"--yolo",
				"network_access=true",
			},
			func(ending string) bool { return strings.HasSuffix(option, ending) },
		)
	}
	if p.program != "codex" || slices.ContainsFunc(p.options, lifts) {
		return ""
	}
	return "has no network and cannot listen on a port, even on localhost"
}

// asksFirst reports whether the agent refuses, when headless, a shell command that no rule allows.
func (p *Preset) asksFirst() bool { return p.program != "codex" && p.program != "opencode" }
