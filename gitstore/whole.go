package gitstore

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// wholeFile names a tip whose history was all here, and then the shallow commits of that time.
// It spares a shallow clone the walk to the first commit each time it needs history.
const wholeFile = "whole-history"

// knownWhole reports whether tip continues a history that was whole, and that nothing can have cut since.
func (s *Store) knownWhole(ctx context.Context, tip Hash) bool {
	data, _ := os.ReadFile(filepath.Join(s.Dir(), wholeFile))
	noted := strings.Fields(string(data))
	if len(noted) == 0 || len(noted[0]) != len(tip) || !slices.Equal(noted[1:], s.shallowCommits()) {
		return false
	}
	since, descends, err := s.Between(ctx, Hash(noted[0]), tip)
	if err != nil || !descends || (len(since) > 0 && slices.Contains(noted[1:], string(since[len(since)-1]))) {
		return false
	}
	if len(since) > 0 {
		s.noteWhole(tip, noted[1:])
	}
	return true
}

// A note that is lost or torn matches nothing, and costs one walk.
func (s *Store) noteWhole(tip Hash, shallow []string) {
	_ = os.WriteFile(filepath.Join(s.Dir(), wholeFile), []byte(string(tip)+"\n"+strings.Join(shallow, "\n")), 0o666)
}
