package agent

// client is how one agent runs without a terminal. Each reads its prompt on standard input, and prints events on
// standard output.
type client struct {
	program  string
	headless []string
	// work may edit the working tree, and review only read it. Both give way if the user passes one of modeFlags.
	work, review, modeFlags []string
	// reviewOnly keeps the change under review from configuring its reviewer.
	reviewOnly []string
	// allow is the shell tool's name in --allowed-tools, and addDirectory the flag that lets the agent read elsewhere.
	allow, addDirectory string
	// env is NAME=VALUE, unless the user has set NAME.
	env string

	// events makes the client print what its reader reads. The user's own formatFlags are dropped; each says whether it
	// takes a value.
	events      []string
	formatFlags map[string]bool
	// defaults are flags with their values, which give way to the user's own.
	defaults  [][2]string
	newReader func() reader
	// answerMarker is in every line that has a part of the answer, unless the result repeats the answer.
	answerMarker string
	// resume comes before a conversation's ID. With continueFlags the user goes on with a conversation, and with
	// sessionFlags decides in some other way what becomes of it.
	resume                      string
	continueFlags, sessionFlags []string
	// cumulative says that the client's totals include the conversation's earlier turns.
	cumulative            bool
	tellsUSD, tellsTokens bool
	// forgets says that the client may resume without an earlier prompt. Gemini CLI drops that of a turn that was
	// stopped, and any to which a hook has added its context.
	forgets bool
	// budgetFlag takes dollars.
	budgetFlag string
	// listens says that the client takes messages on standard input while it runs.
	listens bool
	// escape makes a prompt safe from the client's own syntax.
	escape func(string) string
}

var clients = map[string]client{
	"claude": {
		program: "claude", headless: []string{"--print"},
		work: []string{"--permission-mode", "acceptEdits"}, review: []string{"--permission-mode", "dontAsk"},
		modeFlags:  []string{"--permission-mode", "--dangerously-skip-permissions"},
		reviewOnly: []string{"--setting-sources=user", "--strict-mcp-config"},
		allow:      "Bash", addDirectory: "--add-dir",
		// Only the partial messages have a reply's output tokens.
		events: []string{
			"--output-format",
			"stream-json",
			"--input-format",
			"stream-json",
			"--verbose",
			"--include-partial-messages",
		},
		formatFlags: map[string]bool{"--output-format": true, "--input-format": true},
		newReader:   newClaudeReader, listens: true, budgetFlag: "--max-budget-usd",
		resume: "--resume", continueFlags: []string{"--resume", "-r", "--continue", "-c", "--from-pr"},
		sessionFlags: []string{"--session-id", "--fork-session", "--no-session-persistence"},
		cumulative:   true, tellsUSD: true, tellsTokens: true,
	},
	"codex": {
		program:  "codex",
		headless: []string{"exec"},
		work:     []string{"--sandbox", "workspace-write"},
		review:   []string{"--sandbox", "read-only"},
		modeFlags: []string{
			"--sandbox",
			"-s",
			"--approve-for-me",
			"--dangerously-bypass-approvals-and-sandbox",
			"--yolo",
		},
		events: []string{"--json"}, formatFlags: map[string]bool{"--json": false, "--experimental-json": false},
		newReader: func() reader { return codexReader{} }, answerMarker: `"agent_message"`,
		resume: "resume", continueFlags: []string{"resume", "fork"}, sessionFlags: []string{"--ephemeral"},
		cumulative: true, tellsTokens: true,
	},
	"gemini": {
		program: "gemini", headless: []string{"--prompt", "Follow the instructions above."},
		work: []string{"--approval-mode", "auto_edit"}, review: []string{"--approval-mode", "default"},
		modeFlags:    []string{"--approval-mode", "--yolo", "-y"},
		addDirectory: "--include-directories",
		events:       []string{"--output-format", "stream-json"},
		formatFlags:  map[string]bool{"--output-format": true, "-o": true},
		newReader:    newGeminiReader, answerMarker: `"assistant"`, escape: geminiPrompt, tellsTokens: true,
		forgets: true,
		resume:  "--resume", continueFlags: []string{"--resume", "-r"},
		sessionFlags: []string{"--session-id", "--session-file"},
	},
	"opencode": {
		program: "opencode", headless: []string{"run"},
		review: []string{"--agent", "plan"}, modeFlags: []string{"--agent"},
		// Otherwise the first refused permission ends the run, half done and with status 0.
		env: `OPENCODE_CONFIG_CONTENT={"experimental":{"continue_loop_on_deny":true}}`,
		// Only the log tells of a limit. Without a title it pays a model for one, and does not report that.
		events:      []string{"--format", "json", "--print-logs"},
		defaults:    [][2]string{{"--log-level", "ERROR"}, {"--title", "acop"}},
		formatFlags: map[string]bool{"--format": true, "--print-logs": false},
		newReader:   func() reader { return openCodeReader{} }, answerMarker: `"type":"text"`,
		resume: "--session", continueFlags: []string{"--session", "-s", "--continue", "-c"},
		tellsUSD: true, tellsTokens: true,
	},
	"cursor": {
		program: "cursor-agent", headless: []string{"--print"},
		review: []string{"--mode", "ask"}, modeFlags: []string{"--mode", "--plan"},
		events:      []string{"--output-format", "stream-json"},
		formatFlags: map[string]bool{"--output-format": true, "--stream-partial-output": false},
		newReader:   func() reader { return cursorReader{} }, answerMarker: `"assistant"`,
		resume: "--resume", continueFlags: []string{"--resume", "--continue"},
	},
}
