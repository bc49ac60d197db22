package gitstore

import (
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
)

// Tree is the files at one commit. Inside [Store.Update] it can be changed,
// and reads see the changes. It is not safe for concurrent use.
type Tree struct {
	objects *objects
	commit  Hash
	base    Hash
	root    *node
	staged  map[Hash]object
	// stagedBytes counts the content of new files, in memory and in the spill.
	stagedBytes int64
	spill       *spill
}

// node is a directory that has been visited.
type node struct {
	entries  []entry
	children map[string]*node
	// dirty also means that entries is this node's own copy.
	dirty bool
}

// Entry is a file or a directory. A changed directory's Hash is that of its old content.
type Entry struct {
	Name  string
	Hash  Hash
	IsDir bool
}

func (o *objects) treeAt(commit Hash) (*Tree, error) {
	t := &Tree{objects: o, commit: commit, root: &node{}, staged: map[Hash]object{}}
	if commit == "" {
		return t, nil
	}
	parsed, err := o.commit(commit)
	if err != nil {
		return nil, err
	}
	t.base = parsed.Tree
	t.root.entries, err = o.entries(parsed.Tree)
	return t, err
}

// Commit is the commit that the tree started from, or "" if the ref does not exist.
func (t *Tree) Commit() Hash { return t.commit }

// Root is the hash of that commit's tree.
func (t *Tree) Root() Hash { return t.base }

// IsStored reports whether other processes can read the tree at [Tree.Root].
func (t *Tree) IsStored() bool {
	t.objects.mu.Lock()
	defer t.objects.mu.Unlock()
	_, unflushed := t.objects.unflushed[t.base]
	return !unflushed
}

// Changed reports whether Put or Delete has changed anything.
func (t *Tree) Changed() bool { return t.root.dirty }

// ChangedIn reports whether Put or Delete has changed anything in a directory that still exists.
func (t *Tree) ChangedIn(dir string) bool {
	n := t.root
	for name := range strings.SplitSeq(dir, "/") {
		if n = n.children[name]; n == nil {
			return false
		}
	}
	return n.dirty
}

func (n *node) search(name string) (int, bool) {
	return slices.BinarySearchFunc(n.entries, entry{name: name}, byName)
}

// descend returns the directory at path, or nil. With create, it makes the way there writable.
func (t *Tree) descend(path string, create bool) (*node, error) {
	n := t.root
	for {
		if create && !n.dirty {
			n.entries, n.dirty = slices.Clone(n.entries), true
		}
		if path == "" {
			return n, nil
		}
		var name string
		name, path, _ = strings.Cut(path, "/")
		if n.children[name] == nil {
			at, exists := n.search(name)
			switch {
			case !exists && !create:
				return nil, nil
			case !exists:
				n.entries = slices.Insert(n.entries, at, entry{mode: dirMode, name: name})
			case !n.entries[at].isDir():
				return nil, failure(Damaged, "the board has a file named %s where a directory belongs", name)
			}
			entries, err := t.objects.entries(n.entries[at].hash())
			if err != nil {
				return nil, err
			}
			if n.children == nil {
				n.children = map[string]*node{}
			}
			n.children[name] = &node{entries: entries}
		}
		n = n.children[name]
	}
}

func splitPath(path string) (dir, name string) {
	slash := strings.LastIndexByte(path, '/')
	return path[:max(slash, 0)], path[slash+1:]
}

// Lookup returns the hash of what is at path, or "" if nothing is.
func (t *Tree) Lookup(path string) (Hash, error) {
	dir, name := splitPath(path)
	n, err := t.descend(dir, false)
	if n == nil {
		return "", err
	}
	if at, exists := n.search(name); exists {
		return n.entries[at].hash(), nil
	}
	return "", nil
}

// Read returns a file's content, or nil if there is no such file.
func (t *Tree) Read(path string) ([]byte, error) {
	id, err := t.Lookup(path)
	if id == "" {
		return nil, err
	}
	data, err := t.Blob(id)
	if isKind(err, Damaged) {
		return nil, failure(Damaged, "%s cannot be read: %v", path, err)
	}
	return data, err
}

// Blob returns the content of the file with the given hash.
func (t *Tree) Blob(id Hash) ([]byte, error) {
	if obj, ok := t.staged[id]; ok {
		return obj.content()
	}
	return t.objects.read(id, plumbing.BlobObject)
}

// Blobs is Blob for many files, and much faster for them. visit must not use the tree.
func (t *Tree) Blobs(ids []Hash, visit func(i int, data []byte) error) error {
	var names []string
	var positions []int
	for i, id := range ids {
		t.objects.mu.Lock()
		_, inMemory := t.objects.unflushed[id]
		t.objects.mu.Unlock()
		if _, staged := t.staged[id]; !staged && !inMemory && len(ids) > 32 {
			names, positions = append(names, string(id)), append(positions, i)
			continue
		}
		data, err := t.Blob(id)
		if err == nil {
			err = visit(i, data)
		}
		if err != nil {
			return err
		}
	}
	if len(names) == 0 {
		return nil
	}
	return t.objects.packed.each(names, func(i int, _ Hash, obj object) error {
		if obj.kind != plumbing.BlobObject {
			return missing(Hash(names[i]), plumbing.BlobObject)
		}
		return visit(positions[i], obj.data)
	})
}

// List returns a directory's entries by name. A missing directory is empty.
func (t *Tree) List(dir string) ([]Entry, error) {
	n, err := t.descend(dir, false)
	if n == nil {
		return nil, err
	}
	list := make([]Entry, len(n.entries))
	for i, e := range n.entries {
		list[i] = Entry{Name: e.name, Hash: e.hash(), IsDir: e.isDir()}
	}
	return list, nil
}

// Put creates or replaces a file.
func (t *Tree) Put(path string, data []byte) error {
	blob := object{kind: plumbing.BlobObject, data: data}
	id := t.objects.hashOf(blob)
	if current, err := t.Lookup(path); current == id || err != nil {
		return err
	}
	dir, name := splitPath(path)
	n, err := t.descend(dir, true)
	if err != nil {
		return err
	}
	if err := t.stage(id, blob); err != nil {
		return err
	}
	file := entry{fileMode, name, rawOf(id)}
	if at, exists := n.search(name); exists {
		n.entries[at] = file
		delete(n.children, name)
	} else {
		n.entries = slices.Insert(n.entries, at, file)
	}
	return nil
}

// Delete removes a file or a whole directory, if it is there.
func (t *Tree) Delete(path string) error {
	dir, name := splitPath(path)
	n, err := t.descend(dir, false)
	if n == nil {
		return err
	}
	at, exists := n.search(name)
	if !exists {
		return nil
	}
	if _, err := t.descend(dir, true); err != nil {
		return err
	}
	n.entries = slices.Delete(n.entries, at, at+1)
	delete(n.children, name)
	return nil
}

// stageTree stages the tree objects of a changed directory, and returns its hash, or "" if it is empty.
func (t *Tree) stageTree(n *node) Hash {
	for name, child := range n.children {
		if !child.dirty {
			continue
		}
		at, _ := n.search(name)
		if id := t.stageTree(child); id != "" {
			n.entries[at].raw = rawOf(id)
		} else {
			n.entries = slices.Delete(n.entries, at, at+1)
		}
	}
	if len(n.entries) == 0 && n != t.root {
		return ""
	}
	tree := encodeTree(n.entries)
	id := t.objects.hashOf(tree)
	t.staged[id] = tree
	t.objects.trees.put(id, n.entries, len(n.entries))
	return id
}
