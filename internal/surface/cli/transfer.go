package cli

import (
	"bufio"
	"context"
	"io"
	"os"

	"github.com/spf13/cobra"

	"acop/internal/engine"
	"acop/internal/plan"
	"acop/internal/text"
	"acop/lease"
	"acop/verbs"
)

// importResult adds what only the reader of the file knows.
type importResult struct {
	*verbs.ImportResult
	Report *plan.Report `json:"report,omitempty"`
}

func (a *app) refineImport() {
	cmd, req := refine(a, verbs.Import)
	var file plan.File
	from := plan.Detect
	a.enumFlag(cmd, &from, "from", "<FORMAT> of the file, told from its content by default", names(plan.Formats()))
	a.encodingFlag(cmd)
	cmd.PreRunE = func(_ *cobra.Command, args []string) (err error) {
		file, err = a.readPlan(cmd.Context(), from, args[0])
		return err
	}
	cmd.RunE = onBoard(a, func(ctx context.Context, board engine.Service) (importResult, error) {
		req.Drafts, req.Plan = file.Drafts, file.Source
		result, err := verbs.ImportFile(ctx, board, *req)
		return importResult{result, file.Report}, err
	})
	writesText(a, cmd, func(result importResult) error {
		if err := a.stdout().Report(result.Report); err != nil {
			return err
		}
		return a.render(cmd, result.ImportResult)
	})
}

// readPlan reads a plan's tasks, and the documents beside it.
func (a *app) readPlan(ctx context.Context, from plan.Format, name string) (plan.File, error) {
	file, err := a.readTasks(ctx, from, name)
	if err == nil {
		err = a.attachDocuments(ctx, &file)
	}
	return file, err
}

// readTasks reads a file, a folder or standard input.
func (a *app) readTasks(ctx context.Context, from plan.Format, name string) (plan.File, error) {
	reader := plan.Reader{Format: from, Encoding: plan.Encoding(a.encoding)}
	if info, err := os.Stat(a.path(name)); name != "-" && err == nil && info.IsDir() {
		return reader.ReadFolder(name, a.path(name))
	}
	return readFile(ctx, a, name, reader.Read)
}

// encodingFlag is for every command that reads a plan.
func (a *app) encodingFlag(cmd *cobra.Command) {
	cmd.Flags().
		Var(nonEmpty(&a.encoding), "encoding", "read a plan that is not UTF-8 in the encoding `NAME`, such as windows-1252")
}

func (a *app) refineExport() {
	cmd, _ := refine(a, verbs.Export)
	type as = format[*verbs.ExportResult]
	formatFlag(a, cmd, as{"jsonl", func(result *verbs.ExportResult, w io.Writer) error {
		return writeDocuments(w, result.Documents, "", "\n", "\n")
	}}, as{"json", func(result *verbs.ExportResult, w io.Writer) error {
		if len(result.Documents) == 0 {
			return writeJSON(w, []lease.Document{})
		}
		return writeDocuments(w, result.Documents, "[\n", ",\n", "\n]\n")
	}})
	cmd.Flag("format").Usage = "`FORMAT`, JSON Lines by default or one array: jsonl, json"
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
