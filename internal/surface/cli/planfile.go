package cli

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2/maybe"

	"acop/internal/text"
	"acop/lease"
)

// planTarget is the file in which a plan is to be saved.
type planTarget struct {
	name, path string
	// revised is the file, if it is the one to revise, and before its content at the start.
	revised fs.FileInfo
	before  []byte
}

// choosePlanTarget refuses, before a planner is paid, a file that cannot be written or would be lost.
// It returns nil for the standard output.
func (a *app) choosePlanTarget(name, revise string) (*planTarget, error) {
	if name == "" || name == "-" {
		return nil, nil
	}
	target := &planTarget{name: name, path: a.path(name)}
	if _, err := os.Lstat(target.path); errors.Is(err, fs.ErrNotExist) {
		if _, err := os.Stat(filepath.Dir(target.path)); err != nil {
			return nil, lease.Errorf(lease.CodeUsage, "cannot write %s: its directory does not exist", name).
				Hint("make the directory, or name another file")
		}
		return target, nil
	}
	existing, err := os.Stat(target.path)
	if err != nil {
		return nil, lease.Errorf(lease.CodeUsage, "cannot write %s: %v", name, err).Hint("name another file")
	}
	revised, err := os.Stat(a.path(revise))
	if err != nil || !os.SameFile(existing, revised) || !existing.Mode().IsRegular() {
		return nil, lease.Errorf(lease.CodeUsage, "%s exists, and would be overwritten", name).
			Hint("name a new file, or add --revise %s to rewrite this one", text.ShellWord(name))
	}
	target.revised = existing
	if target.path, err = filepath.EvalSymlinks(target.path); err != nil {
		return nil, err
	}
	target.before, err = os.ReadFile(target.path)
	return target, err
}

// save leaves alone a file that somebody has made or edited while the planner ran.
func (t *planTarget) save(plan string) error {
	if err := t.write([]byte(plan)); err != nil {
		return lease.Errorf(lease.CodeUsage, "the plan was not saved in %s: %v", t.name, err).
			Hint("it is on the standard output; save it from there")
	}
	return nil
}

func (t *planTarget) write(plan []byte) error {
	if t.revised == nil {
		file, err := os.OpenFile(t.path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if err != nil {
			return err
		}
		_, err = file.Write(plan)
		return errors.Join(err, file.Close())
	}
	now, err := os.ReadFile(t.path)
	if err != nil {
		return err
	}
	if !bytes.Equal(now, t.before) {
		return errors.New("it has changed meanwhile")
	}
	return maybe.WriteFile(t.path, plan, t.revised.Mode().Perm())
}
