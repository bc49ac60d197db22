package run

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"acop/internal/run/survey"
	"acop/internal/secret"
	"acop/internal/text"
	"acop/internal/ui"
	"acop/lease"
)

const (
	frameInterval = 100 * time.Millisecond
	needsShown    = 5
	widestID      = 28
)

var (
	stageOrder = []string{working, reviewing, landing, resuming}
	stageTones = map[string]ui.Tone{
		working: ui.ToneActive, reviewing: ui.ToneReview, landing: ui.ToneGood, resuming: ui.ToneWarning,
	}
)

// Terminal tells how a stream looks at the moment. A screen without styles gets plain lines.
type Terminal func() (screen ui.Screen, rows int)

// liveView is the [View] of acop ship, which also logs it. Events scroll, and on a terminal the state of the run is
// redrawn beneath them.
type liveView struct {
	out, log io.Writer
	terminal Terminal
	live     bool

	mu    sync.Mutex
	jobs  []*jobRow
	board *survey.Snapshot
	needs needs
	// unprinted holds the events since the last frame, which is still on the screen.
	unprinted []ui.Phrase
	frame     []ui.Phrase
}

// jobRow is a task that has something to do.
type jobRow struct {
	stage    string
	id, last string
	since    time.Time
}

// openView draws until the function that it returns is called.
func openView(out, log io.Writer, terminal Terminal) (*liveView, func()) {
	screen, _ := terminal()
	v := &liveView{out: out, log: log, terminal: terminal, live: screen.Styled()}
	if !v.live {
		return v, func() {}
	}
	done := make(chan struct{})
	var drawing sync.WaitGroup
	drawing.Go(func() {
		for tick := time.Tick(frameInterval); ; {
			select {
			case <-tick:
				v.draw(true)
			case <-done:
				v.draw(false)
				return
			}
		}
	})
	return v, func() {
		close(done)
		drawing.Wait()
	}
}

func (v *liveView) Warning(id, message string) { v.Event(ui.ToneWarning, id, message) }

func (v *liveView) Progress(stage, id, line string) {
	if line != "" {
		v.Output(stage, id, "acop: "+line)
	}
}

func (v *liveView) Event(tone ui.Tone, id, message string) {
	id = cmp.Or(id, "ship")
	v.mu.Lock()
	defer v.mu.Unlock()
	message = secret.Redact(message)
	for line := range strings.Lines(message) {
		v.write(id, "acop: "+strings.TrimRight(line, "\r\n"))
	}
	if first, _, _ := strings.Cut(message, "\n"); v.live {
		v.unprinted = append(v.unprinted, ui.Joined(" ", ui.Strong(id), ui.Toned(tone, first)))
	}
}

// Output is shown on a terminal only as the newest line of its job.
func (v *liveView) Output(of, id, line string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.write(id, line)
	for _, job := range v.jobs {
		if job.stage == of && job.id == id && strings.TrimSpace(line) != "" {
			job.last = line
		}
	}
}

// note adds a line to the log alone, and returns it. A full disk must not stop the work.
func (v *liveView) note(id, line string) string {
	line = text.Line(id) + " | " + text.Line(secret.Redact(line))
	_, _ = fmt.Fprintln(v.log, time.Now().UTC().Format("2006-01-02T15:04:05.000Z"), line)
	return line
}

func (v *liveView) write(id, line string) {
	if line = v.note(id, line); !v.live {
		_, _ = fmt.Fprintln(v.out, line)
	}
}

func (v *liveView) Begin(of, id string) (end func()) {
	v.mu.Lock()
	defer v.mu.Unlock()
	job := &jobRow{stage: of, id: id, since: time.Now()}
	v.jobs = append(v.jobs, job)
	slices.SortStableFunc(v.jobs, func(a, b *jobRow) int {
		return slices.Index(stageOrder, a.stage) - slices.Index(stageOrder, b.stage)
	})
	v.write(id, "acop: "+of)
	return func() {
		v.mu.Lock()
		defer v.mu.Unlock()
		v.jobs = slices.DeleteFunc(v.jobs, func(other *jobRow) bool { return other == job })
	}
}

