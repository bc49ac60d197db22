package board

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	bolt "go.etcd.io/bbolt"

	"acop/gitstore"
	"acop/internal/filelock"
	"acop/internal/heap"
)

// index is a cache of the item files at one root tree, held under a lock for
// the life of a view. It moves to any other tree by their difference.
type index struct {
	lock *filelock.Lock
	db   *bolt.DB
	tx   *bolt.Tx
}

// A new name makes every index of an older layout rebuild itself.
const (
	bucketName = "items-6"
	rootKey    = "@root"
)

const (
	// A difference smaller than this is cheaper to apply each time than to sync to disk.
	worthSaving = 4
	// worthSavingEarly is for a tree that is not stored yet. A process that reads meanwhile has to build the index
	// anew.
	worthSavingEarly = 32
	// Large differences are applied in parts, to bound memory.
	changesPerPart = 4096
)

var errCorrupt = errors.New("the index is corrupt")

// each visits the keys with a prefix, in order. If the index turns out to be
// corrupt, it is rebuilt and the walk goes on where it was.
func (v *View) each(prefix string, visit func(rest, value []byte) (bool, error)) error {
	from := prefix
	walk := func() error {
		if err := v.openIndex(); err != nil {
			return err
		}
		cursor := v.index.bucket().Cursor()
		for k, stored := cursor.Seek([]byte(from)); k != nil; k, stored = cursor.Next() {
			value, err := stripChecksum(k, stored)
			if err != nil || !bytes.HasPrefix(k, []byte(prefix)) {
				return err
			}
			from = string(k) + "\x00"
			if more, err := visit(bytes.Clone(k[len(prefix):]), value); !more {
				return err
			}
		}
		return nil
	}
	err := guarded(walk)
	if err != nil && v.index != nil {
		// Its tree may be one that a writer has not stored. With the lock given up, that could happen again.
		v.index.discard()
		err = guarded(walk)
	}
	if err != nil && v.index != nil {
		v.index.discard()
		v.Close() // Another process may have taken the index over.
		err = guarded(walk)
	}
	if errors.Is(err, errCorrupt) {
		return fmt.Errorf("%w; delete %s", err, v.files.indexDir)
	}
	return err
}

// guarded turns the panics and memory faults of a damaged database into an error.
func guarded(work func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: %v", errCorrupt, cause)
		}
	}()
	return work()
}

// openFile does not wait for bbolt's lock. Whoever has that without the index's own lock is no writer of the index,
// so the file is treated as a damaged one is, and replaced.
func (x *index) openFile() (err error) {
	options := *bolt.DefaultOptions
	options.Timeout = time.Nanosecond
	x.db, err = bolt.Open(x.path(), 0o666, &options)
	return err
}

func (v *View) openIndex() error {
	if v.index == nil {
		// bbolt polls for its own lock; this one wakes at once.
		lock, err := filelock.Acquire(v.Context, v.files.indexDir, "lock")
		if err != nil {
			return fmt.Errorf("locking the index in %s: %w", v.files.indexDir, err)
		}
		// What a stopped process left half written is of no use.
		lock.RemoveOlder()
		v.index = &index{lock: lock}
	}
	x := v.index
	if x.tx != nil {
		return nil
	}
	if err := x.openFile(); err != nil {
		return err
	}
	if err := x.begin(); err != nil {
		return err
	}
	root, err := x.get(rootKey)
	if err != nil {
		return err
	}
	// An index without its root is one whose update was cut short.
	if first, _ := x.bucket().Cursor().First(); root == nil && first != nil {
		return errCorrupt
	}
	root, sameRules := bytes.CutPrefix(root, v.indexPrefix())
	if len(root) > 0 && (!sameRules || bytes.ContainsRune(root, ':')) {
		return errCorrupt
	}
	changes, err := v.Diff(gitstore.Hash(root), ItemsDir)
	if err != nil || len(changes) == 0 {
		return err
	}
	return v.catchUp(changes, root == nil)
}

// indexPrefix sets apart the root of a format 2 index: the formats differ in which items count as damaged.
func (v *View) indexPrefix() []byte {
	if v.Format() < 2 {
		return nil
	}
	return []byte("2:")
}

