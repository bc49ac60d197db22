package board_test

import (
	"bytes"
	"fmt"
	"iter"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"acop/fixtures"
	"acop/gitstore"
	"acop/internal/admin"
	"acop/internal/board"
	"acop/internal/engine"
	"acop/internal/table"
	"acop/verbs"
)

const (
	historyRef   = "refs/acop/state"
	historyItems = 30
)

var historyStart = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

// past is a clone, with a board to which commits of every shape are added.
type past struct {
	t           *testing.T
	remote, dir string
	board       *engine.Board
	random      *rand.Rand
	made        int
}

func newPast(t *testing.T) *past {
	p := &past{t: t, remote: fixtures.Remote(t), random: rand.New(rand.NewPCG(1, 2))}
	p.dir = fixtures.Clone(t, p.remote)
	must(table.Init(t.Context(), engine.Options{Dir: p.dir}, admin.InitRequest{}))
	p.open(p.dir)
	return p
}

func (p *past) open(dir string) {
	b := must(table.Open(p.t.Context(), engine.Options{Dir: dir}))
	p.t.Cleanup(func() { _ = b.Close() })
	p.dir, p.board = dir, b
}

// grow adds commits to one in the repository at dir: acop's own, some that name too few items, and some made by hand.
func (p *past) grow(dir, from string, commits int) gitstore.Hash {
	var stream bytes.Buffer
	fmt.Fprintf(&stream, "reset refs/heads/past\nfrom %s\n", fixtures.Git(p.t, dir, "rev-parse", from))
	for range commits {
		p.made++
		record := board.Record{
			Subject: "step", Verb: []string{"claim", "complete"}[p.random.IntN(2)], Agent: "a",
			Operation: fmt.Sprint("op-", p.made),
			At:        historyStart.Add(time.Duration(p.made*1000-p.random.IntN(20_000)) * time.Millisecond),
		}
		for _, n := range p.random.Perm(historyItems)[:[]int{0, 1, 1, 2, 25}[p.random.IntN(5)]] {
			record.Items = append(record.Items, fmt.Sprint("item-", n))
		}
		message := record.Commit().Message
		if p.random.IntN(8) == 0 {
			message = "by hand\n"
		}
		fmt.Fprintf(&stream, "commit refs/heads/past\ncommitter a <a@acop.invalid> %d +0000\ndata %d\n%s",
			record.At.Unix(), len(message), message)
		for _, id := range record.Items {
			if p.random.IntN(10) == 0 {
				fmt.Fprintf(&stream, "D %s\n", board.ItemPath(id))
			} else {
				fmt.Fprintf(&stream, "M 644 inline %s\ndata 6\n%06d\n", board.ItemPath(id), p.made)
			}
		}
	}
	cmd := exec.Command("git", "-C", dir, "fast-import", "--quiet", "--force")
	cmd.Stdin = &stream
	if out, err := cmd.CombinedOutput(); err != nil {
		p.t.Fatalf("%v: %s", err, out)
	}
	return gitstore.Hash(fixtures.Git(p.t, dir, "rev-parse", "past"))
}

func (p *past) first() string { return fixtures.Git(p.t, p.remote, "rev-parse", historyRef) }

func (p *past) indexFiles() []string {
	return must(filepath.Glob(filepath.Join(p.board.Store().Dir(), "history-*", "*", "index.db")))
}

func hashes(commits iter.Seq2[*gitstore.Commit, error], keep func(*gitstore.Commit) bool) (list []string) {
	for commit, err := range commits {
		if err != nil {
			return append(list, err.Error())
		}
		if keep == nil || keep(commit) {
			list = append(list, string(commit.Parent+".."+commit.Hash))
		}
	}
	return list
}

// agrees checks each kind of question against a plain walk.
func (p *past) agrees(when string, tip gitstore.Hash) {
	store, ctx := p.board.Store(), p.t.Context()
	history := p.board.Files().History(store, tip)
	for _, ids := range [][]string{{"item-1"}, {"item-10", "item-2", "item-29"}, {"absent"}} {
		want := hashes(store.History(tip), func(commit *gitstore.Commit) bool {
			record := board.ParseRecord(commit)
			before := must(store.At(commit.Parent))
			after := must(store.At(commit.Hash))
			return slices.ContainsFunc(ids, func(id string) bool {
				return slices.Contains(record.Items, id) ||
					(!record.NamesAllItems() &&
						must(board.ItemVersion(before, id)) != must(board.ItemVersion(after, id)))
			})
		})
		if got := hashes(history.About(ctx, ids...), nil); !slices.Equal(got, want) {
			p.t.Errorf("%s: about %v: got %d commits, want %d\n%v",
				when, ids, len(got), len(want), got[max(0, len(got)-1):])
		}
	}
	for _, then := range []time.Time{{}, historyStart.Add(time.Duration(p.made)*time.Second - 30500*time.Millisecond)} {
		want := hashes(store.History(tip), func(commit *gitstore.Commit) bool {
			return !board.ParseRecord(commit).At.Before(then)
		})
		if got := hashes(history.Since(ctx, then), nil); !slices.Equal(got, want) {
			p.t.Errorf("%s: since %s: got %d commits, want %d", when, then, len(got), len(want))
		}
	}
	oldest, marks := map[board.Mark]gitstore.Hash{}, []board.Mark{{Verb: "claim", Operation: "absent"}}
	for commit, err := range store.History(tip) {
		if record := board.ParseRecord(must(commit, err)); record.Verb != "" && record.MainItem() != "" {
			for _, mark := range []board.Mark{
				{Verb: record.Verb, Operation: record.Operation}, {Verb: record.Verb, Item: record.MainItem()},
			} {
				oldest[mark], marks = commit.Hash, append(marks, mark)
			}
		}
	}
	if got, err := history.First(ctx, marks); err != nil || fmt.Sprint(got) != fmt.Sprint(oldest) {
		p.t.Errorf("%s: the first commits of %d marks differ from the walk's %d: %v", when, len(got), len(oldest), err)
	}
}

