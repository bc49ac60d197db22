package web

import (
	"cmp"
	"fmt"
	"math"
	"net/url"
	"strconv"
	"strings"

	"acop/internal/engine"
)

const (
	usualSteps = 2
	mostSteps  = 5
)

type graphContent struct {
	*neighbourhood
	Drawing drawing
	Steps   int
	Pager   pager
}

// StepChoices lists how far from its centre the picture may reach.
func (graphContent) StepChoices() (steps []int) {
	for n := range mostSteps {
		steps = append(steps, n+1)
	}
	return steps
}

func graphPlace(id string) string { return "ui/graph?id=" + url.QueryEscape(id) }

func (s *Site) showGraph(v *visit) error {
	query := v.r.URL.Query()
	id := strings.TrimSpace(query.Get("id"))
	steps, err := wholeNumber(query, "steps", usualSteps, mostSteps)
	if err != nil {
		return err
	}
	number, err := wholeNumber(query, "page", 1, math.MaxInt32/neighboursPerPage)
	if err != nil {
		return err
	}
	near, err := engine.Read(v.r.Context(), s.board.As(v.session.caller),
		func(view *engine.View) (*neighbourhood, error) {
			if id == "" {
				return waitingWork(view, number)
			}
			return around(view, id, steps, number)
		})
	if err != nil {
		return err
	}
	content, title, kept := graphContent{neighbourhood: near, Steps: steps}, "Graph", url.Values{}
	if near.Centre != nil {
		title = "Around " + cmp.Or(near.Centre.WorkItem.Title, id)
		kept = url.Values{"id": {id}, "steps": {strconv.Itoa(steps)}}
	}
	content.Pager = newPager(v.root()+"ui/graph", kept, number, neighboursPerPage, near.Total)
	content.Drawing = draw("Which items wait for which", near.nodes(v.root(), graphPlace))
	v.render(page{Template: "graph", Title: title, Refresh: listRefresh, Reply: near.Reply, Content: content})
	return nil
}

// nodes links the centre to its item, and every other box to the given place.
func (n *neighbourhood) nodes(root string, place func(id string) string) []node {
	var nodes []node
	for _, near := range n.items {
		box := node{
			ID: near.ID, Title: cmp.Or(near.Title, near.ID), Detail: near.state.Words + " · " + near.ID,
			Class: near.state.Class, After: near.After,
		}
		if beyond := n.beyond(near); beyond > 0 {
			box.Detail = fmt.Sprintf("+%d · %s", beyond, box.Detail)
		}
		if n.Centre != nil && near.ID == n.Centre.ID() {
			box.Class, box.Link = box.Class+" current", root+itemPlace(near.ID)
		} else if near.Status != "" {
			box.Link = root + place(near.ID)
		}
		nodes = append(nodes, box)
	}
	return nodes
}
