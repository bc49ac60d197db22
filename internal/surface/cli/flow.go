package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"acop/internal/extension/flow"
	"acop/internal/strict"
	"acop/render"
)

func (a *app) flowCommand() *cobra.Command {
	return family("flow", "Release work in stages, through lanes and gates", "  acop flow load release.yaml",
		a.writes(&cobra.Command{
			Use: "load FILE", Short: "Add a flow, or replace the one with its ID",
			Long:    "Load an orchestration document, JSON or YAML. Items then join its lanes with create --lane, or with lane in a plan.",
			Example: `  acop flow load release.yaml`,
			RunE: func(cmd *cobra.Command, args []string) error {
				return run(a, flow.LoadFlow.Call, func([]string) (flow.Definition, error) {
					document, err := readFile(cmd.Context(), a, args[0], strict.Document[flow.Document])
					if err != nil {
						return flow.Definition{}, err
					}
					return document.Definition, nil
				})(cmd, args)
			},
		}),
		a.approveFlowCommand(), a.showFlowCommand(),
		a.queryCommand(flow.FlowSummary, "summary", "Count each flow's stages, lanes and gates"),
		a.queryCommand(flow.PendingGates, "pending-gates", "List the gates that have not passed"),
		a.queryCommand(flow.ReleaseReadyGates, "ready-gates", "List the gates that wait only for their owner's approval"),
		a.queryCommand(flow.UnreleasedStages, "unreleased-stages", "List the stages that are closed, with the gates that close them"),
		a.queryCommand(flow.LaneAcceptanceGaps, "acceptance-gaps", "List the lanes whose work is complete but not accepted"),
		a.queryCommand(flow.BlockedWork, "blocked-work", "List the work that a flow blocks"))
}

func (a *app) approveFlowCommand() *cobra.Command {
	var req flow.ApproveRequest
	cmd := a.writes(&cobra.Command{
		Use: "approve ID", Short: "Approve a gate, a release condition, or a lane or stage with no work",
		Long:    "Give the owner's approval, once everything else that it waits for is there. It overrules nothing.",
		Example: `  acop flow approve sign-off --notes "Release notes read"`,
		RunE:    run(a, flow.ApproveFlow.Call, withID(&req, &req.ID)),
	})
	cmd.Flags().StringVar(&req.Notes, "notes", "", "`TEXT` to keep with the approval")
	enumFlag(cmd, "role", "the `ROLE` that you act in, which must be the owner", flow.OwnerRoles(), into(&req.Role))
	return cmd
}

func (a *app) showFlowCommand() *cobra.Command {
	var req flow.FlowsRequest
	format := "text"
	cmd := a.reads(&cobra.Command{
		Use: "show [FLOW]", Aliases: []string{"graph"}, Short: "Draw flows, with what each part waits for",
		Example: "  acop flow show\n  acop flow show release --format mermaid",
		RunE: runWithText(a, flow.Flows.Call, withID(&req, &req.FlowID), func(cmd *cobra.Command, result *flow.FlowsResult) error {
			if format == "mermaid" {
				return render.FlowMermaid(a.env.Stdout, result)
			}
			return a.render(cmd, result)
		}),
	})
	enumFlag(cmd, "format", "the `FORMAT` (default text)", []string{"text", "mermaid"}, into(&format))
	return cmd
}

// queryCommand also answers to the query's name in the specification.
func (a *app) queryCommand(kind flow.FlowQueryKind, name, short string) *cobra.Command {
	query := flow.FlowQuery{Kind: kind}
	cmd := a.reads(&cobra.Command{
		Use: name + " [FLOW]", Short: short, Example: "  acop flow " + name,
		Aliases: []string{string(kind)}, RunE: run(a, flow.QueryFlows.Call, withID(&query, &query.FlowID)),
	})
	if dashed := strings.ReplaceAll(string(kind), "_", "-"); dashed != name {
		cmd.Aliases = append(cmd.Aliases, dashed)
	}
	cmd.Flags().StringVar(&query.Repo, "repo", "", "only flows that target `REPO`")
	if kind != flow.FlowSummary {
		cmd.Flags().StringVar(&query.StageID, "stage", "", "only the stage `ID`")
		enumFlag(cmd, "owner", "only what `ROLE` owns", flow.OwnerRoles(), into(&query.OwnerRole))
	}
	if kind == flow.BlockedWork {
		cmd.Flags().StringVar(&query.TargetAgent, "for", "", "only work aimed at `AGENT` or at nobody")
	}
	return cmd
}
