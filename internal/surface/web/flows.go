package web

import (
	"net/url"
	"strings"

	"acop/internal/extension/flow"
	"acop/lease"
)

const (
	flowUnitsDrawn = 200
	laneItemsShown = 50
)

// flowSummary is a flow in one line.
type flowSummary struct {
	ID, Title   string
	Done, Total int
}

// approval is a stage, lane or gate that waits for a person.
type approval struct {
	FlowTitle string
	flowPart
}

// flowPart is a stage, lane or gate.
type flowPart struct {
	*flow.Unit
	// Place is its address from the site's root.
	Place string
}

type flowContent struct {
	// Flows is set for the list of all flows, and the rest for one.
	Flows []flowSummary
	Flow  *flow.FlowState
	// Drawing has no boxes if the flow is too large to draw.
	Drawing drawing
	Parts   []flowPart
}

func newFlowPart(flowID string, unit *flow.Unit) flowPart {
	return flowPart{unit, "ui/flow?id=" + url.QueryEscape(flowID) + "#part-" + url.PathEscape(unit.ID)}
}

// Colour is the status of the items that stand where the part does.
func (p flowPart) Colour() lease.Status {
	return map[string]lease.Status{
		flow.Unreleased: lease.Blocked, flow.Pending: lease.Blocked, flow.Released: lease.InProgress,
		flow.Completed: lease.Completed, flow.AwaitingApproval: lease.RequiresAttention, flow.Accepted: lease.Accepted,
	}[p.Status]
}

// Words is the part's status for people.
func (p flowPart) Words() string { return strings.ReplaceAll(p.Status, "_", " ") }

// Items is the first of a lane's work.
func (p flowPart) Items() []flow.Work { return p.Work[:min(len(p.Work), laneItemsShown)] }

// ItemsLeftOut counts the rest.
func (p flowPart) ItemsLeftOut() int { return len(p.Work) - len(p.Items()) }

func summariseFlows(result *flow.FlowsResult) (summaries []flowSummary) {
	for _, f := range result.Flows {
		summary := flowSummary{ID: f.ID, Title: f.Title, Total: len(f.Units)}
		for _, unit := range f.Units {
			if unit.Status == flow.Accepted {
				summary.Done++
			}
		}
		summaries = append(summaries, summary)
	}
	return summaries
}

func awaitedApprovals(result *flow.FlowsResult) (approvals []approval) {
	for _, f := range result.Flows {
		for i := range f.Units {
			if f.Units[i].Status == flow.AwaitingApproval {
				approvals = append(approvals, approval{f.Title, newFlowPart(f.ID, &f.Units[i])})
			}
		}
	}
	return approvals
}

func (s *Site) showFlow(v *visit) error {
	id := v.r.URL.Query().Get("id")
	result, err := flow.Flows.Call(v.r.Context(), s.board.As(v.session.caller), flow.FlowsRequest{FlowID: id})
	if err != nil {
		return err
	}
	p := page{Template: "flow", Title: "Flows", Refresh: listRefresh, Reply: result.Reply, Content: flowContent{Flows: summariseFlows(result)}}
	if id != "" && len(result.Flows) > 0 {
		p.Title, p.Content = result.Flows[0].Title, describeFlow(&result.Flows[0], v.root())
	}
	v.render(p)
	return nil
}

func describeFlow(f *flow.FlowState, root string) flowContent {
	content := flowContent{Flow: f}
	var nodes []node
	for i := range f.Units {
		part := newFlowPart(f.ID, &f.Units[i])
		if content.Parts = append(content.Parts, part); len(f.Units) <= flowUnitsDrawn {
			nodes = append(nodes, node{
				ID: part.ID, Title: part.Title, Detail: part.Kind + " · " + part.Words(),
				Class: string(part.Colour()), Link: root + part.Place, After: part.Follows(f.Units),
			})
		}
	}
	content.Drawing = draw("The flow's stages, lanes and gates", nodes)
	return content
}
