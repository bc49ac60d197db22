package git

import (
	"context"
	"strings"
)

// AddsLinesBeyond reports whether any of the commits adds a line to a file that the change from base to head does not
// add there. A merge adds the lines that none of its parents has. base may be "".
func (r *Repo) AddsLinesBeyond(ctx context.Context, commits []string, base, head string) (bool, error) {
	base, err := r.orEmptyTree(ctx, base)
	if err != nil {
		return false, err
	}
	shown, err := r.addedLines(ctx, "", "--end-of-options", base, head, "--")
	if err != nil {
		return false, err
	}
	added, err := r.addedLines(ctx, strings.Join(commits, "\n")+"\n", "--stdin", "--root", "-c", "--no-commit-id")
	if err != nil {
		return false, err
	}
	for line := range added {
		if !shown[line] {
			return true, nil
		}
	}
	return false, nil
}

// fileLine is a line of a file. The file is named as a patch's header has it.
type fileLine struct{ file, text string }

// addedLines reads the patches of git diff-tree. Binary files count as text.
func (r *Repo) addedLines(ctx context.Context, stdin string, selection ...string) (map[fileLine]bool, error) {
	args := []string{"diff-tree", "-r", "-p", "-U0", "--text", "--no-renames", "--ignore-submodules=none"}
	patch, err := r.pipe(ctx, strings.NewReader(stdin), append(args, selection...)...)
	if err != nil {
		return nil, err
	}
	added := map[fileLine]bool{}
	var file string
	var mark string // What starts an added line in this hunk: one plus for each parent. It is "" in a header.
	for line := range strings.Lines(string(patch)) {
		line = strings.TrimSuffix(line, "\n")
		switch {
		case strings.HasPrefix(line, "diff "):
			mark = ""
		case strings.HasPrefix(line, "@@"):
			ats, _, _ := strings.Cut(line, " ")
			mark = strings.Repeat("+", len(ats)-1)
		case mark == "" && strings.HasPrefix(line, "+++ "):
			file = strings.TrimSuffix(line, "\t")
		case strings.HasPrefix(line, "Binary files "):
			added[fileLine{text: line}] = true // A merge's patch may withhold them, so nothing can match.
		case mark != "" && strings.HasPrefix(line, mark):
			added[fileLine{file, line[len(mark):]}] = true
		}
	}
	return added, nil
}
