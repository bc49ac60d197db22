package render

import (
	"fmt"
	"strings"
	"testing"

	"acop/lease"
	"acop/verbs"
)

func node(id string, after ...string) verbs.Node {
	return verbs.Node{ID: id, Status: lease.Ready, After: after}
}

func TestDiamondIsDrawnOnce(t *testing.T) {
	graph := &verbs.GraphResult{
		Nodes: []verbs.Node{node("d", "a", "b", "c"), node("a"), node("b", "a"), node("c", "a")},
	}
	wantText(t, rendered(t, pipe, "graph", graph), `
a        ready
├─ b     ready
└─ c     ready
   └─ d  ready  also after a, b
`)
}

func TestDeepGraphsStaySmall(t *testing.T) {
	graph := &verbs.GraphResult{Nodes: []verbs.Node{node("a0"), node("b0")}}
	for level := 1; level < 500; level++ {
		above := []string{fmt.Sprint("a", level-1), fmt.Sprint("b", level-1)}
		graph.Nodes = append(graph.Nodes, node(fmt.Sprint("a", level), above...),
			node(fmt.Sprint("b", level), above...))
	}
	got := rendered(t, pipe, "graph", graph)
	if lines := strings.Count(got, "\n"); lines != len(graph.Nodes) || len(got) > 100*lines {
		t.Errorf("%d items took %d lines and %d bytes", len(graph.Nodes), lines, len(got))
	}
}

func TestCycleLosesNoItem(t *testing.T) {
	graph := &verbs.GraphResult{Nodes: []verbs.Node{node("a", "b"), node("b", "a")}}
	wantText(t, rendered(t, pipe, "graph", graph), "a  ready  after b\nb  ready  after a\n")
}

func TestDiagramsEscapeText(t *testing.T) {
	graph := &verbs.GraphResult{Nodes: []verbs.Node{{ID: `a"]\`, Title: "<b>&lt;\n%%`#"}, node("end", `a"]\`)}}
	var mermaid, dot strings.Builder
	if err := Mermaid(graph, &mermaid); err != nil {
		t.Fatal(err)
	}
	if err := DOT(graph, &dot); err != nil {
		t.Fatal(err)
	}
	wantParts(t, mermaid.String(),
		`n0["a#34;#93;#92; (missing)<br/>#60;b#62;#38;lt#59; #37;#37;#96;#35;"]`, `n1["end (ready)"]`, "n0 --> n1")
	wantParts(t, dot.String(), `n0 [label="a\"]\\ (missing)\n<b>&amp;lt; %%`, "n0 -> n1;")
}
