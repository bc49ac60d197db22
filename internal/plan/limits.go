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
	return atLine(line, lease.Errorf(lease.CodeLimit, "an import takes at most %d MiB", lease.MaxImportBytes>>20).Hint("split the file"))
}

func tooManyItems(line int) error {
	return atLine(line, lease.Errorf(lease.CodeLimit, "an import takes at most %d items", lease.MaxImportItems).Hint("split the file"))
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
	for _, list := range [][]string{w.Paths, w.Symbols, d.After} {
		for _, s := range list {
			size += len(s) + len(`"",`)
		}
	}
	for _, r := range d.Requirements {
		size += len(r.ID) + len(r.Kind) + len(r.Summary)
	}
	return size
}

// maxEntries bounds the entries of all of a file's lists. Each costs far more to hold than the two bytes that it may take to write.
func maxEntries(fileBytes int) int { return max(1_000_000, fileBytes/32) }

func tooManyEntries(line, limit int) error {
	return strict.TooLarge(line, "the lists of a file of this size take at most %d entries in all", limit).Hint("split the file")
}

func listEntries(d *lease.Draft) int {
	return len(d.WorkItem.Paths) + len(d.WorkItem.Symbols) + len(d.After) + len(d.Requirements)
}

// countJSON returns the number of items in JSON text, and refuses too many items or list entries before any is decoded.
// Any other error is the tokenizer's.
func countJSON(data []byte) (items int, err error) {
	entries, inItems := 0, false
	for tokens := strict.Tokens(data); ; {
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
		case depth == 0 && kind != '[', parent == '[' && (depth == 1 || depth == 2 && inItems):
			items++
		case parent == '[':
			entries++
		case depth == 1 && position%2 == 0:
			if inItems = token.String() == "items" || token.String() == "documents"; inItems {
				// The object is no item after all.
				items = max(0, items-1)
			}
		}
		if limit := maxEntries(len(data)); items > lease.MaxImportItems || entries > limit {
			line := (&lineCounter{data: data}).at(int(tokens.InputOffset()))
			if entries > limit {
				return 0, tooManyEntries(line, limit)
			}
			return 0, tooManyItems(line)
		}
	}
}
