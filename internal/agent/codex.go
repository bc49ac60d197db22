package agent

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"strings"
	"time"

	"acop/lease"
)

// codexReader reads Codex. Its tokens are totals over the whole conversation.
type codexReader struct{}

// codexTokens includes cached input and reasoning.
type codexTokens struct {
	Input  int64 `json:"input_tokens"`
	Output int64 `json:"output_tokens"`
}

type codexItem struct {
	ID      string `json:"id"`
	Type    string `json:"type"`
	Text    string `json:"text"`
	Message string `json:"message"`
	Command string `json:"command"`
	Tool    string `json:"tool"`
	Query   string `json:"query"`
	Changes []struct {
		Path string `json:"path"`
	} `json:"changes"`
}

func (r codexReader) event(s *Session, kind string, line []byte) error {
	var e struct {
		Thread  string       `json:"thread_id"`
		Item    codexItem    `json:"item"`
		Usage   *codexTokens `json:"usage"`
		Message string       `json:"message"`
		Error   struct {
			Message string `json:"message"`
		} `json:"error"`
	}
	if err := json.Unmarshal(line, &e); err != nil {
		return err
	}
	switch kind {
	case "thread.started":
		if s.turn.Resume != nil && s.turn.Resume.ID != e.Thread {
			s.counted = nil
		}
		s.begin(e.Thread)
		s.alive()
	case "turn.started":
		s.finished = false
	case "item.started", "item.updated", "item.completed":
		r.item(s, e.Item, kind == "item.completed")
	case "turn.completed":
		s.finished = true
		if e.Usage != nil {
			s.closing = lease.Usages{tokens(s.model, e.Usage.Input, e.Usage.Output)}
		}
	case "turn.failed":
		s.failure = cmp.Or(e.Error.Message, "the turn failed")
	case "error":
		s.retrying(e.Message)
	default:
		return errNoEvent
	}
	return nil
}

func (codexReader) item(s *Session, item codexItem, completed bool) {
	switch item.Type {
	case "error":
		s.say(item.Message)
		return
	case "agent_message":
		if completed {
			s.answer = item.Text
			s.say(item.Text)
		}
	case "command_execution", "file_change", "mcp_tool_call", "collab_tool_call", "web_search":
		subject := cmp.Or(item.Command, item.Tool, item.Query)
		for _, change := range item.Changes {
			subject += change.Path + " "
		}
		if !s.tools[item.ID] {
			s.toolStarted(item.ID, strings.ReplaceAll(item.Type, "_", " ")+":", subject)
		}
		if completed {
			delete(s.tools, item.ID)
		}
	}
	s.alive()
}

func (codexReader) journal(getenv func(string) string, conversation string) string {
	home := cmp.Or(getenv("CODEX_HOME"), filepath.Join(homeOf(getenv), ".codex"))
	return filepath.Join(home, "sessions", "*", "*", "*", "rollout-*"+conversation+".jsonl")
}

func (codexReader) record(s *Session, line []byte) {
	var e struct {
		At      time.Time `json:"timestamp"`
		Type    string    `json:"type"`
		Payload struct {
			Model string `json:"model"`
			Info  struct {
				Total *codexTokens `json:"total_token_usage"`
			} `json:"info"`
		} `json:"payload"`
	}
	if json.Unmarshal(line, &e) != nil {
		return
	}
	if e.Type == "turn_context" {
		s.model = cmp.Or(e.Payload.Model, s.model)
	}
	total := e.Payload.Info.Total
	if total == nil {
		return
	}
	totals := lease.Usages{tokens(s.model, total.Input, total.Output)}
	if e.At.Before(s.began) {
		s.counted = totals
		return
	}
	s.settle(totals)
}

func homeOf(getenv func(string) string) string { return cmp.Or(getenv("HOME"), getenv("USERPROFILE")) }
