package render

import (
	"io"

	"acop/internal/extension/compliance"
	"acop/internal/extension/flow"
)

// FlowMermaid writes flows as a Mermaid flowchart, with a box around each stage.
func FlowMermaid(w io.Writer, r *flow.FlowsResult) error { return r.WriteMermaid(w) }

// MatrixMarkdown writes the compliance report as Markdown.
func MatrixMarkdown(w io.Writer, r *compliance.MatrixResult) error { return r.WriteMarkdown(w) }

// MatrixCSV writes the matrix with the specification's columns, and then its chain of evidence.
func MatrixCSV(w io.Writer, r *compliance.MatrixResult) error { return r.WriteCSV(w) }
