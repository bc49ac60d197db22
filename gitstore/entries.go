package gitstore

import (
	"cmp"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
)

// go-git's tree and commit types fix the hash at 20 bytes, so both are encoded here.

const (
	dirMode  = "40000"
	fileMode = "100644"
)

// entry is one line of a tree object. raw is the hash in binary.
type entry struct{ mode, name, raw string }

func (e entry) isDir() bool { return e.mode == dirMode }

func (e entry) hash() Hash { return Hash(hex.EncodeToString([]byte(e.raw))) }

func rawOf(id Hash) string {
	raw, _ := hex.DecodeString(string(id))
	return string(raw)
}

func byName(a, b entry) int { return strings.Compare(a.name, b.name) }

// byGitOrder sorts a directory as if its name ended in a slash.
func byGitOrder(a, b entry) int {
	n := min(len(a.name), len(b.name))
	after := func(e entry) byte {
		switch {
		case n < len(e.name):
			return e.name[n]
		case e.isDir():
			return '/'
		}
		return 0
	}
	return cmp.Or(strings.Compare(a.name[:n], b.name[:n]), cmp.Compare(after(a), after(b)))
}

// entries returns a tree's entries by name. The slice is shared and must not be changed.
func (o *objects) entries(id Hash) ([]entry, error) {
	if id == "" {
		return nil, nil
	}
	if entries, ok := o.trees.get(id); ok {
		return entries, nil
	}
	data, err := o.read(id, plumbing.TreeObject)
	if err != nil {
		return nil, err
	}
	entries := make([]entry, 0, len(data)/(o.width+8))
	for rest := string(data); rest != ""; {
		label, tail, _ := strings.Cut(rest, "\x00")
		mode, name, ok := strings.Cut(label, " ")
		if !ok || len(tail) < o.width {
			return nil, failure(Damaged, "tree %s is malformed", id)
		}
		entries, rest = append(entries, entry{mode, name, tail[:o.width]}), tail[o.width:]
	}
	slices.SortFunc(entries, byName)
	for i := 1; i < len(entries); i++ {
		if entries[i].name == entries[i-1].name {
			return nil, failure(Damaged, "tree %s has two entries named %q", id, entries[i].name)
		}
	}
	o.trees.put(id, entries, len(entries))
	return entries, nil
}

func encodeTree(entries []entry) object {
	if !slices.IsSortedFunc(entries, byGitOrder) {
		entries = slices.SortedFunc(slices.Values(entries), byGitOrder)
	}
	data := make([]byte, 0, len(entries)*48)
	for _, e := range entries {
		data = append(append(append(append(append(data, e.mode...), ' '), e.name...), 0), e.raw...)
	}
	return object{kind: plumbing.TreeObject, data: data}
}
