package web

import (
	"fmt"
	"slices"

	"acop/internal/engine"
	"acop/internal/text"
	"acop/lease"
	"acop/verbs"
)

const seenLength = 20

// subject returns what an action applies to, and what to say to a person who saw something else.
// It leaves out the rest of the item, so that a note or a renewed lease refuses nothing.
type subject func(item *verbs.ShowResult) (facts, changed string)

func (s subject) digest(item *verbs.ShowResult) string {
	if s == nil {
		return ""
	}
	facts, _ := s(item)
	return text.Digest(facts, seenLength)
}

func questionsSeen(item *verbs.ShowResult) (facts, changed string) {
	return blockersBut(item, func(b lease.Blocker) bool { return !verbs.IsQuestion(b) }),
		"The open questions have changed since you opened this page, so your answer was not sent."
}

func blockersSeen(item *verbs.ShowResult) (facts, changed string) {
	facts = blockersBut(item, (&lease.Item{Facts: lease.Facts{Lane: item.Lane}}).Derives)
	if status := item.WorkItem.Status; status == lease.RequiresAttention {
		// The token tells one worker's failure from the next one's.
		facts += fmt.Sprint(status, item.FencingToken)
	}
	return facts, "What blocks this item has changed since you opened this page, so nothing was unblocked."
}

// workSeen is finished work, and how far it has got.
func workSeen(consequence string) subject {
	return func(item *verbs.ShowResult) (facts, changed string) {
		became := statusWords(item.WorkItem.Status)
		if item.LandedIn != "" {
			became = "landed"
		} else if item.SupersededBy != "" {
			became = "sent back or replaced"
		}
		return fmt.Sprint(item.WorkItem.Status, item.FencingToken, item.LandedIn),
			"This work has been " + became + " since you opened this page, so " + consequence + "."
	}
}

// roundSeen is for the verbs that would go on to an item's next round.
func roundSeen(consequence string) subject {
	return func(item *verbs.ShowResult) (facts, changed string) {
		return item.SupersededBy,
			"This round has been sent back or replaced since you opened this page, so " + consequence + "."
	}
}

// runSeen is the latest run, and whether it has handed in its work. A first heartbeat changes neither.
func runSeen(consequence string) subject {
	return func(item *verbs.ShowResult) (facts, changed string) {
		return fmt.Sprint(item.FencingToken, item.Completion != nil, item.Acceptance != nil, item.SupersededBy),
			"The work on this item has moved on since you opened this page, so " + consequence + "."
	}
}

func lastRoundSeen(item *verbs.ShowResult) (facts, changed string) {
	return item.CurrentRound, "Another round has begun since you opened this page, so nothing was overruled."
}

func claimSeen(item *verbs.ShowResult) (facts, changed string) {
	changed = "The claim that you saw has ended since you opened this page, so nothing was revoked."
	if item.WorkItem.Status.Held() && item.Claim != nil {
		return item.Claim.ID, changed + " " + text.Line(item.Claim.Worker) + " holds the item now."
	}
	return "", changed
}

func pauseSeen(item *verbs.ShowResult) (facts, changed string) {
	return pauseDigest(item.Pause) + item.SupersededBy,
		"The pause that you saw has ended since you opened this page, so nothing was resumed."
}

func pauseDigest(paused *lease.Paused) string {
	if paused == nil {
		return ""
	}
	return text.Digest(fmt.Sprint(paused.On, paused.Agent, paused.At.UnixNano()), seenLength)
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
func ifStillAsSeen(board *engine.Board, id string, of subject, seen string) *engine.Board {
	return verbs.Provided(board, id, func(now *verbs.ShowResult) error {
		if of.digest(now) == seen {
			return nil
		}
		_, changed := of(now)
		return changedMeanwhile(changed)
	})
}

// ifBoardStillAsSeen keeps an old page from ending a pause that it never showed.
func ifBoardStillAsSeen(board *engine.Board, seen string) *engine.Board {
	return board.Provided(func(v *engine.View) error {
		paused, err := v.BoardPause()
		if err != nil || paused == nil || pauseDigest(paused) == seen {
			return err
		}
		return changedMeanwhile(text.Line(paused.Agent) + " has paused the board since you opened this page.")
	})
}

func changedMeanwhile(what string) error {
	return lease.Errorf(lease.CodeNotActionable, "%s", what).
		Hint("The page now shows things as they are. Read it and decide again.")
}
