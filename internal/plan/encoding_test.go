package plan

import (
	"io"
	"runtime"
	"strings"
	"testing"

	"acop/lease"
)

func TestEncodings(t *testing.T) {
	for _, c := range []struct {
		encoding              Encoding
		content, title, fault string
	}{
		{"", "Title\nCaf\xe9\n", "", "f:2: is not UTF-8"},
		{"", "T\x00i\x00t\x00l\x00e\x00", "", "f:1: is not UTF-8"},
		{"latin1", "Title\nCaf\xe9\n", "Café", ""},
		{"CP1251", "- [ ] \xc2\xf5\xee\xe4\n", "Вход", ""},
		{"shift_jis", "- \x93\xfa\x96\x7b\n", "日本", ""},
		{"utf-16le", "-\x00 \x00\xe9\x00", "é", ""},
		{"windows-1252", "\ufeff- Café\n", "Café", ""},
		{"utf-8", "Title\nCaf\xe9\n", "", "f:2: is not utf-8 text"},
		{"morse", "- One\n", "", `no encoding "morse"`},
	} {
		file, err := Reader{Encoding: c.encoding}.Read("f", strings.NewReader(c.content))
		if c.fault == "" && (err != nil || file.Drafts[0].WorkItem.Title != c.title) {
			t.Errorf("%q as %q: got %+v, %v", c.content, c.encoding, file.Drafts, err)
		} else if c.fault != "" && (err == nil || !strings.Contains(err.Error(), c.fault) ||
			!strings.Contains(lease.AsError(err).Details.Hint, "--encoding")) {
			t.Errorf("%q as %q: got %v, want %q", c.content, c.encoding, err, c.fault)
		}
	}
}

type endlessStream struct{}

func (endlessStream) Read(p []byte) (int, error) { return len(p), nil }

func TestLongStreams(t *testing.T) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := readBytes(endlessStream{})
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; !lease.HasCode(err, lease.CodeLimit) ||
		used > lease.MaxImportBytes {
		t.Errorf("an endless stream: got %v after allocating %d bytes", err, used)
	}
	long := strings.Repeat("0123456789", streamInMemory/9)
	if got, err := readBytes(io.MultiReader(strings.NewReader(long))); err != nil || string(got) != long {
		t.Errorf("a long stream: got %d of %d bytes, %v", len(got), len(long), err)
	}
}
