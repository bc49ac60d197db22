package look

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"acop/internal/ui"
)

// Render writes the patch, exactly to a pipe and with control characters spelled out on a terminal. Without one it
// writes the counts.
func (r *DiffResult) Render(pg *ui.Page) {
	patch := r.Patch
	if r.PatchBytes != nil {
		patch = string(r.PatchBytes)
	}
	switch {
	case r.streamed:
	case patch != "" && !pg.Terminal():
		pg.Verbatim(patch)
	case patch != "":
		split := &splitter{limit: len(patch), visit: func(section Section) { renderSection(pg, section.Text) }}
		_, _ = split.Write([]byte(patch)) // It cannot fail.
		split.finish()
	case len(r.Files) > 0 || pg.Terminal():
		r.renderStat(pg)
	}
}

func renderSection(pg *ui.Page, section string) {
	header, hunks, _ := strings.Cut(section, "\n@@")
	for line := range strings.Lines(header) {
		pg.Line(ui.Strong(strings.TrimSuffix(line, "\n")))
	}
	if strings.Contains(hunks, "\x00") && !utf8.ValidString(hunks) {
		pg.Line(ui.Toned(ui.ToneWarning, "binary content is not shown on a terminal; a pipe gets it"))
		return
	}
	tones := map[byte]ui.Tone{'+': ui.ToneGood, '-': ui.ToneBad, '@': ui.ToneFaint}
	for line := range strings.Lines(strings.TrimPrefix(section[len(header):], "\n")) {
		pg.Line(ui.Toned(tones[line[0]], strings.ReplaceAll(strings.TrimSuffix(line, "\n"), "\t", "    ")))
	}
}

func (r *DiffResult) renderStat(pg *ui.Page) {
	for _, file := range r.Files {
		pg.Line(
			ui.Toned(ui.ToneGood, fmt.Sprintf("%+6d", file.Added)),
			ui.Toned(ui.ToneBad, fmt.Sprintf("%7s", fmt.Sprint("-", file.Removed))),
			ui.Spaces(2),
			ui.Joined(" => ", ui.Plain(file.From), ui.Plain(file.Path)),
		)
	}
	total := r.Total()
	pg.Line(ui.Diffstat(total.Files, total.Added, total.Removed))
}
