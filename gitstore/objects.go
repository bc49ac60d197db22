package gitstore

import (
	"bufio"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"hash"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/objfile"

	"acop/internal/git"
)

// Hash is an object ID in hexadecimal. The empty hash stands for no object.
type Hash string

type object struct {
	kind plumbing.ObjectType
	data []byte
	// spilled takes the place of data in a large write.
	spilled *extent
}

// objects is the object database of the store's home. Recent objects are loose
// and are read in process. The rest come from one git cat-file, which knows
// every pack layout and does not load whole pack indexes.
type objects struct {
	home    *home
	newHash func() hash.Hash
	width   int
	// durable makes writes reach the disk, for a repository that is itself the owner.
	durable bool
	// shared leaves file modes to git, in a repository that several users write.
	shared bool
	// keeping is set while git gc may be running.
	keeping atomic.Bool
	packed  catFile
	// ahead is what a reader has loaded before it is needed.
	ahead map[Hash]object

	mu        sync.Mutex
	unflushed map[Hash]object
	trees     cache[[]entry]
	commits   cache[*Commit]
}

func newObjects(repo *git.Repo, home *home, durable bool) *objects {
	o := &objects{
		home: home, newHash: sha1.New, width: sha1.Size, durable: durable, packed: catFile{git: home.git},
		shared: home.inClone() && repo.Config("core.sharedrepository") != "", unflushed: map[Hash]object{},
	}
	if repo.ObjectFormat() == "sha256" {
		o.newHash, o.width = sha256.New, sha256.Size
	}
	return o
}

func (o *objects) hashOf(obj object) Hash {
	h := o.newHash()
	h.Write([]byte(obj.kind.String() + " " + strconv.Itoa(len(obj.data)) + "\x00"))
	h.Write(obj.data)
	return Hash(hex.EncodeToString(h.Sum(nil)))
}

func (o *objects) read(id Hash, kind plumbing.ObjectType) ([]byte, error) {
	if len(id) != 2*o.width {
		return nil, failure(Damaged, "%q is not an object ID", id)
	}
	o.mu.Lock()
	obj, ok := o.unflushed[id]
	o.mu.Unlock()
	if !ok {
		obj = o.ahead[id]
		ok = obj.kind != plumbing.InvalidObject
	}
	if !ok {
		obj, ok = o.readLoose(id)
	}
	if !ok {
		err := o.packed.each([]string{string(id)}, func(_ int, _ Hash, found object) error {
			obj = found
			return nil
		})
		if err != nil {
			return nil, err
		}
		o.keepAhead(id, obj)
	}
	if obj.kind != kind {
		return nil, missing(id, kind)
	}
	return obj.content()
}

func missing(id Hash, kind plumbing.ObjectType) error {
	return failure(Damaged, "this repository lacks the board's %s %s; git fsck shows what else is missing", kind, id)
}

func (o *objects) loosePath(id Hash) string {
	return filepath.Join(o.home.objectsDir, string(id[:2]), string(id[2:]))
}

// readLoose leaves any object that it cannot read to git.
func (o *objects) readLoose(id Hash) (object, bool) {
	file, err := os.Open(o.loosePath(id))
	if err != nil {
		return object{}, false
	}
	defer func() { _ = file.Close() }()
	reader, err := objfile.NewReader(bufio.NewReader(file))
	if err != nil {
		return object{}, false
	}
	defer func() { _ = reader.Close() }()
	kind, size, err := reader.Header()
	if err != nil || size < 0 || size > maxObjectBytes {
		return object{}, false
	}
	data := make([]byte, size)
	_, err = io.ReadFull(reader, data)
	return object{kind: kind, data: data}, err == nil
}

// resolve returns the commit that a ref names, or "".
func (o *objects) resolve(ref string) (id Hash, err error) {
	err = o.packed.each([]string{ref}, func(_ int, found Hash, obj object) error {
		if id = found; id != "" && obj.kind != plumbing.CommitObject {
			return failure(Damaged, "%s is a %s, not a commit", ref, obj.kind)
		}
		return nil
	})
	return id, err
}

// cache keeps the values used lately, in two generations.
type cache[V any] struct {
	mu         sync.Mutex
	young, old map[Hash]V
	weight     int
}

const generationWeight = 1 << 16

func (c *cache[V]) get(id Hash) (V, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if value, ok := c.young[id]; ok {
		return value, true
	}
	value, ok := c.old[id]
	return value, ok
}

func (c *cache[V]) put(id Hash, value V, weight int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.young == nil || c.weight > generationWeight {
		c.young, c.old, c.weight = map[Hash]V{}, c.young, 0
	}
	c.young[id] = value
	c.weight += weight
}
