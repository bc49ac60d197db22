package agent

import (
	"cmp"
	"encoding/json"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

// geminiPrompt keeps Gemini CLI from taking @WORD for a file, which it would read into the prompt while it rewrites the
// text around it. The program leaves the backslashes in, so the model is told of them.
func geminiPrompt(prompt string) string {
	if !strings.Contains(prompt, "@") {
		return prompt
	}
	return "One backslash was put before every at sign in this message. It is not part of the text or of any file.\n\n" +
		strings.ReplaceAll(
			prompt,
			"@",
			`\@`,
		)
}

// geminiReader reads Gemini CLI. Its tokens are those of this run.
type geminiReader struct {
	// recorded has the replies that are counted, since the journal repeats one whenever it changes.
	recorded map[string]bool
}

func newGeminiReader() reader { return &geminiReader{recorded: map[string]bool{}} }

type geminiTokens struct {
	Input  int64 `json:"input_tokens"`
	Output int64 `json:"output_tokens"`
	// Total has the reasoning too, which Output leaves out.
	Total int64 `json:"total_tokens"`
}

type geminiStats struct {
	geminiTokens
	Models map[string]geminiTokens `json:"models"`
}

func (r *geminiReader) event(s *Session, kind string, line []byte) error {
	var e struct {
		Session    string          `json:"session_id"`
		Model      string          `json:"model"`
		Role       string          `json:"role"`
		Content    string          `json:"content"`
		Tool       string          `json:"tool_name"`
		ToolID     string          `json:"tool_id"`
		Parameters json.RawMessage `json:"parameters"`
		Status     string          `json:"status"`
		Message    string          `json:"message"`
		Stats      *geminiStats    `json:"stats"`
		Error      struct {
			Message string `json:"message"`
		} `json:"error"`
	}
	if err := json.Unmarshal(line, &e); err != nil {
		return err
	}
	switch kind {
	case "init":
		s.begin(e.Session)
		s.model = cmp.Or(e.Model, s.model)
	case "message":
		if e.Role == "assistant" {
			s.answer += e.Content
			s.answer = s.answer[max(len(s.answer)-answerKept, 0):]
		}
	case "tool_use":
		s.say(s.answer)
		s.toolStarted(e.ToolID, e.Tool, toolSubject(e.Parameters))
	case "tool_result":
		delete(s.tools, e.ToolID)
	case "error":
		s.trouble = e.Message
		s.say(e.Message)
		return nil
	case "result":
		s.say(s.answer)
		s.finished = true
		if e.Status != "success" {
			s.failure = cmp.Or(e.Error.Message, s.trouble, "an error without a message")
		}
		r.close(s, e.Stats)
		return nil
	default:
		return errNoEvent
	}
	s.alive()
	return nil
}

func (*geminiReader) close(s *Session, stats *geminiStats) {
	if stats == nil {
		return
	}
	if len(stats.Models) == 0 {
		stats.Models = map[string]geminiTokens{s.model: stats.geminiTokens}
	}
	s.closing = nil
	for _, model := range slices.Sorted(maps.Keys(stats.Models)) {
		used := stats.Models[model]
		s.closing = append(s.closing, tokens(model, used.Input, max(used.Output, used.Total-used.Input)))
	}
}

var geminiRetry = regexp.MustCompile(`^Attempt \d+ failed|^Error when talking to Gemini API`)

// geminiReport is the name of a file, whose digits and words say nothing of the error.
var geminiReport = regexp.MustCompile(`Full report available at: .*?\.json`)

func (*geminiReader) log(s *Session, line string) {
	if geminiRetry.MatchString(line) {
		s.retrying(geminiReport.ReplaceAllString(line, ""))
	}
}

func (*geminiReader) journal(getenv func(string) string, conversation string) string {
	home := cmp.Or(getenv("GEMINI_CLI_HOME"), homeOf(getenv))
	name := "session-*-" + conversation[:min(len(conversation), 8)] + ".jsonl"
	return filepath.Join(home, ".gemini", "tmp", "*", "chats", name)
}

func (r *geminiReader) record(s *Session, line []byte) {
	var e struct {
		ID     string    `json:"id"`
		At     time.Time `json:"timestamp"`
		Model  string    `json:"model"`
		Tokens *struct {
			Input int64 `json:"input"`
			Total int64 `json:"total"`
		} `json:"tokens"`
	}
	if json.Unmarshal(line, &e) != nil || e.Tokens == nil || r.recorded[e.ID] {
		return
	}
	r.recorded[e.ID] = true
	if !e.At.Before(s.began) {
		s.spend(tokens(cmp.Or(e.Model, s.model), e.Tokens.Input, e.Tokens.Total-e.Tokens.Input))
	}
}
