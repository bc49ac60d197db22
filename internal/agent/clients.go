package agent

// client is how one agent runs without a terminal. Each reads its prompt on standard input, and prints its answer on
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
}

var clients = map[string]client{
	"claude": {
		program: "claude", headless: []string{"--print"},
		work: []string{"--permission-mode", "acceptEdits"}, review: []string{"--permission-mode", "dontAsk"},
		modeFlags:  []string{"--permission-mode", "--dangerously-skip-permissions"},
		reviewOnly: []string{"--setting-sources=user", "--strict-mcp-config"},
		allow:      "Bash", addDirectory: "--add-dir",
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
	},
	"gemini": {
		program: "gemini", headless: []string{"--prompt", "Follow the instructions above."},
		work: []string{"--approval-mode", "auto_edit"}, review: []string{"--approval-mode", "default"},
		modeFlags:    []string{"--approval-mode", "--yolo", "-y"},
		addDirectory: "--include-directories",
	},
	"opencode": {
		program: "opencode", headless: []string{"run"},
		review: []string{"--agent", "plan"}, modeFlags: []string{"--agent"},
		// Otherwise the first refused permission ends the run, half done and with status 0.
		env: `OPENCODE_CONFIG_CONTENT={"experimental":{"continue_loop_on_deny":true}}`,
	},
	"cursor": {
		program: "cursor-agent", headless: []string{"--print", "--output-format", "text"},
		review: []string{"--mode", "ask"}, modeFlags: []string{"--mode", "--plan"},
	},
}
