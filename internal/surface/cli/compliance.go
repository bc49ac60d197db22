package cli

import (
	"cmp"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"acop/internal/extension/compliance"
	"acop/internal/strict"
	"acop/lease"
	"acop/render"
)

func (a *app) complianceCommand() *cobra.Command {
	return family("compliance", "Hold work to requirements, with evidence, exceptions and policy gates", "  acop compliance load controls.yaml",
		a.loadComplianceCommand(), a.evidenceCommand(), a.approveItemCommand(), a.exceptCommand(), a.reportCommand())
}

func (a *app) loadComplianceCommand() *cobra.Command {
	var req compliance.LoadComplianceRequest
	cmd := a.writes(&cobra.Command{
		Use: "load FILE", Short: "Add requirements, policy gates, evidence and exceptions from a document",
		Long: `Load a compliance document, JSON or YAML. Its requirements and policy gates hold for the whole board, by work
kind. Its evidence and exceptions go to its work_item_id. The statuses that it states count for nothing.`,
		Example: `  acop compliance load controls.yaml`,
	})
	cmd.Flags().BoolVar(&req.Replace, "replace", false, "drop the requirements and policy gates that the file lacks")
	cmd.RunE = run(a, compliance.LoadCompliance.Call, func(args []string) (compliance.LoadComplianceRequest, error) {
		document, err := readFile(cmd.Context(), a, args[0], strict.Document[compliance.Document])
		if err == nil {
			req.ComplianceContent = document.Content
		}
		return req, err
	})
	return cmd
}

func (a *app) evidenceCommand() *cobra.Command {
	var req compliance.EvidenceRequest
	cmd := a.writes(&cobra.Command{
		Use: "evidence ID SUMMARY --kind KIND", Short: "Record evidence about an item", ValidArgsFunction: byPosition(a.anyID()),
		Long:    "Record evidence. Passed checks and acceptances need no recording. A review cannot be the worker's own.",
		Example: `  acop compliance evidence api "No findings" --kind security_scan --requirement scan`,
		RunE: run(a, compliance.RecordEvidence.Call, func(args []string) (compliance.EvidenceRequest, error) {
			req.ID, req.Summary = args[0], args[1]
			return req, nil
		}),
	})
	flags := cmd.Flags()
	flags.Var(nonEmpty(&req.Kind), "kind", "its `KIND`, as a requirement's required_evidence_kinds has it")
	flags.StringArrayVar(&req.Requirements, "requirement", nil, "it supports only `REQ`; repeatable (default: whatever asks for its kind)")
	flags.BoolVar(&req.Failed, "failed", false, "it counts against the work, until later evidence of its kind")
	flags.StringVar(&req.ResourceURI, "uri", "", "the `URI` where it can be seen")
	flags.StringArrayVar(&req.ArtifactIDs, "artifact", nil, "the `ID` of an artifact that it is about; repeatable")
	requireFlags(cmd, "kind")
	return cmd
}

func (a *app) approveItemCommand() *cobra.Command {
	req := compliance.EvidenceRequest{Kind: compliance.KindApproval}
	cmd := a.writes(&cobra.Command{
		Use: "approve ID --role ROLE", Short: "Give the approval that a policy gate asks of a role",
		Example: `  acop compliance approve api --role release_manager`, ValidArgsFunction: byPosition(a.anyID()),
		RunE: run(a, compliance.RecordEvidence.Call, func(args []string) (compliance.EvidenceRequest, error) {
			req.ID, req.Summary = args[0], cmp.Or(req.Summary, "approved")
			return req, nil
		}),
	})
	cmd.Flags().Var(nonEmpty(&req.Role), "role", "the `ROLE`, as required_approval_roles has it")
	cmd.Flags().StringVar(&req.Summary, "notes", "", "`TEXT` to keep with the approval")
	requireFlags(cmd, "role")
	return cmd
}

func (a *app) exceptCommand() *cobra.Command {
	var req compliance.ExceptionRequest
	cmd := a.writes(&cobra.Command{
		Use: "except ID REQ --justification TEXT --expires WHEN", Aliases: []string{"exception"},
		Short:             "Let an item pass without meeting a requirement, for a time",
		Long:              "Grant an exception. You are its approver, so you cannot be the item's worker. When it lapses, the requirement blocks again.",
		Example:           `  acop compliance except api scan --justification "The scanner is down" --expires 2d`,
		ValidArgsFunction: byPosition(a.anyID()),
		RunE: run(a, compliance.GrantException.Call, func(args []string) (compliance.ExceptionRequest, error) {
			req.ID, req.RequirementID = args[0], args[1]
			return req, nil
		}),
	})
	flags := cmd.Flags()
	flags.Var(nonEmpty(&req.Justification), "justification", "`TEXT` that says why")
	flags.Var(funcValue(func(s string) (err error) {
		if req.ExpiresAt, err = time.Parse(time.RFC3339, s); err != nil {
			if req.TTLSeconds, err = parseTTL(s); err != nil {
				return errors.New("write a duration such as 7d, or a time such as 2030-01-31T09:00:00Z")
			}
		}
		return nil
	}), "expires", "`WHEN` it lapses: a duration, or an RFC 3339 time")
	flags.StringVar(&req.Role, "role", "", "the `ROLE` that you approve in (default: the requirement's owner, or reviewer)")
	flags.StringVar(&req.Risk, "risk", "", "`TEXT` that says which risk is accepted")
	flags.StringArrayVar(&req.Mitigations, "mitigation", nil, "`TEXT` that says what lessens it; repeatable")
	requireFlags(cmd, "justification", "expires")
	return cmd
}

func (a *app) reportCommand() *cobra.Command {
	format := "table"
	cmd := a.reads(&cobra.Command{
		Use: "report [ID]...", Aliases: []string{"matrix"}, Short: "Print the matrix with its chain of evidence and commits",
		Example:           "  acop compliance report\n  acop compliance report api --format csv > audit.csv",
		ValidArgsFunction: a.anyID(),
		RunE: runWithText(a, compliance.Matrix.Call, func(args []string) (compliance.MatrixRequest, error) {
			return compliance.MatrixRequest{IDs: args}, nil
		}, func(cmd *cobra.Command, result *compliance.MatrixResult) error {
			switch format {
			case "json":
				return writeJSON(a.env.Stdout, compliance.Document{ProtocolVersion: lease.Version, Content: result.ComplianceContent})
			case "markdown":
				return render.MatrixMarkdown(a.env.Stdout, result)
			case "csv":
				return render.MatrixCSV(a.env.Stdout, result)
			}
			return a.render(cmd, result)
		}),
	})
	enumFlag(cmd, "format", "the `FORMAT` (default table)", []string{"table", "json", "markdown", "csv"}, into(&format))
	return cmd
}
