package deliver

import (
	"slices"
	"sync"
	"time"

	"acop/internal/set"
	"acop/internal/transcript"
	"acop/lease"
)

// liveLanding tells the clone's pages what a pass is doing. A landing has no lease, so the board does not know of it.
type liveLanding struct {
	mu     sync.Mutex
	live   transcript.Live
	merged set.Set[string]
	// writer is opened for the first item, since most passes of a loop have none.
	writer  *transcript.Writer
	failure error
}

// add counts an item among those that the pass lands.
func (l *liveLanding) add(id string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.merged == nil {
		l.merged, l.live.Activity.StartedAt = set.Set[string]{}, time.Now().UTC()
	}
	// The newest few are enough for a page, and keep each line of progress cheap.
	const kept = 50
	if l.merged.Add(id) {
		l.live.Items = append(l.live.Items, id)
		l.live.Items = slices.Delete(l.live.Items, 0, max(0, len(l.live.Items)-kept))
	}
}

// showInClone passes each line of progress on to the clone too, until the function that it returns is called.
func (p *pass) showInClone() (stop func()) {
	clone, progress, l := p.board.Here(), p.Progress, p.live
	if clone == nil {
		return func() {}
	}
	p.Progress = func(line string) {
		progress(line)
		l.mu.Lock()
		defer l.mu.Unlock()
		if line == "" || len(l.live.Items) == 0 || l.failure != nil {
			return
		}
		if l.writer == nil {
			l.writer, l.failure = transcript.OpenLanding(clone)
		}
		l.live.Activity.Stage, l.live.Activity.Text, l.live.Activity.At = lease.StageLand, line, time.Now().UTC()
		l.writer.Show(l.live)
	}
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.failure == nil {
			l.failure = l.writer.Close()
		}
		if l.failure != nil {
			p.result.warn("the pages could not be told of this landing: " + l.failure.Error())
		}
	}
}
