package code

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"acop/lease"
)

// Rebuild makes the two trees of a change whose commit is gone, by laying its stored list over a tree like its base.
// The list has object IDs only. Content that this clone lacks is recovered, where possible, by carrying later copies
// of the change (each a base and a commit) back to the first tree. Only the very content that was listed has its ID.
func (m *Merger) Rebuild(ctx context.Context, files []lease.FileChange, like string, copies [][2]string) (before, after string, err error) {
	olds, news := map[string]lease.FileVersion{}, map[string]lease.FileVersion{}
	var wanted strings.Builder
	for path, versions := range sides(files) {
		olds[path], news[path] = versions[0], versions[1]
		if mode, id := versions[1].Split(); id != "" && mode != "160000" {
			wanted.WriteString(id + "\n")
		}
	}
	if before, err = m.Overlay(ctx, like, olds); err != nil {
		return "", "", err
	}
	for _, later := range copies {
		found, err := m.repo.Pipe(ctx, strings.NewReader(wanted.String()), "cat-file", "--batch-check")
		if err != nil || !strings.Contains(string(found), " missing\n") {
			break
		}
		// This is run for the objects that it writes. What stays missing fails the merge that needs it.
		_, _ = m.Apply(ctx, later[0], later[1], before)
	}
	after, err = m.Overlay(ctx, before, news)
	return before, after, err
}

// Steps returns the parts of a range, given newest first, that may each be one change:
// the whole, each commit, and each run of commits that name the same items.
func Steps(fork, head string, commits []Commit) [][2]string {
	steps, start := [][2]string{{fork, head}}, ""
	for i, commit := range slices.Backward(commits) {
		if len(commit.Parents) == 0 {
			continue
		}
		if i+1 < len(commits) && len(commit.Items) > 0 && !slices.Equal(commit.Items, commits[i+1].Items) {
			start = ""
		}
		start = cmp.Or(start, commit.Parents[0])
		steps = append(steps, [2]string{commit.Parents[0], commit.ID}, [2]string{start, commit.ID})
	}
	return slices.Compact(steps)
}

// Ancestry returns a test of whether one commit is in the history of another. It knows the history of the tips, above the floor.
func (r Repo) Ancestry(ctx context.Context, floor string, tips ...string) (func(ancestor, commit string) bool, error) {
	out, err := r.Pipe(ctx, strings.NewReader(strings.Join(append(tips, "^"+floor, ""), "\n")), "rev-list", "--parents", "--stdin")
	parents, below := map[string][]string{}, map[string]map[string]bool{}
	for line := range strings.Lines(string(out)) {
		ids := strings.Fields(line)
		parents[ids[0]] = ids[1:]
	}
	return func(ancestor, commit string) bool {
		if below[commit] == nil {
			seen := map[string]bool{}
			for next := []string{commit}; len(next) > 0; next = next[1:] {
				if !seen[next[0]] {
					seen[next[0]], next = true, append(next, parents[next[0]]...)
				}
			}
			below[commit] = seen
		}
		return ancestor == commit || (parents[ancestor] != nil && below[commit][ancestor])
	}, err
}