func TestIndexedHistoryEqualsAPlainWalk(t *testing.T) {
	p := newPast(t)
	early := p.grow(p.dir, p.first(), 80)
	p.agrees("when new", early)
	p.agrees("after a few commits", p.grow(p.dir, "past", 2))
	late := p.grow(p.dir, "past", 140)
	p.agrees("after many", late)
	p.agrees("for an earlier tip", early)
	forked := p.grow(p.dir, string(early), 10)
	p.agrees("after a rewind", forked)
	if err := os.Remove(p.indexFiles()[0]); err != nil {
		t.Fatal(err)
	}
	var racers sync.WaitGroup
	for _, tip := range []gitstore.Hash{early, late, forked} {
		racers.Go(func() { p.agrees("among rivals", tip) })
	}
	racers.Wait()
}

func TestIndexedHistoryIsNotReadAgain(t *testing.T) {
	p := newPast(t)
	root := p.first()
	p.agrees("when new", p.grow(p.dir, root, 20))
	tip := p.grow(p.dir, "past", 30)
	if err := os.Remove(filepath.Join(p.dir, ".git", "objects", root[:2], root[2:])); err != nil {
		t.Fatal(err)
	}
	p.open(p.dir)
	if got := hashes(p.board.Files().History(p.board.Store(), tip).About(t.Context(), "absent"), nil); len(got) > 0 {
		t.Errorf("the first commit was needed again: %v", got)
	}
}

func TestDamagedHistoryIndexIsRebuilt(t *testing.T) {
	p := newPast(t)
	tip := p.grow(p.dir, p.first(), 30)
	p.agrees("when new", tip)
	path := p.indexFiles()[0]
	sound := must(os.ReadFile(path))
	damages := map[string][]byte{
		"empty": {}, "cut short": sound[:len(sound)/3], "text": []byte(strings.Repeat("no index\n", 2000)),
	}
	for page := 2; page*4096 < len(sound); page++ {
		damaged := bytes.Clone(sound)
		for range 40 {
			damaged[page*4096+p.random.IntN(4096)] ^= 0x55
		}
		damages[fmt.Sprint("page ", page)] = damaged
	}
	for name, damaged := range damages {
		if err := os.WriteFile(path, damaged, 0o600); err != nil {
			t.Fatal(err)
		}
		p.agrees(name, tip)
	}
}

func TestHistoryIndexFollowsTheDepthOfAClone(t *testing.T) {
	p := newPast(t)
	tip := p.grow(p.remote, p.first(), 40)
	dir := filepath.Join(t.TempDir(), "shallow")
	fixtures.Git(t, p.dir, "clone", "--quiet", "--depth=5", "--branch=past", "file://"+p.remote, dir)
	p.open(dir)
	p.agrees("at depth 5", tip)
	for _, depth := range []string{"--depth=20", "--unshallow", "--depth=3"} {
		fixtures.Git(t, dir, "fetch", "--quiet", depth)
		p.agrees("after "+depth, tip)
	}
	tip = p.grow(p.remote, "past", 3)
	fixtures.Git(t, dir, "fetch", "--quiet", "--depth=3")
	p.agrees("cut just above the indexed tip", tip)
}

func TestOnlyAQuestionAboutHistoryBuildsItsIndex(t *testing.T) {
	b, dir := filled(t, 3)
	built := func() bool { return len(must(filepath.Glob(filepath.Join(dir, ".git", "acop", "*", "history-*")))) > 0 }
	must(verbs.Claim.Call(t.Context(), b, verbs.ClaimRequest{Next: true}))
	must(verbs.Claim.Call(t.Context(), b, verbs.ClaimRequest{ID: "item-1"}))
	must(verbs.Log.Call(t.Context(), b, verbs.LogRequest{}))
	if built() {
		t.Error("a claim or the board's log built the index")
	}
	if events := must(
		verbs.Log.Call(t.Context(), b, verbs.LogRequest{ID: "item-1"}),
	).Events; len(events) != 2 ||
		!built() {
		t.Errorf("got %v, and an index: %t", events, built())
	}
}
