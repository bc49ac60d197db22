package fleet

import "bytes"

const longestLine = 16 << 10

// LineWriter hands what is written to it to Emit, line by line. It is for one writer at a time.
type LineWriter struct {
	Emit    func(string)
	partial []byte
}

func (w *LineWriter) Write(p []byte) (int, error) {
	for piece := range bytes.Lines(p) {
		if w.partial = append(w.partial, piece...); piece[len(piece)-1] == '\n' || len(w.partial) > longestLine {
			w.Flush()
		}
	}
	return len(p), nil
}

// Flush emits a last line that has no end.
func (w *LineWriter) Flush() {
	if len(w.partial) > 0 {
		w.Emit(string(bytes.TrimRight(w.partial, "\r\n")))
		w.partial = w.partial[:0]
	}
}
