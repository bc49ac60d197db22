package gitstore

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"acop/internal/deadline"
	"acop/internal/git"
)

// meter watches one connection advance. It keeps a file that grows with each
// new line of git's progress, and with each piece of a pack that arrives, since git
// is silent about a pack of few objects. Every process of the repository can see it grow.
type meter struct {
	began time.Time
	alive func()
	// file is nil if it could not be made. The transfer then runs against the clock.
	file *os.File
	end  func()

	mu     sync.Mutex
	stderr strings.Builder
	// line is git's latest progress, and lineAt the time that it came.
	line   string
	lineAt time.Time
}

// A transfer that is over sooner than this is never seen.
const progressInterval = 200 * time.Millisecond

func (s *Store) progressPath() string { return filepath.Join(s.dir, "progress") }

// startMeter calls alive at each sign of life, and reports progress, until end.
func (s *Store) startMeter(activity string, alive func()) *meter {
	m := &meter{began: time.Now(), alive: alive}
	_ = os.Remove(s.progressPath()) // A killed process leaves it, and its runner may still be writing.
	m.file, _ = os.OpenFile(s.progressPath(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	reported := false
	stop := s.watchTransfers(func(size int64, _ time.Duration) {
		alive()
		s.options.Progress(activity + ": " + m.describe(size))
		reported = true
	})
	m.end = func() {
		stop()
		if reported {
			s.options.Progress("")
		}
		ours, _ := m.file.Stat()
		_ = m.file.Close()
		if current, err := os.Stat(s.progressPath()); err == nil && os.SameFile(ours, current) {
			_ = os.Remove(s.progressPath())
		}
	}
	return m
}

func (m *meter) env() []string {
	if m.file == nil {
		return nil
	}
	return []string{"GIT_TRACE_PACKFILE=" + m.file.Name()}
}

// Write takes git's standard error.
func (m *meter) Write(p []byte) (int, error) {
	m.alive()
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, line := range git.OutputLines(string(p)) {
		if git.IsProgress(line) && line != m.line {
			m.line, m.lineAt = line, time.Now()
			_, _ = m.file.WriteString("\n")
		}
	}
	return m.stderr.Write(p)
}

func (m *meter) describe(size int64) string {
	m.mu.Lock()
	defer m.mu.Unlock()
	// git repeats its progress every second, for as long as it has any to give.
	if time.Since(m.lineAt) < 2*time.Second || size < 1<<10 {
		return m.line
	}
	return fmt.Sprintf("%d KiB received", size>>10)
}

// watchTransfers calls grew whenever a transfer of this repository has advanced,
// with the time since the same transfer was last seen to, or zero the first time.
func (s *Store) watchTransfers(grew func(size int64, gap time.Duration)) (stop func()) {
	done := make(chan struct{})
	var watching sync.WaitGroup
	watching.Go(func() {
		ticker := time.NewTicker(progressInterval)
		defer ticker.Stop()
		var last os.FileInfo
		var lastAt time.Time
		for {
			select {
			case <-done:
				return
			case <-ticker.C:
			}
			info, err := os.Stat(s.progressPath())
			switch {
			case err != nil || info.Size() == 0:
				last = nil
			case last == nil || !os.SameFile(last, info) || info.Size() < last.Size():
				last, lastAt = info, time.Now()
				grew(info.Size(), 0)
			case info.Size() > last.Size():
				gap := time.Since(lastAt)
				last, lastAt = info, time.Now()
				grew(info.Size(), gap)
			}
		}
	})
	return func() {
		close(done)
		watching.Wait()
	}
}

// followTransfers keeps the time in which a transfer advances from counting
// against ctx, whether it is this process's or one that it has to wait for.
func (s *Store) followTransfers(ctx context.Context) (stop func()) {
	return s.watchTransfers(func(_ int64, gap time.Duration) { deadline.Extend(ctx, gap) })
}