// Board logs what has come to need a person.
func (v *liveView) Board(board *survey.Snapshot) {
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, need := range v.needs.update(board) {
		v.write(need.ID, "acop: needs a person: "+need.Reason)
	}
	v.board = board
}

func (v *liveView) draw(running bool) {
	screen, rows := v.terminal()
	v.mu.Lock()
	defer v.mu.Unlock()
	var frame []ui.Phrase
	if running {
		frame = v.compose(time.Now(), screen.Width-1, rows-1)
	}
	if len(v.unprinted) == 0 && slices.EqualFunc(frame, v.frame, slices.Equal) {
		return
	}
	var out strings.Builder
	if len(v.frame) > 0 {
		fmt.Fprintf(&out, "\x1b[%dA", len(v.frame))
	}
	out.WriteString("\r\x1b[J")
	for _, line := range slices.Concat(v.unprinted, frame) {
		out.WriteString(screen.Paint(line) + "\n")
	}
	v.unprinted, v.frame = nil, frame
	_, _ = io.WriteString(v.out, out.String())
}

// compose fits the state of the run into a size, since a frame that wraps or scrolls cannot be erased.
func (v *liveView) compose(now time.Time, width, height int) []ui.Phrase {
	if v.board == nil {
		return nil
	}
	idWidth := 0
	for _, job := range v.jobs {
		idWidth = min(max(idWidth, ui.Plain(job.id).Width()), widestID)
	}
	var jobs, needs []ui.Phrase
	for _, job := range v.jobs {
		jobs = append(
			jobs,
			ui.Joined(
				"  ",
				ui.Concat(ui.Spaces(ui.Indent), ui.Toned(stageTones[job.stage], job.stage).Padded(len("reviewing"))),
				ui.Strong(job.id).
					Cut(idWidth).
					Padded(idWidth),
				ui.Plain(ui.Exactly(now.Sub(job.since).Truncate(time.Second))).Padded(len("59m59s")),
				ui.Faint(secret.Redact(job.last)),
			),
		)
	}
	for _, need := range v.needs.current {
		needs = append(
			needs,
			ui.Concat(
				ui.Spaces(ui.Indent),
				ui.Toned(ui.ToneWarning, "needs you  "),
				ui.Strong(need.ID),
				ui.Plain("  "+need.Reason),
			),
		)
	}
	needs = atMost(needs, min(needsShown, height/3))
	queue := atMost(queueLines(v.board), 2)
	frame := slices.Concat(
		[]ui.Phrase{nil, totals(v.board)},
		atMost(jobs, height-2-len(needs)-len(queue)),
		queue,
		needs,
	)
	frame = frame[:min(len(frame), max(height, 0))]
	for i := range frame {
		frame[i] = frame[i].Cut(width)
	}
	return frame
}

// atMost counts in its last line the lines that it leaves out.
func atMost(lines []ui.Phrase, limit int) []ui.Phrase {
	if limit = max(limit, 1); len(lines) <= limit {
		return lines
	}
	return append(lines[:limit-1], ui.Faint(fmt.Sprintf("  and %d more", len(lines)-limit+1)))
}

func totals(s *survey.Snapshot) ui.Phrase {
	part := func(status lease.Status, n int, what string) ui.Phrase {
		if n == 0 && status != lease.Consumed {
			return nil
		}
		return ui.Toned(ui.StatusTone(status), fmt.Sprint(n, " ", what))
	}
	return ui.Joined(
		", ",
		part(lease.Consumed, s.Counts.Landed, "landed"),
		part(lease.Accepted, len(s.Accepted), "to land"),
		part(lease.Completed, s.Counts.Completed, "in review"),
		part(lease.Claimed, len(s.Claims), "at work"),
		part(lease.Ready, s.Counts.Ready, "ready"),
		part(lease.Blocked, s.Counts.Blocked, "blocked"),
	)
}

func queueLines(s *survey.Snapshot) (lines []ui.Phrase) {
	for _, queue := range []struct {
		label string
		ids   []string
	}{{"  next      ", s.Claimable}, {"  to land   ", s.Accepted}} {
		if len(queue.ids) > 0 {
			lines = append(lines, ui.Joined(" ", ui.Faint(queue.label), ui.Commas(queue.ids)))
		}
	}
	return lines
}
