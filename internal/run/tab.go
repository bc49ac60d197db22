package run

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2/maybe"

	"acop/internal/engine"
	"acop/internal/service"
	"acop/lease"
	"acop/verbs"
)

const tabSuffix = ".tab"

// tab is an attempt whose command has started, and that is not on the board yet. It is kept in the clone, under the
// mark of its lease, so that the next run can record it after a kill.
type tab struct {
	path    string
	Holder  string        `json:"holder"`
	ItemID  string        `json:"work_item_id"`
	LeaseID string        `json:"lease_id"`
	Attempt lease.Attempt `json:"attempt"`
}

// newTab writes nothing yet. A nil record has no tabs.
func (r *record) newTab(mark, holder, itemID, leaseID string) *tab {
	if r == nil {
		return nil
	}
	return &tab{path: filepath.Join(r.dir, mark+tabSuffix), Holder: holder, ItemID: itemID, LeaseID: leaseID}
}

func (t *tab) save() error {
	data, err := json.Marshal(t)
	if err != nil {
		return err
	}
	return maybe.WriteFile(t.path, data, 0o600)
}

func (t *tab) remove() error {
	if err := os.Remove(t.path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// openTab is called as the command starts, with the attempt as a kill would leave it.
func (j *job) openTab(attempt *lease.Attempt) {
	if j.tab == nil {
		return
	}
	j.update(func() { j.tab.Attempt = *attempt })
	j.saveTab()
}

// saveTab brings the tab up to what the command has reported.
func (j *job) saveTab() {
	if j.tab == nil {
		return
	}
	j.mu.Lock()
	j.tab.Attempt.Usage, j.tab.Attempt.NoCommand = j.usage, false
	err := j.tab.save()
	j.mu.Unlock()
	if err != nil {
		j.view.Warning(j.id, "a kill would lose this run's usage: "+err.Error())
	}
}

func (j *job) closeTab() {
	if j.tab == nil {
		return
	}
	if err := j.tab.remove(); err != nil {
		j.view.Warning(j.id, err.Error())
	}
}

// payTabs records the attempts that killed runs of this clone have left, whether or not their leases have lapsed.
// One that fails for an outage is kept for the next time.
func (r *recovery) payTabs(ctx context.Context) {
	entries, err := os.ReadDir(r.marks.dir)
	if err != nil {
		r.view.Warning("", "killed runs are not recorded: "+err.Error())
	}
	var writes []func(context.Context)
	for _, entry := range entries {
		if mark, isTab := strings.CutSuffix(entry.Name(), tabSuffix); !isTab || !r.marks.died(mark) {
			continue
		}
		writes = append(writes, func(ctx context.Context) {
			left := &tab{path: filepath.Join(r.marks.dir, entry.Name())}
			err := r.payTab(ctx, left)
			if !service.IsUnanswered(err) && ctx.Err() == nil {
				err = errors.Join(err, left.remove())
			}
			if err != nil {
				r.view.Warning(left.ItemID, "a killed run is not recorded: "+err.Error())
			}
		})
	}
	if len(writes) > 0 {
		engine.Together(ctx, writes...)
	}
}

func (r *recovery) payTab(ctx context.Context, left *tab) error {
	data, err := os.ReadFile(left.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil // Another run was first.
	}
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, left); err != nil {
		return fmt.Errorf("%s: %w", left.path, err)
	}
	req := verbs.PayRequest{ID: left.ItemID, LeaseID: left.LeaseID, Attempt: &left.Attempt, Vanished: true}
	_, err = verbs.Pay.Call(ctx, r.holder(left.Holder, left.Attempt.Stage == lease.StageReview), req)
	return err
}
