package ui

import "strings"

// wrapped breaks the phrase into lines, between words where it can. A command
// is never broken, so that it can still be pasted.
func (ph Phrase) wrapped(width int) []Phrase {
	if ph.Width() <= width {
		return []Phrase{ph}
	}
	w := wrapper{width: width}
	for _, word := range ph.words() {
		w.add(word)
	}
	w.endLine()
	return w.lines
}

// words splits after each space. A word may span several tones.
func (ph Phrase) words() []Phrase {
	var words []Phrase
	var word Phrase
	for _, s := range ph {
		if s.tone == ToneCommand {
			word = append(word, s)
			continue
		}
		for piece := range strings.SplitAfterSeq(s.text, " ") {
			if piece != "" {
				word = append(word, span{piece, s.tone})
			}
			if strings.HasSuffix(piece, " ") {
				words, word = append(words, word), nil
			}
		}
	}
	return append(words, word)
}

func (ph Phrase) trimmed() Phrase {
	for len(ph) > 0 {
		last := ph[len(ph)-1]
		ph = ph[:len(ph)-1]
		last.text = strings.TrimRight(last.text, " ")
		if last.text != "" {
			return Concat(ph, Phrase{last})
		}
	}
	return nil
}

type wrapper struct {
	width int
	lines []Phrase
	line  Phrase
	used  int
}

func (w *wrapper) add(word Phrase) {
	if needed := word.trimmed().Width(); needed > 0 && w.used+needed > w.width {
		w.endLine()
	}
	for _, s := range word {
		for s.tone != ToneCommand {
			head, rest := splitAtWidth(s.text, w.width-w.used)
			if rest == "" || rest == " " || (head == "" && w.used == 0) {
				break
			}
			w.append(span{head, s.tone})
			w.endLine()
			s.text = rest
		}
		w.append(s)
	}
}

func (w *wrapper) append(s span) {
	w.used += Phrase{s}.Width()
	if last := len(w.line) - 1; last >= 0 && w.line[last].tone == s.tone {
		w.line[last].text += s.text
	} else {
		w.line = append(w.line, s)
	}
}

func (w *wrapper) endLine() {
	if line := w.line.trimmed(); len(line) > 0 {
		w.lines = append(w.lines, line)
	}
	w.line, w.used = nil, 0
}
