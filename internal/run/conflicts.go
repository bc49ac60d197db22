package run

import (
	"context"
	"slices"

	"acop/lease"
	"acop/verbs"
)

// maxConflicts is how often work may lose the race for its files before a person has to look.
const maxConflicts = 10

// timesRejected counts the rounds that were sent back for a fault of their own. A conflict is none.
func timesRejected(item *verbs.ShowResult) (count int) {
	for _, round := range item.Earlier {
		if round.Completed && !round.Conflicted && !round.Overtaken {
			count++
		}
	}
	return count
}

func timesConflicted(item *verbs.ShowResult) (count int) {
	for _, round := range item.Earlier {
		if round.Conflicted {
			count++
		}
	}
	return count
}

func isConflictRound(item *verbs.ShowResult) bool {
	return len(item.Earlier) > 0 && item.Earlier[0].Conflicted
}

// regenerate completes a conflict round that fleet.regenerate can resolve. It reports false if the command has to run.
func (t *workTask) regenerate(ctx context.Context) (done bool, err error) {
	// What an agent has begun to resolve is left to it.
	begun := slices.ContainsFunc(t.item.Attempts, func(attempt lease.Attempt) bool { return !attempt.NoCommand })
	if !isConflictRound(t.item) || begun {
		return false, nil
	}
	files, err := t.dir.Regenerate(ctx, t.stage.file.Fleet, t.superviseSetup(ctx))
	if len(files) == 0 || err != nil {
		return false, err
	}
	summary := "fleet.regenerate resolved the conflict in " + listed(files)
	t.dir.Notes = []string{summary + "."}
	if err := t.dir.MarkFinished(summary, ""); err != nil {
		return false, err
	}
	return t.completeFinished(ctx, summary)
}

// onlyConflicted reports whether all the upstream work that the blockers wait for went back for a conflict. Nobody has
// found fault with what the item was built on then. What cannot be read counts as rejected.
func (t *workTask) onlyConflicted(ctx context.Context, blockers []lease.Blocker) (conflicted bool) {
	for _, blocker := range blockers {
		if blocker.DependsOn == "" {
			continue
		}
		upstream, err := verbs.ShowSeen(ctx, t.stage.Board, blocker.DependsOn)
		if err != nil || !isConflictRound(upstream) {
			return false
		}
		conflicted = true
	}
	return conflicted
}
