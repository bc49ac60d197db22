package board

import (
	"acop/internal/text"
	"acop/lease"
)

// MoveVerb is the verb of the commits that move a board. On a signed board it is a lead's.
const MoveVerb = "move"

// closedVersion is above any real format, so that no acop of any age writes to a place that has it.
const closedVersion = 1_000_000

// Move points to a board's new place.
type Move struct {
	Ref string `json:"ref"`
	// Remote is the mover's name for URL. Both are empty if the board stays in its repository.
	Remote string `json:"remote,omitempty"`
	URL    string `json:"url,omitempty"`
	// Pending marks the commit that reserves the new place while the old one is still open.
	Pending bool `json:"pending,omitempty"`
}

// Refusal is the answer to whoever tries to use a place that has this pointer.
func (m *Move) Refusal() *lease.Error {
	switch {
	case m.Pending:
		return lease.Errorf(lease.CodeNewerFormat, "a board is being moved to this place, and has not arrived").
			Hint("finish the move: repeat its acop init in a clone that uses the old place")
	case m.URL == "":
		return lease.Errorf(lease.CodeNewerFormat, "the board has moved to %s", text.Line(m.Ref)).Hint("acop init")
	}
	return lease.Errorf(lease.CodeNewerFormat, "the board has moved to %s at %s", text.Line(m.Ref), text.Line(m.URL)).
		Hint("acop init; if no remote has that URL, first: git remote add -- %s %s",
			text.ShellWord(m.Remote), text.ShellWord(m.URL))
}

// Move returns the pointer that closes this place, or nil.
func (v *View) Move() *Move {
	if stored, _ := v.format(); stored.FormatVersion == closedVersion {
		return stored.Move
	}
	return nil
}

// PutMove closes this place with a pointer. Nil opens it, with the format that it had.
func (v *View) PutMove(move *Move) error {
	version := v.Format()
	return v.changeFormat(func(f *format) {
		f.FormatVersion, f.OpenVersion, f.Move = version, 0, move
		if move != nil {
			f.FormatVersion = closedVersion
		}
		if move != nil && version > 1 {
			f.OpenVersion = version
		}
	})
}
