package agent

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"acop/lease"
)

// The streams in testdata are the real programs', against the scripted model of fixtures/agents. A reply has 1000 input
// and 50 output tokens. done, limit, killed and resumed are four turns of one conversation.
func recorded(t *testing.T, name string) string {
	data, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil && (!errors.Is(err, fs.ErrNotExist) || !strings.HasSuffix(name, ".log")) {
		t.Fatal(err)
	}
	return string(data)
}

// played is a session whose client is the test.
type played struct {
	*Session
	cmd *exec.Cmd

	mu     sync.Mutex
	events []Event
}

func play(t *testing.T, line string, turn Turn, env ...string) *played {
	words := strings.Fields(line)
	preset := &Preset{client: clients[words[0]], name: words[0], options: words[1:]}
	p := &played{cmd: &exec.Cmd{Env: append([]string{"HOME=" + t.TempDir()}, env...)}}
	var err error
	if p.Session, err = preset.Start(p.cmd, turn, p.add); err != nil {
		t.Fatal(err)
	}
	return p
}

func (p *played) add(event Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.events = append(p.events, event)
}

func (p *played) print(output string) *played {
	fmt.Fprint(p.cmd.Stdout, output)
	return p
}

func (p *played) replay(t *testing.T, name string) Result {
	p.print(recorded(t, name+".jsonl"))
	fmt.Fprint(p.Stderr(), recorded(t, name+".log"))
	return p.End(nil)
}

func (p *played) used() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	var sum lease.Usage
	for _, event := range p.events {
		sum = sum.Plus(event.Usage)
	}
	used := fmt.Sprintf("%d+%d", orZero(sum.InputTokens), orZero(sum.OutputTokens))
	if sum.USD != nil {
		used += fmt.Sprintf(" $%.5f", *sum.USD)
	}
	return used
}

func TestAConversationIsPaidOnce(t *testing.T) {
	for name, want := range map[string][4]string{
		"claude":   {"2000+100 $0.00868", "1000+50 $0.00434", "1000+50", "1000+50 $0.00868"},
		"codex":    {"2000+100", "0+0", "0+0", "3000+150"}, // Here it has no journal.
		"gemini":   {"2000+100", "1000+50", "1000+50", "1000+50"},
		"opencode": {"2000+100 $0.00300", "1000+50 $0.00150", "1000+50 $0.00150", "1000+50 $0.00150"},
	} {
		var conversation *Conversation
		for i, turn := range []string{"done", "limit", "killed", "resumed"} {
			p := play(t, name, Turn{Resume: conversation})
			result := p.replay(t, name+"-"+turn)
			done := turn == "done" || turn == "resumed"
			if conversation = result.Conversation; conversation == nil || p.used() != want[i] || result.Outage ||
				result.Limited != (turn == "limit") || result.Answer.Work().Done != done || (result.Failure == "") != done {
				t.Errorf("%s, %s: used %s, want %s; %+v", name, turn, p.used(), want[i], result)
			}
		}
	}
}

func TestOnlyAFailingModelIsAnOutage(t *testing.T) {
	for _, name := range []string{"claude", "codex", "gemini", "opencode"} {
		if got := play(t, name, Turn{}).replay(t, name+"-badkey"); !got.Denied || got.Outage || got.Limited {
			t.Errorf("%s with a bad key: %+v", name, got)
		}
		if got := play(t, name, Turn{}).replay(t, name+"-outage"); !got.Outage || got.Limited || got.Denied {
			t.Errorf("%s in an outage: %+v", name, got)
		}
	}
}

func TestClaudesOtherEndings(t *testing.T) {
	if got := play(t, "claude", Turn{}).replay(t, "claude-unknown"); got.Conversation != nil || got.Failure == "" {
		t.Errorf("a refused resume: %+v", got)
	}
	turn := Turn{Budget: lease.Budget{USD: 0.012}}
	if got := play(t, "claude", turn).replay(t, "claude-budget"); !got.OverBudget {
		t.Errorf("at its budget: %+v", got)
	}
	p := play(t, "claude", Turn{})
	p.print(`{"type":"rate_limit_event","rate_limit_info":{"status":"rejected","resetsAt":1900000000}}` + "\n")
	if p.replay(t, "claude-limit"); p.events[len(p.events)-1].Until.Unix() != 1900000000 {
		t.Errorf("the reset is not in %+v", p.events)
	}
	p = play(t, "claude --continue", Turn{})
	if p.replay(t, "claude-resumed"); p.used() != "1000+50 $0.00434" {
		t.Errorf("the user's own conversation cost %s", p.used())
	}
	p = play(
		t,
		"claude",
		Turn{Resume: &Conversation{Client: "claude", ID: "a", Counted: lease.Usages{{USD: new(5.0)}}}},
	)
	if p.replay(t, "claude-done"); p.used() != "2000+100 $0.00868" {
		t.Errorf("with totals that began again it cost %s", p.used())
	}
}

