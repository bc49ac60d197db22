package audit

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"acop/gitstore"
	"acop/internal/board"
	"acop/lease"
)

// Each commit is judged against its parent alone. So stretches of history are
// checked side by side, and a check that is cut short keeps those it has finished.
const stretchLength = 250

// check returns how many commits, oldest first, pass before one fails.
func (t Trust) check(ctx context.Context, store *gitstore.Store, commits []gitstore.Hash) (passed int, err error) {
	stretches := slices.Collect(slices.Chunk(commits, t.stretchLength))
	type outcome struct {
		passed int
		err    error
	}
	outcomes := make([]outcome, len(stretches))
	// An everyday check of a few commits touches no ledger and shows no progress.
	isLong := len(stretches) > 1
	var kept ledger
	if isLong {
		kept = openLedger(store)
		defer t.Progress("")
	}
	var todo []int
	var done atomic.Int64
	for i, stretch := range stretches {
		if kept.has(stretch) {
			outcomes[i].passed = len(stretch)
			done.Add(int64(len(stretch)))
		} else {
			todo = append(todo, i)
		}
	}
	// Checkers take the oldest stretch that is left, so all those before a failure get finished, and the
	// first failure is found.
	var taken atomic.Int64
	var failed atomic.Bool
	checkStretches := func(store *gitstore.Store, files *board.Files) {
		for !failed.Load() {
			next := int(taken.Add(1)) - 1
			if next >= len(todo) {
				return
			}
			stretch, o := stretches[todo[next]], &outcomes[todo[next]]
			if isLong {
				store.ReadAhead(stretch)
			}
			for ; o.passed < len(stretch); o.passed++ {
				o.err = t.judge(ctx, store, files, stretch[o.passed])
				if o.err != nil {
					failed.Store(true)
					return
				}
			}
			if n := done.Add(int64(len(stretch))); isLong {
				kept.add(stretch)
				t.Progress(fmt.Sprintf("checking signatures: %d of %d commits", n, len(commits)))
			}
		}
	}
	if isLong {
		var checkers sync.WaitGroup
		for range min(runtime.GOMAXPROCS(0), len(todo)) {
			checkers.Go(func() {
				reader := store.Reader()
				defer func() { _ = reader.Close() }()
				checkStretches(reader, board.New("", nil))
			})
		}
		checkers.Wait()
	} else {
		checkStretches(store, t.files)
	}
	for _, o := range outcomes {
		passed += o.passed
		if ctx.Err() != nil && errors.Is(o.err, ctx.Err()) && isLong {
			return passed, lease.Errorf(lease.CodeUnavailable,
				"time ran out while checking the signed board, after %d of %d commits", done.Load(), len(commits)).
				Hint("run the command again to carry on from there, or allow a longer --timeout")
		} else if o.err != nil {
			return passed, o.err
		}
	}
	kept.discard()
	return passed, nil
}

// ledger is a file of the stretches that have passed. It is a cache: losing it costs only time.
type ledger struct {
	path  string
	lines map[string]bool
}

func openLedger(store *gitstore.Store) ledger {
	if store.Dir() == "" {
		return ledger{}
	}
	l := ledger{filepath.Join(store.Dir(), "checked"), map[string]bool{}}
	data, _ := os.ReadFile(l.path)
	for line := range strings.Lines(string(data)) {
		l.lines[line] = true
	}
	return l
}

// The two ends fix every commit between them.
func ledgerLine(stretch []gitstore.Hash) string {
	return fmt.Sprintln(stretch[0], stretch[len(stretch)-1])
}

func (l ledger) has(stretch []gitstore.Hash) bool { return l.lines[ledgerLine(stretch)] }

func (l ledger) add(stretch []gitstore.Hash) {
	if file, err := os.OpenFile(l.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666); err == nil {
		_, _ = file.WriteString(ledgerLine(stretch))
		_ = file.Close()
	}
}

func (l ledger) discard() {
	if l.path != "" {
		_ = os.Remove(l.path)
	}
}
