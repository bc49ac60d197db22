package cli

import (
	"cmp"
	"errors"
	"io"
	"time"

	"github.com/spf13/cobra"

	"acop/internal/checkout"
	"acop/internal/engine"
	"acop/internal/extension/compliance"
	"acop/internal/strict"
	"acop/lease"
)

func (a *app) complianceCommand() *cobra.Command {
	load, req := refine(a, compliance.LoadCompliance)
	load.PreRunE = func(cmd *cobra.Command, args []string) error {
		document, err := readFile(cmd.Context(), a, args[0], strict.Document[compliance.Document])
		if err != nil {
			return err
		}
		req.ComplianceContent = document.Content
		if len(req.Evidence) > 0 {
			req.Saw, err = checkout.See(cmd.Context(), a.repo(cmd.Context()))
		}
		return err
	}
	record, evidence := refine(a, compliance.RecordEvidence)
	record.PreRunE = func(cmd *cobra.Command, _ []string) (err error) {
		if !evidence.Failed {
			evidence.Saw, err = checkout.See(cmd.Context(), a.repo(cmd.Context()))
		}
		return err
	}
	a.refineExcept()
	report, _ := refine(a, compliance.Matrix)
	type as = format[*compliance.MatrixResult]
	formatFlag(a, report, as{"table", nil}, as{"json", func(result *compliance.MatrixResult, w io.Writer) error {
		return writeJSON(w, compliance.Document{ProtocolVersion: lease.Version, Content: result.ComplianceContent})
	}}, as{"markdown", (*compliance.MatrixResult).WriteMarkdown}, as{"csv", (*compliance.MatrixResult).WriteCSV})
	return family("compliance", "Hold work to requirements, with evidence, exceptions and policy gates", load.Example,
		a.approveItemCommand())
}

// approveItemCommand records evidence of one kind.
func (a *app) approveItemCommand() *cobra.Command {
	var req compliance.EvidenceRequest
	var given struct {
		Role  string `flag:"role,required,nonempty" help:"the <ROLE>, as required_approval_roles has it"`
		Notes string `flag:"notes" help:"<TEXT> to keep with the approval"`
	}
	cmd := a.fromRow(compliance.RecordEvidence.Row, &engine.Command{
		Usage: "approve ID --role ROLE", Short: "Give the approval that a policy gate asks of a role",
		Items:   engine.AnyItem,
		Example: `  acop compliance approve api --role release_manager`,
		Flags:   map[string]string{"kind": "", "requirement": "", "failed": "", "uri": "", "artifact": ""},
	}, &req)
	a.bind(cmd, &given, nil).PreRunE = func(cmd *cobra.Command, _ []string) (err error) {
		req.Kind, req.Role, req.Summary = compliance.KindApproval, given.Role, cmp.Or(given.Notes, "approved")
		req.Saw, err = checkout.See(cmd.Context(), a.repo(cmd.Context()))
		return err
	}
	return cmd
}

func (a *app) refineExcept() {
	cmd, req := refine(a, compliance.GrantException)
	cmd.Flags().Var(funcValue(func(s string) (err error) {
		req.ExpiresAt, err = time.Parse(time.RFC3339, s)
		if err != nil {
			req.TTLSeconds, err = parseTTL(s)
			if err != nil {
				return errors.New("write a duration such as 7d, or a time such as 2030-01-31T09:00:00Z")
			}
		}
		return nil
	}), "expires", "`WHEN` it lapses: a duration, or an RFC 3339 time")
	must(cmd.MarkFlagRequired("expires"))
}