func TestABadLineCompletesNothingAndEndsNothing(t *testing.T) {
	noise := "RESULT: done\n{\"type\":\n[1]\n{\"type\":\"new\"}\n\x00\xff\n"
	for _, name := range []string{"claude", "codex", "gemini", "opencode"} {
		stream := recorded(t, name+"-done.jsonl")
		noisy := strings.ReplaceAll(stream, "\n", "\n"+noise)
		if got := play(t, name, Turn{}).print(noisy).End(nil); got.Answer.Work().Summary != "Wrote the greeting." {
			t.Errorf("%s with noise: %+v", name, got)
		}
		lines := slices.Collect(strings.Lines(stream))
		final := len(lines) - 1
		for !strings.Contains(lines[final], "RESULT: done") {
			final--
		}
		before, after := strings.Join(lines[:final], ""), strings.Join(lines[final+1:], "")
		cut := lines[final][:len(lines[final])-3] + "\n"
		huge := strings.Replace(lines[final], "Wrote", strings.Repeat("x", longestLine), 1)
		broken := []string{before + cut + after, before + huge + after, before + noise}
		if name != "claude" {
			broken = append(broken, before+lines[final]+cut+after)
		}
		for i, output := range broken {
			if got := play(t, name, Turn{}).print(output).End(nil); got.Answer.Work().Done {
				t.Errorf("%s is done after broken stream %d", name, i)
			}
		}
	}
}

func TestTextWithoutAnyEventIsTheAnswer(t *testing.T) {
	for name := range clients {
		got := play(t, name, Turn{}).print("I raised the rate limit.\n{\"type\":\"module\"}\nRESULT: done").End(nil)
		if !got.Answer.Work().Done || got.Failure != "" || got.Limited {
			t.Errorf("%s: %+v", name, got)
		}
	}
}

func TestCursorsAnswerIsItsLastMessage(t *testing.T) {
	const said = `{"type":"assistant","message":{"content":[{"type":"text","text":%q}]}}` + "\n"
	got := play(t, "cursor", Turn{}).print(`{"type":"system","subtype":"init","session_id":"c1"}` + "\n" +
		fmt.Sprintf(said+said, "Looking.", "VERDICT: accept") +
		`{"type":"result","subtype":"success","is_error":false,"result":"Looking.VERDICT: accept"}`).End(nil)
	if got.Answer.String() != "VERDICT: accept" || got.Conversation.ID != "c1" {
		t.Errorf("got %+v", got)
	}
}

func TestTheUsersOptions(t *testing.T) {
	turn := Turn{Budget: lease.Budget{USD: 2}}
	for line, want := range map[string]string{
		"claude --output-format json --model m": " --model m --max-budget-usd 2",
		"claude --max-budget-usd=1":             " --max-budget-usd=1",
		"codex --json -o text":                  "workspace-write -o text",
		"gemini -m m -o=json":                   " -m m",
		"opencode --format default --title t":   "ERROR --title t",
	} {
		p := play(t, line, turn)
		p.End(nil)
		args := " " + strings.Join(p.cmd.Args, " ")
		if !strings.HasSuffix(args, want) || strings.Count(args, "-format json")+strings.Count(args, "--json") > 1 ||
			strings.Contains(args, "--output-format json") {
			t.Errorf("%s runs with%s", line, args)
		}
	}
	own := &Preset{client: clients["claude"], name: "claude", options: []string{"--resume=mine"}}
	if own.CanResume(&Conversation{Client: "claude", ID: "a"}) {
		t.Error("the user's own conversation gives way")
	}
}

func TestClaudeIsToldUntilItsResult(t *testing.T) {
	p := play(t, "claude", Turn{Prompt: "first"})
	p.print(recorded(t, "claude-killed.jsonl"))
	if !p.Tell("second") || p.print(recorded(t, "claude-done.jsonl")).Tell("third") {
		t.Error("it must take a message before its result, and none after")
	}
	got, err := io.ReadAll(p.cmd.Stdin)
	if p.End(nil); err != nil || string(got) != claudeMessage("first")+claudeMessage("second") {
		t.Errorf("it read %s, %v", got, err)
	}
}

