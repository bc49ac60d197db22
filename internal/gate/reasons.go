package gate

import (
	"context"
	"fmt"

	"acop/internal/checkout"
	"acop/internal/secret"
	"acop/internal/text"
	"acop/lease"
	"acop/verbs"
)

func unknownItem(id, commit string) lease.Reason {
	reason := lease.Reason{
		Code: "unknown_item", WorkItemID: id, Commit: commit, Message: "there is no work item " + id,
		Hint: "acop list --all",
	}
	if commit != "" {
		reason.Message = fmt.Sprintf("commit %.12s names %s, and there is no such work item", commit, id)
		reason.Hint = "correct its " + checkout.Trailer + " trailer: git rebase --interactive " + commit[:12] + "^"
	}
	return reason
}

func anotherRound(id, why string) string {
	return fmt.Sprintf("acop reject %s --reason %s; then claim its successor, complete it, and have it accepted",
		text.ShellWord(id), text.ShellWord(why))
}

func alreadyLanded(item *lease.Item) lease.Reason {
	return lease.Reason{
		Code: "acceptance_spent", WorkItemID: item.ID(),
		Hint:    "acop create TITLE, and have the change accepted under the new item",
		Message: item.ID() + " was consumed, and this range does not hold the commit in which it landed",
	}
}

func conflicting(paths []string) []lease.Reason {
	return []lease.Reason{{
		Code: "conflict", File: paths[0], Hint: "rebase the branch; a resolved conflict needs another round of review",
		Message: fmt.Sprintf("the head does not merge into the base: %s conflicts (files that do: %d)", paths[0],
			len(paths)),
	}}
}

func unaccepted(items []*verbs.Traced) []lease.Reason {
	var reasons []lease.Reason
	for _, t := range items {
		item, arg := t.Item, text.ShellWord(t.Item.ID())
		reason := lease.Reason{
			Code: "not_accepted", WorkItemID: item.ID(),
			Message: fmt.Sprintf("%s is %s, not accepted", item.ID(), item.Status()),
		}
		switch status := item.Status(); {
		case item.Imported:
			reason.Code = "imported"
			reason.Message = item.ID() + " was imported as finished work, so no code was accepted for it here"
			reason.Hint = "acop create TITLE, and do the work under the new item"
		case status.Delivered():
			reasons = append(reasons, t.Unmet...)
			continue
		case status == lease.Completed:
			reason.Hint = "a reviewer runs: acop accept " + arg
		case status.Held():
			reason.Hint = "acop complete " + arg
		case status == lease.Ready:
			reason.Hint = "acop claim " + arg
		default:
			reason.Hint = "acop show " + arg
		}
		reasons = append(reasons, reason)
	}
	return reasons
}

// unchecked finds the requirements for which the base has a check that was not run as it is written there.
func (s *span) unchecked(ctx context.Context, items []*verbs.Traced, run bool) (reasons []lease.Reason, err error) {
	var checker *checkout.Checker
	runs := map[string]lease.Check{}
	for _, t := range items {
		for _, required := range t.Item.Requirements {
			why, err := s.whyUnchecked(ctx, t.Item, required.ID, items)
			if err != nil {
				return nil, err
			}
			if why == "" {
				continue
			}
			command := s.settings.Checks[required.ID].Run
			reason := lease.Reason{
				Code: "check_not_run", WorkItemID: t.Item.ID(), Message: why, Hint: "acop gate --run-checks",
			}
			if run && checker == nil {
				if checker, err = checkout.NewIsolatedChecker(ctx, s.repo, s.head); err != nil {
					return nil, err
				}
				defer checker.Close()
				checker.Base = s.fork
				if err := checker.SetUp(ctx, s.settings.Fleet.Setup); err != nil {
					return nil, err
				}
			}
			if _, done := runs[command]; run && !done {
				s.progress("checking " + text.Line(required.ID))
				if runs[command], err = checker.Run(ctx, s.settings.Checks[required.ID]); err != nil {
					return nil, err
				}
			}
			if run && runs[command].ExitStatus == 0 {
				continue
			}
			if run {
				reason.Code, reason.Message = "check_failed", checkout.Failure(required.ID, runs[command])
				reason.Hint = anotherRound(t.Item.ID(), required.ID+" fails")
			}
			reasons = append(reasons, reason)
		}
	}
	return reasons, nil
}

// whyUnchecked says why an item's record does not stand for the base's check of that name. It is "" if it does.
func (s *span) whyUnchecked(
	ctx context.Context, item *lease.Item, name string, items []*verbs.Traced,
) (string, error) {
	check, configured := s.settings.Checks[name]
	if !configured || item.Completion == nil || !check.AppliesToChange(item.Completion.Change) {
		return "", nil
	}
	recorded := item.Completion.Checked(name)
	if recorded == nil {
		return fmt.Sprintf("%s only asserts %s, and the base has a check for it", item.ID(), name), nil
	}
	if secret.RedactShapes(recorded.Command) != secret.RedactShapes(check.Run) {
		return fmt.Sprintf("%s ran another command for %s than the base configures: %s",
			item.ID(), name, recorded.Command), nil
	}
	below := item.Completion.Change.Base
	reviewed, err := s.reviewed(ctx, below, items)
	if reviewed || err != nil {
		return "", err
	}
	return fmt.Sprintf("%s ran %s above %.12s, which is neither on the base nor accepted", item.ID(), name, below), nil
}

const filesNamed = 50

// reasons names the files that no acceptance covers. Where an item is not done
// yet, its files are expected to be among them, and its own reason says enough.
func (c *comparison) reasons(items []*verbs.Traced, otherCause bool) []lease.Reason {
	if len(items) == 0 && !otherCause && (len(c.unexplained) > 0 || len(c.exempt) == 0) {
		reason := lease.Reason{
			Code: "no_item", Message: "no work item is behind this range",
			Hint: "add a " + checkout.Trailer + ": ID trailer to a commit, or name the item: acop gate ID",
		}
		if len(c.unexplained) > 0 {
			reason.File = c.unexplained[0].path
			reason.Message += fmt.Sprintf(", which changes %s (files not exempt: %d)", reason.File, len(c.unexplained))
		}
		return []lease.Reason{reason}
	}
	underWay := otherCause
	for _, t := range items {
		underWay = underWay || (t.Item.Completion == nil && !t.Item.Status().Finished())
	}
	var reasons []lease.Reason
	for _, file := range c.unexplained {
		reason := lease.Reason{File: file.path, WorkItemID: file.itemID}
		switch {
		case len(reasons) == filesNamed:
			return append(reasons, lease.Reason{Code: "more_files",
				Message: fmt.Sprintf("more files differ: %d in all", len(c.unexplained))})
		case file.itemID == "" && underWay:
			continue
		case file.itemID == "":
			reason.Code = "unaccepted_change"
			reason.Message = file.path + " is changed, and is in no item's completed change"
			reason.Hint = "take it out of the branch, or: " + anotherRound(items[len(items)-1].Item.ID(),
				"more changes")
		default:
			reason.Code = "change_differs"
			reason.Message = fmt.Sprintf("%s is not as it was completed for %s: %s", file.path, file.itemID, file.how)
			reason.Hint = "restore it, or: " + anotherRound(file.itemID, "changed after review")
		}
		reasons = append(reasons, reason)
	}
	return reasons
}
