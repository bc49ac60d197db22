package render

import (
	"io"
	"strings"

	"acop/internal/ui"
)

// Progress shows line in place of the previous one, on a terminal only.
// An empty line clears it.
func (p *Printer) Progress(line string) {
	if !p.screen.Terminal() {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.progress = line
	var out string
	if p.progressWidth > 0 {
		// Spaces, because erasing the line would take an escape code.
		out = "\r" + strings.Repeat(" ", p.progressWidth) + "\r"
	}
	// Filling the last column would wrap on some terminals.
	shown := ui.Faint(line).Cut(p.screen.Width - 1)
	p.progressWidth = shown.Width()
	out += p.screen.Paint(shown)
	if out != "" {
		_, _ = io.WriteString(p.out, out)
	}
}
