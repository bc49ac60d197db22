package web

import (
	"strings"

	"acop/internal/extension/flow"
	"acop/lease"
)

const flowUnitsDrawn = 200

// flowPicture is one flow's stages, lanes and gates. One too large to draw has no boxes.
type flowPicture struct {
	ID, Title string
	Drawing   drawing
}

func drawFlows(result *flow.FlowsResult) (pictures []flowPicture) {
	// A unit borrows the colour of the items that stand where it does.
	colours := map[string]lease.Status{
		flow.Unreleased: lease.Blocked, flow.Pending: lease.Blocked, flow.Released: lease.InProgress,
		flow.Completed: lease.Completed, flow.AwaitingApproval: lease.RequiresAttention, flow.Accepted: lease.Accepted,
	}
	for _, f := range result.Flows {
		var nodes []node
		for i := 0; i < len(f.Units) && len(f.Units) <= flowUnitsDrawn; i++ {
			u := &f.Units[i]
			nodes = append(nodes, node{
				ID: u.ID, Title: u.Title, Detail: u.Kind + " · " + strings.ReplaceAll(u.Status, "_", " "), Class: string(colours[u.Status]), After: u.Follows(f.Units),
			})
		}
		pictures = append(pictures, flowPicture{f.ID, f.Title, draw("The flow's stages, lanes and gates", nodes)})
	}
	return pictures
}
