package deliver

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2/maybe"

	"acop/internal/text"
)

const (
	// insertionsFile counts, by path, this clone's conflicts in which both sides only added lines.
	insertionsFile = "insertion-conflicts.json"
	// suggestUnionAt is the count at which a file is said to keep conflicting.
	suggestUnionAt = 3
	// mostFilesCompared bounds the work that one conflict spends on a hint.
	mostFilesCompared = 20
)

// suggestUnion says once that git could join the lines of a file that keeps conflicting. Whether both sides belong
// there, and in which order, is for people to say.
func (p *pass) suggestUnion(ctx context.Context, s *step) error {
	var paths []string
	for _, path := range s.conflicts[:min(len(s.conflicts), mostFilesCompared)] {
		inserted, err := p.onlyInserts(ctx, s, path)
		if err != nil {
			return err
		}
		if inserted && s.settings.Fleet.Regenerators([]string{path}) == nil {
			paths = append(paths, path)
		}
	}
	if len(paths) == 0 {
		return nil
	}
	file := filepath.Join(p.board.Store().Dir(), insertionsFile)
	data, err := os.ReadFile(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	var counts map[string]int
	if json.Unmarshal(data, &counts) != nil || counts == nil {
		counts = map[string]int{} // Counting again costs one more hint at most.
	}
	for _, path := range paths {
		counts[path]++
		if counts[path] == suggestUnionAt {
			p.result.note(fmt.Sprintf("%s keeps conflicting where both sides only add lines; "+
				"if their order does not matter, give it merge=union in .gitattributes", text.Line(path)))
		}
	}
	if data, err = json.Marshal(counts); err != nil {
		return err
	}
	return maybe.WriteFile(file, data, 0o600)
}

// onlyInserts reports whether both the branch and the unit have kept every line of a text file.
func (p *pass) onlyInserts(ctx context.Context, s *step, path string) (bool, error) {
	if s.unit.change.Base == "" || path == "." {
		return false, nil
	}
	var versions [][]byte
	for _, commit := range []string{s.unit.change.Base, s.unit.change.Commit, s.head} {
		data, found, err := p.repo.ReadFile(ctx, commit, path)
		isBase := len(versions) == 0
		if err != nil || (!found && !isBase) || slices.Contains(data, 0) {
			return false, err
		}
		versions = append(versions, data)
	}
	return keepsLines(versions[0], versions[1]) && keepsLines(versions[0], versions[2]), nil
}

// keepsLines reports whether all the lines of before are in after, in their order.
func keepsLines(before, after []byte) bool {
	wanted := slices.Collect(bytes.Lines(before))
	for line := range bytes.Lines(after) {
		if len(wanted) > 0 && bytes.Equal(line, wanted[0]) {
			wanted = wanted[1:]
		}
	}
	return len(wanted) == 0
}
