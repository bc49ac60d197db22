package transcript

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"

	"acop/internal/agent"
	"acop/internal/filelock"
)

// Position is how far a reader has got. The zero value is the start.
type Position struct {
	Round  string `json:"work_item_id"`
	Offset int64  `json:"offset"`
}

// Read returns the events after a position, and the position after them. rounds are an item's IDs, oldest first.
// One call gives a segment at most, so call it until it returns no events.
func (s *Store) Read(rounds []string, from Position) ([]Event, Position, error) {
	for _, round := range rounds[max(0, slices.Index(rounds, from.Round)):] {
		segments, err := segmentsIn(s.dirOf(round))
		if err != nil {
			return nil, from, err
		}
		if len(segments) == 0 {
			continue
		}
		// An offset beyond the end is from a transcript that was dropped, and has begun again.
		if round != from.Round || from.Offset < 0 || from.Offset > segments[len(segments)-1].end() {
			from = Position{Round: round}
		}
		for _, segment := range segments {
			if segment.end() <= from.Offset {
				continue
			}
			events, next, err := segment.read(from)
			if from = next; len(events) > 0 || err != nil {
				return events, from, err
			}
		}
	}
	return nil, from, nil
}

// Tail returns the newest events of an item's rounds, oldest first, from no more than some bytes at their end.
// cut says that there are earlier ones.
func (s *Store) Tail(rounds []string, room int64) (events []Event, cut bool, _ error) {
	for _, round := range slices.Backward(rounds) {
		segments, err := segmentsIn(s.dirOf(round))
		if err != nil {
			return nil, false, err
		}
		for _, segment := range slices.Backward(segments) {
			// A line that starts before the position does not parse, and is passed over.
			earlier, _, err := segment.read(Position{round, max(segment.start, segment.end()-room)})
			if err != nil {
				return nil, false, err
			}
			events = append(earlier, events...)
			if room -= segment.size; room < 0 {
				return events, true, nil
			}
		}
	}
	return events, false, nil
}

// read returns the events of the whole lines after a position.
func (s segment) read(from Position) (events []Event, _ Position, err error) {
	file, err := os.Open(s.path)
	if err != nil {
		return nil, from, unlessGone(err)
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	skip := max(0, from.Offset-s.start)
	data, err := io.ReadAll(io.NewSectionReader(file, skip, s.size-skip))
	if err != nil {
		return nil, from, err
	}
	if from.Offset < s.start {
		gap := agent.Event{Type: agent.EventNote, Text: "earlier events were dropped, to bound the transcript's size"}
		events = append(events, Event{Event: gap, Item: from.Round})
	}
	whole := data[:bytes.LastIndexByte(data, '\n')+1]
	for line := range bytes.Lines(whole) {
		var event Event
		// A line that does not parse was cut short by a full disk.
		if json.Unmarshal(line, &event) == nil {
			events = append(events, event)
		}
	}
	return events, Position{from.Round, s.start + skip + int64(len(whole))}, nil
}

// Running reports whether a run on this machine has a round's transcript open.
func (s *Store) Running(round string) (bool, error) { return isRunning(s.dirOf(round)) }

func isRunning(dir string) (bool, error) {
	path := filepath.Join(dir, runningLock)
	if _, err := os.Stat(path); err != nil {
		return false, unlessGone(err)
	}
	lock := filelock.File(path)
	free, err := lock.TryLock()
	if !free || err != nil {
		return err == nil, unlessGone(err)
	}
	return false, lock.Unlock()
}
