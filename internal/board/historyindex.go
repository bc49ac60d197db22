package board

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math"
	"slices"
	"strings"

	"acop/gitstore"
	"acop/internal/filelock"
)

// The history index numbers the first parents of a tip from 1, oldest first. Each key of a commit ends with its number.
const (
	// A new name makes every index of an older layout rebuild itself.
	historyDir = "history-1"
	// stateKey holds the newest number, and the repository's shallow commits at the time.
	stateKey = "@state"
	// tagNumber has a commit's time, the latest time up to it, and its hash.
	tagNumber = "c"
	// tagAbout is followed by a digest of an item's path, and tagMark by that of a Mark. Neither has a value.
	tagAbout = "i"
	tagMark  = "m"
)

const (
	// A long history is saved in parts, which bounds memory and lets the next process go on after an interruption.
	commitsPerPart = 16384
	// Fewer new keys than this are cheaper to derive each time than to sync to disk.
	keysWorthSaving = 64
	// A view may be this many commits behind the index, as when another process has fetched since.
	commitsBehind = 4096
)

// historyIndex is the index of one tip's history, held under a lock for one query.
type historyIndex struct {
	index
	*History
	ctx context.Context
	// count is the number of the newest commit indexed, and top that of the tip asked about.
	count, top uint32
	shallow    []string
}

type indexedCommit struct {
	hash gitstore.Hash
	// Clocks differ, so a commit's time may be before its parent's; latest never decreases. Both are Unix times.
	at, latest int64
}

// query brings the index to the tip and runs ask. If either fails, both run again on a new index.
func (h *History) query(ctx context.Context, ask func(*historyIndex) error) error {
	attempt := func(last bool) error {
		lock, err := filelock.Acquire(ctx, h.dir, "lock")
		if err != nil {
			return fmt.Errorf("locking the index in %s: %w", h.dir, err)
		}
		lock.RemoveOlder()
		x := &historyIndex{index: index{lock: lock}, History: h, ctx: ctx}
		defer x.close()
		err = guarded(func() error {
			if err := x.reachTip(); err != nil {
				return err
			}
			return ask(x)
		})
		if err != nil && ctx.Err() == nil && !last {
			x.discard()
		}
		return err
	}
	err := attempt(false)
	if err != nil && ctx.Err() == nil {
		err = attempt(true)
	}
	return err
}

func (x *historyIndex) open() (err error) {
	x.count, x.shallow = 0, nil
	if err := x.openFile(); err != nil {
		return fmt.Errorf("opening the index %s: %w", x.path(), err)
	}
	if err := x.begin(); err != nil {
		return err
	}
	state, err := x.get(stateKey)
	if state != nil {
		x.count, x.shallow = binary.BigEndian.Uint32(state), strings.Fields(string(state[4:]))
	} else if first, _ := x.bucket().Cursor().First(); first != nil {
		return errCorrupt
	}
	return err
}

// reachTip sets top, after adding the commits that are new. It starts afresh if the history is not the one indexed.
func (x *historyIndex) reachTip() error {
	if err := x.open(); err != nil {
		return err
	}
	shallow := x.store.Shallow()
	if x.count > 0 {
		if reached, err := x.follow(shallow); reached || err != nil {
			return err
		}
		x.discard()
		if err := x.open(); err != nil {
			return err
		}
	}
	x.shallow = shallow
	commits, err := x.store.Exclusive(x.ctx, x.tip, "")
	if err != nil {
		return err
	}
	return x.extend(indexedCommit{latest: math.MinInt64}, commits)
}

// follow reports whether what is indexed could be kept.
func (x *historyIndex) follow(shallow []string) (bool, error) {
	if !slices.Equal(shallow, x.shallow) {
		if same, err := x.endsAsBefore(shallow); !same || err != nil {
			return false, err
		}
		x.shallow = shallow
		if err := x.putState(); err != nil {
			return false, err
		}
		if err := x.save(); err != nil {
			return false, err
		}
	}
	for x.top = x.count; x.top > 0 && x.count-x.top < commitsBehind; x.top-- {
		if commit, err := x.commit(x.top); err != nil || commit.hash == x.tip {
			return err == nil, err
		}
	}
	newest, err := x.commit(x.count)
	if err != nil {
		return false, err
	}
	commits, descends, err := x.store.Between(x.ctx, newest.hash, x.tip)
	if err != nil || !descends || x.isShallow(commits[len(commits)-1]) {
		return false, err
	}
	return true, x.extend(newest, commits)
}

// endsAsBefore reports whether the shallow commits that came or went are all of other histories, such as the code's.
func (x *historyIndex) endsAsBefore(shallow []string) (bool, error) {
	balance := map[gitstore.Hash]int{}
	for _, id := range x.shallow {
		balance[gitstore.Hash(id)]--
	}
	for _, id := range shallow {
		balance[gitstore.Hash(id)]++
	}
	for n := x.count; n > 0; n-- {
		if commit, err := x.commit(n); err != nil || balance[commit.hash] != 0 {
			return false, err
		}
	}
	return true, nil
}

func (x *historyIndex) isShallow(id gitstore.Hash) bool {
	return slices.Contains(x.shallow, string(id))
}

