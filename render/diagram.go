package render

import (
	"bufio"
	"io"
	"strings"

	"acop/internal/text"
	"acop/internal/ui"
	"acop/verbs"
)

// Mermaid writes the graph as a Mermaid flowchart. An arrow leads from an item to one that waits for it.
func Mermaid(graph *verbs.GraphResult, w io.Writer) error {
	out := bufio.NewWriter(w)
	ui.Printf(out, "flowchart LR\n")
	// Nodes are numbered because an ID may be a keyword, such as "end".
	for i, node := range graph.Nodes {
		ui.Printf(out, "  n%d[\"%s\"]\n", i, nodeLabel(node, ui.MermaidText, "<br/>"))
		ui.Printf(out, "  style n%d fill:%s,color:#000\n", i, ui.Fill(ui.StatusTone(node.Status)))
	}
	for _, e := range edges(graph.Nodes) {
		ui.Printf(out, "  n%d --> n%d\n", e.from, e.to)
	}
	if graph.More {
		ui.Printf(out, "  %%%% There is more: add --limit 0\n")
	}
	return out.Flush()
}

// DOT writes the graph for Graphviz. An arrow leads from an item to one that waits for it.
func DOT(graph *verbs.GraphResult, w io.Writer) error {
	out := bufio.NewWriter(w)
	ui.Printf(out, "digraph acop {\n  rankdir=LR;\n  node [shape=box, style=\"rounded,filled\"];\n")
	// Nodes are numbered because two IDs may read the same once escaped.
	for i, node := range graph.Nodes {
		ui.Printf(out, "  n%d [label=\"%s\", fillcolor=\"%s\"];\n",
			i, nodeLabel(node, dotText, `\n`), ui.Fill(ui.StatusTone(node.Status)))
	}
	for _, e := range edges(graph.Nodes) {
		ui.Printf(out, "  n%d -> n%d;\n", e.from, e.to)
	}
	if graph.More {
		ui.Printf(out, "  // There is more: add --limit 0\n")
	}
	ui.Printf(out, "}\n")
	return out.Flush()
}

func nodeLabel(node verbs.Node, escape func(string) string, newline string) string {
	label := escape(node.ID + " (" + ui.StatusName(node.Status) + ")")
	if node.Title != "" {
		label += newline + escape(node.Title)
	}
	return label
}

// Graphviz expands both backslash escapes and HTML entities in a label.
var dotEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;")

func dotText(s string) string { return dotEscapes.Replace(text.Line(s)) }
