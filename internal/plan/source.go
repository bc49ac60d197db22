package plan

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"acop/internal/lazy"
	"acop/internal/text"
	"acop/lease"
)

// Piped is the name of a plan that has no file.
const Piped = "-"

// headBytes is how far into a YAML plan its title is looked for.
const headBytes = 16 << 10

// Source is the plan that some drafts were read from.
type Source struct {
	// Name is the file's path from the root of its repository, or [Piped].
	Name    string `json:"name"`
	Format  Format `json:"format,omitempty"`
	Heading string `json:"heading,omitempty"`
	// Prefix starts the ID of every draft, and is no part of a task's number.
	Prefix string `json:"prefix,omitempty"`
	// Tracker marks an export. It may be partial, and its numbers are never used again.
	Tracker bool `json:"tracker,omitempty"`
	// Deleted lists the IDs that an export marks as deleted.
	Deleted []string `json:"deleted,omitempty"`
	// Exists says of other plans whether their files are still there, which tells a move from a copy.
	Exists map[string]bool `json:"exists,omitempty"`
	// Shares has, for each of those files that could be read, the titles that this plan has too.
	Shares map[string][]string `json:"shares,omitempty"`
	// Unofficial marks the copy of an agent that acop started. It may not hold work, free it or call it done.
	Unofficial bool `json:"unofficial,omitempty"`
	// Planned marks what acop plan wrote, and Revises names the plan that it was made from.
	Planned bool   `json:"planned,omitempty"`
	Revises string `json:"revises,omitempty"`
	// First refuses the import if the board has items of this plan already.
	First bool `json:"first,omitempty"`

	// root is the folder that Name starts from.
	root string
}

var (
	topHeading = lazy.Regexp(`(?m)^(?:# +(\S.*)|` + "```" + `|\s*[-*+] +\[.\])`)
	planTitle  = lazy.Regexp(`(?m)^(?:name|title|goal|project): +([^\s|>].*)\n(?s:.*)^(?:items|tasks):`)
	trackerKey = lazy.Regexp(`^[A-Z][A-Z0-9_]+-\d+$`)
	bareNumber = lazy.Regexp(`^[A-Za-z]{0,2}-?\d[\d.]*$`)
	tickedBox  = lazy.Regexp(`\[.\]`)
)

// sourceOf returns nil for ACOP documents, which are items and no plan.
func sourceOf(format Format, in *input, file *File) *Source {
	if format == Documents {
		return nil
	}
	s := &Source{Name: Piped, Format: format, Heading: file.Heading, Prefix: file.Prefix, Deleted: file.Deleted}
	if in.path != "" {
		s.PlaceAt(in.path)
	}
	if format == markdownFormat {
		if match := topHeading().FindSubmatch(in.data); match != nil {
			s.Heading = string(match[1])
		}
	}
	if format == Plan {
		if match := planTitle().FindSubmatch(in.data[:min(len(in.data), headBytes)]); match != nil {
			s.Heading = strings.Trim(string(match[1]), `"'`)
		}
		s.readPlanned(in.data, file.Drafts)
	}
	s.Heading = text.Shorten(singleSpaced(s.Heading), titleRoom)
	switch format {
	case Beads:
		s.Tracker = true
	case "github":
		s.Tracker = !slices.ContainsFunc(file.Drafts, func(d lease.Draft) bool { return s.keyOf(&d.WorkItem) == "" })
	case "csv":
		s.Tracker = !slices.ContainsFunc(file.Drafts, func(d lease.Draft) bool {
			return !trackerKey().MatchString(d.WorkItem.ID)
		})
	}
	return s
}

// Partial reports whether a task may be missing from the input without having been deleted.
func (s *Source) Partial() bool { return s.Tracker || s.Name == Piped }

// PlaceAt names the plan after the file at an absolute path. A link stands for its file, if a repository has that.
func (s *Source) PlaceAt(file string) {
	if target, err := filepath.EvalSymlinks(file); err == nil && !filepath.IsAbs(NameOf(target)) {
		file = target
	}
	s.Name, s.root = NameOf(file), filepath.Dir(file)
	if resolved, err := filepath.EvalSymlinks(s.root); err == nil {
		s.root = resolved
	}
	s.root = filepath.Join(s.root, strings.Repeat("../", strings.Count(s.Name, "/")))
}

// keyOf returns the number or name that the file gives a task, or "" if its ID was made from its title.
func (s *Source) keyOf(w *lease.WorkItem) string {
	key := strings.TrimPrefix(w.ID, s.Prefix)
	if strings.Contains(key, stableID(w.Title)) || strings.Contains(key, stableID(norm.NFC.String(w.Title))) {
		return ""
	}
	return key
}

// names reports whether a key stays with its task, as a number that only counts the tasks does not.
func (s *Source) names(task *lease.Task) bool {
	switch {
	case task.Key == "":
		return false
	case s.Tracker || task.Title == "":
		return true
	case s.Format == Plan:
		return s.Name == Piped || !bareNumber().MatchString(task.Key)
	}
	return s.Prefix == "" && !strings.ContainsAny(task.Key, "0123456789")
}

// taskOf returns what an item is to remember of a draft.
func (s *Source) taskOf(d *lease.Draft) lease.Task {
	w := &d.WorkItem
	task := lease.Task{
		Plan: s.Name, Heading: s.Heading, Key: s.keyOf(w), Title: w.Title, Summary: digestOf(w.Summary),
	}
	if d.Task != nil {
		task.Text = d.Task.Text
	} else if !s.Tracker && w.Summary != "" {
		task.Text = ownText(w.Summary).Text
	}
	return task
}

// ownText marks a draft whose summary has more than the task's own words. Layout and ticks are no change to those.
func ownText(words string) *lease.Task {
	return &lease.Task{Text: text.Digest(text.PlainTitle(tickedBox().ReplaceAllString(words, "")), 10)}
}

func digestOf(summary string) string {
	if summary == "" {
		return ""
	}
	return text.Digest(summary, 10)
}

// prefixOf returns what the IDs of a Markdown file's tasks start with.
func prefixOf(source string) string {
	identity := norm.NFC.String(archived().ReplaceAllString(source, "changes/"))
	name := strings.TrimSuffix(path.Base(identity), path.Ext(identity))
	if strings.EqualFold(name, "tasks") {
		name = path.Base(path.Dir(identity))
	}
	return cmp.Or(text.Slug(name, 24), "tasks") + "-" + text.Digest(identity, 4) + "-"
}
