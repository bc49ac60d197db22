package plan

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"acop/internal/lazy"
	"acop/internal/strict"
	"acop/lease"
)

const (
	// maxDocumentBytes leaves a note room for the escapes of JSON.
	maxDocumentBytes = 400 << 10
	maxDocuments     = 40
)

var (
	usualDocument = lazy.Regexp(`(?i)^(spec|specification|plan|design|requirements|research|data-model|quickstart|` +
		`proposal|prd|architecture|bugfix)\.md$`)
	mentioned = lazy.Regexp(`[\pL\pN_./-]+\.md\b`)
	// aboutDesign tells a document that a plan builds on from one that its tasks edit.
	aboutDesign  = lazy.Regexp(`(?i)spec|design|plan|prd|requirement|architecture|adr|rfc|stor(y|ies)|epic|research`)
	contractFile = lazy.Regexp(`(?i)\.(md|ya?ml|json|graphql|proto|sql|ts)$`)
	privateName  = lazy.Regexp(`(?i)(^|[/._-])(secrets?|credentials?|passwords?|private|local|env)\.[^/]*$`)
)

// surroundings is what is known of the place of a plan.
type surroundings struct {
	// path is absolute, or empty for a pipe. mentions are the Markdown files that the plan names.
	path     string
	mentions []string
	// rest is the plan's text outside its tasks.
	rest string
}

func (s *surroundings) note(in *input) {
	s.path = in.path
	seen := map[string]bool{}
	for line := range strings.Lines(string(in.data[:min(len(in.data), largeFile)])) {
		if !strings.Contains(line, ".md") {
			continue
		}
		for _, name := range mentioned().FindAllString(line, -1) {
			if !seen[name] && aboutDesign().MatchString(name) {
				seen[name], s.mentions = true, append(s.mentions, name)
			}
		}
	}
}

// Folder returns where the plan lies, or "" if it was piped or is of a kind that has no documents.
func (f *File) Folder() string {
	if f.around.path == "" {
		return ""
	}
	return filepath.Dir(f.around.path)
}

// AttachDocuments has the documents that go with the plan imported too, and returns a warning for each that cannot be.
// root is that of the plan's repository, or else its folder. Nothing outside it is read, and no link is followed.
func (f *File) AttachDocuments(root string, ignoredAmong func([]string) ([]string, error)) ([]string, error) {
	documents, warnings := []lease.Beside{}, []string(nil)
	if len(f.around.rest) > maxDocumentBytes {
		return nil, strict.TooLarge(0, "the text outside a plan's tasks takes at most %d KiB", maxDocumentBytes>>10).
			Hint("move some of it to a file of the repository, and name that file")
	} else if f.around.rest != "" {
		documents = append(documents, lease.Beside{Text: f.around.rest})
	}
	names := f.around.candidates(root)
	var ignored []string
	if len(names) > 0 {
		var err error
		if ignored, err = ignoredAmong(names); err != nil {
			return nil, err
		}
	}
	for _, name := range names {
		var content, fault string
		switch {
		case slices.Contains(ignored, name):
			fault = "git ignores it"
		case privateName().MatchString(name):
			fault = "its name says that it is private"
		case len(documents) == maxDocuments:
			fault = "the plan has too many documents"
		default:
			content, fault = readDocument(filepath.Join(root, name))
		}
		if fault != "" {
			warnings = append(warnings, name+" does not go with the plan, since "+fault+
				"; agents get it only if their branch has it")
		} else if strings.TrimSpace(content) != "" {
			documents = append(documents, lease.Beside{Path: name, Text: content})
		}
	}
	if len(f.Drafts) > 0 && (f.around.path != "" || len(documents) > 0) {
		f.Drafts[0].Beside = documents
	}
	return warnings, nil
}

func readDocument(file string) (content, fault string) {
	if info, err := os.Stat(file); err == nil && info.Size() > maxDocumentBytes {
		return "", "it is larger than 400 KiB"
	}
	raw, err := os.ReadFile(file)
	if err != nil {
		return "", "it cannot be read"
	}
	if raw, err = strict.Text(raw); err != nil {
		return "", "it is not UTF-8"
	}
	return string(raw), ""
}

// candidates returns the paths from root of the plain files that may go with the plan.
func (s *surroundings) candidates(root string) []string {
	if s.path == "" {
		return nil
	}
	root, rootErr := filepath.EvalSymlinks(root)
	place, placeErr := filepath.EvalSymlinks(filepath.Dir(s.path))
	folder, err := filepath.Rel(root, place)
	if rootErr != nil || placeErr != nil || err != nil {
		return nil
	}
	folder = filepath.ToSlash(folder)
	names := s.neighbours(os.DirFS(root), folder)
	for _, name := range s.mentions {
		names = append(names, path.Join(folder, name), path.Clean(strings.TrimPrefix(name, "/")))
	}
	seen := map[string]bool{path.Join(folder, filepath.Base(s.path)): true}
	return slices.DeleteFunc(names, func(name string) bool {
		repeated := seen[name]
		seen[name] = true
		return repeated || !isPlainFile(root, name)
	})
}

// neighbours returns the documents with usual names. A tasks.md in a folder of its own has all that describe its
// feature.
func (s *surroundings) neighbours(tree fs.FS, folder string) (names []string) {
	ownFolder := folder != "." && strings.EqualFold(filepath.Base(s.path), "tasks.md")
	// A folder that cannot be listed has no documents to give, so the walk never fails.
	_ = fs.WalkDir(tree, folder, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == folder {
			return nil //nolint:nilerr // See above.
		}
		beside := path.Dir(name) == folder
		switch {
		case entry.IsDir() && beside && (!ownFolder || entry.Name() != "contracts" && entry.Name() != "specs"):
			return fs.SkipDir
		case entry.IsDir() || strings.HasPrefix(entry.Name(), "."):
		case !beside && contractFile().MatchString(name), usualDocument().MatchString(entry.Name()),
			ownFolder && path.Ext(name) == ".md":
			names = append(names, name)
		}
		return nil
	})
	return names
}

// isPlainFile reports whether a path leads to a file below root, through no link and no other repository.
func isPlainFile(root, name string) bool {
	if !filepath.IsLocal(name) || slices.Contains(strings.Split(name, "/"), ".git") {
		return false
	}
	file := filepath.Join(root, name)
	if resolved, err := filepath.EvalSymlinks(file); err != nil || resolved != file {
		return false
	}
	for folder := filepath.Dir(file); folder != root; folder = filepath.Dir(folder) {
		if _, err := os.Stat(filepath.Join(folder, ".git")); err == nil {
			return false
		}
	}
	info, err := os.Stat(file)
	return err == nil && info.Mode().IsRegular()
}
