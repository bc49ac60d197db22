package render

import (
	"io"

	"acop/verbs"
)

// FlowMermaid writes flows as a Mermaid flowchart, with a box around each stage.
func FlowMermaid(w io.Writer, r *verbs.FlowsResult) error { return r.WriteMermaid(w) }

// MatrixMarkdown writes the compliance report as Markdown.
func MatrixMarkdown(w io.Writer, r *verbs.MatrixResult) error { return r.WriteMarkdown(w) }

// MatrixCSV writes the matrix with the specification's columns, and then its chain of evidence.
func MatrixCSV(w io.Writer, r *verbs.MatrixResult) error { return r.WriteCSV(w) }
