package plan

import (
	"io/fs"
	"slices"
	"strings"
	"time"

	"acop/internal/strict"
	"acop/lease"
)

// Format is a kind of file that can be imported.
type Format string

// The formats that other code names. [Detect] chooses among all of them by content.
const (
	Detect    Format = ""
	Plan      Format = "plan"
	Documents Format = "acop"
	Beads     Format = "beads"
)

// importers has one entry for each format, in the order in which they are tried.
var importers = []importer{
	documentsImporter,
	ralphImporter,
	githubImporter,
	draftsImporter,
	beadsImporter,
	taskmasterImporter,
	backlogImporter,
	csvImporter,
	markdownImporter,
	// A plan comes last, since nearly any text is YAML.
	planImporter,
}

// importer is all that a format has to provide. One for another tool's files builds its result with a [taskList].
type importer struct {
	format Format
	// about names the files in a few words, for the list of known formats.
	about string
	// holds reports whether the input looks like this format. It sees every import, so it must be quick on a huge file.
	holds func(in *input) bool
	read  func(in *input) (File, error)
	// folder is true if the input is a folder. Such an importer is never given a file, nor any other a folder.
	folder bool
	// usualFiles are where the file lies in a folder that is named in its place.
	usualFiles []string
	// hasDocuments is true of a plan that may lie beside its specification, unlike a tracker's export.
	hasDocuments bool
}

// input is a file or a folder.
type input struct {
	// name is as the user typed it. path is absolute, or empty for a pipe.
	name, path string
	// data is a file's text, in UTF-8 without a byte order mark.
	data   []byte
	folder fs.FS
	// encoding is that of the files in the folder.
	encoding Encoding
}

var documentsImporter = importer{
	format: Documents, about: "ACOP documents",
	holds: func(in *input) bool { return holdsDocuments(in.data) },
	read: func(in *input) (File, error) {
		drafts, err := readDocuments(in.data)
		return File{Drafts: drafts}, err
	},
}

var beadsImporter = importer{
	format: Beads, about: "a Beads export", usualFiles: []string{".beads/issues.jsonl", "issues.jsonl"},
	holds: func(in *input) bool { return holdsBeads(unfence(in.data)) },
	read:  func(in *input) (File, error) { return readBeads(unfence(in.data), time.Now()) },
}

var planImporter = importer{
	format: Plan, about: "a YAML plan", hasDocuments: true,
	holds: func(*input) bool { return true },
	read: func(in *input) (File, error) {
		data, read := unfence(in.data), readYAMLPlan
		if startsLikeJSON(data) {
			read = readJSONPlan
		}
		drafts, err := read(data)
		return File{Drafts: drafts}, err
	},
}

// Formats lists the formats that can be asked for by name.
func Formats() []Format {
	formats := make([]Format, len(importers))
	for i, im := range importers {
		formats[i] = im.format
	}
	slices.Sort(formats)
	return formats
}

// choose returns the importer of this format, or for [Detect] the first that recognises the input.
func (f Format) choose(in *input) (importer, bool) {
	for _, im := range importers {
		if im.folder == (in.folder != nil) && (f == im.format || f == Detect && im.holds(in)) {
			return im, true
		}
	}
	return importer{}, false
}

// withKnownFormats ends an error's message with the formats that acop reads.
func withKnownFormats(err error) error {
	known := make([]string, len(importers))
	for i, im := range importers {
		known[i] = string(im.format) + " (" + im.about + ")"
	}
	slices.Sort(known)
	refusal := lease.AsError(err)
	refusal.Message += "; the formats that acop knows are " + strings.Join(known, ", ")
	return refusal
}

// mayBeAnotherFormat reports whether a text that failed as a plan shows no sign of being one.
func mayBeAnotherFormat(data []byte, err error) bool {
	if lease.HasCode(err, lease.CodeLimit) {
		return false
	}
	if startsLikeJSON(data) {
		for key := range firstKeys(data) {
			if namesItems(key) || key == "defaults" || key == "title" || key == "id" {
				return false
			}
		}
		return true
	}
	for line := range strings.Lines(string(data[:min(len(data), pieceBytes)])) {
		line = strings.TrimSpace(line)
		if line == "" || line == "---" || line[0] == '#' {
			continue
		}
		return !slices.ContainsFunc([]string{
			"-", "items:", "tasks:", "defaults:", "title:", "id:", "x-", "%", "```",
		}, func(start string) bool {
			return strings.HasPrefix(line, start)
		})
	}
	return false
}

func wrongShape(f Format, got, want string) error {
	return strict.Invalid(0, "", "is a %s, and --from %s reads a %s", got, f, want)
}
