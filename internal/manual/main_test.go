package main

import (
	"bytes"
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"testing"
)

func TestPagesAndCompletionsAreWritten(t *testing.T) {
	dir := t.TempDir()
	if err := write(dir, "1.2.3"); err != nil {
		t.Fatal(err)
	}
	read := func(name string) []byte {
		data, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			t.Fatal(err)
		}
		return data
	}
	unzipped, err := gzip.NewReader(bytes.NewReader(read("man/acop-token-create.1.gz")))
	if err != nil {
		t.Fatal(err)
	}
	page, err := io.ReadAll(unzipped)
	if err != nil || !bytes.Contains(page, []byte("acop 1.2.3")) || !bytes.Contains(page, []byte("--role")) {
		t.Errorf("the page lacks the version or a flag: %v\n%s", err, page)
	}
	if !bytes.HasPrefix(read("completions/_acop"), []byte("#compdef acop")) {
		t.Error("zsh would not load the completion")
	}
}
