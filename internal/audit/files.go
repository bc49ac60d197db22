package audit

import (
	"reflect"
	"slices"
	"strings"

	"acop/gitstore"
	"acop/internal/board"
	"acop/lease"
)

type (
	entryChange = Change[board.EntryFile]
	tokenChange = Change[board.TokenFile]
	// fileChange is of a file that its invariants read for themselves.
	fileChange = Change[struct{}]
)

var entries = &Files[board.EntryFile]{
	Path: board.EntriesDir, Code: "blackboard_changed",
	Decode: func(v *board.View, path string, data []byte) (*board.EntryFile, error) {
		stored := &board.EntryFile{}
		return stored, v.Decode(path, data, stored)
	},
	Added: []Invariant[board.EntryFile]{
		Never("entry-appended", "the entry is not at the end of its item's blackboard", func(c *entryChange) bool {
			at := slices.IndexFunc(blackboard(c, c.After), func(file gitstore.Entry) bool {
				return file.Name == c.Path
			})
			return at < len(blackboard(c, c.Before)) || c.Path != board.EntryPath(&c.Is.Entry, at+1)
		}),
		Never("entry-unique", "the item already has an entry with this ID", func(c *entryChange) bool {
			suffix := "." + board.FileName(c.Is.Entry.ID) + ".json"
			isCopy := func(file gitstore.Entry) bool {
				return strings.HasSuffix(file.Name, suffix) && file.Name != c.Path
			}
			return slices.ContainsFunc(blackboard(c, c.After), isCopy)
		}),
		Never("entry-item", "the entry's item does not exist", func(c *entryChange) bool {
			return !c.has(c.After, board.ItemPath(c.Is.Entry.WorkItemID))
		}),
		Needs[board.EntryFile]("entry-verb", "this verb posts no entry", Posts),
		tellVerb,
		Check("entry-author", func(c *entryChange) error {
			copies := c.May(CopiesNotes) && c.byLead()
			return ErrorIf(c.Is.Entry.Author != c.Agent && !copies, "the entry names %s as its author",
				c.Is.Entry.Author)
		}),
	},
	Changed: Forbidden[board.EntryFile]("entry-final", "a blackboard entry was changed"),
	Removed: Forbidden[board.EntryFile]("entry-kept", "a blackboard entry was changed or removed"),
}

func blackboard(c *entryChange, v *board.View) []gitstore.Entry {
	files, err := v.EntryFiles(c.Is.Entry.WorkItemID)
	c.noteUnreadable(err)
	return files
}

// Receipts are dropped by the thousand, so only new ones are decoded.
var receipts = &Files[struct{}]{
	Path: board.ReceiptsDir, Code: "illegal_receipt",
	Added: []Invariant[struct{}]{Check("receipt-own", func(c *fileChange) error {
		receipt, err := decode(c.Step, (*board.View).DecodeReceipt, c.Change, c.New)
		if err != nil {
			return err
		}
		return ErrorIf(receipt.Agent != c.Agent || receipt.Verb != c.Verb || !receipt.At.Equal(c.At),
			"the receipt is for another write")
	})},
	Changed: Forbidden[struct{}]("receipt-final", "a receipt was changed"),
	Removed: []Invariant[struct{}]{
		Never("receipt-kept", "a receipt was removed before its time", func(c *fileChange) bool {
			day, _, _ := strings.Cut(strings.TrimPrefix(c.Path, board.ReceiptsDir+"/"), "/")
			return !board.ReceiptsExpired(day, c.At)
		}),
	},
}

var tokens = &Files[board.TokenFile]{
	Path: board.TokensDir, Code: "illegal_token_change", Decode: (*board.View).DecodeToken,
	Added: []Invariant[board.TokenFile]{
		Never("token-verb", "only token create makes a token", func(c *tokenChange) bool {
			return !c.May(IssuesTokens) || c.Is.CreatedBy != c.Agent
		}),
	},
	Changed: []Invariant[board.TokenFile]{
		Never("token-final", "a token can only be revoked", func(c *tokenChange) bool {
			revoked := *c.Was
			revoked.RevokedAt = c.Is.RevokedAt
			return !c.May(RevokesTokens) || !c.Was.RevokedAt.IsZero() || !reflect.DeepEqual(&revoked, c.Is)
		}),
	},
	Removed: Forbidden[board.TokenFile]("token-kept", "a token was removed, not revoked"),
}

var policy = &Files[struct{}]{
	Path: board.PolicyFile, Code: "illegal_policy_change",
	Present: []Invariant[struct{}]{Check("policy-verb", policyChange)},
	Removed: Forbidden[struct{}]("policy-kept", "the policy was removed"),
}

var format = &Files[struct{}]{
	Path: board.FormatFile, Code: "illegal_format_change",
	Changed: []Invariant[struct{}]{
		Check("format-readable", readable),
		Never("format-verb", "the format file was changed", func(c *fileChange) bool {
			move := c.Before.Move()
			resumes := c.May(Moves) && move != nil && move.Pending
			upgrades := c.May(Upgrades) && c.After.Format() > c.Before.Format()
			listsFeatures := c.Verb != "" && c.Before.Format() >= 2 &&
				(c.byLead() || c.firstUsesAttempts() || c.firstGoesAhead() || c.firstUndoes())
			return !closes(c) && !resumes && !upgrades && !listsFeatures
		}),
		Never("format-rises", "the format was lowered, or a feature was dropped", func(c *fileChange) bool {
			return !closes(c) && !c.After.KeepsFormat(c.Before)
		}),
	},
	Added:   []Invariant[struct{}]{Check("format-readable", readable)},
	Removed: Forbidden[struct{}]("format-kept", "the format file was removed"),
}

func closes(c *fileChange) bool { return c.May(Moves) && c.After.Move() != nil }

func readable(c *fileChange) error {
	if closes(c) {
		return nil
	}
	return c.After.CheckFormat()
}

func (s *Step) byLead() bool { return s.Roles == nil || slices.Contains(s.Roles, lease.RoleLead) }

// firstUsesAttempts reports whether an open board gains the feature for attempts, which a token of any role may need.
func (s *Step) firstUsesAttempts() bool {
	roster, err := s.Before.Roster()
	return err == nil && roster == nil && !s.Before.ListsAttempts() && s.After.ListsAttempts()
}

// mayWriteUnknown reports whether the commit may write fields and files that this program does not know.
// On a signed board that takes a lead, or a feature that a lead has listed and only a newer acop can judge.
func (s *Step) mayWriteUnknown() bool {
	return s.Roles == nil || s.Before.Format() >= 2 && (s.byLead() || s.Before.CheckWritable() != nil)
}

var knownFile = []Invariant[struct{}]{
	Never("file-known", "no such file belongs on a signed board", func(c *fileChange) bool {
		return !c.mayWriteUnknown()
	}),
}

// unknown is every file that acop does not read.
var unknown = &Files[struct{}]{Code: "unknown_file", Present: knownFile, Removed: knownFile}
