package agent

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/tailscale/hujson"
)

// pushes are refused whatever fleet.allow says.
var pushes = []string{"git push *", "git -* push *"}

// permit lets a worker run the commands that its job needs. A reviewer gets nothing, since the checks are the code that
// it has to judge. Codex has a sandbox in place of rules.
func (p *Preset) permit(turn Turn) (args, env []string) {
	if p.program == "opencode" {
		return nil, openCodeRules(turn)
	}
	if turn.Review {
		return nil, nil
	}
	patterns := allowed(turn.Checks, turn.Allow)
	var err error
	switch p.program {
	case "claude":
		args = []string{"--allowed-tools=" + claudeRules(patterns), "--disallowed-tools=" + claudeRules(pushes)}
	case "gemini":
		args, err = p.geminiPolicy(patterns, turn.Files)
	case "cursor-agent":
		env, err = cursorConfig(patterns, turn.Files)
	}
	if err != nil {
		// The user's own rules then hold alone. The agent says what it was refused, and acop still runs the checks.
		return nil, nil
	}
	return args, env
}

func claudeRules(patterns []string) string {
	var rules []string
	for _, pattern := range patterns {
		// These would end the rule, and begin another.
		if !strings.ContainsAny(pattern, "()\n") {
			rules = append(rules, "Bash("+pattern+")")
		}
	}
	return strings.Join(rules, ",")
}

// openCodeRules allows no command. OpenCode allows them all by default, and a rule that allowed one would undo the
// user's own refusal of it. The keys are patterns, so that they do not replace the user's.
func openCodeRules(turn Turn) []string {
	var permissions, refusals []string
	if !turn.Review {
		for _, pattern := range pushes {
			refusals = append(refusals, jsonString(pattern)+`:"deny"`)
		}
		permissions = append(permissions, `"bash*":{`+strings.Join(refusals, ",")+"}")
	}
	if turn.Documents != "" {
		permissions = append(permissions,
			`"external_directory*":{`+jsonString(filepath.Join(turn.Documents, "*"))+`:"allow"}`)
	}
	if permissions == nil || os.Getenv("OPENCODE_PERMISSION") != "" {
		return nil
	}
	return []string{"OPENCODE_PERMISSION={" + strings.Join(permissions, ",") + "}"}
}

// geminiPolicy writes rules of the lowest priority, so that the user's own come first.
func (p *Preset) geminiPolicy(patterns []string, files string) ([]string, error) {
	if files == "" {
		return nil, errors.New("no directory for the policy")
	}
	var policy strings.Builder
	add := func(patterns []string, decision string, priority int) {
		for _, pattern := range patterns {
			fmt.Fprintf(&policy,
				"[[rule]]\ntoolName = \"run_shell_command\"\ncommandRegex = %s\ndecision = %q\npriority = %d\n\n",
				jsonString(geminiRegexp(pattern)), decision, priority)
		}
	}
	add(append([]string{"cd *"}, patterns...), "allow", 0)
	add(pushes, "deny", 1)
	path := filepath.Join(files, "gemini-policy.toml")
	if err := os.WriteFile(path, []byte(policy.String()), 0o600); err != nil {
		return nil, err
	}
	args := []string{"--policy=" + path}
	if p.hasOption("--policy") {
		return args, nil
	}
	// The option takes the place of the user's policies, so it has to name them too.
	own, err := geminiPolicyPaths()
	for _, path := range own {
		args = append(args, "--policy="+path)
	}
	return args, err
}

// geminiRegexp matches a command as Gemini CLI shows it to a rule: as a JSON string, after its opening quote.
func geminiRegexp(pattern string) string {
	const anyText = `[^\x00]*` // That byte ends the command.
	pattern, takesArguments := strings.CutSuffix(pattern, " *")
	quoted := jsonString(pattern)
	expression := strings.ReplaceAll(regexp.QuoteMeta(quoted[1:len(quoted)-1]), `\*`, anyText)
	if takesArguments {
		return expression + `[ "]`
	}
	return expression + `"`
}

func geminiPolicyPaths() ([]string, error) {
	home, err := os.UserHomeDir()
	if err != nil {
		return nil, err
	}
	dir := filepath.Join(cmp.Or(os.Getenv("GEMINI_CLI_HOME"), home), ".gemini")
	var settings struct {
		PolicyPaths []string `json:"policyPaths"`
	}
	if err := readSettings(
		filepath.Join(dir, "settings.json"),
		&settings,
	); err != nil ||
		len(settings.PolicyPaths) > 0 {
		return settings.PolicyPaths, err
	}
	return []string{filepath.Join(dir, "policies")}, nil
}

// cursorConfig gives Cursor, which has no option for rules, the user's directory of settings with more rules in it.
func cursorConfig(patterns []string, files string) ([]string, error) {
	const name = "cli-config.json"
	own, err := cursorDirectory()
	if err != nil {
		return nil, err
	}
	// Raw values keep the settings that are none of acop's business.
	config := map[string]json.RawMessage{"version": []byte("1"), "editor": []byte(`{"vimMode":false}`)}
	if err := readSettings(filepath.Join(own, name), &config); err != nil {
		return nil, err
	}
	if config["permissions"], err = withCursorRules(config["permissions"], patterns); err != nil {
		return nil, err
	}
	content, err := json.Marshal(config)
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(own)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	dir, err := os.MkdirTemp(files, "cursor-")
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		if entry.Name() == name {
			continue
		}
		if err := os.Symlink(filepath.Join(own, entry.Name()), filepath.Join(dir, entry.Name())); err != nil {
			return nil, err
		}
	}
	return []string{"CURSOR_CONFIG_DIR=" + dir}, os.WriteFile(filepath.Join(dir, name), content, 0o600)
}

func cursorDirectory() (string, error) {
	if dir := os.Getenv("CURSOR_CONFIG_DIR"); dir != "" {
		return filepath.Abs(dir)
	}
	if dir := os.Getenv("XDG_CONFIG_HOME"); dir != "" {
		return filepath.Join(dir, "cursor"), nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".cursor"), err
}

func withCursorRules(permissions json.RawMessage, patterns []string) (json.RawMessage, error) {
	var lists map[string][]string
	if permissions != nil {
		if err := json.Unmarshal(permissions, &lists); err != nil {
			return nil, err
		}
	}
	if lists == nil {
		lists = map[string][]string{}
	}
	for list, patterns := range map[string][]string{"allow": patterns, "deny": pushes} {
		for _, pattern := range patterns {
			program, arguments, _ := strings.Cut(pattern, " ")
			bare, takesMore := strings.CutSuffix(arguments, " *")
			switch {
			case strings.ContainsAny(pattern, "()\n") || strings.ContainsAny(program, ":="):
			case arguments == "*":
				lists[list] = append(lists[list], "Shell("+program+")")
			case takesMore:
				lists[list] = append(lists[list], "Shell("+program+":"+bare+")", "Shell("+program+":"+arguments+")")
			default:
				lists[list] = append(lists[list], "Shell("+program+":"+arguments+")")
			}
		}
	}
	return json.Marshal(lists)
}

// readSettings reads JSON with comments. A missing file has no settings.
func readSettings(path string, into any) error {
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	if content, err = hujson.Standardize(content); err != nil || string(bytes.TrimSpace(content)) == "null" {
		return err
	}
	return json.Unmarshal(content, into)
}

// jsonString quotes as JavaScript does, which is valid in TOML too.
func jsonString(s string) string {
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(s) // Neither a string nor a Builder can fail.
	return strings.TrimSpace(quoted.String())
}
