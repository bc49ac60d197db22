package gitstore

import (
	"maps"

	"github.com/go-git/go-git/v5/plumbing"
)

// Reader returns a store that reads the same commits through a git process and caches of its own,
// so that it waits for no other. It is for one goroutine, writes nothing, and must be closed.
func (s *Store) Reader() *Store {
	reader := &Store{
		repo:    s.repo,
		home:    s.home,
		objects: newObjects(s.repo, s.home, false),
		options: Options{TipOnly: s.InTipHome()},
	}
	s.objects.mu.Lock()
	defer s.objects.mu.Unlock()
	maps.Copy(reader.objects.unflushed, s.objects.unflushed)
	return reader
}

// What does not fit within these is read when it is needed.
const (
	mostObjectsAhead = 4096
	mostBytesAhead   = 8 << 20
)

// ReadAhead has a [Store.Reader] load some commits and the files that they change, in place of those that it
// loaded before. That takes one exchange with git for each level of directories, not one for each object.
// A failure shows when the object is used.
func (s *Store) ReadAhead(commits []Hash) {
	o := s.objects
	o.ahead = map[Hash]object{}
	room := mostBytesAhead
	load := func(ids []Hash) bool {
		var names []string
		for _, id := range ids {
			if _, asked := o.ahead[id]; !asked && len(id) == 2*o.width && len(names) < mostObjectsAhead {
				o.ahead[id], names = object{}, append(names, string(id))
			}
		}
		return len(names) > 0 && o.packed.each(names, func(i int, _ Hash, obj object) error {
			if room -= len(obj.data); room >= 0 {
				o.ahead[Hash(names[i])] = obj
			}
			return nil
		}) == nil && room >= 0
	}
	if !load(commits) {
		return
	}
	var level [][2]Hash
	for _, id := range commits {
		if commit, err := o.commit(id); err == nil {
			if parent, err := o.commit(commit.Parent); err == nil {
				level = append(level, [2]Hash{parent.Tree, commit.Tree})
			}
		}
	}
	for len(level) > 0 {
		var ids []Hash
		for _, pair := range level {
			ids = append(ids, pair[:]...)
		}
		if !load(ids) {
			return
		}
		var next [][2]Hash
		for _, pair := range level {
			if len(next) < mostObjectsAhead {
				next = appendDifferences(next, o.entriesAhead(pair[0]), o.entriesAhead(pair[1]))
			}
		}
		level = next
	}
}

// keepAhead has a reader keep a small file that no commit changes but each may need.
func (o *objects) keepAhead(id Hash, obj object) {
	if o.ahead != nil && len(o.ahead) < mostObjectsAhead && len(obj.data) <= mostBytesAhead/mostObjectsAhead {
		o.ahead[id] = obj
	}
}

// entriesAhead returns nothing for a file, and for what was not read ahead.
func (o *objects) entriesAhead(id Hash) []entry {
	if o.ahead[id].kind != plumbing.TreeObject {
		return nil
	}
	entries, _ := o.entries(id)
	return entries
}

// appendDifferences adds the old and new hash of each name that differs between two directories.
func appendDifferences(pairs [][2]Hash, before, after []entry) [][2]Hash {
	for was, is := range differing(before, after) {
		pairs = append(pairs, [2]Hash{was.hash(), is.hash()})
	}
	return pairs
}
