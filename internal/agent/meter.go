package agent

import (
	"path/filepath"
	"slices"
	"strings"

	"acop/lease"
)

// meter turns what a client tells of its usage, call by call and as running totals, into amounts that add up.
type meter struct {
	// model is the agent's main model, if that is known.
	model string
	// counted is the part of the client's totals that has been emitted, in this turn or before it.
	counted lease.Usages
	// emitted is what this turn has emitted.
	emitted lease.Usages
	// closing are totals to settle at the end, when the journal has been read.
	closing lease.Usages
}

func tokens(model string, input, output int64) lease.Usage {
	return lease.Usage{Model: model, InputTokens: new(max(input, 0)), OutputTokens: new(max(output, 0))}
}

func orZero[N int64 | float64](figure *N) N {
	if figure == nil {
		return 0
	}
	return *figure
}

// spend emits an amount. One of nothing is worth an event only as the first, which says that the cost is known.
func (s *Session) spend(usage lease.Usage) {
	if len(s.emitted) > 0 && orZero(usage.USD) == 0 && orZero(usage.Tokens()) == 0 {
		return
	}
	usage.Model = oneLine(usage.Model, longestModel)
	s.counted, s.emitted = s.counted.With(usage), s.emitted.With(usage)
	s.queue(Event{Type: EventUsage, Usage: usage})
}

// settle emits what the client's totals have beyond what is counted. It never emits more than their sum has grown by,
// since a client may give one model two names.
func (s *Session) settle(totals lease.Usages) {
	counted, sum := s.counted, totals.Total()
	before := counted.Total()
	usd := orZero(sum.USD) - orZero(before.USD)
	input := orZero(sum.InputTokens) - orZero(before.InputTokens)
	output := orZero(sum.OutputTokens) - orZero(before.OutputTokens)
	for _, total := range totals {
		var known lease.Usage
		if at := slices.IndexFunc(counted, func(u lease.Usage) bool { return u.Model == total.Model }); at >= 0 {
			known = counted[at]
		}
		s.spend(lease.Usage{
			Model:        total.Model,
			USD:          growth(total.USD, known.USD, &usd),
			InputTokens:  growth(total.InputTokens, known.InputTokens, &input),
			OutputTokens: growth(total.OutputTokens, known.OutputTokens, &output),
		})
	}
	s.counted = totals
}

// growth takes the rise of a figure out of what is left.
func growth[N int64 | float64](now, before, left *N) *N {
	if now == nil {
		return nil
	}
	rise := max(min(*now-orZero(before), *left), 0)
	*left -= rise
	return &rise
}

// followJournal reads the client's own record of the conversation, once the stream has named that.
func (s *Session) followJournal(journal journalReader) (stop func()) {
	find := func() string {
		s.mu.Lock()
		conversation := s.conversation
		s.mu.Unlock()
		if conversation == "" {
			return ""
		}
		found, err := filepath.Glob(journal.journal(s.getenv, conversation))
		if err != nil || len(found) == 0 {
			return ""
		}
		return found[len(found)-1]
	}
	return follow(find, func(line []byte, _ bool) { s.locked(func() { journal.record(s, line) }) })
}

// getenv reads the client's environment, in which the later of two values counts.
func (s *Session) getenv(name string) string {
	for _, entry := range slices.Backward(s.env) {
		if value, found := strings.CutPrefix(entry, name+"="); found {
			return value
		}
	}
	return ""
}
