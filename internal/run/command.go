package run

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/x/term"

	"acop/internal/agent"
	"acop/internal/git"
	"acop/internal/process"
	"acop/internal/secret"
)

// Command is what does a stage's work.
type Command struct {
	// Args is a program and its arguments.
	Args []string
	// Preset, if there is one, completes Args and gives it a prompt.
	Preset *agent.Preset
	line   string
}

// ParseCommand reads a preset or a shell command. An empty line gives a Command without Args.
func ParseCommand(line string) (Command, error) {
	if line == "" {
		return Command{}, nil
	}
	args, preset, err := agent.Command(line)
	return Command{Args: args, Preset: preset, line: strings.TrimSpace(line)}, err
}

// key is the same for commands that share a limit.
func (c Command) key() string { return cmp.Or(c.line, strings.Join(c.Args, " ")) }

func (c Command) name() string { return cmp.Or(c.presetName(), "the command") }

// presetName is "" for a plain command, whose line may hold a secret.
func (c Command) presetName() string {
	if c.Preset == nil {
		return ""
	}
	return c.Preset.Name()
}

// Streams are those of acop itself, which a single job's command gets. Otherwise its output goes to the view.
type Streams struct {
	In       io.Reader
	Out, Err io.Writer
}

// output connects the commands of one task, and keeps the end of what they print.
type output struct {
	tail    process.Tail
	streams *Streams
	// line gets what they print, masked, unless they were handed a terminal.
	line func(string)
}

// learnSecrets reads the .env files of the clone, if there is one. A command in a job's directory can print them too.
func learnSecrets(ctx context.Context, clone *git.Repo) {
	if clone != nil {
		git.LearnSecrets(ctx, clone.Root)
	}
}

// connect gives a command its streams, and masks all that it prints. Call flush when it has ended.
func (o *output) connect(cmd *exec.Cmd) (flush func()) { return o.attach(cmd, false) }

// connectInteractive is connect for a command that a person may work in. A terminal is handed over as it is, so acop
// neither reads nor stores what that shows.
func (o *output) connectInteractive(cmd *exec.Cmd) (flush func()) { return o.attach(cmd, true) }

func (o *output) attach(cmd *exec.Cmd, interactive bool) (flush func()) {
	cmd.WaitDelay = time.Second
	dir := cmp.Or(cmd.Dir, ".")
	learn := func() { git.LearnSecrets(context.Background(), dir) }
	learn()
	var masked []*secret.Writer
	var lines []*lineWriter
	recorded := func(w io.Writer) io.Writer {
		if file, ok := w.(*os.File); ok && interactive && term.IsTerminal(file.Fd()) {
			return w
		}
		lines = append(lines, &lineWriter{emit: o.line})
		masked = append(masked, secret.NewWriter(io.MultiWriter(lines[len(lines)-1], w)))
		return io.MultiWriter(envWatcher(dir), &o.tail, masked[len(masked)-1])
	}
	if o.streams != nil {
		cmd.Stdin, cmd.Stdout, cmd.Stderr = o.streams.In, recorded(o.streams.Out), recorded(o.streams.Err)
	} else {
		cmd.Stdout = recorded(io.Discard)
		cmd.Stderr = cmd.Stdout
	}
	return func() {
		learn() // The command may have made a .env file.
		for i, w := range masked {
			_ = w.Flush() // A reader that has gone must not fail the work.
			lines[i].flush()
		}
	}
}

// envWatcher reads a directory's .env files as output arrives, since a command may print one that it has just made.
type envWatcher string

func (dir envWatcher) Write(p []byte) (int, error) {
	git.LearnSecretsAtTop(context.Background(), string(dir))
	return len(p), nil
}

// lastWords is a failure, with the last line of the output.
func (o *output) lastWords(failure error) string {
	said := o.tail.String()
	return strings.TrimSuffix(failure.Error()+": "+said[strings.LastIndexByte(said, '\n')+1:], ": ")
}

const longestLine = 16 << 10

// lineWriter hands on what is written to it, line by line.
type lineWriter struct {
	mu      sync.Mutex
	emit    func(string)
	partial []byte
}

func (w *lineWriter) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for piece := range bytes.Lines(p) {
		w.partial = append(w.partial, piece...)
		if piece[len(piece)-1] == '\n' || len(w.partial) > longestLine {
			w.emitPartial()
		}
	}
	return len(p), nil
}

// flush hands on a last line that has no end.
func (w *lineWriter) flush() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.emitPartial()
}

func (w *lineWriter) emitPartial() {
	if len(w.partial) > 0 {
		w.emit(string(bytes.TrimRight(w.partial, "\r\n")))
		w.partial = w.partial[:0]
	}
}

// environ is acop's own environment, for a command in a directory.
func environ(dir string) []string { return (&exec.Cmd{Dir: dir}).Environ() }
