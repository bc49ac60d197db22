// Package plan reads the files that describe work to be done: a YAML plan,
// ACOP documents, or the task lists of other tools. Each format is an entry in formats.go.
//
// Start with [Format.Read]. Every refusal is a *lease.Error that names the file
// and, where there is one, the line and the field.
package plan

import (
	"bytes"
	"cmp"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"acop/internal/heap"
	"acop/internal/strict"
	"acop/lease"
)

// Past this many bytes, memory matters more than speed.
const largeFile = 4 << 20

// File is what a file holds.
type File struct {
	Drafts []lease.Draft
	// Report is nil for acop's own formats, which are taken as they are.
	Report *Report
	around surroundings
	// Source is nil for ACOP documents. It is made of the fields below, which a format sets if it has them.
	Source *Source
	// Heading is the title of the whole plan. Deleted lists the IDs that an export marks as deleted.
	Heading string
	Deleted []string
	// Prefix starts every ID of a file that numbers its tasks.
	Prefix string
}

// Read returns the content of a file in this format. Errors call the file name.
func (f Format) Read(name string, r io.Reader) (File, error) {
	return Reader{Format: f}.Read(name, r)
}

// Reader reads files as the user says that they are written. Its zero value tells the format from the content.
type Reader struct {
	Format   Format
	Encoding Encoding
}

// Read returns the content of a file. Errors call the file name.
func (rd Reader) Read(name string, r io.Reader) (File, error) {
	data, err := rd.Encoding.ReadText(r)
	if err != nil {
		return File{}, strict.InFile(name, err)
	}
	f, in := rd.Format, &input{name: name, path: pathOf(r), data: data}
	im, found := f.choose(in)
	if !found {
		return File{}, strict.InFile(name, wrongShape(f, "file", "folder"))
	}
	file, err := im.run(in)
	if err != nil && f == Detect && im.format == Plan && mayBeAnotherFormat(in.data, err) {
		refusal := lease.AsError(withKnownFormats(err))
		err = unclear(name, refusal, cmp.Or(refusal.Details.Hint, "write it in one of them"))
	}
	return file, err
}

// ReadFolder returns the content of the folder at path, or of the one file in it that has a format's usual name.
func (rd Reader) ReadFolder(name, path string) (File, error) {
	f := rd.Format
	absolute, err := filepath.Abs(path)
	if err != nil {
		return File{}, err
	}
	in := &input{name: name, path: absolute, folder: os.DirFS(path), encoding: rd.Encoding}
	if im, found := f.choose(in); found {
		return im.run(in)
	}
	var files []string
	for _, im := range importers {
		for _, usual := range im.usualFiles {
			if _, err := fs.Stat(in.folder, usual); err == nil && (f == Detect || f == im.format) {
				files = append(files, usual)
			}
		}
	}
	if len(files) == 0 {
		refusal := lease.Errorf(lease.CodeUsage, "it is a directory with nothing to import").
			Hint("name a file, or - for standard input")
		return File{}, strict.InFile(name, withKnownFormats(refusal))
	} else if len(files) > 1 {
		return File{}, strict.InFile(name,
			lease.Errorf(lease.CodeUsage, "holds %s", strings.Join(files, " and ")).Hint("name one of them"))
	}
	name = filepath.Join(name, files[0])
	file, err := os.Open(filepath.Join(path, files[0]))
	if err != nil {
		return File{}, strict.InFile(name, unreadable(err))
	}
	defer file.Close()
	return rd.Read(name, file)
}

// run reads the input, and names it in every draft and error that names no file of its own.
func (im importer) run(in *input) (File, error) {
	if len(in.data) > largeFile {
		defer heap.Tighten()()
	}
	file, err := im.read(in)
	if err != nil && lease.AsError(err).Details.File != "" {
		return File{}, err
	} else if err != nil {
		return File{}, strict.InFile(in.name, err)
	}
	if im.hasDocuments {
		file.around.note(in)
	}
	for i := range file.Drafts {
		file.Drafts[i].File = cmp.Or(file.Drafts[i].File, in.name)
	}
	file.Source = sourceOf(im.format, in, &file)
	return file, nil
}

// pathOf returns where the file lies, or "" if it is a pipe or standard input.
func pathOf(r io.Reader) string {
	file, ok := r.(*os.File)
	if !ok || file == os.Stdin {
		return ""
	}
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	path, _ := filepath.Abs(file.Name())
	return path
}

// Read returns just the items of a file in any supported format.
func Read(name string, r io.Reader) ([]lease.Draft, error) {
	file, err := Detect.Read(name, r)
	return file.Drafts, err
}

// ReadOne returns the item of a file that holds exactly one ACOP document.
func ReadOne(name string, r io.Reader) (lease.Draft, error) {
	raw, err := readBytes(r)
	if err != nil {
		return lease.Draft{}, strict.InFile(name, err)
	}
	data, err := strict.Text(raw)
	if err != nil {
		return lease.Draft{}, strict.InFile(name, err)
	}
	drafts, err := readSingleDocument(data)
	if err != nil {
		return lease.Draft{}, strict.InFile(name, err)
	}
	drafts[0].File = name
	return drafts[0], nil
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
