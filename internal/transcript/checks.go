package transcript

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"acop/internal/git"
	"acop/internal/text"
	"acop/lease"
)

const (
	// LongestOutput is how much of the end of one check's output is kept.
	LongestOutput   = 1 << 20
	mostOutputBytes = 128 << 20
)

// Output is what a check printed, masked and without escapes.
type Output struct {
	Text string `json:"text"`
	// Cut says that the start is missing.
	Cut bool `json:"cut,omitempty"`
}

// outputsOf returns the store beside the transcripts, in which each run of a check has a directory of one segment.
func outputsOf(ctx context.Context, repo *git.Repo) (*Store, error) {
	transcripts, err := Of(ctx, repo)
	if err != nil {
		return nil, err
	}
	return &Store{filepath.Join(filepath.Dir(transcripts.dir), "acop-checks")}, nil
}

// fileOf names a run by what the board records of it, so that the record leads to the file.
func (s *Store) fileOf(check *lease.Check) string {
	run := fmt.Sprintf("%s %q %d %d", check.Commit, check.Command, check.DurationMillis, check.ExitStatus)
	return segmentAt(filepath.Join(s.dir, text.Digest(run, 20)), 0).path
}

// KeepOutput stores the output of a check, and drops outputs that are too old or too many.
func KeepOutput(ctx context.Context, repo *git.Repo, check *lease.Check, output Output) error {
	store, err := outputsOf(ctx, repo)
	if err != nil {
		return err
	}
	if err := store.prune(time.Now(), mostOutputBytes); err != nil {
		return err
	}
	line, err := json.Marshal(output)
	if err != nil {
		return err
	}
	path := store.fileOf(check)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, append(line, '\n'), 0o600)
}

// OutputOf returns the kept output of a check, or nil if this clone has none.
func OutputOf(ctx context.Context, repo *git.Repo, check *lease.Check) (*Output, error) {
	store, err := outputsOf(ctx, repo)
	if err != nil {
		return nil, err
	}
	line, err := os.ReadFile(store.fileOf(check))
	if err != nil {
		return nil, unlessGone(err)
	}
	var output Output
	if err := json.Unmarshal(line, &output); err != nil {
		return nil, fmt.Errorf("reading the kept output of a check: %w", err)
	}
	return &output, nil
}
