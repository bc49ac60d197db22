package setup

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

const (
	hooksKey = "hooks"
	hookVerb = "acop hook agent"
	// To a client, exit status 2 means "refuse", and an older acop exits so for a command that it lacks.
	hookCommand = hookVerb + " || exit 0"
	hookSeconds = 30
)

// clientHooks is the events at which a client runs acop.
type clientHooks struct {
	start, beforeTool, afterTool, stop string
	// editTools matches the names of the tools that change files.
	editTools string
	timeout   int
	// flat is Cursor's form: a numbered version, and no groups of commands.
	flat bool
}

var (
	claudeHooks = clientHooks{
		"SessionStart", "PreToolUse", "PostToolUse", "Stop", "Edit|MultiEdit|Write|NotebookEdit", hookSeconds, false,
	}
	codexHooks  = clientHooks{"SessionStart", "PreToolUse", "PostToolUse", "Stop", "apply_patch", hookSeconds, false}
	geminiHooks = clientHooks{
		"SessionStart", "BeforeTool", "AfterTool", "AfterAgent", "^(write_file|replace)$", hookSeconds * 1000, false,
	}
	cursorHooks = clientHooks{"sessionStart", "preToolUse", "postToolUse", "stop", "Write|Delete", hookSeconds, true}
)

func (h clientHooks) events() []string { return []string{h.start, h.beforeTool, h.afterTool, h.stop} }

func (h clientHooks) entry(event string) string {
	matcher := ""
	if event == h.beforeTool {
		matcher = fmt.Sprintf(`"matcher": %q, `, h.editTools)
	}
	command := fmt.Sprintf(`"command": %q, "timeout": %d`, hookCommand, h.timeout)
	if h.flat {
		return "{" + matcher + command + "}"
	}
	return "{" + matcher + `"hooks": [{"type": "command", ` + command + "}]}"
}

func (h clientHooks) add(top *hujson.Object, style layout) error {
	if h.flat && memberOf(top, "version") == nil {
		style.appendMember(top, 0, "version", hujson.Int(1))
	}
	hooks, err := style.needObject(top, hooksKey)
	if err != nil {
		return err
	}
	for _, event := range h.events() {
		list, err := style.needList(hooks, hooksKey, event)
		if err != nil {
			return err
		}
		if copied := (hujson.Value{Value: list}).Clone(); !removeOurHooks(copied.Value) {
			asMembers(list, func(entries *hujson.Object) {
				style.appendMember(entries, 2, "", hujson.Literal(h.entry(event)))
			})
		}
	}
	return nil
}

func (h clientHooks) remove(top *hujson.Object) error {
	hooks, err := childObject(top, hooksKey)
	if hooks == nil {
		return err
	}
	for _, event := range h.events() {
		if list := memberOf(hooks, event); removeOurHooks(list) && isEmptyList(list) {
			removeMember(hooks, slices.IndexFunc(hooks.Members, named(event)))
			removeIfEmpty(top, hooksKey, hooks)
		}
	}
	return nil
}

// removeOurHooks takes acop's commands out of a list, with the groups that held nothing else, and reports
// whether there were any.
func removeOurHooks(value hujson.ValueTrimmed) (found bool) {
	list, isList := value.(*hujson.Array)
	if !isList {
		return false
	}
	asMembers(list, func(entries *hujson.Object) {
		for i := len(entries.Members) - 1; i >= 0; i-- {
			entry, isObject := entries.Members[i].Value.Value.(*hujson.Object)
			if !isObject {
				continue
			}
			command, _ := memberOf(entry, "command").(hujson.Literal)
			group := memberOf(entry, hooksKey)
			ours, inGroup := strings.Contains(string(command), hookVerb), removeOurHooks(group)
			if ours || (inGroup && isEmptyList(group)) {
				removeMember(entries, i)
			}
			found = found || ours || inGroup
		}
	})
	return found
}

func isEmptyList(value hujson.ValueTrimmed) bool {
	list, isList := value.(*hujson.Array)
	return isList && len(list.Elements) == 0 && len(list.AfterExtra) == 0
}
