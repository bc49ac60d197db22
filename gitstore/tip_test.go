package gitstore

import (
	"os/exec"
	"strings"
	"testing"
	"time"

	"acop/fixtures"
)

func TestOnlyALongFirstFetchOfManyCommitsIsReported(t *testing.T) {
	clone := fixtures.Clone(t, fixtures.Remote(t))
	load := exec.CommandContext(t.Context(), "git", "-C", clone, "fast-import", "--quiet")
	load.Stdin = strings.NewReader(
		strings.Repeat("commit refs/heads/old\ncommitter a <a@acop.invalid> 1 +0000\ndata 0\n", manyCommits+1),
	)
	if out, err := load.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	s := openIn(t, clone)
	for _, c := range []struct {
		tip        string
		took, want time.Duration
	}{{"old", longFetch, longFetch}, {"old", time.Second, 0}, {"old~900", time.Minute, 0}} {
		s.noteFirstFetch(t.Context(), Hash(fixtures.Git(t, clone, "rev-parse", c.tip)), c.took)
		if got, again := s.LongFirstFetch(), s.LongFirstFetch(); got != c.want || again != 0 {
			t.Errorf("%s in %s: reported %s and then %s, want %s once", c.tip, c.took, got, again, c.want)
		}
	}
}
