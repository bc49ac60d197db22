// Package authority is the one rule about what a process that acop has started may do.
//
// Work, set-up, checks, hooks and all that runs under a preset reviewer judge nothing, under any name. A plain review
// command judges its own item, and only through the runner, which sees what the whole run has done. A planner
// writes nothing at all.
package authority

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"acop/internal/agent"
	"acop/internal/audit"
	"acop/internal/checkout"
	"acop/internal/engine"
	"acop/internal/extension/compliance"
	"acop/internal/extension/flow"
	"acop/internal/process/started"
	"acop/lease"
	"acop/verbs"
)

// Judges reports whether a request gives a verdict, an approval or a landing, or somebody the right to.
func Judges(verb *engine.Row, request any) bool {
	if evidence, ok := request.(compliance.EvidenceRequest); ok {
		return compliance.IsJudgement(evidence.Kind)
	}
	return slices.Equal(verb.Roles, engine.Reviewers) || verb == flow.ApproveFlow.Row ||
		slices.Contains(verb.May, audit.IssuesTokens) || slices.Contains(verb.May, audit.ChangesRoster)
}

// Guard returns the rule for this process. Its job is what [started.JobVariable] holds, or else that of a directory
// in which it works, since agents keep variables from their tools. A process with no job is a person's.
func Guard(variable string, dirs ...string) engine.Guard {
	return func(ctx context.Context, board engine.Service, verb *engine.Row, request any) (engine.Result, error) {
		if verb.Roles != nil {
			if err := refusePlanner(ctx, variable, dirs); err != nil {
				return nil, err
			}
		}
		if !Judges(verb, request) && !decides(verb, request) {
			return limitImport(ctx, board, request, variable, dirs)
		}
		job, err := find(ctx, variable, dirs)
		if job == nil || err != nil {
			return nil, err
		}
		if job.Reviews == "" {
			return nil, lease.Errorf(
				lease.CodeForbidden,
				"acop started this process, or made its directory, for a job that gives no verdict, approval, answer or landing",
			).
				Hint("leave that to the reviewer, or to a person in their own checkout")
		}
		return asReviewer(ctx, board, job, request)
	}
}

// limitImport marks the plan that a job imports, since only the board can tell what its edits would decide.
func limitImport(
	ctx context.Context, board engine.Service, request any, variable string, dirs []string,
) (engine.Result, error) {
	req, isImport := request.(verbs.ImportRequest)
	if !isImport || req.Plan == nil || req.Plan.Unofficial || req.DryRun {
		return nil, nil
	}
	if job, err := find(ctx, variable, dirs); job == nil || err != nil {
		return nil, err
	}
	source := *req.Plan
	source.Unofficial, req.Plan = true, &source
	return board.Do(ctx, verbs.Import.Row, req)
}

// refusePlanner sees every write, so it asks git only about a directory that may be a planner's.
func refusePlanner(ctx context.Context, variable string, dirs []string) error {
	dirs = slices.DeleteFunc(slices.Clone(dirs), func(dir string) bool {
		path, err := filepath.Abs(dir)
		return err != nil || !checkout.MayBeScratch(path)
	})
	job, err := find(ctx, variable, dirs)
	if job == nil || !job.Plans {
		return err
	}
	return lease.Errorf(lease.CodeForbidden, "acop started this process to write a plan, and it may not change the board").
		Hint("put the work in the plan")
}

func find(ctx context.Context, variable string, dirs []string) (*started.Job, error) {
	if job := started.ParseJob(variable); job != nil {
		return job, nil
	}
	for _, dir := range dirs {
		if job, err := checkout.JobAt(ctx, dir); job != nil || err != nil {
			return job, err
		}
	}
	return nil, nil
}

// asReviewer lets through what a review command asks about its own item, and keeps a verdict for the runner.
func asReviewer(ctx context.Context, board engine.Service, job *started.Job, request any) (engine.Result, error) {
	if itemOf(request) == job.Reviews {
		switch req := request.(type) {
		case verbs.AcceptRequest:
			if req.Overrule {
				return nil, lease.Errorf(lease.CodeForbidden, "acop started this process, and only a person overrules").
					Hint("leave that to a person in their own checkout")
			}
			reply, item, err := handIn(ctx, board, job, agent.Accept, req.Notes)
			return &verbs.AcceptResult{Reply: reply, WorkItem: item, Released: []string{}}, err
		case verbs.RejectRequest:
			if err := req.Check(); err != nil {
				return nil, err
			}
			reply, item, err := handIn(ctx, board, job, agent.Reject, req.Reason)
			return &verbs.SupersedeResult{Reply: reply, WorkItem: item}, err
		case verbs.ReviewRequest, compliance.EvidenceRequest:
			return nil, nil
		}
	}
	return nil, lease.Errorf(lease.CodeForbidden, "acop started this process to review %s, and it may judge nothing else",
		job.Reviews).
		Hint("leave that to a person in their own checkout")
}

func handIn(
	ctx context.Context, board engine.Service, job *started.Job, verdict, reason string,
) (engine.Reply, lease.WorkItem, error) {
	shown, err := verbs.Show.Call(ctx, board, verbs.ItemRequest{ID: job.Reviews})
	if err != nil {
		return engine.Reply{}, lease.WorkItem{}, err
	}
	if shown.WorkItem.Status != lease.Completed {
		return engine.Reply{}, lease.WorkItem{}, lease.Errorf(lease.CodeClaimRevoked,
			"somebody else decided on %s during this review", job.Reviews).Hint("acop status").About(job.Reviews)
	}
	// A rejection stands, as it would on the board.
	if earlier, _, err := agent.ReadVerdict(job.VerdictFile); err == nil && earlier == agent.Reject {
		return engine.Reply{}, lease.WorkItem{}, lease.Errorf(lease.CodeNotActionable,
			"this review has rejected %s already", job.Reviews).Hint("end the review command").About(job.Reviews)
	}
	reply := engine.Reply{ProtocolVersion: lease.Version, Warnings: []string{
		"the verdict is recorded when the review command ends, unless that has changed tracked files",
	}}
	return reply, shown.WorkItem, os.WriteFile(job.VerdictFile, []byte(verdict+"\n"+reason), 0o600)
}
