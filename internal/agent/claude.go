package agent

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"acop/lease"
)

const claudeInterrupt = `{"type":"control_request","request_id":"stop","request":{"subtype":"interrupt"}}` + "\n"

// claudeMessage is a line for --input-format stream-json.
func claudeMessage(words string) string {
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(words) // Any string can be encoded.
	return `{"type":"user","message":{"role":"user","content":` + strings.TrimSpace(quoted.String()) + "}}\n"
}

// claudeReader reads Claude Code. Tokens come with every call, and dollars only with a result, as a total over the
// whole conversation.
type claudeReader struct {
	// calls has the tokens that have been emitted for each reply, which is reported several times as it grows.
	calls map[string]lease.Usage
	// streaming is the reply that each agent is getting, by the call that started the agent.
	streaming map[string]claudeReply
	settled   bool
}

func newClaudeReader() reader {
	return &claudeReader{calls: map[string]lease.Usage{}, streaming: map[string]claudeReply{}}
}

type claudeTokens struct {
	Input      int64 `json:"input_tokens"`
	CacheRead  int64 `json:"cache_read_input_tokens"`
	CacheWrite int64 `json:"cache_creation_input_tokens"`
	Output     int64 `json:"output_tokens"`
}

func (t claudeTokens) input() int64 { return t.Input + t.CacheRead + t.CacheWrite }

type claudeReply struct {
	ID    string       `json:"id"`
	Model string       `json:"model"`
	Usage claudeTokens `json:"usage"`
	// Content is a string or a list of blocks.
	Content json.RawMessage `json:"content"`
}

type claudeBlock struct {
	Type   string          `json:"type"`
	Text   string          `json:"text"`
	ID     string          `json:"id"`
	Name   string          `json:"name"`
	Input  json.RawMessage `json:"input"`
	ToolID string          `json:"tool_use_id"`
}

func (m claudeReply) blocks() (blocks []claudeBlock) {
	if json.Unmarshal(m.Content, &blocks) != nil {
		return nil
	}
	return blocks
}

type claudeEvent struct {
	Subtype string      `json:"subtype"`
	Session string      `json:"session_id"`
	Model   string      `json:"model"`
	Parent  string      `json:"parent_tool_use_id"`
	Message claudeReply `json:"message"`
	Error   string      `json:"error"`
	Status  int         `json:"error_status"`
	Stream  struct {
		Type    string       `json:"type"`
		Message claudeReply  `json:"message"`
		Usage   claudeTokens `json:"usage"`
	} `json:"event"`
	Limit struct {
		Status   string `json:"status"`
		ResetsAt int64  `json:"resetsAt"`
		Overage  bool   `json:"isUsingOverage"`
	} `json:"rate_limit_info"`
}

func (r *claudeReader) event(s *Session, kind string, line []byte) error {
	if kind == "result" {
		s.input.finish() // Even after one that cannot be read, or the client would wait for more.
		return r.result(s, line)
	}
	var e claudeEvent
	if err := json.Unmarshal(line, &e); err != nil {
		return err
	}
	switch kind {
	case "system":
		r.system(s, e)
	case "stream_event":
		s.alive()
		switch e.Stream.Type {
		case "message_start":
			r.streaming[e.Parent] = e.Stream.Message
			r.count(s, e.Parent, e.Stream.Message)
		case "message_delta":
			reply := r.streaming[e.Parent]
			reply.Usage = e.Stream.Usage
			r.count(s, e.Parent, reply)
		}
	case "assistant":
		if e.Error != "" {
			s.trouble = e.Error // The client's own words for a failed call. The result repeats them.
			break
		}
		s.finished = s.finished && e.Parent != ""
		r.count(s, e.Parent, e.Message)
		readBlocks(s, e.Message)
	case "user":
		for _, block := range e.Message.blocks() {
			if block.ToolID != "" {
				s.alive()
				delete(s.tools, block.ToolID)
			}
		}
	case "rate_limit_event":
		s.until = time.Time{}
		if e.Limit.Status == "rejected" && !e.Limit.Overage && e.Limit.ResetsAt > 0 {
			s.until = time.Unix(e.Limit.ResetsAt, 0)
		}
	default:
		return errNoEvent
	}
	return nil
}

func (r *claudeReader) system(s *Session, e claudeEvent) {
	switch e.Subtype {
	case "init":
		// A message that came too late for one turn starts another, whose result is the one that counts.
		s.finished = false
		s.begin(e.Session)
		s.model = cmp.Or(e.Model, s.model)
		s.alive()
	case "api_retry":
		if e.Status == 0 {
			s.retrying("connection error")
		} else {
			s.retrying(fmt.Sprintf("%s (status %d)", e.Error, e.Status))
		}
	}
}

