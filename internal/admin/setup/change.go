package setup

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2/maybe"
)

// change is what one file is to hold; no content means no file.
type change struct {
	path, content string
	mode          fs.FileMode
	// moveAside first keeps the file under asideSuffix; moveBack is such a file, to put back at the end.
	moveAside bool
	moveBack  string
	// executable gives the mode to a file that has lost it.
	executable bool
}

func (r *Result) apply(c change) error {
	if c.moveAside {
		if err := os.Rename(c.path, c.path+asideSuffix); err != nil {
			return err
		}
	}
	if err := r.save(c.path, c.content, c.mode); err != nil {
		return err
	}
	switch {
	case c.moveBack != "":
		return os.Rename(c.moveBack, c.path)
	case c.executable && !isExecutable(c.path):
		return os.Chmod(c.path, c.mode)
	}
	return nil
}

func readIfThere(path string) (string, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return string(data), err
}

// save gives a file new content, or removes it for none. It writes through a
// symbolic link, and never leaves half a file.
func (r *Result) save(path, content string, mode fs.FileMode) error {
	was, err := os.ReadFile(path)
	file := File{path, "updated"}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	switch absent := errors.Is(err, fs.ErrNotExist); {
	case err != nil && !absent:
	case bytes.Equal(was, []byte(content)):
		file.Outcome, err = "unchanged", nil
	case content == "":
		file.Outcome, err = "removed", os.Remove(path)
	default:
		if absent {
			file.Outcome = "created"
		}
		err = errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), maybe.WriteFile(path, []byte(content), mode))
	}
	r.Files = append(r.Files, file)
	return err
}
