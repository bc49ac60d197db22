package agent

import (
	"fmt"
	"os/exec"
	"slices"
	"strconv"
	"strings"
)

// Name is the preset's name, without the user's options.
func (p *Preset) Name() string { return p.name }

// Reports tells the units in which the client reports its usage.
func (p *Preset) Reports() (usd, tokens bool) { return p.tellsUSD, p.tellsTokens }

// CanResume reports whether a turn can go on with the conversation, which may be nil.
func (p *Preset) CanResume(c *Conversation) bool {
	return p != nil && c != nil && c.Client == p.name && conversationID.MatchString(c.ID) &&
		!p.continuesConversation() && !p.hasOption(p.sessionFlags...)
}

// Start makes cmd, whose Args are the program alone, run one turn. It starts nothing, and leaves Stderr to the caller,
// who must call [Session.End]. emit is called from any goroutine, with single lines that have no secrets or escapes.
//
// The prompt goes on standard input, which has no limit of length and which other users cannot see.
func (p *Preset) Start(cmd *exec.Cmd, turn Turn, emit func(Event)) (*Session, error) {
	if !p.CanResume(turn.Resume) && turn.Resume != nil {
		return nil, fmt.Errorf("%s cannot resume the conversation %q of %s", p.name, turn.Resume.ID, turn.Resume.Client)
	}
	permitted, env := p.permit(turn)
	cmd.Args = slices.Concat(cmd.Args, p.arguments(turn, permitted))
	cmd.Env = append(cmd.Environ(), env...)
	if p.env != "" {
		cmd.Env = append([]string{p.env}, cmd.Env...) // Of two values, the later counts.
	}
	if turn.Resume != nil && turn.Resume.Forgotten != "" {
		// The same prompt comes again and again while a limit lasts.
		turn.Prompt = strings.TrimSuffix(turn.Resume.Forgotten, "\n"+turn.Prompt) + "\n" + turn.Prompt
	}
	prompt := turn.Prompt
	if p.escape != nil {
		prompt = p.escape(prompt)
	}
	cmd.Stdin = strings.NewReader(prompt)
	var in *input
	if p.listens {
		var err error
		if in, err = newInput(claudeMessage(prompt)); err != nil {
			return nil, fmt.Errorf("cannot make a pipe to %s: %w", p.name, err)
		}
		cmd.Stdin = in.read
	}
	s := newSession(p, turn, cmd.Env, emit)
	s.input, cmd.Stdout = in, s.stdout
	return s, nil
}

func (p *Preset) arguments(turn Turn, permitted []string) []string {
	mode := p.work
	if turn.Review {
		mode = p.review
	}
	if p.hasOption(p.modeFlags...) {
		mode = nil
	}
	args := slices.Concat(p.headless, p.events, mode, permitted)
	for _, option := range p.defaults {
		if !p.hasOption(option[0]) {
			args = append(args, option[:]...)
		}
	}
	if turn.Review {
		args = append(args, p.reviewOnly...)
		if p.addDirectory != "" {
			args = append(args, p.addDirectory+"="+turn.Files)
		}
	} else if p.addDirectory != "" && turn.Documents != "" {
		args = append(args, p.addDirectory+"="+turn.Documents)
	}
	args = append(args, p.optionsButFormat()...)
	if p.passesBudget(turn) {
		args = append(args, p.budgetFlag, strconv.FormatFloat(turn.Budget.USD, 'f', -1, 64))
	}
	if turn.Resume != nil {
		args = append(args, p.resume, turn.Resume.ID)
	}
	return args
}

// optionsButFormat drops the user's choice of a format, in which a failure could not be told from a success.
func (p *Preset) optionsButFormat() (kept []string) {
	for i := 0; i < len(p.options); i++ {
		flag, _, hasValue := strings.Cut(p.options[i], "=")
		takesValue, isFormat := p.formatFlags[flag]
		if !isFormat {
			kept = append(kept, p.options[i])
		} else if takesValue && !hasValue {
			i++
		}
	}
	return kept
}

// passesBudget reports whether the client is given the turn's budget. A smaller one of the user's stays.
func (p *Preset) passesBudget(turn Turn) bool {
	if p.budgetFlag == "" || turn.Budget.USD <= 0 {
		return false
	}
	own, err := strconv.ParseFloat(p.optionValue(p.budgetFlag), 64)
	return err != nil || own >= turn.Budget.USD
}

func (p *Preset) continuesConversation() bool { return p.hasOption(p.continueFlags...) }

func (p *Preset) hasOption(flags ...string) bool {
	return slices.ContainsFunc(p.options, func(option string) bool {
		flag, _, _ := strings.Cut(option, "=")
		return slices.Contains(flags, flag)
	})
}

// optionValue returns the last value that the user gives to one of the flags, or "".
func (p *Preset) optionValue(flags ...string) (value string) {
	for i, option := range p.options {
		flag, attached, hasValue := strings.Cut(option, "=")
		switch {
		case !slices.Contains(flags, flag):
		case hasValue:
			value = attached
		case i+1 < len(p.options):
			value = p.options[i+1]
		}
	}
	return value
}
