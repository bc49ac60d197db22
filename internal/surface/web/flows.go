package web

import (
	"net/url"
	"strings"

	"acop/internal/engine"
	"acop/internal/extension/flow"
	"acop/lease"
	"acop/verbs"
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
	// NoApproval says why the caller cannot give the approval that is due.
	NoApproval string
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
	return flowPart{Unit: unit, Place: partPlace(flowID, unit.ID)}
}

// partPlace names the part in the query too, since a browser keeps the fragment from the sign-in page.
func partPlace(flowID, id string) string {
	return anchored("ui/flow?" + url.Values{"id": {flowID}, "part": {id}}.Encode())
}

// anchored leads to the part of a flow that a place names, if it names one.
func anchored(place string) string {
	query, isFlow := strings.CutPrefix(place, "ui/flow?")
	if values, err := url.ParseQuery(query); isFlow && err == nil && values.Has("part") {
		return place + "#part-" + url.PathEscape(values.Get("part"))
	}
	return place
}

// gatesBefore returns the parts of a flow that an item waits for.
func (s *Site) gatesBefore(v *visit, shown *verbs.ShowResult) (gates []flowPart, err error) {
	if shown.Lane == "" || !shown.WorkItem.Status.Open() {
		return nil, nil
	}
	err = s.lastSeen(v, func(view *engine.View) error {
		hold, err := flow.HoldOn(view, shown.Lane)
		if hold != nil {
			for i := range hold.Parts {
				gates = append(gates, newFlowPart(hold.FlowID, &hold.Parts[i]))
			}
		}
		return err
	})
	return gates, err
}

// Covered is the first of the work that the due approval is about.
func (p flowPart) Covered() []string { return p.Due.Work[:min(len(p.Due.Work), laneItemsShown)] }

// CoveredLeftOut counts the rest.
func (p flowPart) CoveredLeftOut() int { return len(p.Due.Work) - len(p.Covered()) }

// standing counts a stage or lane that only its owner can release as awaiting approval.
func (p flowPart) standing() string {
	if p.Due != nil {
		return flow.AwaitingApproval
	}
	return p.Status
}

// Colour is the status of the items that stand where the part does.
func (p flowPart) Colour() lease.Status {
	return map[string]lease.Status{
		flow.Unreleased: lease.Blocked, flow.Pending: lease.Blocked, flow.Released: lease.InProgress,
		flow.Completed: lease.Completed, flow.AwaitingApproval: lease.RequiresAttention, flow.Accepted: lease.Accepted,
	}[p.standing()]
}

// Words is the part's status for people.
func (p flowPart) Words() string { return plainName(p.standing()) }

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
			if f.Units[i].Due != nil {
				approvals = append(approvals, approval{f.Title, newFlowPart(f.ID, &f.Units[i])})
			}
		}
	}
	return approvals
}

// approvePart approves only the work that the page showed.
func (s *Site) approvePart(v *visit) error {
	id := v.typed("part")
	board := s.board.As(v.retrying()).Provided(func(view *engine.View) error {
		due, err := flow.DueNow(view, id)
		if err != nil || (due != nil && due.Digest == v.typed("seen")) {
			return err
		}
		return changedMeanwhile("What this waits for has changed since you opened this page, so it was not approved.")
	})
	result, err := flow.ApproveFlow.Call(v.r.Context(), board, flow.ApproveRequest{ID: id})
	if err != nil {
		return err
	}
	v.goTo(partPlace(result.FlowID, result.TargetID))
	return nil
}

func (s *Site) showFlow(v *visit) error {
	id := v.r.URL.Query().Get("id")
	result, err := flow.Flows.Call(v.r.Context(), s.board.As(v.session.caller), flow.FlowsRequest{FlowID: id})
	if err != nil {
		return err
	}
	p := page{Template: "flow", Title: "Flows", Refresh: listRefresh, Reply: result.Reply}
	p.Content = flowContent{Flows: summariseFlows(result)}
	if id != "" && len(result.Flows) > 0 {
		content := describeFlow(&result.Flows[0], v)
		if err := s.lastSeen(v, content.noteRefusals); err != nil {
			return err
		}
		p.Title, p.Content = result.Flows[0].Title, content
	}
	v.render(p)
	return nil
}

func (c flowContent) noteRefusals(view *engine.View) error {
	for i, part := range c.Parts {
		if part.Due == nil {
			continue
		}
		refusal := verbs.MayCall(view, flow.ApproveFlow.Row)
		if refusal == nil {
			refusal = flow.MayApprove(view, part.ID)
		}
		if refusal != nil {
			c.Parts[i].NoApproval = plainSentence(lease.AsError(refusal).Message)
		}
	}
	return nil
}

func describeFlow(f *flow.FlowState, v *visit) flowContent {
	content := flowContent{Flow: f}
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
