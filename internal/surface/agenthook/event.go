package agenthook

import (
	"encoding/json"
	"slices"
	"strings"

	"acop/internal/lazy"
)

// Event is what a client writes to a hook. The event's name tells the clients apart:
// Claude Code and Codex share their names and replies, and Cursor also runs Claude Code's hooks.
type Event struct {
	Name string `json:"hook_event_name"`
	Dir  string `json:"cwd"`
	// Input has a form of its own for each tool.
	Input   json.RawMessage `json:"tool_input"`
	Session string          `json:"session_id"`
	// Continued and Loops say that a hook has already kept the agent from stopping.
	Continued bool `json:"stop_hook_active"`
	Loops     int  `json:"loop_count"`
	// Status is how Cursor's turn ended.
	Status string `json:"status"`
}

var patchHeader = lazy.Regexp(`(?m)^[ \t]*\*\*\* (?:Add File|Update File|Delete File|Move to): (.+)$`)

// files returns what the tool is about to change, as the tool names it.
func (e Event) files() []string {
	var input struct {
		File     string `json:"file_path"`
		Notebook string `json:"notebook_path"`
		Path     string `json:"path"`
		Patch    string `json:"command"`
	}
	_ = json.Unmarshal(e.Input, &input) // Input of another form names no file.
	files := []string{input.File, input.Notebook, input.Path}
	for _, header := range patchHeader().FindAllStringSubmatch(input.Patch, -1) {
		files = append(files, strings.TrimSpace(header[1]))
	}
	return slices.DeleteFunc(files, func(file string) bool { return file == "" })
}

// Reply is what a client reads from a hook. The zero Reply changes nothing, and grants no permission.
type Reply struct {
	Specific specific `json:"hookSpecificOutput,omitzero"`
	Decision string   `json:"decision,omitempty"`
	Reason   string   `json:"reason,omitempty"`
	// The rest are Cursor's.
	Context      string `json:"additional_context,omitempty"`
	Permission   string `json:"permission,omitempty"`
	AgentMessage string `json:"agent_message,omitempty"`
	UserMessage  string `json:"user_message,omitempty"`
	FollowUp     string `json:"followup_message,omitempty"`
}

type specific struct {
	Event    string `json:"hookEventName"`
	Context  string `json:"additionalContext,omitempty"`
	Decision string `json:"permissionDecision,omitempty"`
	Reason   string `json:"permissionDecisionReason,omitempty"`
}

// reply puts a message in the form that the event's client takes.
func (e Event) reply(message string) Reply {
	if message == "" {
		return Reply{}
	}
	switch e.Name {
	case "PreToolUse":
		return Reply{Specific: specific{Event: e.Name, Decision: "deny", Reason: message}}
	case "Stop", "BeforeTool", "AfterAgent":
		return Reply{Decision: "block", Reason: message}
	case "sessionStart", "postToolUse":
		return Reply{Context: message}
	case "preToolUse":
		return Reply{Permission: "deny", AgentMessage: message, UserMessage: message}
	case "stop":
		return Reply{FollowUp: message}
	}
	return Reply{Specific: specific{Event: e.Name, Context: message}}
}
