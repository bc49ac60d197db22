package run

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"time"

	"acop/internal/agent"
	"acop/internal/checkout"
	"acop/internal/process/started"
	"acop/internal/text"
	"acop/lease"
)

// The files through which any command and acop talk while it runs.
const (
	eventsFile = "events.jsonl"
	inboxFile  = "inbox.txt"
)

// mostSilences is how often in one attempt a silent agent is stopped before that is a failure.
const mostSilences = 3

// call is one attempt's command.
type call struct {
	command Command
	// dir and env are the command's. files is a private temporary directory.
	dir, files string
	env        []string

	// The rest is for a preset. Its turn has the prompt of a new conversation.
	turn agent.Turn
	// again makes the prompt of a resumed one, from the news.
	again func(news string) string
	news  string
	// conversation is resumed if it can be, and is afterwards the one that was held.
	conversation *agent.Conversation
}

// invoke runs a command to its end. A preset's answer is returned, and is nil for any other command.
func (j *job) invoke(ctx context.Context, c *call) (*agent.Answer, error) {
	if j.isPaused() {
		return nil, errPaused(j.id)
	}
	budget, spent := j.budgetLeft()
	if err := checkReports(c.command, budget); err != nil {
		return nil, err
	}
	if spent {
		return nil, errOverBudget
	}
	stopEvents, err := agent.FollowEvents(filepath.Join(c.files, eventsFile), j.emit)
	if err != nil {
		return nil, err
	}
	j.update(func() { j.activity.Preset = c.command.presetName() })
	j.reach(j.recordedStage(), j.stageName)
	deadline := j.deadline()
	var answer *agent.Answer
	if c.command.Preset == nil {
		err = j.runPlain(ctx, c, deadline)
	} else {
		answer, err = j.converse(ctx, c, deadline)
	}
	stopEvents()
	j.update(func() { j.ran = true })
	j.bill.add(j.used())
	return answer, j.explainLimit(c.command, err)
}

// deadline is the end of the time limit for what starts now, or zero.
func (j *job) deadline() time.Time {
	if j.timeLimit == 0 {
		return time.Time{}
	}
	return time.Now().Add(j.timeLimit)
}

// setUp returns what supervises fleet.setup, which gets some more variables.
func (j *job) setUp(ctx context.Context, env ...string) checkout.Supervisor {
	return func(cmd *exec.Cmd) error {
		defer j.output.connect(cmd)()
		cmd.Env, cmd.Stdin = append(cmd.Environ(), env...), nil
		m := &monitor{job: j, deadline: j.deadline()}
		return m.run(ctx, cmd)
	}
}

// explainLimit makes the failure of a command that has reported a limit into that limit.
func (j *job) explainLimit(command Command, failure error) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	isOwn := lease.HasCode(failure, lease.CodeCommandFailed) && !isInterrupted(failure)
	if j.limit == nil || !isOwn {
		return failure
	}
	return &unavailable{
		error: commandFailed("%s is at its limit", command.name()), command: command, until: j.limit.Until,
	}
}

func (j *job) newCmd(c *call) *exec.Cmd {
	cmd := exec.Command(c.command.Args[0], c.command.Args[1:]...)
	cmd.Dir = c.dir
	cmd.Env = started.Without(c.env, budgetUSD, budgetTokens)
	cmd.Env = append(cmd.Env, "ACOP_EVENTS="+filepath.Join(c.files, eventsFile))
	left, _ := j.budgetLeft()
	if left.USD > 0 {
		cmd.Env = append(cmd.Env, budgetUSD+"="+strconv.FormatFloat(left.USD, 'f', -1, 64))
	}
	if left.Tokens > 0 {
		cmd.Env = append(cmd.Env, budgetTokens+"="+strconv.FormatInt(left.Tokens, 10))
	}
	return cmd
}

