package agent

import (
	"cmp"
	"encoding/json"
	"strings"
)

// cursorReader reads Cursor's agent, whose events are like Claude Code's. It follows Cursor's documentation, and has
// not
// been run against the program.
type cursorReader struct{}

func (cursorReader) event(s *Session, kind string, line []byte) error {
	var e struct {
		claudeResult
		Message claudeReply                `json:"message"`
		Call    string                     `json:"call_id"`
		Tool    map[string]json.RawMessage `json:"tool_call"`
	}
	if err := json.Unmarshal(line, &e); err != nil {
		return err
	}
	switch kind {
	case "system", "user", "thinking":
		s.begin(e.Session)
	case "assistant":
		readBlocks(s, e.Message)
	case "tool_call":
		delete(s.tools, e.Call)
		for key, value := range e.Tool {
			var call struct {
				Args json.RawMessage `json:"args"`
			}
			name, isCall := strings.CutSuffix(key, "ToolCall")
			if e.Subtype == "started" && isCall && json.Unmarshal(value, &call) == nil {
				s.toolStarted(e.Call, name, toolSubject(call.Args))
			}
		}
	case "result":
		// The result joins all the messages, with nothing between them.
		s.finished, s.answer, s.failure = true, cmp.Or(s.answer, e.Result), e.failure()
	default:
		return errNoEvent
	}
	s.alive()
	return nil
}
