package plan

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"acop/internal/text"
)

// wording is a title prepared for comparison. Both lists are sorted.
type wording struct {
	stems []string
	// triples are its runs of three characters, which see through a misspelling and need no spaces between words.
	triples []uint64
}

func wordingOf(title string) *wording {
	const stemLength = 4
	plain, w := text.PlainTitle(title), &wording{}
	for word := range strings.FieldsSeq(plain) {
		word = strings.TrimFunc(word, unicode.IsPunct)
		// "limit" is "limiting". Paths and numbers stay whole.
		if letters := []rune(word); len(letters) > stemLength && !strings.ContainsAny(word, "/._0123456789") {
			word = string(letters[:stemLength])
		}
		if !slices.Contains([]string{"", "a", "an", "the", "in", "of", "to", "for", "and"}, word) {
			w.stems = append(w.stems, word)
		}
	}
	var run uint64
	for _, r := range plain + " " {
		run = (run<<21 | uint64(r)) & (1<<63 - 1)
		w.triples = append(w.triples, run)
	}
	slices.Sort(w.stems)
	slices.Sort(w.triples)
	w.stems, w.triples = slices.Compact(w.stems), slices.Compact(w.triples)
	return w
}

// likeness is 0 for titles that are not rewordings of each other, and otherwise rises to 1.
func (w *wording) likeness(other *wording) float64 {
	spelling := float64(2*common(w.triples, other.triples)) / float64(len(w.triples)+len(other.triples))
	if spelling >= 0.6 || 2*common(w.stems, other.stems) > min(len(w.stems), len(other.stems)) {
		return spelling
	}
	return 0
}

func alike(a, b string) bool { return a == b || wordingOf(a).likeness(wordingOf(b)) > 0 }

// common counts the members that two sorted lists share.
func common[T cmp.Ordered](a, b []T) (count int) {
	for len(a) > 0 && len(b) > 0 {
		switch {
		case a[0] < b[0]:
			a = a[1:]
		case a[0] > b[0]:
			b = b[1:]
		default:
			a, b, count = a[1:], b[1:], count+1
		}
	}
	return count
}

// pairAlike pairs tasks with the items that they reword, best first.
// A task is compared with a bounded number of items, found by its rarest words, so the time is linear.
func pairAlike(tasks []*Pairing, items []*Known) {
	const compared = 32
	type edge struct {
		task  *Pairing
		item  *Known
		score float64
	}
	wordings, byStem, byKey := map[*Known]*wording{}, map[string][]*Known{}, map[string]*Known{}
	for _, item := range items {
		wordings[item], byKey[item.Task.Key] = wordingOf(item.Task.Title), item
		for _, stem := range wordings[item].stems {
			byStem[stem] = append(byStem[stem], item)
		}
	}
	var edges []edge
	for _, task := range tasks {
		w := wordingOf(task.Task.Title)
		var near []*Known
		if len(items) <= compared {
			near = items
		} else {
			if item := byKey[task.Task.Key]; item != nil {
				near = append(near, item)
			}
			stems := slices.Clone(w.stems)
			slices.SortStableFunc(stems, func(a, b string) int { return len(byStem[a]) - len(byStem[b]) })
			for _, stem := range stems {
				near = append(near, byStem[stem][:min(len(byStem[stem]), compared-len(near))]...)
			}
		}
		for _, item := range near {
			score := w.likeness(wordings[item])
			if score > 0 && task.hasKeyOf(item) {
				score += 0.05
			}
			if score > 0 {
				edges = append(edges, edge{task, item, score})
			}
		}
	}
	slices.SortStableFunc(edges, func(a, b edge) int { return cmp.Compare(b.score, a.score) })
	for _, e := range edges {
		e.task.take(e.item)
	}
}
