package agent

import (
	"bytes"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"acop/internal/text"
)

const (
	// longestLine is in bytes, and the others are in characters.
	longestLine     = 16 << 20
	longestOutput   = 2000
	longestActivity = 200
	longestModel    = 100

	followEvery = 200 * time.Millisecond
)

// oneLine makes a client's words fit for an event.
func oneLine(words string, limit int) string {
	plain := strings.NewReplacer("\n", " ", "\t", " ").Replace(NewAnswer(words).String())
	return text.Shorten(text.Line(text.Shorten(plain, limit)), limit)
}

// lineWriter hands on what is written to it line by line. Of a line beyond longestLine it hands on only the start.
type lineWriter struct {
	each func(line []byte, whole bool)

	mu   sync.Mutex
	line []byte
	cut  bool
}

func (w *lineWriter) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for piece := range bytes.Lines(p) {
		piece, ended := bytes.CutSuffix(piece, []byte("\n"))
		room := longestLine - len(w.line)
		w.cut = w.cut || len(piece) > room
		w.line = append(w.line, piece[:min(room, len(piece))]...)
		if ended {
			w.handOn()
		}
	}
	return len(p), nil
}

// flush hands on a last line that has no line break.
func (w *lineWriter) flush() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.line) > 0 {
		w.handOn()
	}
}

func (w *lineWriter) handOn() {
	w.each(w.line, !w.cut)
	w.line, w.cut = nil, false
}

// follow hands on the lines of a growing file until stop, which reads the rest. find returns "" while there is no file.
func follow(find func() string, each func(line []byte, whole bool)) (stop func()) {
	file := followedFile{lines: &lineWriter{each: each}}
	read := func() {
		if file.path == "" {
			file.path = find()
		}
		file.readOn()
	}
	stopping, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for {
			select {
			case <-time.After(followEvery):
				read()
			case <-stopping:
				read()
				file.lines.flush()
				return
			}
		}
	}()
	return sync.OnceFunc(func() {
		close(stopping)
		<-stopped
	})
}

type followedFile struct {
	path   string
	offset int64
	lines  *lineWriter
}

// readOn reads what is new. What cannot be read now is tried again at the next call.
func (f *followedFile) readOn() {
	info, err := os.Stat(f.path)
	if err != nil || !info.Mode().IsRegular() || info.Size() == f.offset {
		return
	}
	if info.Size() < f.offset {
		f.offset = 0 // It was written anew.
		f.lines.flush()
	}
	file, err := os.Open(f.path)
	if err != nil {
		return
	}
	defer func() { _ = file.Close() }()
	read, _ := io.Copy(f.lines, io.NewSectionReader(file, f.offset, info.Size()-f.offset))
	f.offset += read
}
