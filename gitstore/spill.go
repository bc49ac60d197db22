package gitstore

import (
	"os"
	"runtime"
)

// A tree keeps this many bytes of new files in memory, and the rest in a spill.
const spillAfter = 4 << 20

// spill is a temporary file that holds the content of staged objects. It goes when they do.
type spill struct {
	file *os.File
	size int64
}

// extent is the place of one object's content in a spill.
type extent struct {
	spill    *spill
	at, size int64
}

func newSpill(dir string) (*spill, error) {
	// git prune knows this prefix, and clears up after a killed process.
	file, err := os.CreateTemp(dir, "tmp_obj_")
	if err != nil {
		return nil, err
	}
	s := &spill{file: file}
	// Windows cannot remove an open file.
	if os.Remove(file.Name()) != nil {
		runtime.AddCleanup(s, func(file *os.File) { _, _ = file.Close(), os.Remove(file.Name()) }, file)
	}
	return s, nil
}

// content returns the object's data, wherever it is kept.
func (obj object) content() ([]byte, error) {
	e := obj.spilled
	if e == nil {
		return obj.data, nil
	}
	defer runtime.KeepAlive(e.spill)
	data := make([]byte, e.size)
	if _, err := e.spill.file.ReadAt(data, e.at); err != nil {
		return nil, failure(Local, "cannot read a temporary file back: %v", err)
	}
	return data, nil
}

// stage keeps a new file until the tree's commit is written.
func (t *Tree) stage(id Hash, blob object) (err error) {
	if t.stagedBytes += int64(len(blob.data)); t.stagedBytes <= spillAfter {
		t.staged[id] = blob
		return nil
	}
	if t.spill == nil {
		t.spill, err = newSpill(t.objects.home.objectsDir)
	}
	if err == nil {
		_, err = t.spill.file.WriteAt(blob.data, t.spill.size)
	}
	if err != nil {
		return failure(Local, "cannot store the commit in %s: %v", t.objects.home.gitDir, err)
	}
	t.staged[id] = object{kind: blob.kind, spilled: &extent{t.spill, t.spill.size, int64(len(blob.data))}}
	t.spill.size += int64(len(blob.data))
	return nil
}
