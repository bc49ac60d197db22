package web

import (
	"cmp"
	"net/url"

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
	session *session
}

func newFlowPart(flowID string, unit *flow.Unit) flowPart {
	return flowPart{unit, partPlace(flowID, unit.ID)}
}

func partPlace(flowID, id string) string {
	return "ui/flow?id=" + url.QueryEscape(flowID) + "#part-" + url.PathEscape(id)
}

// Offers reports whether a part awaits an approval that the caller's roles allow.
func (c flowContent) Offers(part flowPart) bool {
	return part.Status == flow.AwaitingApproval &&
		lease.CheckStandsFor(c.session.caller.Agent, c.session.roles, part.Owner) == nil
}

// Colour is the status of the items that stand where the part does.
func (p flowPart) Colour() lease.Status {
	return map[string]lease.Status{
		flow.Unreleased: lease.Blocked, flow.Pending: lease.Blocked, flow.Released: lease.InProgress,
		flow.Completed: lease.Completed, flow.AwaitingApproval: lease.RequiresAttention, flow.Accepted: lease.Accepted,
	}[p.Status]
}

// Words is the part's status for people.
func (p flowPart) Words() string { return plainName(p.Status) }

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

func (s *Site) showFlow(v *visit) error { return s.renderFlow(v, nil) }

func (s *Site) approvePart(v *visit) error {
	result, err := flow.ApproveFlow.Call(v.r.Context(), s.board.As(v.session.caller),
		flow.ApproveRequest{ID: v.r.PostForm.Get("part")})
	if lease.HasCode(err, lease.CodeUnauthenticated) {
		return err
	} else if err != nil {
		return s.renderFlow(v, err)
	}
	v.goTo(partPlace(result.FlowID, result.TargetID))
	return nil
}

func (s *Site) renderFlow(v *visit, problem error) error {
	id := v.r.URL.Query().Get("id")
	result, err := flow.Flows.Call(v.r.Context(), s.board.As(v.session.caller), flow.FlowsRequest{FlowID: id})
	if err != nil {
		return cmp.Or(problem, err)
	}
	p := page{Template: "flow", Title: "Flows", Refresh: listRefresh, Reply: result.Reply}
	p.Content = flowContent{Flows: summariseFlows(result)}
	if problem != nil {
		p.Problem, p.Refresh = lease.AsError(problem), 0
	}
	if id != "" && len(result.Flows) > 0 {
		p.Title, p.Content = result.Flows[0].Title, describeFlow(&result.Flows[0], v)
	}
	v.render(p)
	return nil
}

func describeFlow(f *flow.FlowState, v *visit) flowContent {
	content := flowContent{Flow: f, session: v.session}
	var nodes []node
	for i := range f.Units {
		part := newFlowPart(f.ID, &f.Units[i])
		content.Parts = append(content.Parts, part)
		if len(f.Units) <= flowUnitsDrawn {
			nodes = append(nodes, node{
				ID: part.ID, Title: part.Title, Detail: part.Kind + " · " + part.Words(),
				Class: string(part.Colour()), Link: v.root() + part.Place, After: part.Follows(f.Units),
			})
		}
	}
	content.Drawing = draw("The flow's stages, lanes and gates", nodes)
	return content
}
