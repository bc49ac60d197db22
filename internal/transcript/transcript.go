// Package transcript keeps what an item's agents did, in the clone's git directory. Nothing of it is pushed.
//
// Each round of an item has a directory of segments. A segment holds JSON lines, only grows, and is named by the offset
// of its first byte, so a reader's position stays good when old segments are dropped.
package transcript

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"acop/internal/agent"
	"acop/internal/board"
	"acop/internal/git"
)

const (
	// runningLock is shared by a round's writers for as long as they are open, and appendLock is held for one line.
	runningLock, appendLock = "running.lock", "append.lock"
	segmentSuffix           = ".jsonl"
)

// Event is an event with the run that it came from.
type Event struct {
	agent.Event
	Item  string `json:"work_item_id"`
	Stage string `json:"stage,omitempty"`
}

// Store is the transcripts of one clone.
type Store struct{ dir string }

// Of returns the transcripts of the person's clone, also from the repository of a job's directory.
func Of(ctx context.Context, repo *git.Repo) (*Store, error) {
	clone, err := repo.Clone(ctx)
	if err != nil {
		return nil, err
	}
	return &Store{filepath.Join(clone.CommonDir, "acop-transcripts")}, nil
}

func (s *Store) dirOf(round string) string { return filepath.Join(s.dir, board.FileName(round)) }

// segment is one file of a round's transcript.
type segment struct {
	path        string
	start, size int64
}

func segmentAt(dir string, start int64) segment {
	return segment{path: filepath.Join(dir, fmt.Sprintf("%016d%s", start, segmentSuffix)), start: start}
}

func (s segment) end() int64 { return s.start + s.size }

// segmentsIn lists a round's segments, oldest first.
func segmentsIn(dir string) ([]segment, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, unlessGone(err)
	}
	var segments []segment
	for _, entry := range entries {
		start, err := strconv.ParseInt(strings.TrimSuffix(entry.Name(), segmentSuffix), 10, 64)
		if err != nil {
			continue
		}
		info, err := entry.Info()
		if err == nil {
			segments = append(segments, segment{filepath.Join(dir, entry.Name()), start, info.Size()})
		} else if unlessGone(err) != nil {
			return nil, err
		}
	}
	return segments, nil
}

// unlessGone passes over a file that was never there, or that a writer has dropped.
func unlessGone(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
