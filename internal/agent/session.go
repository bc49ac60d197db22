package agent

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"sync"
	"time"

	"acop/internal/secret"
	"acop/lease"
)

// Turn is one start of an agent.
type Turn struct {
	Prompt string
	// Review makes the turn read-only. Files is a private directory, which for a review has the patch.
	Review bool
	Files  string
	// Documents is a directory within Files that the agent has to read, if any.
	Documents string
	// Checks are the shell commands of the checks, and Allow is fleet.allow.
	Checks, Allow []string
	// Resume is nil to start a conversation.
	Resume *Conversation
	// Budget is what is left for this turn.
	Budget lease.Budget
}

// Conversation is what a later turn needs to go on where an agent left off.
type Conversation struct {
	Client string `json:"client"`
	ID     string `json:"id"`
	// Counted is the part of the client's running totals that has been reported already.
	Counted lease.Usages `json:"counted,omitempty"`
	// Forgotten has the prompts that the client may have dropped. The next turn repeats them.
	Forgotten string `json:"forgotten,omitempty"`
}

// Result is how a turn ended.
type Result struct {
	// Answer is the final message. It is never nil, and is empty after a Failure.
	Answer *Answer
	// Conversation is nil if none began, as when a resume was refused.
	Conversation *Conversation
	// Limited says that the client is at a usage or rate limit. An EventLimit was emitted.
	Limited bool
	// Outage says that the model could not be reached, or failed.
	Outage bool
	// Denied says that its credentials were refused, which neither waiting nor another item cures.
	Denied bool
	// OverBudget says that the client stopped itself at Turn.Budget.
	OverBudget bool
	// Failure is the client's own error, if it reported one or its stream ended without a result.
	Failure string
}

// reader knows one client's events. Its methods are called with the session locked.
type reader interface {
	// event reads a line of standard output, whose type is kind. It returns errNoEvent for a kind that it does not
	// know.
	event(s *Session, kind string, line []byte) error
}

// logReader is a reader whose client tells of a failing model only on standard error.
type logReader interface {
	log(s *Session, line string)
}

// journalReader is a reader whose client prints its usage only at a good end, but keeps a file that has every call's.
type journalReader interface {
	// journal returns a pattern for the file's name.
	journal(getenv func(string) string, conversation string) string
	record(s *Session, line []byte)
}

var errNoEvent = errors.New("not an event")

// conversationID keeps an ID from being taken for an option or a pattern.
var conversationID = regexp.MustCompile(`^\w[\w.:-]{0,199}$`)

// Session reads a running client. It is safe for concurrent use.
type Session struct {
	preset         *Preset
	reader         reader
	turn           Turn
	emit           func(Event)
	env            []string
	began          time.Time
	stdout, stderr *lineWriter
	// input is nil unless the client can be told in mid-turn.
	input       *input
	stuck       chan struct{}
	markStuck   func()
	stopJournal func()

	mu sync.Mutex
	// pending events are emitted once mu is free, so that emit may call the session.
	pending []Event
	meter
	conversation string
	lastLife     time.Time
	tools        map[string]bool
	// plain is the output that is no event. It is the answer of a program that prints no event at all.
	plain      Answer
	plainLines *secret.Writer
	sawEvent   bool
	lastLog    string
	ending
}

// ending is what the client has said so far of how its turn ends.
type ending struct {
	answer   string
	finished bool
	failure  string
	// trouble is the model's last error since it last replied, which the client may still be retrying.
	trouble    string
	until      time.Time
	overBudget bool
	// patience runs while the client waits at a limit in silence.
	patience *time.Timer
}

func newSession(p *Preset, turn Turn, env []string, emit func(Event)) *Session {
	now := time.Now()
	s := &Session{
		preset: p, reader: p.newReader(), turn: turn, emit: emit, env: env, began: now, lastLife: now,
		stuck: make(chan struct{}), tools: map[string]bool{},
	}
	s.model = p.optionValue("--model", "-m")
	if turn.Resume != nil && p.cumulative {
		s.counted = turn.Resume.Counted
	}
	s.markStuck = sync.OnceFunc(func() { close(s.stuck) })
	s.plainLines = secret.NewWriter(&lineWriter{each: func(line []byte, _ bool) { s.say(string(line)) }})
	s.stdout = &lineWriter{each: func(line []byte, whole bool) { s.locked(func() { s.readOutput(line, whole) }) }}
	s.stderr = &lineWriter{each: func(line []byte, _ bool) { s.locked(func() { s.readLog(string(line)) }) }}
	s.stopJournal = func() {}
	if journal, ok := s.reader.(journalReader); ok {
		s.stopJournal = s.followJournal(journal)
	}
	return s
}

// Stderr takes a copy of the client's standard error.
func (s *Session) Stderr() io.Writer { return s.stderr }

// Tell reports whether the running agent will get the text in mid-turn.
func (s *Session) Tell(text string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.sawEvent && s.input.send(claudeMessage(text))
}

// Interrupt asks the client to end its turn and report its cost, which a signal would lose. If it returns true, the
// process should get a few seconds to exit by itself.
func (s *Session) Interrupt() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.input.finish()
	return s.sawEvent && s.input.send(claudeInterrupt)
}

// Quiet tells when the client last showed life. Retries of a failing model are not life.
func (s *Session) Quiet() (since time.Time, toolRunning bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.lastLife, len(s.tools) > 0
}

