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
	selection := []string{"--end-of-options", head}
	for _, other := range not {
		if other != "" {
			selection = append(selection, "^"+other)
		}
	}
	return r.listCommits(ctx, nil, selection...)
}

func (r *Repo) listCommits(ctx context.Context, stdin io.Reader, selection ...string) ([]Commit, error) {
	const format, fieldCount = "%x00%H%x00%T%x00%P%x00%an <%ae>%x00%ad%x00%B%x00", 7
	args := []string{"rev-list", "--topo-order", "--date=raw", "--encoding=UTF-8", "--format=" + format}
	out, err := r.pipe(ctx, stdin, slices.Concat(args, selection, []string{"--"})...)
	if err != nil {
		return nil, err
	}
	var commits []Commit
	// The first field of each commit is the heading that rev-list adds.
	for fields := strings.Split(string(out), "\x00"); len(fields) > fieldCount; fields = fields[fieldCount:] {
		commits = append(commits, Commit{
			ID: fields[1], Tree: fields[2], Parents: strings.Fields(fields[3]),
			Author: fields[4], Date: fields[5], Message: fields[6],
		})
	}
	return commits, nil
}
