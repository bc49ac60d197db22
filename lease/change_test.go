package lease_test

import (
	"errors"
	"testing"
	"time"

	"acop/lease"
)

func TestUnreadableClaimsStopOnlyAChangeOutsideTheItem(t *testing.T) {
	item := &lease.Item{}
	item.WorkItem.Paths = []string{"src"}
	damaged := errors.New("a claim is damaged")
	for path, want := range map[string]error{"src/main.go": nil, "docs/index.md": damaged} {
		change := &lease.Change{Files: []lease.FileChange{{Path: path}}}
		if err := item.CheckTrespass(change, "ann", func() ([]*lease.Grant, error) {
			return nil, damaged
		}, time.Time{}); !errors.Is(err, want) {
			t.Errorf("a change to %s gave %v, want %v", path, err, want)
		}
	}
}
