package audit

import (
	"cmp"
	"errors"
	"reflect"
	"slices"
	"strings"

	"acop/gitstore"
	"acop/internal/board"
	"acop/lease"
)

func (s *step) entry(change gitstore.Change) error {
	if change.Old != "" {
		return errors.New("a blackboard entry was changed or removed")
	}
	_, stored, err := decoded(s, change, record[board.EntryFile])
	if err != nil {
		return err
	}
	entry := &stored.Entry
	files, err := s.after.EntryFiles(entry.WorkItemID)
	if err != nil {
		return err
	}
	earlier, err := s.before.EntryFiles(entry.WorkItemID)
	if err != nil {
		return err
	}
	appended, copies := false, 0
	for i, file := range files {
		appended = appended || (i >= len(earlier) && file.Name == change.Path && file.Name == board.EntryPath(entry, i+1))
		if strings.HasSuffix(file.Name, "."+board.FileName(entry.ID)+".json") {
			copies++
		}
	}
	item, err := board.ItemVersion(s.after.Tree, entry.WorkItemID)
	if err != nil {
		return err
	}
	return firstBroken(
		rule{!appended, "the entry is not at the end of its item's blackboard"},
		rule{copies > 1, "the item already has an entry with this ID"},
		rule{item == "", "the entry's item does not exist"},
		rule{!s.is("post", "reject", "create", "import"), "this verb posts no entry"},
		rule{entry.Author != s.Agent && (!s.is("create", "import") || lease.CheckStandsFor(s.Agent, s.roles, "lead") != nil), "the entry names " + entry.Author + " as its author"},
	)
}

func (s *step) receipt(change gitstore.Change) error {
	if change.New == "" {
		day, _, _ := strings.Cut(strings.TrimPrefix(change.Path, board.ReceiptsDir+"/"), "/")
		return firstBroken(rule{!board.ReceiptsExpired(day, s.At), "a receipt was removed before its time"})
	}
	_, receipt, err := decoded(s, change, (*board.View).DecodeReceipt)
	if err != nil {
		return err
	}
	return firstBroken(
		rule{change.Old != "", "a receipt was changed"},
		rule{receipt.Agent != s.Agent || receipt.Verb != s.Verb || !receipt.At.Equal(s.At), "the receipt is for another write"},
	)
}

func (s *step) token(change gitstore.Change) error {
	was, is, err := decoded(s, change, (*board.View).DecodeToken)
	if err != nil || is == nil {
		return cmp.Or(err, errors.New("a token was removed, not revoked"))
	}
	if was == nil {
		return firstBroken(rule{!s.is("token") || is.CreatedBy != s.Agent, "only token create makes a token"})
	}
	revoked := *was
	revoked.RevokedAt = is.RevokedAt
	return firstBroken(rule{!s.is("token", "agents", "init") || !was.RevokedAt.IsZero() || !reflect.DeepEqual(&revoked, is), "a token can only be revoked"})
}

func (s *step) policy(gitstore.Change) error {
	if _, err := s.after.Policy(); err != nil {
		return err
	}
	return firstBroken(rule{!s.is("init", "config"), "only config changes the policy"})
}

func (s *step) format(change gitstore.Change) error {
	if s.is(board.MoveVerb) && s.after.Move() != nil {
		return nil
	}
	if err := s.after.CheckFormat(); err != nil {
		return err
	}
	if change.Old == "" {
		return nil
	}
	move := s.before.Move()
	resumes := s.is(board.MoveVerb) && move != nil && move.Pending
	upgrades := s.is(board.UpgradeVerb) && s.after.Format() > s.before.Format()
	listsFeatures := s.Verb != "" && s.before.Format() >= 2 && s.byLead()
	return firstBroken(
		rule{!resumes && !upgrades && !listsFeatures, "the format file was changed"},
		rule{!s.after.KeepsFormat(s.before), "the format was lowered, or a feature was dropped"},
	)
}

func (s *step) byLead() bool { return s.roles == nil || slices.Contains(s.roles, lease.RoleLead) }

// mayWriteUnknown reports whether the commit may write fields and files that this program does not know.
// On a signed board that takes a lead, or a feature that a lead has listed and only a newer acop can judge.
func (s *step) mayWriteUnknown() bool {
	return s.roles == nil || s.before.Format() >= 2 && (s.byLead() || s.before.CheckWritable() != nil)
}

// unknown judges a file that acop does not read.
func (s *step) unknown(gitstore.Change) error {
	return firstBroken(rule{!s.mayWriteUnknown(), "no such file belongs on a signed board"})
}
