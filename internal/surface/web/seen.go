package web

import (
	"fmt"
	"slices"

	"acop/internal/engine"
	"acop/internal/text"
	"acop/lease"
	"acop/verbs"
)

// subjectOf returns a digest of what an action applies to, and what to say to a person who saw something else.
// It leaves out the rest of the item, so that a note or a renewed lease refuses nothing.
// Accept has none: its request names the claim, and the verb checks that.
func subjectOf(action string, item *verbs.ShowResult) (digest, changed string) {
	var subject string
	status := item.WorkItem.Status
	switch action {
	case verbs.Answer.Name:
		subject = blockersBut(item, func(b lease.Blocker) bool { return !verbs.IsQuestion(b) })
		changed = "The open questions have changed since you opened this page, so your answer was not sent."
	case verbs.Unblock.Name:
		subject = blockersBut(item, (&lease.Item{Facts: lease.Facts{Lane: item.Lane}}).Derives)
		if status == lease.RequiresAttention {
			// The token tells one worker's failure from the next one's.
			subject += fmt.Sprint(status, item.FencingToken)
		}
		changed = "What blocks this item has changed since you opened this page, so nothing was unblocked."
	case verbs.Reject.Name:
		subject = fmt.Sprint(status, item.FencingToken, item.LandedIn)
		became := statusWords(status)
		if item.LandedIn != "" {
			became = "landed"
		} else if item.SupersededBy != "" {
			became = "sent back or replaced"
		}
		changed = "This work has been " + became + " since you opened this page, so your rejection was not sent."
	case verbs.Revoke.Name:
		changed = "The claim that you saw has ended since you opened this page, so nothing was revoked."
		if status.Held() && item.Claim != nil {
			subject = item.Claim.ID
			changed += " " + text.Line(item.Claim.Worker) + " holds the item now."
		}
	default:
		return "", ""
	}
	return text.Digest(subject, 20), changed
}

func blockersBut(item *verbs.ShowResult, leftOut func(lease.Blocker) bool) string {
	var kept []string
	for _, blocker := range item.Blockers {
		if !leftOut(blocker) {
			kept = append(kept, fmt.Sprintf("%#v", blocker))
		}
	}
	slices.Sort(kept)
	return fmt.Sprint(kept)
}

// ifStillAsSeen returns a board that refuses an action whose subject is no longer the one that the page showed.
func ifStillAsSeen(board *engine.Board, id, action, seen string) *engine.Board {
	return verbs.Provided(board, id, func(now *verbs.ShowResult) error {
		if digest, changed := subjectOf(action, now); digest != seen && digest != "" {
			return lease.Errorf(lease.CodeNotActionable, "%s", changed).
				Hint("The page now shows the item as it is. Read it and decide again.")
		}
		return nil
	})
}
