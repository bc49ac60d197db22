package verbs

import (
	"context"
	"maps"
	"slices"

	"acop/internal/engine"
	"acop/internal/set"
	"acop/internal/settings"
	"acop/lease"
)

// CompleteRequest is the worker's word that the work is done.
type CompleteRequest struct {
	engine.ClaimRef
	// Evidence lists the requirements that the worker asserts are met.
	Evidence    []string `json:"validation_results,omitempty" flag:"evidence" help:"assert that requirement <REQ> is met; repeatable"`
	ArtifactIDs []string `json:"artifact_ids,omitempty" flag:"artifact" help:"the <ID> of an artifact that the work produced; repeatable"`
	Summary     string   `json:"summary,omitempty" flag:"summary" help:"<TEXT> for the reviewer"`
	// Change is the code, and Checks the commands that were run on it, by requirement.
	Change *lease.Change          `json:"change,omitempty"`
	Checks map[string]lease.Check `json:"checks,omitempty"`
	// Skipped lists the requirements whose check did not run, since nothing changed under its paths.
	Skipped []string `json:"skipped_checks,omitempty" tool:"-"`
	// ChangeUnknown says that the caller cannot see the worker's checkout, so a missing Change does not mean no code.
	// Over HTTP that is the default.
	ChangeUnknown *bool `json:"change_unknown,omitempty" tool:"-"`
	// Publish, if set, is where the change's commit goes, together with the completion.
	Publish settings.Publish `json:"publish,omitempty"`
	// Attempt is the run that this ends. It does not identify the request.
	Attempt *lease.Attempt `json:"attempt,omitempty" tool:"-"`
	// Heard, if set, is how many of the item's tells the worker has got. With more, the completion is refused.
	Heard *int `json:"tells_heard,omitempty" tool:"-"`
}

var completeCommand = &engine.Command{
	Usage: "complete [REF]", Group: "Work", Items: engine.HeldItems,
	Short: "Hand your work over for review",
	Help: `Record your commit and what it changed, and end your claim. A requirement that has a check in .acop.yaml is
run now; any other needs --evidence, and is shown as asserted. After a refusal you still hold the claim.` + engine.ClaimRefHelp,
	Example: `  acop complete
  acop complete --push
  acop complete api --evidence tried-by-hand --summary "Added the v2 handlers"`,
}

// complete hands the work over for review and ends the caller's claim.
func complete(ctx context.Context, b *engine.Board, req CompleteRequest) (*ClaimResult, error) {
	if err := engine.FirstFault(
		lease.CheckLength("validation_results", req.Evidence),
		lease.CheckLength("artifact_ids", req.ArtifactIDs),
	); err != nil {
		return nil, err
	}
	// A retry cannot gather the same findings again, so they do not identify the request.
	asked := req
	asked.Inherited, asked.Change, asked.Checks, asked.Publish = "", nil, nil, ""
	asked.Skipped = nil
	asked.Attempt, asked.ChangeUnknown, asked.Heard = nil, nil, nil
	var commit string
	if req.Change != nil {
		commit = req.Change.Commit
	}
	publication := b.Publish(ctx, req.ClaimRef, commit, req.Publish)
	defer publication.Close()
	result, err := engine.Write(ctx, b, "complete", asked, func(tx *engine.Tx) (*ClaimResult, error) {
		item, grant, err := tx.HeldClaim(req.ClaimRef)
		if err != nil {
			return nil, err
		}
		if err := checkOrders(tx.View, item, req.Heard); err != nil {
			return nil, err
		}
		done := &lease.Completion{
			Worker: tx.Agent, ClaimID: grant.Claim.ID, At: tx.Now, Summary: req.Summary, ArtifactIDs: req.ArtifactIDs,
			Change: req.Change, Evidence: req.evidence(),
		}
		if done.Ref, err = publication.Move(tx, grant); err != nil {
			return nil, err
		}
		if err := describeChange(tx, item, done, req.ChangeUnknown != nil && *req.ChangeUnknown); err != nil {
			return nil, err
		}
		if tx.Replaying != nil {
			if done, err = replayedCompletion(tx, item.ID()); err != nil {
				return nil, err
			}
		}
		if err := item.CheckTrespass(done.Change, tx.Agent, tx.ActiveGrants, tx.Now); err != nil {
			return nil, err
		}
		done.Change = shortened(item, done.Change)
		from := item.Status()
		if err := item.Complete(grant, done); err != nil {
			return nil, err
		}
		if _, err := recordAttempt(tx, item, lease.StageWork, req.Attempt); err != nil {
			return nil, err
		}
		result, err := saveClaim(tx, item, from, grant, req.Summary)
		result.Completion = done
		return result, err
	})
	return result, publication.Explain(err)
}

