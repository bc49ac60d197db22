package compliance

import (
	"os"
	"strings"
	"testing"

	"acop/internal/strict"
	"acop/lease"
)

func TestAGateAsksForWhatAppliesToTheItem(t *testing.T) {
	example, err := os.ReadFile("../../../docs/examples/controls.yaml")
	if err != nil {
		t.Fatal(err)
	}
	var document Document
	if err := strict.YAML(example, &document); err != nil {
		t.Fatal(err)
	}
	catalog := new(Catalog).With(&document.Content)
	for want, work := range map[string]lease.WorkItem{"review": {Kind: "implement"}, "review scan": {Kind: "repair"}} {
		c := &Case{Catalog: catalog, Item: &lease.Item{WorkItem: work}, Dossier: &Dossier{}}
		if unmet, _ := c.Unmet([]string{"review", "scan"}); strings.Join(unmet, " ") != want {
			t.Errorf("%s: %q are unmet, want %s", work.Kind, unmet, want)
		}
		if len(c.Failures(lease.Accepted, lease.Consumed)) == 0 {
			t.Errorf("%s can be consumed without evidence", work.Kind)
		}
		if reasons := c.Failures(lease.Ready, lease.Claimed); len(reasons) > 0 {
			t.Errorf("%s cannot be claimed: %v", work.Kind, reasons)
		}
	}
}
