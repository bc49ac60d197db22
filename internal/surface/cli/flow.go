package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"acop/internal/engine"
	"acop/internal/extension/flow"
	"acop/internal/strict"
)

func (a *app) flowCommand() *cobra.Command {
	load, definition := refine(a, flow.LoadFlow)
	load.PreRunE = func(cmd *cobra.Command, args []string) error {
		document, err := readFile(cmd.Context(), a, args[0], strict.Document[flow.Document])
		if err == nil {
			*definition = document.Definition
		}
		return err
	}
	approve, approval := refine(a, flow.ApproveFlow)
	a.enumFlag(approve, &approval.Role, "role", "the <ROLE> that you act in, which must be the owner",
		flow.OwnerRoles())
	show, _ := refine(a, flow.Flows)
	type as = format[*flow.FlowsResult]
	formatFlag(a, show, as{"text", nil}, as{"mermaid", (*flow.FlowsResult).WriteMermaid})

	return family("flow", "Release work in stages, through lanes and gates", load.Example,
		a.queryCommand(flow.FlowSummary, "summary", "Count each flow's stages, lanes and gates"),
		a.queryCommand(flow.PendingGates, "pending-gates", "List the gates that have not passed"),
		a.queryCommand(flow.ReleaseReadyGates, "ready-gates",
			"List the gates that wait only for their owner's approval"),
		a.queryCommand(flow.UnreleasedStages, "unreleased-stages",
			"List the stages that are closed, with the gates that close them"),
		a.queryCommand(flow.LaneAcceptanceGaps, "acceptance-gaps",
			"List the lanes whose work is complete but not accepted"),
		a.queryCommand(flow.BlockedWork, "blocked-work", "List the work that a flow blocks"))
}

// queryCommand also answers to the query's name in the specification.
func (a *app) queryCommand(kind flow.FlowQueryKind, name, short string) *cobra.Command {
	query := flow.FlowQuery{Kind: kind}
	about := &engine.Command{
		Usage: name + " [FLOW]", Short: short, Example: "  acop flow " + name, Aliases: []string{string(kind)},
		Flags: map[string]string{},
	}
	if dashed := strings.ReplaceAll(string(kind), "_", "-"); dashed != name {
		about.Aliases = append(about.Aliases, dashed)
	}
	if kind != flow.BlockedWork {
		about.Flags["for"] = ""
	}
	if kind == flow.FlowSummary {
		about.Flags["stage"] = ""
	}
	cmd := a.fromRow(flow.QueryFlows.Row, about, &query)
	if kind != flow.FlowSummary {
		a.enumFlag(cmd, &query.OwnerRole, "owner", "only what <ROLE> owns", flow.OwnerRoles())
	}
	return cmd
}
