package gitstore

import (
	"iter"
	"strings"
)

// Change is a file that differs between two trees. Old or New is empty where it does not exist.
type Change struct {
	Path     string
	Old, New Hash
	// Irregular marks a new link, submodule or empty directory, whose hash may not be that of a file which is here.
	Irregular bool
}

// Diff returns the files below dir that differ between an earlier root and the
// one that the tree started from. An empty root gives every file. The cost
// follows the size of the difference. With an empty dir, a directory that holds
// no file counts as one, so that nothing added by hand goes unseen.
func (t *Tree) Diff(earlierRoot Hash, dir string) ([]Change, error) {
	var changes []Change
	prefix := strings.TrimPrefix(dir+"/", "/")
	err := t.objects.diff(earlierRoot, t.base, "", prefix, &changes)
	return changes, err
}

func (o *objects) diff(from, to Hash, path, wanted string, changes *[]Change) error {
	if from == to || (!strings.HasPrefix(path, wanted) && !strings.HasPrefix(wanted, path)) {
		return nil
	}
	before, err := o.entries(from)
	if err != nil {
		return err
	}
	after, err := o.entries(to)
	if err != nil {
		return err
	}
	for was, is := range differing(before, after) {
		name := path + max(was.name, is.name)
		oldDir, oldFile := was.split()
		newDir, newFile := is.split()
		if oldFile+newFile != "" && strings.HasPrefix(name, wanted) {
			*changes = append(
				*changes,
				Change{name, oldFile, newFile, newFile != "" && is.mode != fileMode && is.mode != "100755"},
			)
		}
		found := len(*changes)
		if err := o.diff(oldDir, newDir, name+"/", wanted, changes); err != nil {
			return err
		}
		if wanted == "" && found == len(*changes) && (oldDir == "") != (newDir == "") {
			*changes = append(*changes, Change{name, oldDir, newDir, newDir != ""})
		}
	}
	return nil
}

// differing yields the two entries of each name that differs. One of them may be empty.
func differing(before, after []entry) iter.Seq2[entry, entry] {
	return func(yield func(was, is entry) bool) {
		for len(before)+len(after) > 0 {
			var was, is entry
			switch {
			case len(after) == 0 || (len(before) > 0 && before[0].name < after[0].name):
				was, before = before[0], before[1:]
			case len(before) == 0 || after[0].name < before[0].name:
				is, after = after[0], after[1:]
			default:
				was, is, before, after = before[0], after[0], before[1:], after[1:]
			}
			if was != is && !yield(was, is) {
				return
			}
		}
	}
}

func (e entry) split() (dir, file Hash) {
	if e.isDir() {
		return e.hash(), ""
	}
	return "", e.hash()
}
