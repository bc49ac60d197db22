package secret

import (
	"bytes"
	"io"
	"strings"
	"sync"

	"acop/internal/lazy"
)

const (
	// mostHeld bounds what a Writer keeps back while it waits for the end of a line or of a secret.
	mostHeld = 64 << 10
	// A line that ends with telltale bytes of a secret waits for the next.
	telltale = 4
	// remembered is how much of what was passed on is searched again, for a secret that began there.
	remembered = 128
)

// Writer masks a stream. It passes on whole lines, and holds those in which a secret may have begun.
// It is safe for concurrent use.
type Writer struct {
	mu     sync.Mutex
	out    io.Writer
	passed string
	held   []byte
}

// NewWriter returns a Writer to out. Call Flush at the stream's end.
func NewWriter(out io.Writer) *Writer { return &Writer{out: out} }

func (w *Writer) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.held = append(w.held, p...)
	end := bytes.LastIndexAny(w.held, "\r\n") + 1
	switch {
	case end > 0 && !endsInSecret(string(w.held[:end])):
		return len(p), w.pass(end)
	case len(w.held) > mostHeld:
		return len(p), w.pass(len(w.held) - mostHeld/4)
	}
	return len(p), nil
}

// Flush passes on all that is held.
func (w *Writer) Flush() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.pass(len(w.held))
}

// pass writes the first bytes that are held, and those of a secret that the cut would split.
func (w *Writer) pass(count int) error {
	if count == 0 {
		return nil
	}
	text, start := w.passed+string(w.held), len(w.passed)
	end := start + count
	var secrets []span
	for _, s := range find(text, knownValues()) {
		if s.from < start+count {
			secrets, end = append(secrets, s), max(end, s.to)
		}
	}
	w.passed, w.held = text[max(0, end-remembered):end], append(w.held[:0], text[end:]...)
	_, err := io.WriteString(w.out, cover(text[:end], secrets, start))
	return err
}

var openKey = lazy.Regexp(keyBegins)

func endsInSecret(text string) bool {
	if at := strings.LastIndex(text, "-----BEGIN "); at >= 0 {
		if !strings.Contains(text[at:], "-----END ") && openKey().MatchString(text[at:]) {
			return true
		}
	}
	for _, value := range knownValues() {
		// Line breaks and indentation make a value longer than it is.
		tail := text[max(0, len(text)-2*len(value)-remembered):]
		if !strings.Contains(tail, value[:min(len(value), telltale)]) {
			continue
		}
		tail = lineBreaks().ReplaceAllString(tail, "")
		for length := telltale; length < len(value); length++ {
			if strings.HasSuffix(tail, value[:length]) {
				return true
			}
		}
	}
	return false
}
