package checkout

import (
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"strings"

	"acop/internal/git"
	"acop/lease"
)

// setupEdit names the blobs of a tracked file before and after one run of set-up. No commit holds the second.
type setupEdit struct {
	Before string `json:"before"`
	After  string `json:"after"`
}

// entangledError says that set-up's edit of a file cannot be told from the work.
type entangledError struct{ error }

// Unwrap returns the refusal, with its code.
func (e *entangledError) Unwrap() error { return e.error }

func entangled(path string) error {
	return &entangledError{unfinished(
		"the work in %s changes or moves lines that set-up wrote, so set-up's edit cannot be taken out", path).
		Hint("leave those lines as set-up wrote them, or have set-up write to a file that git ignores")}
}

func isEntangled(err error) bool {
	_, is := errors.AsType[*entangledError](err)
	return is
}

// storeTracked stores the content of the tracked, regular files among some, and returns their blobs by path.
// Lock files are left out, since what set-up writes there belongs with the work.
func (d *Dir) storeTracked(ctx context.Context, files map[string]generated) (map[string]string, error) {
	blobs := map[string]string{}
	for path, file := range files {
		if file.Untracked || file.Fingerprint == absent || isLockFile(path) {
			continue
		}
		info, err := os.Lstat(d.path(path))
		if err != nil {
			return nil, err
		}
		if !info.Mode().IsRegular() {
			continue
		}
		if blobs[path], err = d.repo.StoreFile(ctx, d.path(path)); err != nil {
			return nil, err
		}
	}
	return blobs, nil
}

// recordEdits remembers how tracked files were rewritten, for the case that the work edits them too.
func (d *Dir) recordEdits(ctx context.Context, before *uncommitted, written map[string]generated) error {
	ctx = context.WithoutCancel(ctx)
	after, err := d.storeTracked(ctx, written)
	if len(after) == 0 || before.Head == "" || err != nil {
		return err
	}
	committed, err := d.repo.FilesAt(ctx, before.Head, slices.Collect(maps.Keys(after)))
	if err != nil {
		return err
	}
	if d.state.SetupEdits == nil {
		d.state.SetupEdits = map[string][]setupEdit{}
	}
	for path, id := range after {
		earlier := before.Blobs[path]
		if earlier == "" {
			_, earlier = committed[path].Split()
		}
		if earlier != "" && earlier != id {
			d.state.SetupEdits[path] = append(d.state.SetupEdits[path], setupEdit{earlier, id})
		}
	}
	return nil
}

// isShared reports whether both set-up and the work have edited a tracked file, as of the last sortGenerated.
func (d *Dir) isShared(path string) bool {
	return len(d.state.SetupEdits[path]) > 0 && d.state.Generated[path].Edited
}

// settleShared notes, once all the work is committed, that what is left in shared files is set-up's.
func (d *Dir) settleShared() error {
	for path, file := range d.state.Generated {
		if !d.isShared(path) {
			continue
		}
		var err error
		if file.Fingerprint, err = fingerprint(d.path(path)); err != nil {
			return err
		}
		d.state.Generated[path] = file
	}
	return nil
}

// isSettled reports whether a shared file has had no work since settleShared. One that cannot be read may have.
func (d *Dir) isSettled(path string) bool {
	if !d.isShared(path) {
		return false
	}
	now, err := fingerprint(d.path(path))
	return err == nil && now == d.state.Generated[path].Fingerprint
}

func (d *Dir) editsOf(ctx context.Context, path string) ([]edit, error) {
	var edits []edit
	for _, recorded := range d.state.SetupEdits[path] {
		before, err := readBlob(ctx, d.repo.WithoutFiles(), recorded.Before)
		if err != nil {
			return nil, err
		}
		after, err := readBlob(ctx, d.repo.WithoutFiles(), recorded.After)
		if err != nil {
			return nil, err
		}
		edits = append(edits, newEdit(before, after))
	}
	return edits, nil
}

// withoutSetupEdits returns other versions for those files of a change that hold set-up's edits beside the work.
func (d *Dir) withoutSetupEdits(ctx context.Context, files []lease.FileChange) (map[string]lease.FileVersion, error) {
	versions := map[string]lease.FileVersion{}
	for _, file := range files {
		if !d.isShared(file.Path) {
			continue
		}
		edits, err := d.editsOf(ctx, file.Path)
		if err != nil {
			return nil, err
		}
		mode, id := file.New.Split()
		if id == "" || mode == git.SubmoduleMode {
			if err := d.checkNotMoved(ctx, edits, files); err != nil {
				return nil, err
			}
			continue
		}
		own, err := d.undoEdits(ctx, file.Path, id, edits)
		if err != nil {
			return nil, err
		}
		// Where the item names a file that only set-up has rewritten, that is its work.
		named := slices.Contains(d.state.Named, file.Path) && own == edits[0].before.id
		if own != id && !named {
			versions[file.Path] = lease.FileVersion(mode + " " + own)
		}
	}
	return versions, nil
}

// checkNotMoved refuses a new file to which the edits of a deleted one have gone.
func (d *Dir) checkNotMoved(ctx context.Context, edits []edit, files []lease.FileChange) error {
	for _, file := range files {
		mode, id := file.New.Split()
		if file.Old != "" || mode == git.SubmoduleMode {
			continue
		}
		added, err := readBlob(ctx, d.clone, id)
		if err != nil {
			return err
		}
		if holdsLinesOf(edits, added.text) {
			return entangled(file.Path)
		}
	}
	return nil
}

func holdsLinesOf(edits []edit, text string) bool {
	return slices.ContainsFunc(edits, func(e edit) bool { return holdsAny(text, e.lines) })
}

// undoEdits returns the blob that has a version's work and none of the edits, which are given oldest first.
func (d *Dir) undoEdits(ctx context.Context, path, id string, edits []edit) (string, error) {
	version, err := readBlob(ctx, d.clone, id)
	if err != nil {
		return "", err
	}
	for count := len(edits); count > 0; count-- {
		own, clean, err := d.undoEach(ctx, version, edits[:count])
		if err != nil {
			return "", err
		}
		// Lines mean nothing in a binary file.
		binary := own.id != id && own.id != edits[0].before.id && strings.Contains(version.text, "\x00")
		if clean && !binary && !holdsLinesOf(edits, own.text) {
			return own.id, nil
		}
		// The version may be older than set-up's last run.
		if edits[count-1].showsIn(version.text) {
			break
		}
	}
	return "", entangled(path)
}

func (d *Dir) undoEach(ctx context.Context, version blob, edits []edit) (own blob, clean bool, err error) {
	repo := d.repo.WithoutFiles()
	for _, e := range slices.Backward(edits) {
		undo, err := hunksBetween(ctx, repo, e.after, e.before)
		if err != nil {
			return blob{}, false, err
		}
		work, err := hunksBetween(ctx, repo, e.after, version)
		if err != nil {
			return blob{}, false, err
		}
		if version.text, clean = unmerge(e, undo, work); !clean {
			return blob{}, false, nil
		}
		id, err := d.clone.WriteBlob(ctx, []byte(version.text))
		if err != nil {
			return blob{}, false, err
		}
		version.id = id
	}
	return version, true, nil
}
