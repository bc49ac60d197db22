//go:build unix

package run_test

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"acop/fixtures"
	"acop/internal/engine"
	"acop/internal/table"
	"acop/lease"
	"acop/verbs"
)

// The work takes its directory's lock, so an overlap would fail it. Every 25th item kills its worker once.
const work = `n=${ACOP_WORK_ITEM#item-}
if [ $((n % 25)) = 7 ] && mkdir "$0/killed-$n" 2>/dev/null; then kill -9 $PPID; exec tail -f /dev/null; fi
mkdir "$0/lock-$((n % 13))" || exit 1
rmdir "$0/lock-$((n % 13))"`

func TestEightWorkersDrainAPlan(t *testing.T) {
	fixtures.Slow(t, "it waits for real processes")
	t.Parallel()
	const items, workers = 200, 8
	remote, scratch := fixtures.Remote(t), t.TempDir()
	clones := []string{fixtures.Clone(t, remote), fixtures.Clone(t, remote)}
	var plan strings.Builder
	for n := range items {
		fmt.Fprintf(
			&plan,
			"- id: item-%d\n  title: Item\n  paths: src/%d%s\n",
			n,
			n%13,
			[]string{"", "/a.go", "/*.go"}[n%3],
		)
		if n >= 40 {
			fmt.Fprintf(&plan, "  after: item-%d\n", n-40)
		}
	}
	must(t, clones[0], "init")
	load := fixtures.Command(t, clones[0], "import", "-")
	if load.Stdin = strings.NewReader(plan.String()); fixtures.Run(t, load).Exit != 0 {
		t.Fatal("the plan was refused")
	}

	var fleet sync.WaitGroup
	var kills, working atomic.Int64
	working.Store(workers)
	dead := make(chan string, items)
	for w := range workers {
		fleet.Go(func() {
			defer working.Add(-1)
			for life := 0; ; life++ {
				agent := fmt.Sprint("worker-", w, "-", life)
				result := fixtures.Acop(
					t,
					clones[w%2],
					"run",
					"--next",
					"--loop",
					"--agent",
					agent,
					"--",
					"sh",
					"-c",
					work,
					scratch,
				)
				if result.Exit != -1 {
					if result.Exit != 0 || !strings.Contains(result.Stdout, "0 runs failed") {
						t.Error(result)
					}
					return
				}
				kills.Add(1)
				dead <- agent
			}
		})
	}
	accepted := review(t, clones[0], dead, func() bool { return working.Load() > 0 })
	fleet.Wait()

	var log verbs.LogResult
	must(t, clones[1], "log", "--limit", "0", "--json").Decode(t, &log)
	counts := map[string]int{}
	for _, event := range log.Events {
		counts[event.Verb]++
	}
	if len(accepted) != items || counts["accept"] != items || counts["complete"] != items || kills.Load() != items/25 {
		t.Errorf("%d items accepted and %d workers killed; the log has %v", len(accepted), kills.Load(), counts)
	}
	must(t, clones[1], "verify")
}

// review accepts whatever is completed, and revokes a dead worker's claim in place of waiting for it to lapse.
func review(t *testing.T, dir string, dead <-chan string, working func() bool) map[string]bool {
	board, err := table.Open(t.Context(), engine.Options{Dir: dir, Agent: "reviewer"})
	if err != nil {
		t.Fatal(err)
	}
	defer board.Close()
	accepted, gone := map[string]bool{}, map[string]bool{}
	for last, poll := false, time.Tick(200*time.Millisecond); !last; <-poll {
		last = !working()
		for len(dead) > 0 {
			gone[<-dead] = true
		}
		listed, err := verbs.List.Call(
			t.Context(),
			board,
			engine.ListRequest{Statuses: []lease.Status{lease.Completed, lease.Claimed}},
		)
		if err != nil {
			t.Fatal(err)
		}
		var writes sync.WaitGroup
		write := func(_ engine.Result, err error) {
			if err != nil {
				t.Error(err)
			}
		}
		for _, claim := range listed.Claims {
			if gone[claim.Worker] {
				writes.Go(func() { write(verbs.Revoke.Call(t.Context(), board, verbs.RevokeRequest{Ref: claim.ID})) })
			}
		}
		for _, item := range listed.WorkItems {
			if item.Status == lease.Completed {
				accepted[item.ID] = true
				writes.Go(func() { write(verbs.Accept.Call(t.Context(), board, verbs.AcceptRequest{ID: item.ID})) })
			}
		}
		writes.Wait()
	}
	return accepted
}
