package git

import (
	"context"
	"strconv"
	"strings"
)

// Recent returns the IDs of the newest commits in the history of head, or of any ref if head is empty.
func (r *Repo) Recent(ctx context.Context, head string, limit int) ([]string, error) {
	if head == "" {
		return r.commitIDs(ctx, "--max-count="+strconv.Itoa(limit), "--all")
	}
	return r.commitIDs(ctx, "--max-count="+strconv.Itoa(limit), "--end-of-options", head, "--")
}

// EditsOf returns the commits on head's first-parent line that changed a path, newest first.
func (r *Repo) EditsOf(ctx context.Context, head, path string) ([]string, error) {
	return r.commitIDs(ctx, "--first-parent", "--end-of-options", head, "--", ":(top,literal)"+path)
}

func (r *Repo) commitIDs(ctx context.Context, args ...string) ([]string, error) {
	out, err := r.run(ctx, append([]string{"rev-list"}, args...)...)
	if err != nil {
		return nil, err
	}
	return strings.Fields(out), nil
}

// AllMergeBases returns each newest commit that two commits share. Merges that crossed leave several.
func (r *Repo) AllMergeBases(ctx context.Context, one, other string) ([]string, error) {
	out, err := r.ask(ctx, "merge-base", "--all", "--end-of-options", one, other)
	return strings.Fields(out), err
}

// Graph is a part of the history, which answers many questions with no further process. It is for one goroutine.
type Graph struct {
	parents map[string][]string
	// reach holds the history of each commit that was asked about.
	reach map[string]map[string]bool
}

// Graph reads the history of the tips, above the floor.
func (r *Repo) Graph(ctx context.Context, floor string, tips ...string) (*Graph, error) {
	out, err := r.pipe(ctx, onePerLine(append([]string{"^" + floor}, tips...)), "rev-list", "--parents", "--stdin")
	if err != nil {
		return nil, err
	}
	graph := &Graph{parents: map[string][]string{}, reach: map[string]map[string]bool{}}
	for line := range strings.Lines(string(out)) {
		ids := strings.Fields(line)
		graph.parents[ids[0]] = ids[1:]
	}
	return graph, nil
}

// IsAncestor reports whether the first commit is the second, or is in its history and above the floor.
func (g *Graph) IsAncestor(ancestor, commit string) bool {
	if ancestor == commit {
		return true
	}
	if _, known := g.parents[ancestor]; !known {
		return false
	}
	if g.reach[commit] == nil {
		seen := map[string]bool{}
		for next := []string{commit}; len(next) > 0; next = next[1:] {
			if !seen[next[0]] {
				seen[next[0]] = true
				next = append(next, g.parents[next[0]]...)
			}
		}
		g.reach[commit] = seen
	}
	return g.reach[commit][ancestor]
}
