package admin

import (
	"context"
	"fmt"

	"acop/gitstore"
	"acop/internal/deadline"
	"acop/internal/engine"
	"acop/lease"
	"acop/verbs"
)

// RecoverRequest says which history to keep where two have diverged.
type RecoverRequest struct {
	// Keep is "local", "remote", or empty to do only what drops nothing.
	Keep string `json:"keep,omitempty" flag:"keep" enum:"local,remote" help:"the <SIDE> whose history stays"`
}

// RecoverResult says what was put right.
type RecoverResult struct {
	engine.Reply
	Tip string `json:"commit"`
	// Restored counts the commits given back to the owner.
	Restored int `json:"restored_commits"`
	// Dropped lists the commits that are no longer on the board, and DroppedRef
	// is the local ref that still has them.
	Dropped    []verbs.Event `json:"dropped"`
	DroppedRef string        `json:"dropped_ref,omitempty"`
	// Repaired lists the files that were put back to their last good version.
	Repaired []string `json:"repaired_files"`
}

var recoverCommand = &engine.Command{
	Usage: "recover", Group: "Board",
	Short: "Restore a deleted, rewound or damaged board",
	Help: `Restore the board from this clone's copy, and put back files that a bad commit changed. Where two histories
have diverged, list what each choice would drop, and change nothing without --keep.`,
	Example: `  acop recover
  acop recover --keep remote`,
	Flags: map[string]string{"idempotency-key": ""},
}

// recoverBoard restores a deleted, rewound or rewritten board from this clone's
// copy. It drops forged commits from a signed board, and on an open one puts
// back the files that a bad commit changed.
func recoverBoard(ctx context.Context, b *engine.Board, req RecoverRequest) (*RecoverResult, error) {
	if req.Keep != "" {
		if err := lease.OneOf("keep", req.Keep, []string{"local", "remote"}); err != nil {
			return nil, err
		}
	}
	result := &RecoverResult{
		Reply: engine.Reply{ProtocolVersion: lease.Version}, Dropped: []verbs.Event{}, Repaired: []string{},
	}
	if err := restoreRef(ctx, b, req.Keep, result); err != nil {
		return nil, engine.Explain(err)
	}
	return result, engine.Explain(repairFiles(ctx, b, result))
}

func restoreRef(ctx context.Context, b *engine.Board, keep string, result *RecoverResult) error {
	ctx, cancel := deadline.After(ctx, b.Options().Timeout)
	defer cancel()
	d, err := b.Store().Compare(ctx)
	if err != nil {
		return err
	}
	ours, theirs, err := b.Trust().Honest(ctx, b.Store(), d)
	if err != nil {
		return err
	}
	tip, err := choose(ctx, b, ours, theirs, keep)
	if err != nil {
		return err
	}
	if tip == "" {
		refusal := lease.Errorf(lease.CodeNoBoard, "there is no board at %s, and this clone has no copy", b.Location())
		if d.Theirs != "" {
			refusal = lease.Errorf(lease.CodeForged,
				"the board at %s is a substitute, and this clone has no copy of the true one", b.Location())
		}
		return refusal.Hint("run acop recover in a clone that has used the board")
	}
	fromOwner, err := b.Store().Exclusive(ctx, d.Theirs, tip)
	if err != nil {
		return err
	}
	fromClone, err := b.Store().Exclusive(ctx, d.Ours, tip)
	if err != nil || (tip == d.Theirs && len(fromClone) == 0) {
		return err
	}
	dropped := fromClone
	if len(fromOwner) > 0 {
		dropped = fromOwner
		// The roster that counts is the one that stays, unless that is an open board's.
		if err := checkLead(b, tip, theirs); err != nil {
			return err
		}
	}
	restored, err := b.Store().Exclusive(ctx, tip, d.Theirs)
	result.Restored = len(restored)
	if err == nil {
		result.Dropped, err = events(b, dropped)
	}
	if err == nil {
		result.DroppedRef, err = b.Store().Reconcile(ctx, d, tip)
	}
	if refusal := engine.Explain(err); len(fromOwner) > 0 && lease.HasCode(refusal, lease.CodeForbidden) {
		return lease.AsError(refusal).
			Hint("dropping commits takes a force push; allow one to %s for the moment", b.Location().Ref)
	}
	return err
}

// choose returns the tip that has both honest histories or, if they have diverged, the one to keep.
func choose(ctx context.Context, b *engine.Board, ours, theirs gitstore.Hash, keep string) (gitstore.Hash, error) {
	onlyOurs, err := b.Store().Exclusive(ctx, ours, theirs)
	if err != nil {
		return "", err
	}
	whole, err := b.Store().HasHistory(ctx, ours)
	if err != nil {
		return "", err
	}
	onlyTheirs, err := b.Store().Exclusive(ctx, theirs, ours)
	switch {
	case err != nil:
		return "", err
	case len(onlyOurs) == 0 || (keep == "remote" && theirs != ""):
		return theirs, nil
	case keep == "remote":
		return "", lease.Errorf(lease.CodeUsage, "there is no board at %s to keep", b.Location()).Hint("acop recover")
	case !whole:
		return "", lease.Errorf(lease.CodeRewound,
			"this clone has only the newest part of the history, and %s has lost what came before it", b.Location()).
			Hint("run acop recover in a clone that has the whole history, or give up the lost commits: " +
				"acop recover --keep remote")
	case keep == "" && len(onlyTheirs) > 0:
		return "", diverged(b, onlyOurs, onlyTheirs)
	}
	return ours, nil
}

// checkLead keeps all but a lead from taking commits off a signed board.
func checkLead(b *engine.Board, commits ...gitstore.Hash) error {
	for _, commit := range commits {
		tree, err := b.Store().At(commit)
		if err != nil {
			return err
		}
		roster, err := b.Files().Unchecked(tree).Roster()
		if err != nil {
			return err
		}
		if roster != nil {
			_, member, err := b.Signer(roster, false)
			if err != nil {
				return err
			}
			return b.Trust().VerbNamed("recover").Authorize(member.Name, member.Roles)
		}
	}
	return nil
}

func events(b *engine.Board, commits []gitstore.Hash) ([]verbs.Event, error) {
	events := make([]verbs.Event, len(commits))
	for i, id := range commits {
		commit, err := b.Store().Commit(id)
		if err != nil {
			return nil, err
		}
		events[i] = verbs.EventOf(commit)
	}
	return events, nil
}

func diverged(b *engine.Board, onlyOurs, onlyTheirs []gitstore.Hash) error {
	refusal := lease.Errorf(lease.CodeRewound,
		"the histories have diverged, and one must be dropped: commits only here: %d; only at %s: %d",
		len(onlyOurs), b.Location(), len(onlyTheirs)).Hint("acop recover --keep local, or: acop recover --keep remote")
	for _, side := range []struct {
		keep    string
		dropped []gitstore.Hash
	}{{"local", onlyTheirs}, {"remote", onlyOurs}} {
		events, err := events(b, side.dropped[:min(len(side.dropped), reasonsShown/2)])
		if err != nil {
			return err
		}
		for _, event := range events {
			refusal.Details.Reasons = append(refusal.Details.Reasons, lease.Reason{
				Code: "dropped_by_keep_" + side.keep, Commit: event.Commit,
				Message: fmt.Sprintf("--keep %s drops %.12s by %s: %s",
					side.keep, event.Commit, event.Agent, event.Subject),
			})
		}
	}
	return refusal
}
