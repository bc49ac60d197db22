package transcript

import (
	"os"
	"path/filepath"
	"slices"
	"time"
)

// The bounds on all the transcripts of a clone.
const (
	keptFor   = 14 * 24 * time.Hour
	mostBytes = 512 << 20
	// pruneEvery keeps the cost of a run from growing with the number of transcripts.
	pruneEvery = time.Minute
	prunedFile = ".pruned"
)

// kept is the transcript of one round.
type kept struct {
	dir     string
	size    int64
	written time.Time
}

// prune drops the transcripts that are too old, and the oldest of those that exceed a total size.
func (s *Store) prune(now time.Time, room int64) error {
	mark := filepath.Join(s.dir, prunedFile)
	if info, err := os.Stat(mark); err == nil && now.Sub(info.ModTime()).Abs() < pruneEvery {
		return nil
	}
	all, err := s.list()
	if len(all) == 0 || err != nil {
		return err
	}
	slices.SortFunc(all, func(a, b kept) int { return b.written.Compare(a.written) })
	for _, round := range all {
		room -= round.size
		if room >= 0 && now.Sub(round.written) < keptFor {
			continue
		}
		running, err := isRunning(round.dir)
		if err == nil && !running {
			err = os.RemoveAll(round.dir)
		}
		if err != nil {
			return err
		}
	}
	return os.WriteFile(mark, nil, 0o600)
}

func (s *Store) list() ([]kept, error) {
	entries, err := os.ReadDir(s.dir)
	if err != nil {
		return nil, unlessGone(err)
	}
	var all []kept
	for _, entry := range entries {
		if !entry.IsDir() {
			continue
		}
		round := kept{dir: filepath.Join(s.dir, entry.Name())}
		segments, err := segmentsIn(round.dir)
		if err != nil {
			return nil, err
		}
		newest := round.dir
		for _, segment := range segments {
			round.size += segment.size
			newest = segment.path
		}
		info, err := os.Stat(newest)
		if err == nil {
			round.written = info.ModTime()
			all = append(all, round)
		} else if unlessGone(err) != nil {
			return nil, err
		}
	}
	return all, nil
}
