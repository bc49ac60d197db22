// Package plan reads the files that describe work to be done: a YAML plan,
// ACOP documents, or a Beads export.
//
// Start with [Format.Read]. Every refusal is a *lease.Error that names the file
// and, where there is one, the line and the field.
package plan

import (
	"bytes"
	"cmp"
	"io"
	"io/fs"

	"acop/internal/heap"
	"acop/internal/strict"
	"acop/lease"
)

// Past this many bytes, memory matters more than speed.
const largeFile = 4 << 20

// Format is a kind of file that can be imported.
type Format string

// The formats. [Detect] chooses among the others by content.
const (
	Detect    Format = ""
	Plan      Format = "plan"
	Documents Format = "acop"
	Beads     Format = "beads"
)

// Formats lists the formats that can be asked for by name.
func Formats() []Format { return []Format{Plan, Documents, Beads} }

// File is what a file holds.
type File struct {
	Drafts []lease.Draft
	// Report is nil for acop's own formats, which are taken as they are.
	Report *Report
}

// Read returns the content of a file in this format. Errors call the file name.
func (f Format) Read(name string, r io.Reader) (File, error) {
	var report *Report
	drafts, err := load(name, r, func(data []byte) ([]lease.Draft, error) {
		switch cmp.Or(f, detect(data)) {
		case Documents:
			return readDocuments(data)
		case Beads:
			file, err := readBeads(data)
			report = file.Report
			return file.Drafts, err
		}
		if startsLikeJSON(data) {
			return readJSONPlan(data)
		}
		return readYAMLPlan(data)
	})
	return File{Drafts: drafts, Report: report}, err
}

// Read returns just the items of a file in any supported format.
func Read(name string, r io.Reader) ([]lease.Draft, error) {
	file, err := Detect.Read(name, r)
	return file.Drafts, err
}

// ReadOne returns the item of a file that holds exactly one ACOP document.
func ReadOne(name string, r io.Reader) (lease.Draft, error) {
	drafts, err := load(name, r, readSingleDocument)
	if err != nil {
		return lease.Draft{}, err
	}
	return drafts[0], nil
}

// detect chooses the format by content. A plan comes last, since nearly any text is YAML.
func detect(data []byte) Format {
	switch {
	case holdsDocuments(data):
		return Documents
	case holdsBeads(data):
		return Beads
	default:
		return Plan
	}
}

func readSingleDocument(data []byte) ([]lease.Draft, error) {
	const hint = "for a plan or several documents, use: acop import FILE"
	if !startsLikeJSON(data) {
		return nil, strict.Invalid(1, "", "must be one ACOP document, in JSON").Hint(hint)
	}
	drafts, err := readDocuments(data)
	switch {
	case err != nil && !holdsDocuments(data):
		return nil, lease.AsError(err).Hint(hint)
	case err == nil && len(drafts) != 1:
		return nil, strict.Invalid(1, "", "must be one ACOP document, not %d", len(drafts)).Hint(hint)
	}
	return drafts, err
}

func load(name string, r io.Reader, parse func([]byte) ([]lease.Draft, error)) ([]lease.Draft, error) {
	data, err := readText(r)
	if err != nil {
		return nil, strict.InFile(name, err)
	}
	if len(data) > largeFile {
		defer heap.Tighten()()
	}
	drafts, err := parse(data)
	if err != nil {
		return nil, strict.InFile(name, err)
	}
	for i := range drafts {
		drafts[i].File = name
	}
	return drafts, nil
}

func readText(r io.Reader) ([]byte, error) {
	var content bytes.Buffer
	if file, ok := r.(fs.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			if info.Size() > lease.MaxImportBytes {
				return nil, tooManyBytes(0)
			}
			content.Grow(int(info.Size()) + bytes.MinRead)
		}
	}
	if _, err := content.ReadFrom(io.LimitReader(r, lease.MaxImportBytes+1)); err != nil {
		return nil, lease.Errorf(lease.CodeUsage, "cannot be read: %v", err)
	}
	if content.Len() > lease.MaxImportBytes {
		return nil, tooManyBytes(0)
	}
	return strict.Text(content.Bytes())
}

// atLine puts an error of the lease package on a line. It returns nil for nil.
func atLine(line int, err error) error {
	if err == nil {
		return nil
	}
	located := lease.AsError(err)
	located.Details.Line = line
	return located
}

// lineCounter turns rising offsets into lines, in one pass over the text.
type lineCounter struct {
	data           []byte
	offset, breaks int
}

func (c *lineCounter) at(offset int) int {
	c.breaks += bytes.Count(c.data[c.offset:offset], []byte("\n"))
	c.offset = offset
	return c.breaks + 1
}
