package land

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"acop/internal/text"
	"acop/internal/work/code"
)

// commit is one of a worker's commits. author is a name and an address, and date is in git's raw form.
type commit struct {
	id, author, date, message string
	parents                   []string
}

func (c commit) items() []string { return code.ItemsNamed(strings.Split(c.message, "\n")) }

// log returns the commits of head that floor lacks, newest first. Either may be "".
func (p *pass) log(ctx context.Context, head, floor string) ([]commit, error) {
	span := strings.TrimPrefix(floor+".."+head, "..")
	commits, known := p.ranges[span]
	if known || head == "" || head == floor {
		return commits, nil
	}
	out, err := p.repo.Git(ctx, "rev-list", "--topo-order", "--encoding=UTF-8", "--date=raw", "--format=%P%n%an <%ae>%n%ad%n%B%x00", span, "--")
	for entry := range strings.SplitSeq(out, "\x00") {
		if f := strings.SplitN(strings.TrimLeft(entry, "\n"), "\n", 5); len(f) == 5 {
			commits = append(commits, commit{strings.TrimPrefix(f[0], "commit "), f[2], cmp.Or(f[3], "0 +0000"), f[4], strings.Fields(f[1])})
		}
	}
	if err == nil {
		p.ranges[span] = commits
	}
	return commits, err
}

func trailer(id string) string { return code.Trailer + ": " + text.Quote(id) }

// message makes the unit's items the only ones that a text names, since the gate reads every such line.
func (u *unit) message(body string, trailers ...string) string {
	lines := slices.DeleteFunc(strings.Split(body, "\n"), func(line string) bool { return len(code.ItemsNamed([]string{line})) > 0 })
	for _, id := range u.ids() {
		trailers = append(trailers, trailer(id))
	}
	body = cmp.Or(strings.TrimSpace(strings.Join(lines, "\n")), "Land "+text.Line(u.id))
	return body + "\n\n" + strings.Join(trailers, "\n") + "\n"
}

// squashed is one commit for all of the unit's. The first author stays the author, and the others are named.
func (u *unit) squashed() commit {
	var whole commit
	var others []string
	parts := []string{text.Line(u.title)}
	for _, c := range slices.Backward(u.commits) {
		if len(c.parents) > 1 {
			continue
		}
		whole.author, whole.date = cmp.Or(whole.author, c.author), c.date
		if credit := "Co-authored-by: " + c.author; c.author != whole.author && !slices.Contains(others, credit) {
			others = append(others, credit)
		}
		if said := strings.TrimSpace(c.message); strings.HasPrefix(said+"\n", parts[0]+"\n") && len(parts) == 1 {
			parts[0] = said
		} else {
			parts = append(parts, said)
		}
	}
	whole.message = u.message(strings.Join(parts, "\n\n"), others...)
	return whole
}

// write stores a commit. It is put together here, since the environment would override an author given to git commit-tree.
func (p *pass) write(ctx context.Context, c commit, tree string, parents ...string) (string, error) {
	if p.committer == "" {
		var err error
		if p.committer, err = p.repo.Committer(ctx, p.board.Now()); err != nil {
			return "", err
		}
	}
	author := p.committer
	if c.author != "" {
		author = c.author + " " + c.date
	}
	object := fmt.Sprintf("tree %s\nparent %s\nauthor %s\ncommitter %s\n\n%s", tree, strings.Join(parents, "\nparent "), author, p.committer, c.message)
	id, err := p.repo.Pipe(ctx, strings.NewReader(object), "hash-object", "-w", "-t", "commit", "--stdin")
	return strings.TrimSpace(string(id)), err
}