func (v *View) catchUp(changes []gitstore.Change, first bool) error {
	x := v.index
	if len(changes) > changesPerPart {
		defer v.files.progress("")
		defer heap.Tighten()()
		x.db.NoSync = true
	}
	if err := x.bucket().Delete([]byte(rootKey)); err != nil {
		return err
	}
	done := 0
	for part := range slices.Chunk(changes, changesPerPart) {
		if done > 0 {
			v.files.progress(fmt.Sprintf("indexing the board: %d of %d items", done, len(changes)))
			if err := x.save(); err != nil {
				return err
			}
		}
		if err := v.apply(part); err != nil {
			return err
		}
		done += len(part)
	}
	x.db.NoSync = false
	if err := x.put(rootKey, append(v.indexPrefix(), v.Root()...)); err != nil {
		return err
	}
	enough := worthSaving
	if !v.IsStored() {
		enough = worthSavingEarly
	}
	if len(changes) < enough && !first {
		return nil
	}
	return x.save()
}

// apply takes out the postings of each old file and puts in those of the new one.
func (v *View) apply(changes []gitstore.Change) error {
	var ids []gitstore.Hash
	var paths []string
	for _, change := range changes {
		if change.Old != "" {
			ids, paths = append(ids, change.Old), append(paths, change.Path)
		}
	}
	olds := len(ids)
	for _, change := range changes {
		if change.New != "" {
			ids, paths = append(ids, change.New), append(paths, change.Path)
		}
	}
	var removed, added []posting
	err := v.Blobs(ids, func(i int, data []byte) error {
		if i < olds {
			removed = append(removed, v.postings(paths[i], data)...)
		} else {
			added = append(added, v.postings(paths[i], data)...)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return v.index.replace(removed, added)
}

func (x *index) replace(removed, added []posting) error {
	counts := map[string]int64{}
	count := func(p posting, by int64) {
		if rest, isRow := strings.CutPrefix(p.key, tagRow); isRow {
			status, _, _ := strings.Cut(rest, "\x00")
			counts[key(tagCount, status, "")] += by
		}
	}
	for _, p := range removed {
		count(p, -1)
		if err := x.bucket().Delete([]byte(p.key)); err != nil {
			return err
		}
	}
	slices.SortFunc(added, func(a, b posting) int { return strings.Compare(a.key, b.key) })
	for _, p := range added {
		count(p, 1)
		if err := x.put(p.key, p.value); err != nil {
			return err
		}
	}
	for k, change := range counts {
		stored, err := x.get(k)
		if err != nil {
			return err
		}
		if stored != nil {
			change += int64(binary.BigEndian.Uint64(stored))
		}
		if err := x.put(k, binary.BigEndian.AppendUint64(nil, uint64(change))); err != nil {
			return err
		}
	}
	return nil
}

func (x *index) bucket() *bolt.Bucket { return x.tx.Bucket([]byte(bucketName)) }

func (x *index) begin() (err error) {
	x.tx, err = x.db.Begin(true)
	if err == nil {
		_, err = x.tx.CreateBucketIfNotExists([]byte(bucketName))
	}
	return err
}

func (x *index) save() error {
	if err := x.tx.Commit(); err != nil {
		return err
	}
	return x.begin()
}

// Every value starts with a checksum of itself and its key; bbolt keeps none.
func (x *index) put(k string, value []byte) error {
	sum := crc32.Update(crc32.ChecksumIEEE([]byte(k)), crc32.IEEETable, value)
	return x.bucket().Put([]byte(k), append(binary.BigEndian.AppendUint32(nil, sum), value...))
}

func (x *index) get(k string) ([]byte, error) {
	stored := x.bucket().Get([]byte(k))
	if stored == nil {
		return nil, nil
	}
	return stripChecksum([]byte(k), stored)
}

func stripChecksum(k, stored []byte) ([]byte, error) {
	if len(stored) < 4 ||
		binary.BigEndian.Uint32(stored) != crc32.Update(crc32.ChecksumIEEE(k), crc32.IEEETable, stored[4:]) {
		return nil, errCorrupt
	}
	return bytes.Clone(stored[4:]), nil
}

// shut closes the database, however broken it is.
func (x *index) shut() {
	_ = guarded(func() error {
		if x.tx != nil {
			_ = x.tx.Rollback()
		}
		if x.db != nil {
			return x.db.Close()
		}
		return nil
	})
	x.db, x.tx = nil, nil
}

func (x *index) path() string { return x.lock.Path("index.db") }

func (x *index) discard() {
	x.shut()
	_ = os.Remove(x.path())
}

func (x *index) close() {
	if x != nil {
		x.shut()
		x.lock.Release()
	}
}
