package plan

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"acop/internal/lazy"
	"acop/internal/set"
	"acop/internal/text"
	"acop/lease"
)

// roundSuffix is what a later round adds to the ID of the first.
var roundSuffix = lazy.Regexp(`-r\d+$`)

// Follow gives each task that was renumbered the ID that its title has on the board. Otherwise a task that is
// put in above others would take over the next one's item, and with it that item's status.
// It reports the open items that no task names any more.
func (f *File) Follow(board []lease.WorkItem) {
	board = slices.DeleteFunc(slices.Clone(board), func(w lease.WorkItem) bool {
		return !strings.HasPrefix(w.ID, f.Prefix)
	})
	// A first round comes before its rework, which has the same title.
	slices.SortStableFunc(board, func(a, b lease.WorkItem) int {
		return cmp.Or(a.CreatedAt.Compare(b.CreatedAt), len(a.ID)-len(b.ID))
	})
	titleOf, byTitle := make(map[string]string, len(board)), map[string][]string{}
	for _, w := range board {
		title := norm.NFC.String(w.Title)
		titleOf[w.ID], byTitle[title] = title, append(byTitle[title], w.ID)
	}
	statusOf := make(map[string]lease.Status, len(board))
	for _, w := range board {
		statusOf[w.ID] = w.Status
	}
	open := make(set.Set[string], len(f.Drafts))
	for i := range f.Drafts {
		open[f.Drafts[i].WorkItem.ID] = !f.Drafts[i].WorkItem.Status.Finished()
	}
	ids, taken := make(map[string]string, len(f.Drafts)), set.Set[string]{}
	// Each rule is tried on every task before the next, so that a better match is never taken away.
	for _, rule := range []func(id, title string) string{
		func(id, title string) string {
			if titleOf[id] != title {
				return ""
			}
			return id
		},
		func(_, title string) string {
			for ; len(byTitle[title]) > 0; byTitle[title] = byTitle[title][1:] {
				if id := byTitle[title][0]; !taken[id] {
					return id
				}
			}
			return ""
		},
		func(id, title string) string {
			// Work that has begun cannot turn into other work: nobody would do that.
			if status := statusOf[id]; open[id] && status != "" && !status.Waiting() &&
				!isRewording(titleOf[id], title) {
				return ""
			}
			return id
		},
		func(id, title string) string { return id + "-" + text.Digest(title, 4) },
		func(id, title string) string { return id + "-" + text.Digest(title, 10) },
	} {
		for i := range f.Drafts {
			if w := &f.Drafts[i].WorkItem; ids[w.ID] == "" {
				if id := rule(w.ID, norm.NFC.String(w.Title)); id != "" && taken.Add(id) {
					ids[w.ID] = id
				}
			}
		}
	}
	f.rename(ids)
	var gone []string
	for _, w := range board {
		if w.Status.Open() && !taken[w.ID] && !taken[roundSuffix().ReplaceAllString(w.ID, "")] {
			gone = append(gone, w.ID)
		}
	}
	if len(gone) > 0 {
		f.Report.Warnings = append(f.Report.Warnings, Remark{
			Code:     "left_the_file",
			Message:  "open item that the file no longer has; it will be worked on unless you run acop cancel ID",
			Subjects: gone,
		})
	}
}

// isRewording reports whether the titles share more than half the words of the shorter one.
func isRewording(a, b string) bool {
	these, those := titleStems(a), titleStems(b)
	shared := 0
	for stem := range these {
		if those[stem] {
			shared++
		}
	}
	return 2*shared > min(len(these), len(those))
}

// titleStems cuts words short, so that "limit" is "limiting". Paths stay whole.
func titleStems(title string) set.Set[string] {
	const stemLength = 4
	stems := set.Set[string]{}
	for _, word := range strings.Fields(strings.ToLower(title)) {
		word = strings.TrimFunc(word, unicode.IsPunct)
		if letters := []rune(word); len(letters) > stemLength && !strings.ContainsAny(word, "/._") {
			word = string(letters[:stemLength])
		}
		if !slices.Contains([]string{"", "an", "the", "in", "of", "to", "for", "and"}, word) {
			stems.Add(word)
		}
	}
	return stems
}

func (f *File) rename(ids map[string]string) {
	var moved []string
	for i := range f.Drafts {
		d := &f.Drafts[i]
		if id := cmp.Or(ids[d.WorkItem.ID], d.WorkItem.ID); id != d.WorkItem.ID {
			moved, d.WorkItem.ID = append(moved, d.WorkItem.ID+" is "+id), id
		}
		d.Parent = ids[d.Parent]
		for j, on := range d.After {
			d.After[j] = ids[on]
		}
	}
	if len(moved) > 0 {
		f.Report.Mapped = append(f.Report.Mapped, Remark{
			Code: "renumbered", Message: "task whose number has another ID", Subjects: moved,
		})
	}
}