// Stuck is closed when the client is known to be at a limit, and will not exit by itself.
func (s *Session) Stuck() <-chan struct{} { return s.stuck }

// End is called once the process has ended, or has failed to start. It emits the last usage.
func (s *Session) End(state *os.ProcessState) (result Result) {
	s.stdout.flush()
	s.stderr.flush()
	s.stopJournal()
	s.input.close()
	s.locked(func() {
		_ = s.plainLines.Flush() // Its writer cannot fail.
		if s.patience != nil {
			s.patience.Stop()
		}
		if s.closing != nil {
			s.settle(s.closing)
		}
		result = s.result(state != nil && !state.Success())
	})
	return result
}

func (s *Session) result(badExit bool) Result {
	result := Result{Answer: &Answer{}, OverBudget: s.overBudget}
	if s.conversation != "" {
		result.Conversation = &Conversation{Client: s.preset.name, ID: s.conversation, Counted: s.counted}
		if s.preset.forgets {
			result.Conversation.Forgotten = s.turn.Prompt
		}
	}
	switch {
	case s.failure != "":
	case s.finished:
		result.Answer = NewAnswer(s.answer)
		return result
	case s.sawEvent:
		s.failure = cmp.Or(s.trouble, s.preset.name+" ended without a result")
	case badExit || s.trouble != "":
		said := s.plain.lines()
		s.failure = cmp.Or(s.trouble, said[len(said)-1], s.lastLog, s.preset.name+" ended without a result")
	default:
		result.Answer = &s.plain
		return result
	}
	result.Failure = oneLine(s.failure, longestOutput)
	causes := s.failure + "\n" + s.trouble
	result.Limited = !s.overBudget && (!s.until.IsZero() || isLimit(causes))
	result.Outage = !s.overBudget && !result.Limited && isOutage(causes)
	result.Denied = !s.overBudget && !result.Limited && !result.Outage && IsDenial(causes)
	if result.Limited {
		if s.until.IsZero() {
			s.until = resetTime(causes, time.Now())
		}
		s.queue(Event{Type: EventLimit, Text: result.Failure, Until: s.until.UTC()})
	}
	return result
}

func (s *Session) locked(change func()) {
	s.mu.Lock()
	change()
	events := s.pending
	s.pending = nil
	s.mu.Unlock()
	for _, event := range events {
		s.emit(event)
	}
}

func (s *Session) readOutput(line []byte, whole bool) {
	var head struct {
		Type string `json:"type"`
	}
	if whole && json.Unmarshal(line, &head) == nil && head.Type != "" {
		err := s.reader.event(s, head.Type, line)
		if err == nil {
			s.sawEvent = true
			s.input.keep()
			return
		}
		if errors.Is(err, errNoEvent) && s.sawEvent {
			return // A newer client has more kinds.
		}
	}
	if marker := s.preset.answerMarker; marker != "" && bytes.Contains(line, []byte(marker)) {
		// This may have been the final message, for which an earlier one must not pass.
		s.answer = ""
	}
	if !s.sawEvent {
		s.lastLife = time.Now()
	}
	if !whole {
		line = fmt.Appendf(nil, "(a line of more than %d MiB)", longestLine>>20)
	}
	// Neither writer can fail.
	_, _ = fmt.Fprintf(io.MultiWriter(&s.plain, s.plainLines), "%s\n", line)
}

func (s *Session) readLog(line string) {
	if strings.TrimSpace(line) == "" {
		return
	}
	s.lastLog = line
	if logs, ok := s.reader.(logReader); ok {
		logs.log(s, line)
	}
}

// What follows is for the readers.

func (s *Session) queue(event Event) {
	event.At = time.Now().UTC()
	s.pending = append(s.pending, event)
}

func (s *Session) begin(conversation string) {
	if conversationID.MatchString(conversation) {
		s.conversation = conversation
	}
}

// alive notes that the model or a tool has got on.
func (s *Session) alive() {
	s.lastLife, s.trouble = time.Now(), ""
	if s.patience != nil {
		s.patience.Stop()
		s.patience = nil
	}
}

// retrying notes an error of the model that need not end the turn.
func (s *Session) retrying(problem string) {
	s.trouble = problem
	s.queue(Event{Type: EventActivity, Text: oneLine("Waiting for the model: "+problem, longestActivity)})
}

func (s *Session) say(words string) {
	for line := range strings.Lines(NewAnswer(words).String()) {
		if line = oneLine(line, longestOutput); line != "" {
			s.queue(Event{Type: EventOutput, Text: line})
		}
	}
}

// toolStarted also drops the answer, since what the agent said before it used a tool is not its final message.
func (s *Session) toolStarted(id, name, subject string) {
	s.tools[id], s.answer = true, ""
	s.queue(Event{Type: EventActivity, Text: oneLine(name+" "+subject, longestActivity)})
}

// toolSubject picks from a tool's input what tells most about the call.
func toolSubject(input json.RawMessage) string {
	var fields map[string]json.RawMessage
	if json.Unmarshal(input, &fields) != nil {
		return ""
	}
	for _, name := range []string{"command", "file_path", "filePath", "pattern", "path", "url", "query", "description"} {
		var subject string
		if json.Unmarshal(fields[name], &subject) == nil && subject != "" {
			return subject
		}
	}
	return ""
}
