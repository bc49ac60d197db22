package gate

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"acop/fixtures"
	"acop/internal/checkout"
	"acop/internal/engine"
	"acop/internal/git"
	"acop/lease"
	"acop/verbs"
)

var (
	histories = flag.Uint64("histories", 30, "how many random histories the gate judges")
	firstSeed = flag.Uint64("seed", 0, "the seed of the first history")
)

func TestMain(m *testing.M) {
	defer fixtures.Isolate()()
	m.Run()
}

// accepted answers for a board on which all of a history's work is accepted.
type accepted struct {
	engine.Service
	traced *verbs.TraceResult
}

func (a accepted) Do(_ context.Context, verb *engine.Row, _ any) (engine.Result, error) {
	if verb.Name != "trace" {
		return nil, lease.Errorf(lease.CodeNotFound, "nothing is published")
	}
	return a.traced, nil
}

func TestHonestHistoriesPassAndAnyUnreviewedByteFails(t *testing.T) {
	if testing.Short() {
		t.Skip("it runs git some thousand times")
	}
	ways := []string{"as it is", "rebase", "squash", "merge", "criss-cross", "land"}
	var honest, tampered, conflicted uint64
	for seed := *firstSeed; honest < *histories && conflicted <= 10+3**histories; seed++ {
		way, before := ways[seed%uint64(len(ways))], honest+conflicted
		t.Run(fmt.Sprint(seed, " ", way), func(t *testing.T) {
			h := newHistory(t, seed)
			tree := ""
			if h.propose(way) {
				tree = h.merged("pr")
			}
			if tree == "" {
				conflicted++
				return
			}
			honest++
			// What a driver has merged cannot be taken apart again, so such work needs its commit.
			from, to := h.states[h.works[0].base], h.states[h.works[0].tip]
			board, gone := h.board(
				way == "land",
			), len(h.works) == 1 && from["log"] == to["log"] &&
				from["set"] == to["set"]
			if err := h.gate(board, gone); err != nil {
				t.Fatalf("honest work is refused: %v %+v\n%+v\n%s", err, lease.AsError(err).Details.Reasons, h.works,
					h.git("log", "--graph", "--all", "--oneline", "--decorate", "--name-status"))
			}
			// An edit that the merge itself drops never reaches main.
			if what := h.tamper(); h.merged("pr") != tree {
				tampered++
				if err := h.gate(board, gone); !lease.HasCode(err, lease.CodeGateBlocked) {
					t.Fatalf("after %s the gate says: %v", what, err)
				}
			}
		})
		if honest+conflicted == before {
			return // The history failed to build, or -run left it out.
		}
	}
	t.Logf("%d honest histories, %d tampered with, %d more in which git met a conflict", honest, tampered, conflicted)
	if honest < *histories || tampered < honest/2 {
		t.Error("too few histories were judged")
	}
}

func (h *history) repo(dir string) *git.Repo {
	repo, err := git.Discover(h.t.Context(), dir)
	h.must(err)
	return repo
}

func (h *history) must(err error) {
	h.t.Helper()
	if err != nil {
		h.t.Fatal(err)
	}
}

func (h *history) board(landed bool) accepted {
	traced := &verbs.TraceResult{ByID: map[string]string{}, Items: map[string]*verbs.Traced{}}
	repo := h.repo(h.dir)
	for n, w := range h.works {
		ids := strings.Fields(h.git("rev-parse", w.base, w.tip, "pr"))
		files, err := repo.Diff(h.t.Context(), ids[0], ids[1], true)
		h.must(err)
		item := &lease.Item{WorkItem: lease.WorkItem{ID: w.id, Status: lease.Accepted}}
		// Clocks disagree, so the times say nothing about the order.
		item.Completion = &lease.Completion{
			At:     time.Unix(int64(n+h.IntN(3)), 0),
			Change: &lease.Change{Base: ids[0], Commit: ids[1], Files: files},
		}
		item.Acceptance = &lease.Acceptance{Digest: checkout.Digest(files)}
		if landed {
			item.WorkItem.Status, item.LandedIn = lease.Consumed, ids[2]
		}
		traced.Items[w.id], traced.ByID[w.id], traced.ByID[w.named] = &verbs.Traced{Item: item}, w.id, w.id
	}
	return accepted{traced: traced}
}

// gate judges pr. With gone, it does so in a clone that has only what main and pr can reach.
func (h *history) gate(board accepted, gone bool) error {
	dir := h.dir
	if gone {
		dir = h.t.TempDir()
		fixtures.Git(h.t, dir, "init", "--quiet", "--bare", "--template=")
		fixtures.Git(h.t, dir, "config", "merge.sorted.driver", sortedDriver)
		fixtures.Git(h.t, dir, "fetch", "--quiet", "--no-auto-gc", h.dir, "main:main", "pr:pr")
	}
	g := Gate{
		Repo:     h.repo(dir),
		Progress: func(string) {},
		Open:     func(context.Context, string) (engine.Service, error) { return board, nil },
	}
	// A rebase drops a commit that has become empty, and its trailer with it.
	req := Request{Range: Range{Base: "main", Head: "pr"}}
	for _, w := range h.works {
		req.IDs = append(req.IDs, w.id)
	}
	_, err := g.Run(h.t.Context(), req)
	return err
}

// tamper makes the smallest change to pr, in its last commit or in a new one, and says what it was.
func (h *history) tamper() string {
	h.git("checkout", "--quiet", "--force", "pr")
	names := strings.Fields(h.git("ls-files"))
	name := names[h.IntN(len(names))]
	path := filepath.Join(h.dir, name)
	data, err := os.ReadFile(path)
	h.must(err)
	what := []string{"a changed byte", "a changed byte", "an added byte", "a new file", "a deletion", "a new mode"}[h.IntN(6)]
	switch what {
	case "a changed byte":
		data[h.IntN(len(data))] = '~'
		h.must(os.WriteFile(path, data, 0o600))
	case "an added byte":
		h.must(os.WriteFile(path, append(data, ' '), 0o600))
	case "a new file":
		h.must(os.WriteFile(path+".more", nil, 0o600))
	case "a deletion":
		h.must(os.Remove(path))
	case "a new mode":
		h.must(os.Chmod(path, 0o700))
	}
	h.git("add", "--all")
	h.clean("commit", "--allow-empty", []string{"--amend", "--message=More"}[h.IntN(2)], "--no-edit")
	return what + " at " + name
}
