package agent

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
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

// givenEvent is an event as programs write it. Many write a count as 100.0, and a time in a form of their own.
type givenEvent struct {
	Type, Text, Model string
	USD               *json.Number
	InputTokens       *json.Number `json:"input_tokens"`
	OutputTokens      *json.Number `json:"output_tokens"`
	Until             json.RawMessage
}

func parseEvent(line []byte) (Event, error) {
	var given givenEvent
	if err := json.Unmarshal(line, &given); err != nil {
		return Event{}, errors.New("it is not one JSON object with texts and numbers where the manual has them")
	}
	event := Event{Type: given.Type}
	switch given.Type {
	case EventActivity:
		if event.Text = oneLine(given.Text, longestActivity); event.Text == "" {
			return Event{}, errors.New("an activity needs a text")
		}
	case EventLimit:
		event.Text = oneLine(given.Text, longestOutput)
		// A limit holds even if its end cannot be read.
		if until := new(time.Time); json.Unmarshal(given.Until, until) == nil {
			event.Until = until.UTC()
		}
	case EventUsage:
		event.USD = figure[float64](given.USD)
		event.InputTokens, event.OutputTokens = figure[int64](given.InputTokens), figure[int64](given.OutputTokens)
		event.Model = oneLine(given.Model, longestModel)
		return event, checkUsage(event.Usage)
	default:
		return Event{}, errors.New("its type must be activity, usage or limit")
	}
	return event, nil
}

// figure returns -1, which no usage has, for a number that is out of range.
func figure[N int64 | float64](given *json.Number) *N {
	if given == nil {
		return nil
	}
	value, err := given.Float64()
	if err != nil || math.Abs(value) > largestFigure {
		value = -1
	}
	return new(N(value))
}

func checkUsage(u lease.Usage) error {
	if u.USD == nil && u.Tokens() == nil {
		return errors.New("usage needs usd, input_tokens or output_tokens")
	}
	for _, amount := range []float64{orZero(u.USD), float64(orZero(u.InputTokens)), float64(orZero(u.OutputTokens))} {
		if amount < 0 {
			return fmt.Errorf("usage must be from 0 to %g", largestFigure)
		}
	}
	return nil
}
