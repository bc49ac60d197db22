package plan

import (
	"bytes"
	"io"
	"io/fs"
	"os"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"acop/internal/strict"
	"acop/lease"
)

// Encoding names a file's encoding as web pages do. The empty one is UTF-8, or UTF-16 with a byte order mark.
type Encoding string

// Past this many bytes, a stream waits in a temporary file until it is known to end within the limit.
const streamInMemory = 16 << 20

// ReadText returns all of r as UTF-8.
func (e Encoding) ReadText(r io.Reader) ([]byte, error) {
	raw, err := readBytes(r)
	if err != nil {
		return nil, err
	}
	if e != "" {
		return e.decode(raw)
	}
	data, err := strict.Text(raw)
	if at := bytes.IndexByte(data, 0); at >= 0 {
		// UTF-16 without its mark passes for UTF-8 that is full of these.
		err = strict.Invalid((&lineCounter{data: data}).at(at), "", "is not UTF-8 text: it has a NUL byte")
	}
	if err != nil {
		return nil, lease.AsError(err).
			Hint("save the file as UTF-8, or name its encoding, as in --encoding windows-1252")
	}
	return data, nil
}

func (e Encoding) decode(raw []byte) ([]byte, error) {
	named, err := htmlindex.Get(string(e))
	if err != nil {
		return nil, lease.Errorf(lease.CodeUsage, "there is no encoding %s", quoted(string(e))).
			Hint("give --encoding a name such as windows-1252, windows-1251, shift_jis, gbk or utf-16le")
	}
	data, _, err := transform.Bytes(unicode.BOMOverride(named.NewDecoder()), raw)
	if err != nil {
		return nil, lease.Errorf(lease.CodeUsage, "cannot be read as %s: %v", e, err)
	}
	// The library puts the replacement character where bytes mean nothing in the encoding.
	if at := bytes.IndexAny(data, "\x00"+string(utf8.RuneError)); at >= 0 {
		return nil, strict.Invalid((&lineCounter{data: data}).at(at), "", "is not %s text", e).
			Hint("give --encoding the name of the encoding in which the file was saved")
	}
	return data, nil
}

// readBytes returns all of r, unless that is more than an import takes.
func readBytes(r io.Reader) ([]byte, error) {
	var content bytes.Buffer
	inMemory := int64(streamInMemory)
	if file, ok := r.(fs.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			if info.Size() > lease.MaxImportBytes {
				return nil, tooManyBytes(0)
			}
			content.Grow(int(info.Size()) + bytes.MinRead)
			inMemory = max(inMemory, info.Size())
		}
	}
	size, err := content.ReadFrom(io.LimitReader(r, inMemory+1))
	if err != nil {
		return nil, unreadable(err)
	} else if size > inMemory {
		return readLongStream(io.MultiReader(&content, r))
	}
	return content.Bytes(), nil
}

func readLongStream(r io.Reader) ([]byte, error) {
	spool, err := os.CreateTemp("", "acop-import-")
	if err != nil {
		return nil, unreadable(err)
	}
	// Removed at once, it is gone even if acop is killed. Windows removes only a file that is closed.
	if os.Remove(spool.Name()) != nil {
		defer func() { _ = os.Remove(spool.Name()) }()
	}
	defer spool.Close()
	size, err := io.Copy(spool, io.LimitReader(r, lease.MaxImportBytes+1))
	if err != nil {
		return nil, unreadable(err)
	} else if size > lease.MaxImportBytes {
		return nil, tooManyBytes(0)
	}
	data := make([]byte, size)
	if _, err := spool.ReadAt(data, 0); err != nil {
		return nil, unreadable(err)
	}
	return data, nil
}

func unreadable(err error) error { return lease.Errorf(lease.CodeUsage, "cannot be read: %v", err) }
