package plan

import (
	"bytes"
	"slices"
	"strings"

	"acop/internal/strict"
	"acop/lease"
)

// pieceBytes is about how much YAML is parsed at once.
const pieceBytes = 64 << 10

// piece is a run of whole lines that is YAML by itself, once its header is put before it.
type piece struct {
	start, end, line int
	// header opens the list of items again. It is empty for a piece that starts a document.
	header string
}

// unparsed marks an error that came before the text could be read as a plan.
type unparsed struct{ error }

func (u unparsed) Unwrap() error { return u.error }

func readYAMLPlan(data []byte) ([]lease.Draft, error) {
	pieces, count, err := cutYAML(data)
	if err != nil {
		return nil, unparsed{err}
	}
	r := reader{linker: newLinker(count, len(data))}
	parser := strict.NewParser(min(4<<20+200*min(len(data), 2<<20), lease.MaxImportBytes))
	for i := 0; i < len(pieces); i++ {
		p := pieces[i]
		line := p.line - strings.Count(p.header, "\n")
		roots, err := parser.Parse(slices.Concat([]byte(p.header), data[p.start:p.end]), line)
		if err != nil && strings.Contains(err.Error(), "end of stream") && i+1 < len(pieces) {
			// The cut fell inside quotes, at a line that only looks like an item.
			i++
			roots, err = parser.Parse(slices.Concat([]byte(p.header), data[p.start:pieces[i].end]), line)
		}
		if err != nil {
			return nil, unparsed{err}
		}
		for j, root := range roots {
			if j > 0 || p.header == "" {
				if err := r.endSection(); err != nil {
					return nil, err
				}
			}
			if err := r.readRoot(root); err != nil {
				return nil, err
			}
		}
	}
	for _, node := range r.anchored {
		// YAML would drop the first word of "&str is copied".
		if !parser.Used(node) {
			return nil, strict.Invalid(node.Line, "", "YAML reads &%s as an anchor, which nothing uses", node.Anchor).
				Hint("put quotes around text that starts with &")
		}
	}
	return r.finish()
}

// cutYAML cuts a plan where a document or an item starts, and estimates its items. It goes by
// indentation alone, so that a file which is too large is refused before any of it is parsed.
func cutYAML(data []byte) (pieces []piece, count int, err error) {
	var (
		at              outline
		number, entries int
		next            = piece{line: 1}
		documents       = 1
		afterDirectives bool
	)
	for line := range bytes.Lines(data) {
		number++
		content := bytes.TrimLeft(line, " ")
		indent, mayCut := len(line)-len(content), false
		content = bytes.TrimSpace(content)
		switch {
		case len(content) == 0 || content[0] == '#':
		case line[0] == '%':
			afterDirectives = true
		case indent == 0 && startsWith(content, "---"):
			at, mayCut, afterDirectives = outline{}, !afterDirectives, false
			documents++
		case at.startsItem(content, indent):
			count++
			if count > lease.MaxImportItems {
				return nil, 0, tooManyItems(number)
			}
			// The first item stays with the key or the anchor before it.
			mayCut = at.items > 1
			entries += entriesOn(content[1:])
		default:
			entries += entriesOn(content)
		}
		if limit := maxEntries(len(data)); entries > limit {
			return nil, 0, tooManyEntries(number, limit)
		}
		if mayCut && next.end-next.start >= pieceBytes {
			pieces, next = append(pieces, next), piece{start: next.end, end: next.end, line: number, header: at.header}
		}
		next.end += len(line)
		if number-next.line > strict.MaxValues {
			// CheckPiece will refuse it.
			break
		}
	}
	pieces = append(pieces, next)
	for _, p := range pieces {
		if err := strict.CheckPiece(data[p.start:p.end], p.line); err != nil {
			return nil, 0, err
		}
	}
	return pieces, min(count+documents, lease.MaxImportItems), nil
}

// entriesOn estimates the list entries of a line, on the low side.
func entriesOn(content []byte) int {
	if startsWith(content, "-") {
		return 1
	}
	_, list, _ := bytes.Cut(content, []byte(": ["))
	list, _, _ = bytes.Cut(list, []byte("]"))
	return bytes.Count(list, []byte(","))
}

// outline follows the lines of one document.
type outline struct {
	started                bool
	rootIndent, itemIndent int
	// header is set within the list of items, of which items have been seen.
	header string
	items  int
}

func (o *outline) startsItem(content []byte, indent int) bool {
	isEntry := startsWith(content, "-")
	if !o.started {
		o.started, o.rootIndent = true, indent
		if isEntry {
			o.header = "---\n"
		}
	}
	switch {
	case !isEntry && indent <= o.rootIndent:
		o.header, o.items = "", 0
		key, rest, _ := bytes.Cut(content, []byte(":"))
		rest = bytes.TrimSpace(rest)
		if namesItems(string(bytes.Trim(key, `"' `))) && (len(rest) == 0 || rest[0] == '#') {
			o.header = "---\n" + strings.Repeat(" ", indent) + "items:\n"
		}
	case o.header == "":
	case o.items == 0 && !isEntry:
		// What follows the key is no list.
		o.header = ""
	case isEntry && (o.items == 0 || indent == o.itemIndent):
		o.itemIndent = indent
		o.items++
		return true
	}
	return false
}

// startsWith reports whether the first word of a line is mark.
func startsWith(content []byte, mark string) bool {
	rest, ok := bytes.CutPrefix(content, []byte(mark))
	return ok && (len(rest) == 0 || rest[0] == ' ' || rest[0] == '\t')
}
