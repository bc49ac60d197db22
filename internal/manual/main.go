// Command manual writes the parts of the manual that follow from the code. It is
// a program of its own so that acop does not link a Markdown renderer.
//
//	go run ./internal/manual               # docs/reference.md, from the module's root
//	go run ./internal/manual DIR VERSION   # the man pages and shell completions of a release
package main

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"

	"acop/internal/surface/cli"
)

func main() {
	log.SetFlags(0)
	var err error
	switch len(os.Args) {
	case 1:
		err = writeReference()
	case 3:
		err = write(os.Args[1], os.Args[2])
	default:
		err = errors.New("usage: manual [DIR VERSION]")
	}
	if err != nil {
		log.Fatal(err)
	}
}

func writeReference() error {
	text, err := reference(context.Background(), ".")
	if err != nil {
		return err
	}
	return os.WriteFile(referenceFile, []byte(text), 0o644)
}

func write(dir, version string) error {
	man, completions := filepath.Join(dir, "man"), filepath.Join(dir, "completions")
	if err := errors.Join(os.MkdirAll(man, 0o777), os.MkdirAll(completions, 0o777)); err != nil {
		return err
	}
	root := cli.Manual()
	return errors.Join(
		root.GenBashCompletionFileV2(filepath.Join(completions, "acop.bash"), true),
		root.GenZshCompletionFile(filepath.Join(completions, "_acop")),
		root.GenFishCompletionFile(filepath.Join(completions, "acop.fish"), true),
		root.GenPowerShellCompletionFileWithDesc(filepath.Join(completions, "acop.ps1")),
		writePages(root, man, version),
	)
}

// writePages compresses each page, as Debian requires.
func writePages(cmd *cobra.Command, dir, version string) error {
	cmd.DisableAutoGenTag = true
	var page bytes.Buffer
	zipper := gzip.NewWriter(&page)
	header := &doc.GenManHeader{Section: "1", Source: "acop " + version, Manual: "acop manual"}
	if err := errors.Join(doc.GenMan(cmd, header, zipper), zipper.Close()); err != nil {
		return err
	}
	name := strings.ReplaceAll(cmd.CommandPath(), " ", "-") + ".1.gz"
	err := os.WriteFile(filepath.Join(dir, name), page.Bytes(), 0o644)
	for _, sub := range cmd.Commands() {
		if sub.IsAvailableCommand() {
			err = errors.Join(err, writePages(sub, dir, version))
		}
	}
	return err
}