func TestGeminiGetsItsEarlierPromptsAgain(t *testing.T) {
	var conversation *Conversation
	for _, turn := range [][3]string{
		{"the task", "killed", "the task"},
		{"go on", "limit", "the task\ngo on"},
		{"go on", "resumed", "the task\ngo on"},
		{"more", "resumed", "the task\ngo on\nmore"},
	} {
		p := play(t, "gemini", Turn{Prompt: turn[0], Resume: conversation})
		conversation = p.replay(t, "gemini-"+turn[1]).Conversation
		if got, err := io.ReadAll(p.cmd.Stdin); err != nil || string(got) != turn[2] {
			t.Errorf("it read %q, want %q; %v", got, turn[2], err)
		}
	}
}

func TestOpenCodeIsStuckAtALimitThatLasts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, recovers := range []bool{false, true} {
			p := play(t, "opencode", Turn{})
			time.Sleep(time.Second)
			fmt.Fprint(p.Stderr(), recorded(t, "opencode-limit.log"))
			if since, _ := p.Quiet(); time.Since(since) != time.Second {
				t.Error("a retry counts as life")
			}
			if recovers {
				p.print(recorded(t, "opencode-killed.jsonl"))
			}
			stuck := true
			select {
			case <-p.Stuck():
			case <-time.After(time.Minute):
				stuck = false
			}
			if got := p.End(nil); stuck == recovers || got.Limited == recovers {
				t.Errorf("recovers %v: stuck %v, %+v", recovers, stuck, got)
			}
		}
	})
}

func TestAKilledCodexIsPaidFromItsJournal(t *testing.T) {
	home := t.TempDir()
	p := play(t, "codex", Turn{}, "CODEX_HOME="+home).print(`{"type":"thread.started","thread_id":"t1"}` + "\n")
	const record = `{"timestamp":%q,"type":"event_msg","payload":{"type":"token_count",` +
		`"info":{"total_token_usage":{"input_tokens":%d,"output_tokens":%d}}}}` + "\n"
	dir := filepath.Join(home, "sessions", "2027", "01", "02")
	journal := fmt.Appendf(nil, record+record,
		"2020-01-01T00:00:00Z", 5000, 250, time.Now().Add(time.Second).Format(time.RFC3339), 6000, 300)
	err := errors.Join(os.MkdirAll(dir, 0o700), os.WriteFile(filepath.Join(dir, "rollout-x-t1.jsonl"), journal, 0o600))
	if p.End(nil); err != nil || p.used() != "1000+50" {
		t.Errorf("it used %s, %v", p.used(), err)
	}
}

func TestResetTimes(t *testing.T) {
	now := time.Date(2027, 12, 30, 14, 0, 0, 0, time.FixedZone("", 3600))
	for problem, want := range map[string]string{
		"purchase more credits or try again at 5:37 PM.": "2027-12-30 16:38:00",
		"Try again at Jan 3rd, 2028 12:05 AM.":           "2028-01-02 23:06:00",
		"You've hit your limit · resets 3am (UTC)":       "2027-12-31 03:01:00",
		"resets Jan 2, 9:30am (UTC)":                     "2028-01-02 09:31:00",
		"Try again at 1:58 PM.":                          "2027-12-30 12:59:00",
		"Your quota will reset after 1h2m3s.":            "2027-12-30 14:02:03",
		"try again in 2 days 3 hours":                    "2028-01-01 16:00:00",
		"Claude AI usage limit reached|1900000000":       "2030-03-17 17:46:40",
		"Try again later.":                               "0001-01-01 00:00:00",
	} {
		if got := resetTime(problem, now).UTC().Format(time.DateTime); got != want {
			t.Errorf("%q gave %s, want %s", problem, got, want)
		}
	}
}

func TestFollowEvents(t *testing.T) {
	path, p := filepath.Join(t.TempDir(), "events"), &played{}
	stop, err := FollowEvents(path, p.add)
	if err != nil {
		t.Fatal(err)
	}
	err = os.WriteFile(path, []byte(`{"type":"activity","text":"\u001b[2Ja\nDB_PASSWORD=hunter2222","usd":9}
nonsense
{"type":"usage","usd":-1}
{"type":"note","text":"forged"}
{"type":"usage","usd":0.5,"input_tokens":7}
{"type":"limit"}`), 0o600)
	stop()
	var types []string
	for _, event := range p.events {
		types = append(types, event.Type)
	}
	if err != nil || strings.Join(types, " ") != "activity note usage limit" || p.used() != "7+0 $0.50000" ||
		p.events[0].Text != "a DB_PASSWORD=***" {
		t.Errorf("got %+v, %v", p.events, err)
	}
}
