package agent

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"time"

	"acop/lease"
)

// largestFigure is far above any real usage, and keeps sums from overflowing.
const largestFigure = 1e12

// FollowEvents creates the file, and emits what is appended to it until stop, which reads the rest. The first bad line
// becomes an EventNote, and all bad lines are passed over.
func FollowEvents(path string, emit func(Event)) (stop func(), err error) {
	if err := os.WriteFile(path, nil, 0o600); err != nil {
		return nil, fmt.Errorf("cannot create the file for ACOP_EVENTS: %w", err)
	}
	number, noted := 0, false
	return follow(func() string { return path }, func(line []byte, _ bool) {
		number++
		line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff")))
		if len(line) == 0 {
			return
		}
		event, err := parseEvent(line)
		if err != nil {
			if noted {
				return
			}
			noted = true
			note := fmt.Sprintf("line %d of $ACOP_EVENTS is ignored, as later bad lines will be: %v", number, err)
			event = Event{Type: EventNote, Text: oneLine(note, longestOutput)}
		}
		event.At = time.Now().UTC()
		emit(event)
	}), nil
}

func parseEvent(line []byte) (Event, error) {
	var given Event
	if err := json.Unmarshal(line, &given); err != nil {
		return Event{}, err
	}
	event := Event{Type: given.Type}
	switch given.Type {
	case EventActivity:
		if event.Text = oneLine(given.Text, longestActivity); event.Text == "" {
			return Event{}, errors.New("an activity needs a text")
		}
	case EventLimit:
		event.Text, event.Until = oneLine(given.Text, longestOutput), given.Until.UTC()
	case EventUsage:
		event.Usage = given.Usage
		event.Model = oneLine(given.Model, longestModel)
		return event, checkUsage(event.Usage)
	default:
		return Event{}, errors.New("its type must be activity, usage or limit")
	}
	return event, nil
}

func checkUsage(u lease.Usage) error {
	if u.USD == nil && u.Tokens() == nil {
		return errors.New("usage needs usd, input_tokens or output_tokens")
	}
	for _, figure := range []float64{orZero(u.USD), float64(orZero(u.InputTokens)), float64(orZero(u.OutputTokens))} {
		if figure < 0 || figure > largestFigure {
			return fmt.Errorf("%g is not an amount of usage", figure)
		}
	}
	return nil
}
