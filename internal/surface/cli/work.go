package cli

import (
	"context"

	"github.com/spf13/cobra"

	"acop/internal/engine"
	"acop/lease"
)

// onClaim makes a command one that acts on the caller's claim, named by an optional REF.
func (a *app) onClaim(ref *engine.ClaimRef, cmd *cobra.Command) *cobra.Command {
	ref.Inherited = a.env.Getenv("ACOP_CLAIM")
	cmd.Long += "\nREF is a claim ID or an item ID. Leave it out when ACOP_CLAIM is set or you hold exactly one claim."
	cmd.Args, cmd.ValidArgsFunction = arity(0, 1), byPosition(a.heldID())
	return a.writes(cmd)
}

func (a *app) renewCommand() *cobra.Command {
	var req engine.RenewRequest
	cmd := a.onClaim(&req.ClaimRef, &cobra.Command{
		Use:   "renew [REF]",
		Short: "Extend your lease",
		Long:  "Make your lease end one TTL from now. Exit status 4 means that it is gone: stop working.",
		Example: `  acop renew
  acop renew api --ttl 1h --progress "Handlers done, tests next"`,
		RunE: run(a, engine.Renew.Call, withID(&req, &req.Ref)),
	})
	cmd.Flags().Var(parsed(&req.TTLSeconds, parseTTL), "ttl", "hold it for `DURATION` from now (default: the claim's own TTL)")
	cmd.Flags().StringVar(&req.Progress, "progress", "", "also record `TEXT` as a heartbeat")
	return cmd
}

func (a *app) heartbeatCommand() *cobra.Command {
	var req engine.HeartbeatRequest
	cmd := a.onClaim(&req.ClaimRef, &cobra.Command{
		Use:     "heartbeat [REF]",
		Short:   "Report progress, without extending the lease",
		Long:    "Report progress and mark the item in_progress. Only renew extends the lease.",
		Example: `  acop heartbeat --status testing --summary "3 of 5 suites pass"`,
		RunE:    run(a, engine.Heartbeat.Call, withID(&req, &req.Ref)),
	})
	cmd.Flags().StringVar(&req.Status, "status", "", "a `WORD` for the stage of the work")
	cmd.Flags().StringVar(&req.Summary, "summary", "", "`TEXT` that says how far it has come")
	return cmd
}

func (a *app) releaseCommand() *cobra.Command {
	var req engine.ReleaseRequest
	cmd := a.onClaim(&req.ClaimRef, &cobra.Command{
		Use:     "release [REF]",
		Short:   "Give up your claim",
		Long:    "Give up your claim and put the item back on offer.",
		Example: `  acop release api --reason "Needs a database that I do not have"`,
		RunE:    run(a, engine.Release.Call, withID(&req, &req.Ref)),
	})
	cmd.Flags().StringVar(&req.Reason, "reason", "", "`TEXT` that says why")
	return cmd
}

func (a *app) completeCommand() *cobra.Command {
	var req engine.CompleteRequest
	var commit, base string
	cmd := a.onClaim(&req.ClaimRef, &cobra.Command{
		Use:   "complete [REF]",
		Short: "Hand your work over for review",
		Long: `Record your commit and what it changed, and end your claim. A requirement that has a check in .acop.yaml is
run now; any other needs --evidence, and is shown as asserted. After a refusal you still hold the claim.`,
		Example: `  acop complete
  acop complete api --evidence tests --evidence lint --summary "Added the v2 handlers"`,
		RunE: run(a, func(ctx context.Context, _ engine.Service, req engine.CompleteRequest) (*engine.ClaimResult, error) {
			workspace, err := a.workspace(ctx, "", a.idempotencyKey)
			if err != nil {
				return nil, err
			}
			workspace.Commit, workspace.Base = commit, base
			return workspace.Complete(ctx, req)
		}, withID(&req, &req.Ref)),
	})
	cmd.Flags().Var(nonEmpty(&commit), "commit", "the `REV` that holds the work (default HEAD)")
	cmd.Flags().Var(nonEmpty(&base), "base", "measure the change from `REV` (default: where it left the main branch)")
	cmd.Flags().StringArrayVar(&req.Evidence, "evidence", nil, "assert that requirement `REQ` is met; repeatable")
	cmd.Flags().StringArrayVar(&req.ArtifactIDs, "artifact", nil, "the `ID` of an artifact that the work produced; repeatable")
	cmd.Flags().StringVar(&req.Summary, "summary", "", "`TEXT` for the reviewer")
	return cmd
}

func (a *app) postCommand() *cobra.Command {
	var entry lease.Entry
	cmd := a.writes(&cobra.Command{
		Use:   "post ID SUMMARY",
		Short: "Add a note to an item's blackboard",
		Long:  "Add a note to an item's blackboard. Notes never change; a correction is a new note with --supersedes.",
		Example: `  acop post api "The cache is not thread-safe" --kind risk
  acop post api "Only its eviction is unsafe" --supersedes n-4k2m9x7q1b`,
		Args:              arity(2, 2),
		ValidArgsFunction: byPosition(a.anyID()),
		RunE: run(a, engine.Post.Call, func(args []string) (lease.Entry, error) {
			entry.WorkItemID, entry.Summary = args[0], args[1]
			return entry, nil
		}),
	})
	enumFlag(cmd, "kind", "the `KIND` of note (default finding)", lease.EntryKinds(), into(&entry.Kind))
	cmd.Flags().StringVar(&entry.Details, "details", "", "longer `TEXT`")
	cmd.Flags().StringArrayVar(&entry.Supersedes, "supersedes", nil, "an earlier `ENTRY` that this one replaces; repeatable")
	cmd.Flags().StringArrayVar(&entry.ArtifactIDs, "artifact", nil, "the `ID` of an artifact that the note is about; repeatable")
	cmd.Flags().Var(parsedIfGiven(&entry.Confidence, parseScore), "confidence", "how sure you are, as a `SCORE` from 0 to 1")
	return cmd
}
