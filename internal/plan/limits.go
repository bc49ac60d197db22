package plan

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"acop/internal/strict"
	"acop/lease"
)

func tooManyBytes(line int) error {
	return atLine(line, lease.Errorf(lease.CodeLimit, "an import takes at most %d MiB", lease.MaxImportBytes>>20).
		Hint("split the file"))
}

func tooManyItems(line int) error {
	return atLine(line,
		lease.Errorf(lease.CodeLimit, "an import takes at most %d items", lease.MaxImportItems).Hint("split the file"))
}

func recordTooBig(line int, field string) error {
	err := lease.Invalid(field, "a record takes at most %d MiB", lease.MaxRecordBytes>>20)
	err.Code = lease.CodeLimit
	return atLine(line, err.Hint("keep long text in a file of the repository, and name that file"))
}

// checkRecordSizes measures a document as it is stored: each note is a record of its own.
func checkRecordSizes(document lease.Document) error {
	for i, entry := range document.Entries {
		if encoded, _ := json.Marshal(entry); len(encoded) > lease.MaxRecordBytes {
			return recordTooBig(0, fmt.Sprintf("blackboard_entries[%d]", i))
		}
	}
	document.Entries = nil
	if encoded, _ := json.Marshal(document); len(encoded) > lease.MaxRecordBytes {
		return recordTooBig(0, "work_item")
	}
	return nil
}

// textBytes is a lower bound on the stored size of a plan's item.
func textBytes(d *lease.Draft) int {
	w := &d.WorkItem
	size := len(w.ID) + len(w.Title) + len(w.Summary) + len(w.Repo) + len(w.Branch) + len(w.TargetAgent)
	for _, list := range [][]string{w.Paths, w.Symbols, d.After, d.Labels, {d.Parent, d.FoundIn}} {
		for _, s := range list {
			size += len(s) + len(`"",`)
		}
	}
	for _, r := range d.Requirements {
		size += len(r.ID) + len(r.Kind) + len(r.Summary)
	}
	return size
}

// maxEntries bounds the entries of all of a file's lists.
// Each costs far more to hold than the two bytes that it may take to write.
func maxEntries(fileBytes int) int { return max(1_000_000, fileBytes/32) }

func tooManyEntries(line, limit int) error {
	return strict.TooLarge(line, "the lists of a file of this size take at most %d entries in all", limit).
		Hint("split the file")
}

func listEntries(d *lease.Draft) int {
	return len(d.WorkItem.Paths) + len(d.WorkItem.Symbols) + len(d.After) + len(d.Labels) + len(d.Requirements)
}

// countJSON returns the number of items in JSON text, where each is a value at the top, in a list there, or in the list
// under listKey. It applies the limits before anything is decoded. Any other error is the tokenizer's.
func countJSON(data []byte, listKey string) (items int, err error) {
	var (
		entries, limit         = 0, maxEntries(len(data))
		rootValues, itemValues int
		// itemDepth is where the items lie within a list of them, and zero elsewhere.
		itemDepth int
	)
	tokens := strict.Tokens(data)
	line := func() int { return (&lineCounter{data: data}).at(int(tokens.InputOffset())) }
	for {
		depth := tokens.StackDepth()
		parent, position := tokens.StackIndex(depth)
		token, err := tokens.ReadToken()
		if errors.Is(err, io.EOF) {
			return items, nil
		} else if err != nil {
			return 0, err
		}
		switch kind := token.Kind(); {
		case kind == ']' || kind == '}':
			continue
		case depth == 0:
			rootValues, itemDepth = 0, 0
			if kind == '[' {
				itemDepth = 1
			} else {
				items++
			}
		case parent == '{' && depth == 1 && position%2 == 0:
			itemDepth = 0
			if token.String() == listKey {
				// The object is no item after all.
				items, itemDepth = max(0, items-1), 2
			}
		case parent == '[' && depth == itemDepth:
			items, itemValues = items+1, 0
		case parent == '[':
			entries++
		}
		if itemDepth > 0 && depth >= itemDepth {
			itemValues++
		} else {
			rootValues++
		}
		switch {
		case items > lease.MaxImportItems:
			return 0, tooManyItems(line())
		case entries > limit:
			return 0, tooManyEntries(line(), limit)
		case max(rootValues, itemValues) > strict.MaxValues:
			return 0, strict.TooLarge(line(), "one item takes at most %d values", strict.MaxValues).
				Hint("split the item")
		}
	}
}
