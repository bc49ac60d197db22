package ui

import (
	"strings"

	"acop/internal/text"
	"acop/lease"
)

// Reasons marks the further lines of a message, such as a check's output, so that no CI runner obeys them.
func (pg *Page) Reasons(reasons []lease.Reason) {
	for _, reason := range reasons {
		lines := strings.Split(text.Block(reason.Message), "\n")
		pg.Bullet(Plain(lines[0]))
		for _, line := range lines[1:] {
			pg.Line(Spaces(2*Indent), Faint("| "), Plain(line))
		}
		pg.Hint(Spaces(2*Indent), reason.Hint)
	}
}

// Hint sets apart the command that a hint is, or ends with.
func (pg *Page) Hint(margin Phrase, hint string) {
	if hint == "" {
		return
	}
	body := Plain(hint)
	if strings.HasPrefix(hint, "acop ") {
		body = Toned(ToneCommand, hint)
	} else if advice, args, ok := strings.Cut(hint, ": acop "); ok {
		body = Concat(Plain(advice+": "), Toned(ToneCommand, "acop "+args))
	}
	pg.Hang(Concat(margin, Faint("hint: ")), body)
}

// BoardKind says what an open or a signed board proves.
func BoardKind(kind string) string {
	if kind == "signed" {
		return "This is a signed board: its writes are proved by keys."
	}
	return "This is an open board: whoever can push may act under any name."
}

// BoardKind says what the board proves, if its kind is known.
func (pg *Page) BoardKind(kind string) {
	if kind != "" {
		pg.Say(Faint(BoardKind(kind)))
	}
}
