package gate

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"acop/lease"
)

// contents replays edits on one file. It works on object IDs alone until the
// base has changed the file too, and only then needs its text.
type contents struct {
	*span
	known   map[string][]byte
	fetched map[string]bool
	failure error
}

// explain returns "" if the edits turn the file's start into head, and otherwise how it differs.
func (c *contents) explain(ctx context.Context, path string, file *lineage, head lease.FileVersion) string {
	mode, id := file.start.Split()
	pending := chained(file.edits)
	for len(pending) > 0 {
		// Independent edits commute, but one may give the text that another needs.
		at := slices.IndexFunc(pending, func(e edit) bool {
			next, ok := c.apply(ctx, path, id, e, head)
			if ok {
				oldMode, _ := e.old.Split()
				if newMode, _ := e.new.Split(); newMode != oldMode {
					mode = newMode
				}
				id = next
			}
			return ok
		})
		if at < 0 {
			return "the base has changed it too, and this is not a clean merge of the two"
		}
		pending = slices.Delete(pending, at, at+1)
	}
	switch headMode, headID := head.Split(); {
	case headID == id && headMode == mode:
		return ""
	case headID == id:
		return "its mode differs"
	case head == file.start:
		return "the range lacks that change"
	}
	return "its content differs"
}

// chained joins edits that continue each other, so that the versions between them are not needed.
func chained(edits []edit) []edit {
	var joined []edit
	for _, e := range edits {
		if at := slices.IndexFunc(joined, func(earlier edit) bool { return earlier.new == e.old }); at >= 0 {
			joined[at].new, joined[at].tip = e.new, e.change
		} else {
			joined = append(joined, e)
		}
	}
	return joined
}

// apply returns the ID of the file after the edit.
func (c *contents) apply(ctx context.Context, path, current string, e edit, head lease.FileVersion) (string, bool) {
	_, was := e.old.Split()
	_, is := e.new.Split()
	switch {
	case current == was || current == is:
		return is, true
	case was == is:
		return current, current != ""
	case current == "" || was == "" || is == "":
		return "", false
	}
	ours, haveOurs := c.text(ctx, current, "")
	original, haveOriginal := c.text(ctx, was, e.change.Base)
	if !haveOurs || !haveOriginal {
		return "", false
	}
	accepted, ok := c.text(ctx, is, "")
	if !ok {
		accepted, ok = c.rebuild(ctx, path, is, original, ours, head)
	}
	if !ok {
		accepted, ok = c.text(ctx, is, cmp.Or(e.tip, e.change).Commit)
	}
	if !ok {
		return "", false
	}
	merged, clean := c.repo.Merge(ctx, original, ours, accepted)
	if !clean {
		return "", false
	}
	return c.remember(ctx, merged), true
}

// rebuild recovers the accepted text when its commit is gone: taking the base's
// changes back out of a later version must give the very object that was accepted.
func (c *contents) rebuild(ctx context.Context, path, wanted string, original, ours []byte, head lease.FileVersion) ([]byte, bool) {
	_, headID := head.Split()
	candidates := []string{headID}
	for _, commit := range c.commits {
		candidates = append(candidates, commit.ID+":"+path)
	}
	var last []byte
	for _, candidate := range candidates {
		later, ok := c.repo.Blob(ctx, candidate)
		if !ok || bytes.Equal(later, last) {
			continue
		}
		last = later
		if text, clean := c.repo.Merge(ctx, ours, later, original); clean && c.remember(ctx, text) == wanted {
			return text, true
		}
	}
	return nil, false
}

// text returns a file's content, and fetches the commit that has it if need be.
func (c *contents) text(ctx context.Context, id, commit string) ([]byte, bool) {
	if data, ok := c.known[id]; ok {
		return data, true
	}
	data, ok := c.repo.Blob(ctx, id)
	if ok || commit == "" || c.fetched[commit] {
		return data, ok
	}
	c.fetched[commit] = true
	// The commit may be gone for good; the file is then reported as different.
	_ = c.repo.Fetch(ctx, 1, commit)
	return c.repo.Blob(ctx, id)
}

func (c *contents) remember(ctx context.Context, data []byte) string {
	id, err := c.repo.BlobID(ctx, data)
	c.known[id] = data
	if c.failure == nil {
		c.failure = err
	}
	return id
}
