package board

import (
	"context"
	"crypto/sha256"
	"iter"
	"math"
	"path/filepath"
	"slices"
	"time"

	"acop/gitstore"
)

// History finds commits among the first parents of one tip, as far back as the clone has them. The first question in a
// clone reads every commit into a local index, so no write may ask one. No lock is held while the caller's code runs.
type History struct {
	store    *gitstore.Store
	tip      gitstore.Hash
	dir      string
	progress func(string)
}

// History returns the history that ends with tip.
func (f *Files) History(store *gitstore.Store, tip gitstore.Hash) *History {
	return &History{store: store, tip: tip, dir: filepath.Join(store.Dir(), historyDir), progress: f.progress}
}

// About yields the commits about any of the items, newest first.
func (h *History) About(ctx context.Context, ids ...string) iter.Seq2[*gitstore.Commit, error] {
	return h.commits(ctx, func(x *historyIndex, limit int) ([]uint32, error) {
		var all []uint32
		for _, id := range ids {
			numbers, err := x.newest(aboutTerm(ItemPath(id)), limit)
			if err != nil {
				return nil, err
			}
			all = append(all, numbers...)
		}
		slices.Sort(all)
		all = slices.Compact(all)
		slices.Reverse(all)
		return all[:min(len(all), limit)], nil
	})
}

// Since yields the commits whose records are dated from then on, newest first by their place in history.
// One from a clock that is behind hides none of those before it.
func (h *History) Since(ctx context.Context, then time.Time) iter.Seq2[*gitstore.Commit, error] {
	fromThatSecond := h.commits(ctx, func(x *historyIndex, limit int) (numbers []uint32, _ error) {
		for n := x.top; n > 0 && len(numbers) < limit; n-- {
			commit, err := x.commit(n)
			if err != nil || commit.latest < then.Unix() {
				return numbers, err
			}
			if commit.at >= then.Unix() {
				numbers = append(numbers, n)
			}
		}
		return numbers, nil
	})
	return func(yield func(*gitstore.Commit, error) bool) {
		for commit, err := range fromThatSecond {
			if (err != nil || !ParseRecord(commit).At.Before(then)) && !yield(commit, err) {
				return
			}
		}
	}
}

// Mark names commits by their verb, and by either their operation or their main item.
type Mark struct{ Verb, Operation, Item string }

// First returns the oldest commit of each mark that has one.
func (h *History) First(ctx context.Context, marks []Mark) (map[Mark]gitstore.Hash, error) {
	found := map[Mark]gitstore.Hash{}
	if len(marks) == 0 {
		return found, nil
	}
	return found, h.query(ctx, func(x *historyIndex) error {
		clear(found)
		for _, mark := range marks {
			numbers, err := x.newest(mark.term(), math.MaxInt)
			if err != nil {
				return err
			}
			if len(numbers) > 0 {
				commit, err := x.commit(slices.Min(numbers))
				if err != nil {
					return err
				}
				found[mark] = commit.hash
			}
		}
		return nil
	})
}

func (m Mark) term() string { return term(tagMark, m.Verb+"\x00"+m.Operation+"\x00"+m.Item) }

func aboutTerm(path string) string { return term(tagAbout, path) }

// term has one length whatever a commit says, so none is too long for a key or the prefix of another.
func term(tag, name string) string {
	sum := sha256.Sum256([]byte(name))
	return tag + string(sum[:12])
}

const (
	// Most callers stop early, so the index is asked for few commits first, and for more as they are used.
	firstLimit     = 64
	commitsPerRead = 64
)

// commits yields the commits that find numbers. It must return the newest ones, up to the limit.
func (h *History) commits(
	ctx context.Context, find func(x *historyIndex, limit int) ([]uint32, error),
) iter.Seq2[*gitstore.Commit, error] {
	return func(yield func(*gitstore.Commit, error) bool) {
		for done, limit := 0, firstLimit; ; done, limit = limit, limit*16 {
			var ids []gitstore.Hash
			err := h.query(ctx, func(x *historyIndex) error {
				numbers, err := find(x, limit)
				ids = nil
				for _, n := range numbers[min(done, len(numbers)):] {
					commit, err := x.commit(n)
					if err != nil {
						return err
					}
					ids = append(ids, commit.hash)
				}
				return err
			})
			if err != nil {
				yield(nil, err)
				return
			}
			if !h.yieldAll(ids, yield) || done+len(ids) < limit {
				return
			}
		}
	}
}

func (h *History) yieldAll(ids []gitstore.Hash, yield func(*gitstore.Commit, error) bool) bool {
	shallow := h.store.Shallow()
	for part := range slices.Chunk(ids, commitsPerRead) {
		commits, err := h.store.Commits(part)
		if err != nil {
			yield(nil, err)
			return false
		}
		for _, commit := range commits {
			if slices.Contains(shallow, string(commit.Hash)) {
				commit.Parent = ""
			}
			if !yield(commit, nil) {
				return false
			}
		}
	}
	return true
}
