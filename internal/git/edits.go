package git

import (
	"bytes"
	"context"
	"fmt"
	"hash/fnv"
	"slices"
	"strconv"
	"strings"
)

// Since returns the commits of tip, with their files, from the newest one that all of the marks have in their history.
// Children come first. Marks that this clone lacks are passed over.
func (r *Repo) Since(ctx context.Context, tip string, marks []string) ([]PathCommit, error) {
	const marksAtOnce = 500 // Every system's command line holds so many.
	marks, err := r.Present(ctx, marks)
	if err != nil {
		return nil, err
	}
	for len(marks) > 1 {
		n := min(len(marks), marksAtOnce)
		args := append([]string{"merge-base", "--octopus", "--end-of-options"}, marks[:n]...)
		shared, err := r.ask(ctx, args...)
		if err != nil {
			return nil, err
		}
		if marks = append(slices.Clone(marks[n:]), shared); shared == "" {
			marks = nil
		}
	}
	selection := []string{"--diff-merges=first-parent", fmt.Sprint("--max-count=", mostWithoutBase), tip}
	if len(marks) == 1 {
		selection = []string{"--diff-merges=first-parent", tip, "--not", marks[0] + "^@"}
	}
	commits, _, err := r.logFiles(ctx, append(selection, "--")...)
	return commits, err
}

// LineSums adds up a hash of each line of each blob, with one process. Two edits that add and remove the same lines
// change the sum by the same amount, whatever else their files hold. A blob that this clone lacks has no entry.
func (r *Repo) LineSums(ctx context.Context, blobs []string) (map[string]uint64, error) {
	sums := map[string]uint64{}
	if len(blobs) == 0 {
		return sums, nil
	}
	out, err := r.pipe(ctx, onePerLine(blobs), "cat-file", "--batch")
	if err != nil {
		return nil, err
	}
	for len(out) > 0 {
		var header []byte
		header, out, _ = bytes.Cut(out, []byte("\n"))
		fields := strings.Fields(string(header))
		if len(fields) != 3 {
			continue
		}
		size, err := strconv.Atoi(fields[2])
		if err != nil || size >= len(out) {
			return nil, fmt.Errorf("git cat-file printed %q", header)
		}
		var sum uint64
		for line := range bytes.Lines(out[:size]) {
			hash := fnv.New64a()
			hash.Write(bytes.TrimRight(line, "\r\n"))
			sum += hash.Sum64()
		}
		sums[fields[0]], out = sum, out[size+1:]
	}
	return sums, nil
}
