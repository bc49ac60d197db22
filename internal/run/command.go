package run

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/x/term"

	"acop/internal/agent"
	"acop/internal/process"
)

// Command is what does a stage's work.
type Command struct {
	// Args is a program and its arguments.
	Args []string
	// Preset, if there is one, completes Args and gives it a prompt.
	Preset *agent.Preset
	// Streams, if set, are handed to the command. Otherwise its output goes to the view, line by line.
	Streams *Streams
}

// Streams are those of acop itself, for a single job.
type Streams struct {
	In       io.Reader
	Out, Err io.Writer
}

// output connects the commands of one task, and keeps the end of what they print.
type output struct {
	tail    process.Tail
	streams *Streams
	lines   lineWriter
}

func newOutput(command Command, view View, stage, id string) *output {
	return &output{
		streams: command.Streams,
		lines:   lineWriter{emit: func(line string) { view.Output(stage, id, line) }},
	}
}

// connect gives a command its streams. Call flush when it has ended.
func (o *output) connect(cmd *exec.Cmd) (flush func()) {
	cmd.WaitDelay = time.Second
	if o.streams != nil {
		cmd.Stdin, cmd.Stdout, cmd.Stderr = o.streams.In, o.recorded(o.streams.Out), o.recorded(o.streams.Err)
		return func() {}
	}
	cmd.Stdout = o.recorded(&o.lines)
	cmd.Stderr = cmd.Stdout
	return o.lines.flush
}

// recorded copies output for a failure's note. A terminal is handed over as it is.
func (o *output) recorded(w io.Writer) io.Writer {
	if file, ok := w.(*os.File); ok && term.IsTerminal(file.Fd()) {
		return w
	}
	return io.MultiWriter(&o.tail, w)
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
