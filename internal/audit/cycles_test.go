package audit_test

import (
	"slices"
	"testing"

	"acop/internal/audit"
	"acop/lease"
)

func TestParentCycleCountsFinishedItems(t *testing.T) {
	items := map[string]*lease.Item{}
	for id, parent := range map[string]string{"top": "a", "a": "top", "child": "root", "root": ""} {
		item := &lease.Item{}
		item.WorkItem.ID, item.WorkItem.Status, item.Parent = id, lease.Accepted, parent
		items[id] = item
	}
	find := func(id string) (*lease.Item, error) { return items[id], nil }
	cycle, err := audit.ParentCycle(find, []string{"child", "top"}, map[string]bool{})
	if want := []string{"top", "a", "top"}; err != nil || !slices.Equal(cycle, want) {
		t.Fatalf("got %v, %v; want %v", cycle, err, want)
	}
}
