package board

import (
	"bytes"
	"encoding/json"
	"time"

	"acop/internal/set"
	"acop/internal/text"
	"acop/lease"
)

// The end of a record's 1 MiB is kept for the writes that must never be refused, such as a release or a failure.
// It comes in steps, so that a more pressing write finds room after a less pressing one has taken all that it may.
const (
	reserveStep  = 32 << 10
	plannedBytes = lease.MaxRecordBytes - 4*reserveStep
	remarkRunes  = 500
)

// Growing is a record of an extension that several agents add to.
type Growing interface {
	// Growth compares the record with its stored form. It returns how many steps of the
	// reserve, from 0 to 4, the change must leave free, and the remarks that may be shortened.
	Growth(stored []byte) (steps int, remarks []*string)
}

// fit returns a record that has reached the reserve, with the remarks of this write shortened.
func (v *View) fit(path string, record any, encode func() ([]byte, error)) ([]byte, error) {
	_, remarks, err := v.growth(path, record)
	if err != nil {
		return nil, err
	}
	for _, remark := range remarks {
		if len(*remark) <= lease.MaxRecordBytes {
			*remark = text.Shorten(*remark, remarkRunes)
		}
	}
	data, err := encode()
	if err != nil {
		return nil, err
	}
	if len(data) > lease.MaxRecordBytes {
		// A record that was stored without a reserve can only gain room by losing its indentation.
		if steps, _, _ := v.growth(path, record); steps == 0 {
			data = compact(data)
		}
	}
	return data, v.CheckRoom(path, record, len(data))
}

// compact drops the indentation of JSON, in which a line break is never part of a string.
func compact(indented []byte) (data []byte) {
	for line := range bytes.Lines(indented) {
		data = append(data, bytes.TrimSpace(line)...)
	}
	return data
}

// CheckRoom refuses a record of this size, in place of the one at path, if it takes room that is kept for other writes.
func (v *View) CheckRoom(path string, record any, size int) error {
	if size <= plannedBytes {
		return nil
	}
	steps, _, err := v.growth(path, record)
	if limit := lease.MaxRecordBytes - steps*reserveStep; err == nil && size > limit {
		return lease.Errorf(lease.CodeLimit,
			"%s would be %d bytes; a record may be 1 MiB at most, and after this change %d KiB", path, size, limit>>10).
			Hint("shorten the text, or keep it in a file and name that")
	}
	return err
}

func (v *View) growth(path string, record any) (steps int, remarks []*string, err error) {
	switch is := record.(type) {
	case *lease.Item:
		was, err := v.Item(is.ID())
		if was == nil && err == nil && is.Supersedes != "" {
			was, err = v.Item(is.Supersedes)
		}
		steps, remarks = itemGrowth(was, is)
		return steps, remarks, err
	case *lease.Grant:
		remarks = []*string{&is.EndReason, &is.Intent.Scope, &is.Intent.ID}
		if is.Heartbeat != nil {
			remarks = append(remarks, &is.Heartbeat.ProgressStatus, &is.Heartbeat.ProgressSummary)
		}
	case Growing:
		stored, err := v.Read(path)
		steps, remarks = is.Growth(stored)
		return steps, remarks, err
	}
	return steps, remarks, nil
}

func itemGrowth(was, is *lease.Item) (steps int, remarks []*string) {
	if was == nil || definitionSize(is) > definitionSize(was) {
		return 4, nil
	}
	if was.Completion == nil && is.Completion != nil {
		steps, remarks = 1, append(remarks, &is.Completion.Summary)
	}
	if was.Acceptance == nil && is.Acceptance != nil {
		remarks = append(remarks, &is.Acceptance.Notes)
	}
	if len(is.After) > len(was.After) {
		steps = 3
	}
	known := set.Of(was.Blockers)
	for i, blocker := range is.Blockers {
		if !known[blocker] && !is.Derives(blocker) {
			steps, remarks = 3, append(remarks, &is.Blockers[i].Summary)
		}
	}
	return steps, append(remarks, &is.Reason)
}

// definitionSize measures what a producer says about an item.
func definitionSize(item *lease.Item) int {
	said := item.WorkItem
	said.ID, said.Status, said.Producer, said.CreatedAt = "", "", "", time.Time{}
	data, _ := json.Marshal([]any{said, item.Operations, item.Artifacts, item.Requirements})
	return len(data)
}
