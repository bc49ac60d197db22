package web

import "testing"

func TestDrawPutsNodesAfterTheirUpstream(t *testing.T) {
	t.Parallel()
	d := draw("", []node{
		{ID: "c", Title: "c", After: []string{"a", "b", "unknown"}},
		{ID: "b", Title: "b", After: []string{"a"}},
		{ID: "a", Title: "a", After: []string{"a", "c"}},
	})
	order, arrows := "", 0
	for i, b := range d.Boxes {
		order += b.Title
		if i > 0 && b.X < d.Boxes[i-1].X+boxWidth || b.X+boxWidth > d.Width || b.Y+boxHeight > d.Height {
			t.Errorf("%s is misplaced in %+v", b.Title, d)
		}
	}
	for _, e := range d.Edges {
		if e.Arrow {
			arrows++
		}
	}
	if order != "abc" || arrows != 3 || len(d.Edges) != 4 {
		t.Errorf("want a, b and c, with three arrows and a lane past b: %+v", d)
	}
}
