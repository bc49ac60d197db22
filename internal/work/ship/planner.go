package ship

import (
	"fmt"
	"strings"
	"time"

	"acop/internal/ui"
)

// stage is a kind of turn.
type stage int

const (
	working stage = iota
	reviewing
	landing
	// recovering gives back leases that nobody uses.
	recovering
	stages
)

func (s stage) String() string {
	return [stages]string{"working", "reviewing", "landing", "resuming"}[s]
}

func (s stage) tone() ui.Tone {
	return [stages]ui.Tone{ui.ToneActive, ui.ToneReview, ui.ToneGood, ui.ToneWarning}[s]
}

const (
	// retryAfter is when a stage that found nothing tries again unprompted: a branch can be mended with no change to the board.
	retryAfter = 30 * time.Second
	// errorPause keeps a stage from pressing an owner that does not answer.
	errorPause = 2 * time.Second
)

// turn is one attempt to take something from the board and see it through.
type turn struct {
	stage  stage
	number int
	// board is the state that prompted it.
	board *survey
	offer string
	// leased says that its lease has been seen on the board.
	leased bool
}

// planner decides which turns to start. It does no input or output.
type planner struct {
	// started counts all turns, and useful those that did something.
	started, useful int
	running         map[int]turn
	// vain is, for each stage, the last offer that came to nothing, and until when that is remembered.
	vain [stages]struct {
		offer string
		until time.Time
	}
	resume [stages]time.Time
}

// offer is what the board has for a stage, in a form that changes when another attempt could end differently.
func (p *planner) offer(s *survey, to stage) (size int, offer string) {
	ids := [stages][]string{s.claimable, s.reviewable, s.accepted, s.abandonedIDs()}[to]
	if offer = strings.Join(ids, "\n"); to != landing {
		offer += fmt.Sprintln("\n", s.tip, p.useful) // Landing runs checks, which every renewal would repeat.
	}
	if to == working {
		size = s.unseen
	}
	return size + len(ids), offer
}

// plan returns the turns to start now, and counts them as running.
func (p *planner) plan(board *survey, jobs int, now time.Time) (turns []turn) {
	if p.running == nil {
		p.running = map[int]turn{}
	}
	for s, limit := range [stages]int{jobs, jobs, 1, 1} {
		size, offer := p.offer(board, stage(s))
		if now.Before(p.resume[s]) || (offer == p.vain[s].offer && now.Before(p.vain[s].until)) {
			continue
		}
		// A turn whose lease is not on the board yet is about to take one of the things on offer.
		for _, t := range p.running {
			if t.leased = t.leased || board.leased[t.number]; t.leased {
				p.running[t.number] = t
			} else if t.stage == stage(s) {
				size--
			}
		}
		for range min(size, limit-p.count(stage(s))) {
			p.started++
			p.running[p.started] = turn{stage: stage(s), number: p.started, board: board, offer: offer}
			turns = append(turns, p.running[p.started])
		}
	}
	return turns
}

func (p *planner) end(t turn, idle, failed bool, now time.Time) {
	delete(p.running, t.number)
	switch {
	case failed:
		p.resume[t.stage] = now.Add(errorPause)
	case idle:
		p.vain[t.stage].offer, p.vain[t.stage].until = t.offer, now.Add(retryAfter)
	default:
		p.useful++
	}
}

// paused reports whether a stage is still to try again.
func (p *planner) paused(now time.Time) bool {
	for _, at := range p.resume {
		if now.Before(at) {
			return true
		}
	}
	return false
}

func (p *planner) count(s stage) (n int) {
	for _, t := range p.running {
		if t.stage == s {
			n++
		}
	}
	return n
}
