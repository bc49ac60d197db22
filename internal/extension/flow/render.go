package flow

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strings"

	"acop/internal/ui"
)

func unitTone(status string) ui.Tone {
	switch status {
	case Accepted:
		return ui.ToneGood
	case Released:
		return ui.ToneActive
	case Completed, AwaitingApproval:
		return ui.ToneReview
	default:
		return ui.ToneWarning
	}
}

// Render writes the result for people.
func (r *FlowResult) Render(pg *ui.Page) {
	switch {
	case r.TargetID != "" && r.Changed:
		pg.Done(ui.Plain("Approved "), ui.Strong(r.TargetID))
	case r.TargetID != "":
		pg.Done(ui.Strong(r.TargetID), ui.Plain(" waits for no approval"))
	case r.Changed:
		pg.Done(ui.Plain("Loaded the flow "), ui.Strong(r.FlowID))
		pg.Suggest("See it", ui.Command("flow", "show", r.FlowID))
	default:
		pg.Done(ui.Plain("Nothing to change in the flow "), ui.Strong(r.FlowID))
	}
	pg.Released(r.Released)
}

// Render draws each stage with its lanes and gates hanging from it.
func (r *FlowsResult) Render(pg *ui.Page) {
	if len(r.Flows) == 0 {
		pg.Say(ui.Plain("There is no flow."))
		pg.Suggest("Load one", ui.Command("flow", "load", "FILE"))
	}
	for _, f := range r.Flows {
		pg.Gap()
		pg.Say(ui.Joined("  ", ui.Strong(f.ID), ui.Plain(f.Title)))
		t := ui.NewTable(ui.Key, ui.Key, ui.Prose, ui.Remark)
		for _, top := range topUnits(f.Units) {
			parts := slices.DeleteFunc(slices.Clone(f.Units), func(u Unit) bool { return u.StageID != top.ID })
			t.Text()
			addUnit(pg, t, &top, "", strings.Repeat("│", min(len(parts), 1)))
			for i, part := range parts {
				if i < len(parts)-1 {
					addUnit(pg, t, &part, "├─ ", "│")
				} else {
					addUnit(pg, t, &part, "└─ ", "")
				}
			}
		}
		pg.Table(t)
	}
}

// topUnits returns the stages in the document's order, with each gate that has no stage before the first
// one that waits for it.
func topUnits(units []Unit) (top []Unit) {
	for _, u := range units {
		if u.StageID != "" {
			continue
		}
		at := slices.IndexFunc(top, func(later Unit) bool { return slices.Contains(later.After, u.ID) })
		if at < 0 || u.Kind != KindGate {
			at = len(top)
		}
		top = slices.Insert(top, at, u)
	}
	return top
}

func addUnit(pg *ui.Page, t *ui.Table, u *Unit, lead, margin string) {
	var note ui.Phrase
	accepted := len(slices.DeleteFunc(slices.Clone(u.Work), func(w Work) bool { return !w.Status.Delivered() }))
	switch {
	case len(u.Work) > 0:
		note = ui.Faint(fmt.Sprintf("%d of %s accepted", accepted, ui.Counted(len(u.Work), "item")))
	case u.Status == Accepted || u.Status == Released:
		note = ui.Labelled("after", ui.Faint(pg.Some(u.After, ", ")))
	default:
		note = ui.Faint("waits for " + pg.Some(u.WaitsFor, "; "))
	}
	t.Rows = append(t.Rows, ui.Row{Margin: ui.Faint(margin), Cells: []ui.Phrase{
		ui.Concat(ui.Faint(lead+u.Kind+" "), ui.Strong(u.ID)), ui.Toned(unitTone(u.Status), u.Status),
		ui.Plain(u.Title), note,
	}})
}

// Render writes the result for people.
func (r *FlowQueryResult) Render(pg *ui.Page) {
	if len(r.Rows) == 0 && pg.Terminal() {
		pg.Say(ui.Plain("There are none."))
	}
	t := ui.NewTable(ui.Key, ui.Prose, ui.Remark)
	for _, row := range r.Rows {
		waits := ui.Labelled("waits for", ui.Plain(pg.Some(row.WaitsFor, "; ")))
		switch r.Kind {
		case FlowSummary:
			t.Add(ui.Strong(row.FlowID), ui.Plain(row.Title), ui.Faint(fmt.Sprintf("%s, %s, %d of %s accepted",
				ui.Counted(*row.StageCount, "stage"), ui.Counted(*row.GateCount, "gate"), *row.AcceptedLaneCount,
				ui.Counted(*row.LaneCount, "lane"))))
		case PendingGates:
			t.Add(ui.Strong(row.GateID), ui.Plain(row.GateTitle), waits)
		case ReleaseReadyGates:
			t.Add(ui.Strong(row.GateID), ui.Plain(row.GateTitle),
				ui.Labelled(row.OwnerRole+" runs:", ui.Command("flow", "approve", row.GateID)))
		case UnreleasedStages:
			if row.BlockingGateID != "" {
				waits = ui.Labelled("behind gate", ui.Plain(row.BlockingGateID))
			}
			t.Add(ui.Strong(row.StageID), ui.Plain(row.StageTitle), waits)
		case LaneAcceptanceGaps:
			var waiting []string
			for i, id := range row.WorkItemIDs {
				if row.AcceptanceStates[i] != Accepted {
					waiting = append(waiting, id)
				}
			}
			t.Add(ui.Strong(row.LaneID), ui.Plain(row.LaneTitle),
				ui.Labelled("to accept:", ui.Plain(pg.Some(waiting, ", "))))
		case BlockedWork:
			t.Add(ui.Strong(row.WorkItemID), ui.Plain(row.Title),
				ui.Concat(ui.Plain(row.Summary), ui.Faint(" ("+row.BlockerCode+")")))
		}
	}
	pg.Table(t)
}

// WriteMermaid writes flows as a Mermaid flowchart, with a box around each stage.
func (r *FlowsResult) WriteMermaid(w io.Writer) error {
	out := bufio.NewWriter(w)
	ui.Printf(out, "flowchart LR\n")
	for n, f := range r.Flows {
		names := map[string]string{}
		for i, u := range f.Units {
			names[u.ID] = fmt.Sprintf("f%dn%d", n, i)
		}
		node := func(u Unit, margin string) {
			shape := map[string]string{KindLane: `["%s"]`, KindGate: `{{"%s"}}`}[u.Kind]
			ui.Printf(out, margin+"%s"+shape+"\n", names[u.ID],
				ui.MermaidText(u.Title)+"<br/>"+ui.MermaidText(u.ID+" ("+unitWords(u.Status)+")"))
			ui.Printf(out, margin+"style %s fill:%s,color:#000\n", names[u.ID], ui.Fill(unitTone(u.Status)))
		}
		for _, top := range topUnits(f.Units) {
			if top.Kind == KindGate {
				node(top, "  ")
				continue
			}
			ui.Printf(out, "  subgraph %s[\"%s\"]\n",
				names[top.ID], ui.MermaidText(top.Title+" ("+unitWords(top.Status)+")"))
			for _, part := range f.Units {
				if part.StageID == top.ID {
					node(part, "    ")
				}
			}
			ui.Printf(out, "  end\n")
		}
		for _, u := range f.Units {
			for _, id := range u.After {
				ui.Printf(out, "  %s --> %s\n", names[id], names[u.ID])
			}
		}
	}
	return out.Flush()
}

func unitWords(status string) string { return strings.ReplaceAll(status, "_", " ") }