func (j *job) runPlain(ctx context.Context, c *call, deadline time.Time) error {
	inbox, err := os.OpenFile(filepath.Join(c.files, inboxFile), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer inbox.Close()
	cmd := j.newCmd(c)
	cmd.Env = append(cmd.Env, "ACOP_INBOX="+inbox.Name())
	defer j.output.connectInteractive(cmd)()
	m := &monitor{job: j, deadline: deadline, tell: func(news string) bool {
		if _, err := inbox.WriteString(news); err != nil {
			j.view.Warning(j.id, "a message did not reach $ACOP_INBOX: "+err.Error())
		}
		return true
	}}
	return m.run(ctx, cmd)
}

// converse gives a preset turns until it answers, or fails for a cause that another turn would not mend.
func (j *job) converse(ctx context.Context, c *call, deadline time.Time) (*agent.Answer, error) {
	name := c.command.name()
	// since holds what a new conversation has to be told beside its prompt.
	since := ""
	for silences := 0; ; {
		turn := c.turn
		turn.Prompt = since + turn.Prompt
		if c.command.Preset.CanResume(c.conversation) {
			turn.Resume, turn.Prompt = c.conversation, c.again(c.news)
			j.note("resuming the conversation")
		}
		ended, err := j.takeTurn(ctx, c, turn, deadline)
		if ended == nil {
			return nil, err
		}
		refused := turn.Resume != nil && ended.Conversation == nil
		if ended.Conversation != nil {
			// A client that was stopped while it started has not heard the news, which then stay.
			c.conversation, c.news = ended.Conversation, ""
		}
		answered := ended.Failure == "" && ended.Answer.String() != ""
		silent, overBudget := errors.Is(err, errSilent), errors.Is(err, errOverBudget)
		_, spent := j.budgetLeft()
		switch {
		case isInterrupted(err) || isUnstartable(err) || isOverdue(err):
			return nil, err
		case err != nil && !lease.HasCode(err, lease.CodeCommandFailed):
			return nil, err
		case ended.news != "" && !spent:
			since += ended.news + "\n"
			c.news += ended.news
		case answered && (err == nil || ((silent || overBudget) && ended.Conversation != nil)):
			// A client may give its last word, and then be slow to exit.
			return ended.Answer, nil
		case ended.Limited:
			return nil, commandFailed("%s is at its limit", name)
		case spent || ended.OverBudget:
			return nil, errOverBudget
		case ended.Denied:
			failure := commandFailed("%s cannot sign in, so no item is set aside: %s", name, shortLine(ended.Failure))
			return nil, &commandError{error: failure.Hint("see to its key or its login, and start again"), denied: true}
		case ended.Outage:
			failure := commandFailed("%s cannot reach its model: %s", name, shortLine(ended.Failure))
			return nil, &unavailable{error: failure, command: c.command, outage: true}
		case silent && silences+1 < mostSilences:
			silences++
			j.note("%s was silent for too long, and was stopped", name)
			c.news += "You showed no sign of life for a long time, so you were stopped. Carry on. " +
				"Do not wait for a command that never ends, such as a server.\n"
		case silent:
			return nil, err
		case refused:
			j.note("the conversation could not be resumed, so a new one starts")
			c.conversation = nil
		case ended.Failure != "":
			return nil, commandFailed("%s failed: %s", name, shortLine(ended.Failure))
		default:
			return ended.Answer, err
		}
	}
}

func shortLine(said string) string { return text.Shorten(text.Line(said), 400) }

// turnEnd is what a turn came to. news is what the agent was to be told, and has not been.
type turnEnd struct {
	agent.Result
	news string
}

// takeTurn returns nil if the client was not started.
func (j *job) takeTurn(ctx context.Context, c *call, turn agent.Turn, deadline time.Time) (*turnEnd, error) {
	j.update(func() { j.limit = nil })
	turn.Budget, _ = j.budgetLeft()
	turn.Files, turn.Documents = c.files, documentsAmong(c.files)
	cmd := j.newCmd(c)
	defer j.output.connect(cmd)()
	session, err := c.command.Preset.Start(cmd, turn, j.emit)
	if err != nil {
		return nil, err
	}
	cmd.Stderr = io.MultiWriter(session.Stderr(), cmd.Stderr)
	m := &monitor{job: j, deadline: deadline, session: session, tell: session.Tell}
	err = m.run(ctx, cmd)
	ended := &turnEnd{Result: session.End(cmd.ProcessState), news: m.untold + j.takeUnread()}
	if said := text.Block(ended.Answer.String()); said != "" {
		fmt.Fprintln(&j.output.tail, said)
		if j.output.streams != nil {
			fmt.Fprintln(j.output.streams.Out, said)
		}
	}
	return ended, err
}
