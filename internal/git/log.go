package git

import (
	"context"
	"io"
	"slices"
	"strings"
)

// Commit is one commit of a history.
type Commit struct {
	ID, Tree string
	Parents  []string
	// Author is "name <address>".
	Author string
	// Date is the author's, in git's raw form.
	Date    string
	Message string
}

// Log returns the commits of head that none of the others has, newest first. An empty other is ignored.
func (r *Repo) Log(ctx context.Context, head string, not ...string) ([]Commit, error) {
	revisions, selection := []string{head}, []string{"--end-of-options", head}
	for _, other := range not {
		if other != "" {
			revisions = append(revisions, other)
			selection = append(selection, "^"+other)
		}
	}
	if r.Shallow {
		// The answer grows as the clone is deepened.
		return r.listCommits(ctx, nil, selection...)
	}
	out, err := r.pipeOnce(ctx, revisions, commitListing(selection)...)
	return parseCommits(out), err
}

func (r *Repo) listCommits(ctx context.Context, stdin io.Reader, selection ...string) ([]Commit, error) {
	out, err := r.pipe(ctx, stdin, commitListing(selection)...)
	if err != nil {
		return nil, err
	}
	return parseCommits(string(out)), nil
}

const commitFormat, commitFields = "%x00%H%x00%T%x00%P%x00%an <%ae>%x00%ad%x00%B%x00", 7

func commitListing(selection []string) []string {
	args := []string{"rev-list", "--topo-order", "--date=raw", "--encoding=UTF-8", "--format=" + commitFormat}
	return slices.Concat(args, selection, []string{"--"})
}

func parseCommits(out string) []Commit {
	var commits []Commit
	// The first field of each commit is the heading that rev-list adds.
	for fields := strings.Split(out, "\x00"); len(fields) > commitFields; fields = fields[commitFields:] {
		commits = append(commits, Commit{
			ID: fields[1], Tree: fields[2], Parents: strings.Fields(fields[3]),
			Author: fields[4], Date: fields[5], Message: fields[6],
		})
	}
	return commits
}
