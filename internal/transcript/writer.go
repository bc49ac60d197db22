package transcript

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"acop/internal/agent"
	"acop/internal/filelock"
	"acop/internal/git"
	"acop/internal/secret"
	"acop/internal/text"
)

const (
	// A round keeps its newest segments, so between 6 and 8 MiB.
	segmentBytes = 2 << 20
	segmentsKept = 4
	longestText  = 16 << 10
	// longestWait is for a lock that a stopped process holds. A transcript must not hold up a run.
	longestWait = 2 * time.Second
	lockRetry   = 2 * time.Millisecond
)

// Writer adds the events of one run to its item's transcript. Any goroutine may use it, and a nil one does nothing.
type Writer struct {
	dir, item, stage string
	segmentBytes     int64

	mu      sync.Mutex
	running *flock.Flock
	// failure is the first error. Nothing is written after it.
	failure error
	// showFailure does not stop the transcript: on Windows a mere reader can cause it.
	showFailure error
}

// Open starts a run's part of the transcript of an item, and drops transcripts that are too old or too many.
func Open(repo *git.Repo, itemID, stage string) (*Writer, error) {
	if repo == nil {
		return nil, nil
	}
	store, err := Of(context.Background(), repo)
	if err != nil {
		return nil, err
	}
	return store.open(itemID, stage)
}

func (s *Store) open(itemID, stage string) (*Writer, error) {
	return s.openIn(s.dirOf(itemID), itemID, stage)
}

func (s *Store) openIn(dir, itemID, stage string) (*Writer, error) {
	if err := s.prune(time.Now(), mostBytes); err != nil {
		return nil, err
	}
	w := &Writer{dir: dir, item: itemID, stage: stage, segmentBytes: segmentBytes}
	if err := os.MkdirAll(w.dir, 0o700); err != nil {
		return nil, err
	}
	w.running = filelock.File(filepath.Join(w.dir, runningLock))
	if err := await(w.running.TryRLockContext); err != nil {
		return nil, err
	}
	return w, nil
}

func await(lock func(context.Context, time.Duration) (bool, error)) error {
	ctx, cancel := context.WithTimeout(context.Background(), longestWait)
	defer cancel()
	_, err := lock(ctx, lockRetry)
	return err
}

// Add masks an event and stores it. [Writer.Close] reports a failure.
func (w *Writer) Add(event agent.Event) {
	if w == nil {
		return
	}
	event.Text = text.Shorten(secret.Redact(event.Text), longestText)
	event.Model = text.Shorten(secret.Redact(event.Model), longestText)
	event.At = cmp.Or(event.At, time.Now()).UTC()
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.failure == nil && w.running != nil {
		w.failure = w.store(Event{event, w.item, w.stage})
	}
}

// store takes a lock, since a run that has lost its lease may still be writing beside its successor.
func (w *Writer) store(event Event) (err error) {
	line, err := json.Marshal(event)
	if err != nil {
		return err
	}
	lock := filelock.File(filepath.Join(w.dir, appendLock))
	if err := await(lock.TryLockContext); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, lock.Unlock()) }()
	last, err := w.segmentWithRoom()
	if err != nil {
		return err
	}
	file, err := os.OpenFile(last.path, os.O_CREATE|os.O_RDWR|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	if last.size > 0 {
		var end [1]byte
		if _, err := file.ReadAt(end[:], last.size-1); err != nil {
			return err
		}
		if end[0] != '\n' {
			line = append([]byte{'\n'}, line...) // A full disk has left half a line.
		}
	}
	_, err = file.Write(append(line, '\n'))
	return err
}

// segmentWithRoom returns the segment to add to. For a new one it drops the oldest.
func (w *Writer) segmentWithRoom() (segment, error) {
	segments, err := segmentsIn(w.dir)
	if len(segments) == 0 || err != nil {
		return segmentAt(w.dir, 0), err
	}
	last := segments[len(segments)-1]
	if last.size < w.segmentBytes {
		return last, nil
	}
	for ; len(segments) >= segmentsKept; segments = segments[1:] {
		if err := os.Remove(segments[0].path); err != nil {
			return segment{}, err
		}
	}
	return segmentAt(w.dir, last.end()), nil
}

// Close ends the run, and reports why events were lost, if any were.
func (w *Writer) Close() error {
	if w == nil {
		return nil
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.running != nil {
		w.failure = errors.Join(w.failure, w.showFailure, w.running.Unlock())
		w.running = nil
	}
	return w.failure
}
