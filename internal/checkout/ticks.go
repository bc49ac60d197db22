package checkout

import (
	"bytes"
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"acop/internal/lazy"
	"acop/lease"
)

var tickedBox = lazy.Regexp(`(?m)^([ \t>]*(?:[-*+]|\d+[.)]|#+)[ \t]+)\[[xX]\]`)

// titleMatched is how much of a title has to be in a file. An import may have shortened the rest.
const titleMatched = 40

// untickPlan takes back an edit that only ticks boxes in the item's plan, and reports whether there was one. The board
// knows what is done, and neighbouring ticks would make parallel items conflict.
func (d *Dir) untickPlan(ctx context.Context, item *lease.WorkItem, files []lease.FileChange) (found bool, err error) {
	for _, file := range files {
		isMarkdown := slices.Contains([]string{".md", ".markdown", ".txt"}, strings.ToLower(path.Ext(file.Path)))
		oldMode, oldID := file.Old.Split()
		newMode, newID := file.New.Split()
		isEdit := file.From == "" && oldMode == "100644" && newMode == oldMode
		if !isMarkdown || !isEdit || item.OwnsByName(file.Path) {
			continue
		}
		before, err := d.clone.Blob(ctx, oldID)
		if err != nil {
			return false, err
		}
		if !listsTask(before, item.Title) {
			continue
		}
		after, err := d.clone.Blob(ctx, newID)
		if err != nil {
			return false, err
		}
		if !bytes.Equal(unticked(before), unticked(after)) {
			continue
		}
		if err := os.WriteFile(filepath.Join(d.Path, filepath.FromSlash(file.Path)), before, 0o644); err != nil {
			return false, err
		}
		found = true
	}
	return found, nil
}

func unticked(plan []byte) []byte { return tickedBox().ReplaceAll(plan, []byte("${1}[ ]")) }

// listsTask tells a plan from other checklists by the task in it, so that any machine knows it without the plan's name.
func listsTask(plan []byte, title string) bool {
	wanted := lettersOf(title)
	hasBoxes := bytes.Contains(plan, []byte("[ ]"))
	return hasBoxes && wanted != "" &&
		strings.Contains(lettersOf(string(plan)), wanted[:min(len(wanted), titleMatched)])
}

func lettersOf(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, s)
}
