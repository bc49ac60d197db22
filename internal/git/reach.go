package git

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// NotReached lists the commits in the history of heads that are in the history of none of known.
// Those of known that this clone lacks are passed over.
func (r *Repo) NotReached(ctx context.Context, heads, known []string) ([]string, error) {
	if len(heads) == 0 {
		return nil, nil
	}
	input := onePerLine(slices.Concat(heads, prefixed("^", known)))
	out, err := r.pipe(ctx, input, "rev-list", "--ignore-missing", "--missing=allow-any", "--stdin")
	return strings.Fields(string(out)), err
}

// PackContents is the objects of a stored pack.
type PackContents struct {
	// Sent came in the pack. Borrowed are this clone's own, of which the pack held only changed copies.
	Sent, Borrowed []string
}

// ReceivePack is [Repo.StorePack] for a pack from outside: it is strict, and says what the pack held.
func (r *Repo) ReceivePack(ctx context.Context, pack []byte) (*PackContents, error) {
	out, err := r.pipe(ctx, bytes.NewReader(pack), "index-pack", "--stdin", "--fix-thin", "--strict")
	if err != nil {
		return nil, err
	}
	// git repeats whatever follows the pack on its input, after the line with the pack's name.
	line, trailing, _ := strings.Cut(string(out), "\n")
	_, name, _ := strings.Cut(line, "\t")
	index, err := os.ReadFile(filepath.Join(r.objectsDir, "pack", "pack-"+name+".idx"))
	if err != nil {
		return nil, err
	}
	out, err = r.pipe(ctx, bytes.NewReader(index), "show-index")
	if err != nil {
		return nil, err
	}
	// Borrowed objects are appended, where the checksum was.
	end := len(pack) - len(trailing) - len(name)/2
	contents := &PackContents{}
	for entry := range strings.Lines(string(out)) {
		fields := strings.Fields(entry)
		offset, err := strconv.Atoi(fields[0])
		if err != nil {
			return nil, err
		}
		if offset < end {
			contents.Sent = append(contents.Sent, fields[1])
		} else {
			contents.Borrowed = append(contents.Borrowed, fields[1])
		}
	}
	return contents, nil
}
