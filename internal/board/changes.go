package board

import (
	"slices"

	"acop/gitstore"
)

// Delete is that of the tree, and remembers the path.
func (v *View) Delete(path string) error {
	v.written = append(v.written, path)
	return v.Tree.Delete(path)
}

// ChangesFrom returns what has been put or deleted through the view and differs from before.
// A deleted directory is one change.
func (v *View) ChangesFrom(before *View) ([]gitstore.Change, error) {
	slices.Sort(v.written)
	v.written = slices.Compact(v.written)
	v.listed = listedEntries{} // It goes by the length of written.
	changes := make([]gitstore.Change, 0, len(v.written))
	for _, path := range v.written {
		was, err := before.Lookup(path)
		if err != nil {
			return nil, err
		}
		is, err := v.Lookup(path)
		if err != nil {
			return nil, err
		}
		if was != is {
			changes = append(changes, gitstore.Change{Path: path, Old: was, New: is})
		}
	}
	return changes, nil
}
