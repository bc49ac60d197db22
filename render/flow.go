package render

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strings"

	"acop/internal/extension/flow"
	"acop/verbs"
)

func unitTone(status string) tone {
	switch status {
	case flow.Accepted:
		return toneGood
	case flow.Released:
		return toneActive
	case flow.Completed, flow.AwaitingApproval:
		return toneReview
	default:
		return toneWarning
	}
}

func (pg *page) released(ids []string) {
	if len(ids) > 0 {
		pg.hang(spaces(indent), labelled("Now ready:", strong(pg.some(ids, ", "))))
	}
}

func (pg *page) flowChanged(r *verbs.FlowResult) {
	switch {
	case r.TargetID != "" && r.Changed:
		pg.done(plain("Approved "), strong(r.TargetID))
	case r.TargetID != "":
		pg.done(strong(r.TargetID), plain(" waits for no approval"))
	case r.Changed:
		pg.done(plain("Loaded the flow "), strong(r.FlowID))
		pg.suggest("See it", command("flow", "show", r.FlowID))
	default:
		pg.done(plain("Nothing to change in the flow "), strong(r.FlowID))
	}
	pg.released(r.Released)
}

// flows draws each stage with its lanes and gates hanging from it.
func (pg *page) flows(r *verbs.FlowsResult) {
	if len(r.Flows) == 0 {
		pg.say(plain("There is no flow."))
		pg.suggest("Load one", command("flow", "load", "FILE"))
	}
	for _, f := range r.Flows {
		pg.gap()
		pg.say(joined("  ", strong(f.ID), plain(f.Title)))
		t := &table{roles: []role{key, key, prose, remark}}
		for _, top := range topUnits(f.Units) {
			parts := slices.DeleteFunc(slices.Clone(f.Units), func(u verbs.FlowUnit) bool { return u.StageID != top.ID })
			t.text()
			pg.unit(t, &top, "", strings.Repeat("│", min(len(parts), 1)))
			for i, part := range parts {
				if i < len(parts)-1 {
					pg.unit(t, &part, "├─ ", "│")
				} else {
					pg.unit(t, &part, "└─ ", "")
				}
			}
		}
		pg.table(t)
	}
}

// topUnits returns the stages in the document's order, with each gate that has no stage before the first one that waits for it.
func topUnits(units []verbs.FlowUnit) (top []verbs.FlowUnit) {
	for _, u := range units {
		if u.StageID != "" {
			continue
		}
		at := slices.IndexFunc(top, func(later verbs.FlowUnit) bool { return slices.Contains(later.After, u.ID) })
		if at < 0 || u.Kind != flow.KindGate {
			at = len(top)
		}
		top = slices.Insert(top, at, u)
	}
	return top
}

func (pg *page) unit(t *table, u *verbs.FlowUnit, lead, margin string) {
	var note phrase
	accepted := len(slices.DeleteFunc(slices.Clone(u.Work), func(w flow.Work) bool { return !w.Status.Delivered() }))
	switch {
	case len(u.Work) > 0:
		note = faint(fmt.Sprintf("%d of %s accepted", accepted, counted(len(u.Work), "item")))
	case u.Status == flow.Accepted || u.Status == flow.Released:
		note = labelled("after", faint(pg.some(u.After, ", ")))
	default:
		note = faint("waits for " + pg.some(u.WaitsFor, "; "))
	}
	t.rows = append(t.rows, row{margin: faint(margin), cells: []phrase{
		concat(faint(lead+u.Kind+" "), strong(u.ID)), toned(unitTone(u.Status), u.Status), plain(u.Title), note,
	}})
}

func (pg *page) flowRows(r *verbs.FlowQueryResult) {
	if len(r.Rows) == 0 && pg.terminal() {
		pg.say(plain("There are none."))
	}
	t := &table{roles: []role{key, prose, remark}}
	for _, row := range r.Rows {
		waits := labelled("waits for", plain(pg.some(row.WaitsFor, "; ")))
		switch r.Kind {
		case verbs.FlowSummary:
			t.add(strong(row.FlowID), plain(row.Title), faint(fmt.Sprintf("%s, %s, %d of %s accepted",
				counted(*row.StageCount, "stage"), counted(*row.GateCount, "gate"), *row.AcceptedLaneCount, counted(*row.LaneCount, "lane"))))
		case verbs.PendingGates:
			t.add(strong(row.GateID), plain(row.GateTitle), waits)
		case verbs.ReleaseReadyGates:
			t.add(strong(row.GateID), plain(row.GateTitle), labelled(row.OwnerRole+" runs:", command("flow", "approve", row.GateID)))
		case verbs.UnreleasedStages:
			if row.BlockingGateID != "" {
				waits = labelled("behind gate", plain(row.BlockingGateID))
			}
			t.add(strong(row.StageID), plain(row.StageTitle), waits)
		case verbs.LaneAcceptanceGaps:
			var waiting []string
			for i, id := range row.WorkItemIDs {
				if row.AcceptanceStates[i] != flow.Accepted {
					waiting = append(waiting, id)
				}
			}
			t.add(strong(row.LaneID), plain(row.LaneTitle), labelled("to accept:", plain(pg.some(waiting, ", "))))
		case verbs.BlockedWork:
			t.add(strong(row.WorkItemID), plain(row.Title), concat(plain(row.Summary), faint(" ("+row.BlockerCode+")")))
		}
	}
	pg.table(t)
}

// FlowMermaid writes flows as a Mermaid flowchart, with a box around each stage.
func FlowMermaid(w io.Writer, r *verbs.FlowsResult) error {
	out := bufio.NewWriter(w)
	printf(out, "flowchart LR\n")
	for n, f := range r.Flows {
		names := map[string]string{}
		for i, u := range f.Units {
			names[u.ID] = fmt.Sprintf("f%dn%d", n, i)
		}
		node := func(u verbs.FlowUnit, margin string) {
			shape := map[string]string{flow.KindLane: `["%s"]`, flow.KindGate: `{{"%s"}}`}[u.Kind]
			printf(out, margin+"%s"+shape+"\n", names[u.ID], mermaidText(u.Title)+"<br/>"+mermaidText(u.ID+" ("+unitWords(u.Status)+")"))
			printf(out, margin+"style %s fill:%s,color:#000\n", names[u.ID], fill(unitTone(u.Status)))
		}
		for _, top := range topUnits(f.Units) {
			if top.Kind == flow.KindGate {
				node(top, "  ")
				continue
			}
			printf(out, "  subgraph %s[\"%s\"]\n", names[top.ID], mermaidText(top.Title+" ("+unitWords(top.Status)+")"))
			for _, part := range f.Units {
				if part.StageID == top.ID {
					node(part, "    ")
				}
			}
			printf(out, "  end\n")
		}
		for _, u := range f.Units {
			for _, id := range u.After {
				printf(out, "  %s --> %s\n", names[id], names[u.ID])
			}
		}
	}
	return out.Flush()
}

func unitWords(status string) string { return strings.ReplaceAll(status, "_", " ") }
