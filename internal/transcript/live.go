package transcript

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"

	"acop/internal/git"
	"acop/lease"
)

const (
	liveSuffix = ".live"
	// landingDir stands for a landing, which is about several items. No item's directory starts with a dot.
	landingDir = ".landing"
)

// Live is what a job of this clone is doing. The board learns that only with the next renewal.
type Live struct {
	// LeaseID is the job's claim or review. A landing has none, and names its Items.
	LeaseID  string         `json:"lease_id,omitempty"`
	Items    []string       `json:"work_item_ids,omitempty"`
	Activity lease.Activity `json:"activity"`
}

// OpenLanding returns the writer through which a landing shows what it is doing.
func OpenLanding(repo *git.Repo) (*Writer, error) {
	store, err := Of(context.Background(), repo)
	if err != nil {
		return nil, err
	}
	return store.openIn(filepath.Join(store.dir, landingDir), "", lease.StageLand)
}

// Show replaces what the run is said to be doing. [Writer.Close] reports it if the last call failed.
func (w *Writer) Show(live Live) {
	if w == nil {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.running != nil {
		w.showFailure = w.replaceLive(live)
	}
}

// replaceLive does not wait for the disk, since the file means nothing after a crash.
func (w *Writer) replaceLive(live Live) error {
	data, err := json.Marshal(live)
	if err != nil {
		return err
	}
	draft, err := os.CreateTemp(w.dir, "draft-")
	if err != nil {
		return err
	}
	_, err = draft.Write(data)
	if err = errors.Join(err, draft.Close()); err == nil {
		err = os.Rename(draft.Name(), filepath.Join(w.dir, w.stage+liveSuffix))
	}
	if err != nil {
		return errors.Join(err, os.Remove(draft.Name()))
	}
	return nil
}

// Doing returns what the job under a lease is doing, or nil unless it runs in this clone.
// stage is that of the lease: work or review.
func (s *Store) Doing(round, stage, leaseID string) (*lease.Activity, error) {
	live, err := liveIn(s.dirOf(round), stage)
	if live == nil || live.LeaseID != leaseID {
		return nil, err
	}
	return &live.Activity, nil
}

// Landing returns the landing that runs in this clone, or nil.
func (s *Store) Landing() (*Live, error) {
	return liveIn(filepath.Join(s.dir, landingDir), lease.StageLand)
}

func liveIn(dir, stage string) (*Live, error) {
	if running, err := isRunning(dir); !running || err != nil {
		return nil, err
	}
	data, err := os.ReadFile(filepath.Join(dir, stage+liveSuffix))
	if err != nil {
		return nil, unlessGone(err)
	}
	var live Live
	if json.Unmarshal(data, &live) == nil {
		return &live, nil
	}
	return nil, nil // A crash has left it empty, and the next run replaces it.
}
