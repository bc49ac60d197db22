package board

import (
	"cmp"
	"strings"

	"acop/internal/text"
)

// The board's files and directories.
const (
	FormatFile  = "format.json"
	PolicyFile  = "policy.json"
	RosterFile  = "roster.json"
	ItemsDir    = "items"
	ActiveDir   = "claims/active"
	EndedDir    = "claims/ended"
	EntriesDir  = "blackboard"
	ReceiptsDir = "receipts"
)

const longestPlainName = 48

// FileName derives a name that is readable, valid on Windows, and distinct
// ignoring case. An ID that is all that already is its own name; no such ID
// has the plus sign that every other name has.
func FileName(id string) string {
	plain := id != "" && len(id) <= longestPlainName && id[0] != '-' && !reservedOnWindows(id) &&
		!strings.ContainsFunc(id, func(r rune) bool {
			return (r < 'a' || r > 'z') && (r < '0' || r > '9') && r != '-' && r != '_'
		})
	if plain {
		return id
	}
	return cmp.Or(text.Slug(id, longestPlainName), "id") + "+" + text.Digest(id, 16)
}

func reservedOnWindows(name string) bool {
	switch name {
	case "con", "prn", "aux", "nul":
		return true
	}
	return len(name) == 4 && (name[:3] == "com" || name[:3] == "lpt") && name[3] >= '0' && name[3] <= '9'
}

// Sharded spreads names over 32 × 32 directories, which keeps each small and
// each commit's new trees short.
func Sharded(dir, id string) string {
	shard := text.Digest(id, 2)
	return dir + "/" + shard[:1] + "/" + shard[1:] + "/" + FileName(id)
}

// ItemPath is the file of a work item.
func ItemPath(id string) string { return Sharded(ItemsDir, id) + ".json" }

// ActivePath is the file of a claim until it ends. An overlap check lists them
// all, so they are one level deep.
func ActivePath(claimID string) string {
	return ActiveDir + "/" + text.Digest(claimID, 1) + "/" + FileName(claimID) + ".json"
}

// EndedPath is the file of a claim that has ended.
func EndedPath(claimID string) string { return Sharded(EndedDir, claimID) + ".json" }

// entriesPath is the directory of an item's blackboard.
func entriesPath(itemID string) string { return Sharded(EntriesDir, itemID) }
