// Package heap trades time for memory while a large job runs.
package heap

import (
	"runtime/debug"
	"sync"
)

// The collector's setting belongs to the whole process, so jobs that overlap share it.
var (
	mu          sync.Mutex
	jobs, usual int
)

// Tighten keeps garbage to a quarter of the live heap, not as much again, until done is called.
func Tighten() (done func()) {
	mu.Lock()
	defer mu.Unlock()
	jobs++
	if jobs == 1 {
		usual = debug.SetGCPercent(25)
	}
	return func() {
		mu.Lock()
		defer mu.Unlock()
		jobs--
		if jobs == 0 {
			debug.SetGCPercent(usual)
		}
	}
}