// describeChange keeps what needs a feature off a board that lacks it. Only evidence that was tied to a checkout is
// compared with a patch's digest, and such evidence lists the feature.
func describeChange(tx *engine.Tx, item *lease.Item, done *lease.Completion, unknown bool) (err error) {
	if done.Change == nil && !unknown {
		if unknown, err = hadCode(tx.View, item); err != nil {
			return err
		}
	}
	if done.Change == nil && unknown {
		done.ChangeUnknown = true
		return tx.NeedFeature("a completion without its checkout")
	}
	if done.Change != nil && !tx.ListsAttempts() {
		plain := *done.Change
		plain.Patch = ""
		done.Change = &plain
	}
	return nil
}

// hadCode reports whether the board knows of code for an item, from a checkpoint or from the round before. A completion
// that names no commit then does not show that there is none.
func hadCode(v *engine.View, item *lease.Item) (bool, error) {
	if item.Checkpoint != nil || item.Supersedes == "" {
		return item.Checkpoint != nil, nil
	}
	earlier, err := v.Find(item.Supersedes)
	if earlier == nil || earlier.Completion == nil {
		return false, err
	}
	return earlier.Completion.Change.HasCode() || earlier.Completion.ChangeUnknown, nil
}

// listedBytes bounds a stored list of files, and fileBytes is what an entry takes beside its paths.
const listedBytes, fileBytes = 512 << 10, 200

// shortened cuts a list of files that would fill the record. Those that the item does not own are kept first.
func shortened(item *lease.Item, change *lease.Change) *lease.Change {
	fitting := func(files []lease.FileChange) int {
		size := 0
		for i, file := range files {
			if size += fileBytes + len(file.Path) + len(file.From); size > listedBytes {
				return max(i, 1)
			}
		}
		return len(files)
	}
	if change == nil || fitting(change.Files) == len(change.Files) {
		return change
	}
	whole := *item
	whole.Completion = &lease.Completion{Change: change}
	outside := set.Of(whole.Outside())
	var foreign, owned []lease.FileChange
	for _, file := range change.Files {
		if outside[file.Path] || outside[file.From] {
			foreign = append(foreign, file)
		} else {
			owned = append(owned, file)
		}
	}
	cut, files := *change, slices.Concat(foreign, owned)
	cut.Files = files[:fitting(files)]
	cut.Omitted += len(files) - len(cut.Files)
	return &cut
}

// evidence lets no assertion stand in for a check that was run.
func (req *CompleteRequest) evidence() []lease.Evidence {
	var evidence []lease.Evidence
	ids := slices.AppendSeq(slices.Concat(req.Evidence, req.Skipped), maps.Keys(req.Checks))
	slices.Sort(ids)
	for _, id := range slices.Compact(ids) {
		if check, ran := req.Checks[id]; !ran && slices.Contains(req.Skipped, id) {
			evidence = append(evidence, lease.Evidence{RequirementID: id, Kind: lease.EvidenceSkipped})
		} else if !ran {
			evidence = append(evidence, lease.Evidence{RequirementID: id, Kind: lease.EvidenceAsserted})
		} else if check.ExitStatus == 0 {
			evidence = append(evidence, lease.Evidence{RequirementID: id, Kind: lease.EvidenceChecked, Check: &check})
		}
	}
	return evidence
}

func replayedCompletion(tx *engine.Tx, id string) (*lease.Completion, error) {
	item, err := tx.ReplayedItem(id)
	if err != nil {
		return nil, err
	}
	if item.Completion == nil {
		return nil, engine.KeyReused("complete")
	}
	return item.Completion, nil
}