// extend adds the commits, given newest first, that follow the last one indexed.
func (x *historyIndex) extend(last indexedCommit, ids []gitstore.Hash) error {
	slices.Reverse(ids)
	if len(ids) > commitsPerPart {
		defer x.progress("")
	}
	done := 0
	for part := range slices.Chunk(ids, commitsPerPart) {
		if err := x.ctx.Err(); err != nil {
			return err
		}
		if len(ids) > commitsPerPart {
			x.progress(fmt.Sprintf("indexing the board's history: %d of %d commits", done, len(ids)))
		}
		commits, err := x.store.Commits(part)
		if err != nil {
			return err
		}
		var added []posting
		marked := map[string]bool{}
		for _, commit := range commits {
			if x.count == 0 && x.isShallow(commit.Hash) {
				commit.Parent = ""
			}
			if commit.Parent != last.hash {
				return fmt.Errorf("the history below %s changed while it was read; run the command again", commit.Hash)
			}
			record := ParseRecord(commit)
			terms, err := x.terms(commit, &record)
			if err != nil {
				return err
			}
			x.count++
			last = indexedCommit{hash: commit.Hash, at: record.At.Unix(), latest: max(last.latest, record.At.Unix())}
			added = append(added, posting{key: numbered(tagNumber, x.count), value: last.encode()})
			for _, term := range terms {
				// Only the oldest commit of a mark is asked for.
				if !marked[term] {
					added = append(added, posting{key: numbered(term, x.count)})
					marked[term] = strings.HasPrefix(term, tagMark)
				}
			}
		}
		if err := x.putAll(added); err != nil {
			return err
		}
		if len(added) >= keysWorthSaving || int(x.count) == len(part) {
			if err := x.save(); err != nil {
				return err
			}
		}
		done += len(part)
	}
	x.top = x.count
	return nil
}

// terms returns what a commit can be found by.
// Its items are those it names and, if that may not be all, those it changes.
func (x *historyIndex) terms(commit *gitstore.Commit, record *Record) ([]string, error) {
	var terms []string
	if record.Verb != "" {
		terms = append(terms, Mark{Verb: record.Verb, Operation: record.Operation}.term())
		terms = append(terms, Mark{Verb: record.Verb, Item: record.MainItem()}.term())
	}
	for _, id := range record.Items {
		terms = append(terms, aboutTerm(ItemPath(id)))
	}
	if record.NamesAllItems() {
		return terms, nil
	}
	before, err := x.store.At(commit.Parent)
	if err != nil {
		return nil, err
	}
	after, err := x.store.At(commit.Hash)
	if err != nil {
		return nil, err
	}
	changes, err := after.Diff(before.Root(), ItemsDir)
	for _, change := range changes {
		if change.Old != change.New {
			terms = append(terms, aboutTerm(change.Path))
		}
	}
	return terms, err
}

func (x *historyIndex) putAll(added []posting) error {
	// Most keys go at the end of their run, so half-empty pages would stay so.
	x.bucket().FillPercent = 0.9
	slices.SortFunc(added, func(a, b posting) int { return strings.Compare(a.key, b.key) })
	for _, p := range added {
		if err := x.put(p.key, p.value); err != nil {
			return err
		}
	}
	return x.putState()
}

func (x *historyIndex) putState() error {
	return x.put(stateKey, append(binary.BigEndian.AppendUint32(nil, x.count), strings.Join(x.shallow, " ")...))
}

func numbered(term string, n uint32) string {
	return string(binary.BigEndian.AppendUint32([]byte(term), n))
}

func (c indexedCommit) encode() []byte {
	value := binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, uint64(c.at)), uint64(c.latest))
	value, _ = hex.AppendDecode(value, []byte(c.hash))
	return value
}

func (x *historyIndex) commit(n uint32) (indexedCommit, error) {
	value, err := x.get(numbered(tagNumber, n))
	if err != nil || value == nil {
		return indexedCommit{}, errCorrupt
	}
	return indexedCommit{
		at: int64(binary.BigEndian.Uint64(value)), latest: int64(binary.BigEndian.Uint64(value[8:])),
		hash: gitstore.Hash(hex.EncodeToString(value[16:])),
	}, nil
}

// newest returns the numbers of a term's last commits up to top, newest first.
func (x *historyIndex) newest(term string, limit int) ([]uint32, error) {
	cursor := x.bucket().Cursor()
	// The keys on both sides of the run are checked too, since damage may have moved one out of it.
	k, stored := cursor.Seek([]byte(numbered(term, x.top+1)))
	if k == nil {
		k, stored = cursor.Last()
	} else if _, err := stripChecksum(k, stored); err != nil {
		return nil, err
	} else {
		k, stored = cursor.Prev()
	}
	var numbers []uint32
	for ; k != nil && len(numbers) < limit; k, stored = cursor.Prev() {
		if _, err := stripChecksum(k, stored); err != nil || !bytes.HasPrefix(k, []byte(term)) {
			return numbers, err
		}
		numbers = append(numbers, binary.BigEndian.Uint32(k[len(term):]))
	}
	return numbers, nil
}
