package ship

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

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

// Terminal tells how a stream looks at the moment. A screen without styles gets plain lines.
type Terminal func() (screen ui.Screen, rows int)

// view shows a run, and logs it. Events scroll, and on a terminal the state of the run is redrawn beneath them.
type view struct {
	out, log io.Writer
	terminal Terminal
	live     bool

	mu    sync.Mutex
	jobs  []*jobRow
	board *survey
	// unprinted holds the events since the last frame, which is still on the screen.
	unprinted []ui.Phrase
	frame     []ui.Phrase
}

// jobRow is a turn that has something to do.
type jobRow struct {
	stage    stage
	id, last string
	since    time.Time
}

// openView draws until the function that it returns is called.
func openView(out, log io.Writer, terminal Terminal) (*view, func()) {
	screen, _ := terminal()
	v := &view{out: out, log: log, terminal: terminal, live: screen.Styled()}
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

// event reports something that stays on the screen.
func (v *view) event(tone ui.Tone, id, message string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	for line := range strings.Lines(message) {
		v.write(id, "acop: "+strings.TrimRight(line, "\r\n"))
	}
	if first, _, _ := strings.Cut(message, "\n"); v.live {
		v.unprinted = append(v.unprinted, ui.Joined(" ", ui.Strong(id), ui.Toned(tone, secret.Redact(first))))
	}
}

// output reports a line of a command. A terminal shows only the newest of each job.
func (v *view) output(of stage, id, line string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.write(id, line)
	for _, job := range v.jobs {
		if job.stage == of && (job.id == id || of == landing) && strings.TrimSpace(line) != "" {
			job.last = line
		}
	}
}

// note adds a line to the log alone, and returns it. A full disk must not stop the work.
func (v *view) note(id, line string) string {
	line = text.Line(id) + " | " + text.Line(secret.Redact(line))
	_, _ = fmt.Fprintln(v.log, time.Now().UTC().Format("2006-01-02T15:04:05.000Z"), line)
	return line
}

func (v *view) write(id, line string) {
	if line = v.note(id, line); !v.live {
		_, _ = fmt.Fprintln(v.out, line)
	}
}

// begin shows a job until the function that it returns is called.
func (v *view) begin(of stage, id string) (end func()) {
	v.mu.Lock()
	defer v.mu.Unlock()
	job := &jobRow{stage: of, id: id, since: time.Now()}
	v.jobs = append(v.jobs, job)
	slices.SortStableFunc(v.jobs, func(a, b *jobRow) int { return int(a.stage - b.stage) })
	v.write(id, "acop: "+of.String())
	return func() {
		v.mu.Lock()
		defer v.mu.Unlock()
		v.jobs = slices.DeleteFunc(v.jobs, func(other *jobRow) bool { return other == job })
	}
}

// show takes the newest state of the board, and logs what has come to need a person.
func (v *view) show(board *survey) {
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, need := range board.needs {
		if v.board == nil || !slices.Contains(v.board.needs, need) {
			v.write(need.ID, "acop: needs a person: "+need.Reason)
		}
	}
	v.board = board
}

func (v *view) draw(running bool) {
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
func (v *view) compose(now time.Time, width, height int) []ui.Phrase {
	if v.board == nil {
		return nil
	}
	idWidth := 0
	for _, job := range v.jobs {
		idWidth = min(max(idWidth, ui.Plain(job.id).Width()), widestID)
	}
	var jobs, needs []ui.Phrase
	for _, job := range v.jobs {
		jobs = append(jobs, ui.Joined("  ", ui.Concat(ui.Spaces(ui.Indent), ui.Toned(job.stage.tone(), job.stage.String()).Padded(len("reviewing"))),
			ui.Strong(job.id).Cut(idWidth).Padded(idWidth), ui.Plain(ui.Exactly(now.Sub(job.since).Truncate(time.Second))).Padded(len("59m59s")),
			ui.Faint(secret.Redact(job.last))))
	}
	for _, need := range v.board.needs {
		needs = append(needs, ui.Concat(ui.Spaces(ui.Indent), ui.Toned(ui.ToneWarning, "needs you  "), ui.Strong(need.ID), ui.Plain("  "+need.Reason)))
	}
	needs = atMost(needs, min(needsShown, height/3))
	queue := atMost(v.board.queue(), 2)
	frame := slices.Concat([]ui.Phrase{nil, v.board.totals()}, atMost(jobs, height-2-len(needs)-len(queue)), queue, needs)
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

func (s *survey) totals() ui.Phrase {
	part := func(status lease.Status, n int, what string) ui.Phrase {
		if n == 0 && status != lease.Consumed {
			return nil
		}
		return ui.Toned(ui.StatusTone(status), fmt.Sprint(n, " ", what))
	}
	return ui.Joined(", ", part(lease.Consumed, s.landed, "landed"), part(lease.Accepted, len(s.accepted), "to land"),
		part(lease.Completed, s.inReview, "in review"), part(lease.Claimed, s.atWork, "at work"),
		part(lease.Ready, s.readyTotal, "ready"), part(lease.Blocked, s.blockedTotal, "blocked"))
}

func (s *survey) queue() (lines []ui.Phrase) {
	for _, queue := range []struct {
		label string
		ids   []string
	}{{"  next      ", s.claimable}, {"  to land   ", s.accepted}} {
		if len(queue.ids) > 0 {
			lines = append(lines, ui.Joined(" ", ui.Faint(queue.label), ui.Commas(queue.ids)))
		}
	}
	return lines
}
