package process

import (
	"strings"
	"sync"

	"acop/internal/secret"
	"acop/internal/text"
)

const (
	outputKept = 2000
	// Secrets are masked in far more than is kept, so that the cut cannot split one.
	outputScanned = 64 << 10
)

// Tail keeps the end of what is written to it. It is safe for concurrent use.
type Tail struct {
	// Room is how many bytes [Tail.All] can return, if that is to be more than [Tail.String] does.
	Room int

	mu      sync.Mutex
	data    []byte
	dropped bool
}

func (t *Tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.data = append(t.data, p...)
	if held := t.Room + outputScanned; len(t.data) > 2*held {
		t.data = append(t.data[:0], t.data[len(t.data)-held:]...)
		t.dropped = true
	}
	return len(p), nil
}

// String returns the end of the output, without secrets or escapes. An ellipsis stands for a start that is left out.
func (t *Tail) String() string {
	end, cut := t.last(outputKept - len(ellipsis))
	if cut {
		return ellipsis + end
	}
	return end
}

// All returns as much of the output as there is room for, without secrets or escapes, and whether its start is missing.
func (t *Tail) All() (output string, cut bool) { return t.last(t.Room) }

func (t *Tail) last(size int) (end string, cut bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	skipped := max(0, len(t.data)-size-outputScanned)
	masked := strings.TrimRight(secret.Redact(text.Printed(string(t.data[skipped:]))), "\n")
	start := max(0, len(masked)-size)
	cut = t.dropped || skipped > 0
	if cut {
		// What is held may begin inside a secret, which then cannot be recognised.
		start = max(start, min(len(masked)/2, outputScanned))
	}
	return strings.ToValidUTF8(masked[start:], ""), cut || start > 0
}

const ellipsis = "…"

// IsCut reports whether a result of [Tail.String] lacks the start of the output. Older boards show that only by length.
func IsCut(tail string) bool {
	const trimmed = 10
	return strings.HasPrefix(tail, ellipsis) || len(tail) >= outputKept-trimmed
}
