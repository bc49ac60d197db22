package cli

import (
	"bufio"
	"context"
	"io"

	"github.com/spf13/cobra"

	"acop/internal/engine"
	"acop/internal/plan"
	"acop/internal/text"
	"acop/lease"
)

// importResult adds what only the reader of the file knows.
type importResult struct {
	*engine.ImportResult
	Report *plan.Report `json:"report,omitempty"`
}

func (a *app) importCommand() *cobra.Command {
	var dryRun bool
	format := plan.Detect
	cmd := a.writes(&cobra.Command{
		Use:   "import FILE",
		Short: "Add or update many items from a plan, in one commit",
		Long: `Read a YAML plan, ACOP documents as a JSON array or JSON Lines, or a Beads export.
FILE may be - for standard input.
All of it is stored or none of it, and running it again is safe.`,
		Example: `  acop import plan.yaml --dry-run
  acop import .beads/issues.jsonl
  acop -C ../old export | acop import -`,
		Args: arity(1, 1),
	})
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "check the file and count the changes, but write nothing")
	enumFlag(cmd, "from", "`FORMAT` of the file, told from its content by default", plan.Formats(), into(&format))
	cmd.RunE = runWithText(a, func(ctx context.Context, board engine.Service, file plan.File) (importResult, error) {
		result, err := engine.Import.Call(ctx, board, engine.ImportRequest{Drafts: file.Drafts, DryRun: dryRun})
		return importResult{result, file.Report}, err
	}, func(args []string) (plan.File, error) {
		return readFile(cmd.Context(), a, args[0], format.Read)
	}, func(cmd *cobra.Command, result importResult) error {
		if err := a.stdout().Report(result.Report); err != nil {
			return err
		}
		return a.render(cmd, result.ImportResult)
	})
	return cmd
}

func (a *app) exportCommand() *cobra.Command {
	format := "jsonl"
	cmd := a.reads(&cobra.Command{
		Use:   "export [ID]...",
		Short: "Print items as ACOP documents that import reads back",
		Example: `  acop export > board.jsonl
  acop export api docs --format json`,
		Args:              arity(0, anyNumber),
		ValidArgsFunction: a.anyID(),
	})
	enumFlag(cmd, "format", "`FORMAT`, JSON Lines by default or one array", []string{"jsonl", "json"}, into(&format))
	cmd.RunE = runWithText(a, engine.Export.Call, func(args []string) (engine.ExportRequest, error) {
		return engine.ExportRequest{IDs: args}, nil
	}, func(_ *cobra.Command, result *engine.ExportResult) error {
		switch {
		case format == "jsonl":
			return writeDocuments(a.env.Stdout, result.Documents, "", "\n", "\n")
		case len(result.Documents) == 0:
			return writeJSON(a.env.Stdout, []lease.Document{})
		}
		return writeDocuments(a.env.Stdout, result.Documents, "[\n", ",\n", "\n]\n")
	})
	return cmd
}

// writeDocuments puts each document on its own line, so that exports diff well.
func writeDocuments(w io.Writer, documents []lease.Document, opening, separator, closing string) error {
	if len(documents) == 0 {
		return nil
	}
	// A bufio.Writer keeps its first error for Flush.
	out, before := bufio.NewWriterSize(w, 64<<10), opening
	for i := range documents {
		line, err := text.JSON(&documents[i])
		if err != nil {
			return err
		}
		_, _ = out.WriteString(before)
		_, _ = out.Write(line)
		before = separator
	}
	_, _ = out.WriteString(closing)
	return out.Flush()
}