func readBlocks(s *Session, reply claudeReply) {
	s.alive()
	for _, block := range reply.blocks() {
		switch block.Type {
		case "text":
			s.answer = block.Text
			s.say(block.Text)
		case "tool_use":
			s.toolStarted(block.ID, block.Name, toolSubject(block.Input))
		}
	}
}

// count emits the tokens of a reply that are new.
func (r *claudeReader) count(s *Session, parent string, reply claudeReply) {
	model := cmp.Or(reply.Model, s.model)
	if parent == "" {
		model = cmp.Or(s.model, reply.Model) // The totals have the name that was asked for.
	}
	known := r.calls[reply.ID]
	more := tokens(model, reply.Usage.input()-orZero(known.InputTokens), reply.Usage.Output-orZero(known.OutputTokens))
	if *more.Tokens() > 0 {
		r.calls[reply.ID] = known.Plus(more)
		s.spend(more)
	}
}

type claudeResult struct {
	Subtype string        `json:"subtype"`
	Session string        `json:"session_id"`
	IsError bool          `json:"is_error"`
	Result  string        `json:"result"`
	Errors  []string      `json:"errors"`
	Status  int           `json:"api_error_status"`
	USD     *float64      `json:"total_cost_usd"`
	Turn    *claudeTokens `json:"usage"`
	Models  map[string]struct {
		Input      int64    `json:"inputTokens"`
		CacheRead  int64    `json:"cacheReadInputTokens"`
		CacheWrite int64    `json:"cacheCreationInputTokens"`
		Output     int64    `json:"outputTokens"`
		USD        *float64 `json:"costUSD"`
	} `json:"modelUsage"`
}

func (e claudeResult) failure() string {
	if !e.IsError && cmp.Or(e.Subtype, "success") == "success" {
		return ""
	}
	return cmp.Or(strings.Join(e.Errors, "; "), e.Result, e.Subtype, "an error without a message")
}

func (r *claudeReader) result(s *Session, line []byte) error {
	var e claudeResult
	s.finished = false
	if err := json.Unmarshal(line, &e); err != nil {
		return err
	}
	s.finished, s.answer, s.failure = true, e.Result, e.failure()
	if s.failure == "" {
		s.begin(e.Session)
	}
	if e.Status != 0 {
		s.trouble = fmt.Sprint("status ", e.Status)
	}
	// The user's own --max-budget-usd may be the smaller one. Reaching that is a plain failure.
	s.overBudget = e.Subtype == "error_max_budget_usd" && s.preset.passesBudget(s.turn)
	clear(s.tools)
	r.settle(s, e)
	return nil
}

func (r *claudeReader) settle(s *Session, e claudeResult) {
	var totals lease.Usages
	for _, model := range slices.Sorted(maps.Keys(e.Models)) {
		used := e.Models[model]
		total := tokens(model, used.Input+used.CacheRead+used.CacheWrite, used.Output)
		total.USD = used.USD
		totals = append(totals, total)
	}
	if e.Turn != nil && len(r.calls) == 0 && (len(totals) == 0 || s.preset.continuesConversation()) {
		s.spend(tokens(s.model, e.Turn.input(), e.Turn.Output))
	}
	sum := totals.Total()
	if sum.USD == nil && e.USD != nil {
		totals = totals.With(lease.Usage{Model: s.model, USD: e.USD})
	}
	if !r.settled {
		r.settled = true
		r.findBase(s, e, totals)
	}
	if len(totals) > 0 {
		s.settle(totals)
	}
}

// findBase corrects what is counted, where the totals do not go on from it.
func (r *claudeReader) findBase(s *Session, e claudeResult, totals lease.Usages) {
	sum := totals.Total()
	input := orZero(sum.InputTokens)
	switch {
	case e.Turn != nil && input > 0 && input <= e.Turn.input(),
		orZero(sum.USD) < orZero(s.counted.Total().USD):
		// They have begun again, as they do when the client was killed before it could save them.
		s.counted = s.emitted
	case s.turn.Resume == nil && s.preset.continuesConversation() && input > 0:
		// They hold the user's earlier turns. This turn pays the share of the dollars that it has of the tokens.
		share := min(float64(orZero(s.emitted.Total().Tokens()))/float64(*sum.Tokens()), 1)
		s.spend(lease.Usage{Model: s.model, USD: new(orZero(sum.USD) * share)})
		s.counted = totals
	}
}
