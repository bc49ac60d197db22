package git

import (
	"bufio"
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/objfile"

	"acop/lease"
)

// memoBytes bounds what a repository remembers.
const memoBytes = 1 << 20

// memo holds git's answers about objects that are named by their IDs. Those cannot change. It holds no failure.
type memo struct {
	mu      sync.Mutex
	answers map[string]string
	size    int
}

func (m *memo) get(question string) (string, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	answer, known := m.answers[question]
	return answer, known
}

func (m *memo) put(question, answer string) {
	size := len(question) + len(answer)
	if size > memoBytes/4 {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.answers == nil || m.size+size > memoBytes {
		m.answers = map[string]string{}
		m.size = 0
	}
	m.answers[question] = answer
	m.size += size
}

// pipeOnce runs a command whose output depends only on some revisions. If all are IDs, it runs only the first time.
func (r *Repo) pipeOnce(ctx context.Context, revisions []string, args ...string) (string, error) {
	fixed := r.memo != nil && ctx.Err() == nil
	for _, revision := range revisions {
		fixed = fixed && lease.IsObjectID(revision)
	}
	question := strings.Join(args, "\x00")
	if fixed {
		if answer, known := r.memo.get(question); known {
			return answer, nil
		}
	}
	out, err := r.pipe(ctx, nil, args...)
	if err != nil {
		return "", err
	}
	if fixed {
		r.memo.put(question, string(out))
	}
	return string(out), nil
}

// isLooseCommit finds a recent commit without a process. When it reports false, only git can tell.
func (r *Repo) isLooseCommit(id string) bool {
	if r.objectsDir == "" || !lease.IsObjectID(id) {
		return false
	}
	file, err := os.Open(filepath.Join(r.objectsDir, id[:2], id[2:]))
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	object, err := objfile.NewReader(bufio.NewReader(file))
	if err != nil {
		return false
	}
	defer func() { _ = object.Close() }()
	kind, _, err := object.Header()
	return err == nil && kind == plumbing.CommitObject
}
