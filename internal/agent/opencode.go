package agent

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"time"
)

// openCodePatience is how long OpenCode may retry at a limit. It sleeps for as long as the provider asks, which may be
// days, and does not say for how long.
const openCodePatience = 15 * time.Second

// openCodeReader reads OpenCode. Each step, which is a call of the model and of its tools, has its own usage.
type openCodeReader struct{}

type openCodePart struct {
	Text  string `json:"text"`
	Tool  string `json:"tool"`
	State struct {
		Input json.RawMessage `json:"input"`
	} `json:"state"`
	Reason string  `json:"reason"`
	USD    float64 `json:"cost"`
	Tokens *struct {
		Input     int64 `json:"input"`
		Output    int64 `json:"output"`
		Reasoning int64 `json:"reasoning"`
		Cache     struct {
			Read  int64 `json:"read"`
			Write int64 `json:"write"`
		} `json:"cache"`
	} `json:"tokens"`
}

func (r openCodeReader) event(s *Session, kind string, line []byte) error {
	var e struct {
		Session string       `json:"sessionID"`
		Part    openCodePart `json:"part"`
		Error   struct {
			Name string `json:"name"`
			Data struct {
				Message string `json:"message"`
				Status  int    `json:"statusCode"`
			} `json:"data"`
		} `json:"error"`
	}
	if err := json.Unmarshal(line, &e); err != nil {
		return err
	}
	// A tool is reported only when it has ended, so one may be running for as long as a step is.
	const step = "step"
	switch kind {
	case "step_start":
		s.tools[step], s.finished, s.answer = true, false, ""
	case "text":
		s.answer += e.Part.Text + "\n"
		s.say(e.Part.Text)
	case "tool_use":
		s.toolStarted(step, e.Part.Tool, toolSubject(e.Part.State.Input))
	case "step_finish":
		clear(s.tools)
		s.finished = e.Part.Reason != "tool-calls"
		if s.finished && e.Part.Reason == "stop" {
			s.failure = "" // It has got over an error, such as a full context.
		}
		r.count(s, e.Part)
	case "error":
		s.failure = cmp.Or(e.Error.Data.Message, e.Error.Name, "an error without a message")
		if status := e.Error.Data.Status; status != 0 {
			s.trouble = fmt.Sprint("status ", status)
		}
		return nil
	default:
		return errNoEvent
	}
	s.begin(e.Session)
	s.alive()
	return nil
}

func (openCodeReader) count(s *Session, part openCodePart) {
	used := part.Tokens
	if used == nil {
		return
	}
	usage := tokens(s.model, used.Input+used.Cache.Read+used.Cache.Write, used.Output+used.Reasoning)
	// It says 0 for a model whose price it does not know.
	if part.USD > 0 {
		usage.USD = &part.USD
	}
	s.spend(usage)
}

// openCodeError is the log's line for a failed call. Those to the small model are only for titles and the like.
var openCodeError = regexp.MustCompile(
	`message="stream error".* session\.id=(\S+) small=false.* error\.error="?(.*?)"?$`,
)

func (openCodeReader) log(s *Session, line string) {
	found := openCodeError.FindStringSubmatch(line)
	if found == nil {
		return
	}
	if s.conversation == "" {
		s.begin(found[1])
	}
	clear(s.tools)
	s.retrying(found[2])
	if isLimit(s.trouble) && s.patience == nil {
		s.patience = time.AfterFunc(openCodePatience, s.markStuck)
	}
}
