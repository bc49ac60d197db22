package board

import (
	"cmp"
	"fmt"

	"acop/gitstore"
	"acop/lease"
)

// Item returns a work item as it is stored, or nil if there is none.
func (v *View) Item(id string) (*lease.Item, error) {
	path := ItemPath(id)
	data, err := v.Read(path)
	if data == nil {
		return nil, err
	}
	return v.DecodeItem(path, data)
}

// DecodeItem parses the file at path as a work item.
func (v *View) DecodeItem(path string, data []byte) (*lease.Item, error) {
	item := &lease.Item{}
	if err := v.Decode(path, data, item); err != nil {
		return nil, err
	}
	if ItemPath(item.ID()) != path {
		return nil, Damaged(path, fmt.Errorf("it holds %s, which belongs in another file", item.ID()))
	}
	return item, nil
}

// PutItem stores a work item.
func (v *View) PutItem(item *lease.Item) error {
	if err := item.Validate(); err != nil {
		return err
	}
	return v.Store(ItemPath(item.ID()), item)
}

// ItemVersion changes whenever the item does, and is empty where it does not exist.
func ItemVersion(tree *gitstore.Tree, id string) (gitstore.Hash, error) {
	return tree.Lookup(ItemPath(id))
}

// EachItem reads every item. It is for export and audit, never for an everyday command.
func (v *View) EachItem(visit func(*lease.Item)) error {
	files, err := v.Diff("", ItemsDir)
	if err != nil {
		return err
	}
	return v.readItems(files, visit)
}

func (v *View) readItems(files []gitstore.Change, visit func(*lease.Item)) error {
	return v.Blobs(newHashes(files), func(i int, data []byte) error {
		item, err := v.DecodeItem(files[i].Path, data)
		if err == nil {
			visit(item)
		}
		return err
	})
}

func newHashes(changes []gitstore.Change) []gitstore.Hash {
	ids := make([]gitstore.Hash, len(changes))
	for i, change := range changes {
		ids[i] = change.New
	}
	return ids
}

// CompareAge orders items oldest first, and those of one import as they were written.
func CompareAge(a, b *lease.Item) int {
	return cmp.Or(a.WorkItem.CreatedAt.Compare(b.WorkItem.CreatedAt), cmp.Compare(a.Position, b.Position),
		cmp.Compare(a.ID(), b.ID()))
}

// Current follows supersession to the item that now stands for id. That item is
// nil when the board does not have it.
func Current(find func(id string) (*lease.Item, error), id string) (string, *lease.Item, error) {
	seen := map[string]bool{}
	for {
		item, err := find(id)
		if item == nil || item.SupersededBy == "" || seen[id] {
			return id, item, err
		}
		seen[id] = true
		id = item.SupersededBy
	}
}
