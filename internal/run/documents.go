package run

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"acop/internal/engine"
	"acop/internal/text"
	"acop/lease"
	"acop/verbs"
)

// documentsShown is how much of a plan's documents a brief holds. The others are in files that it names.
const documentsShown = 256 << 10

// documentsFolder holds those files, apart from the others of a run, since a sandbox is opened for it.
const documentsFolder = "documents"

// documentsAmong returns the folder of documents in a run's directory of files, or "" if it has none.
func documentsAmong(files string) string {
	folder := filepath.Join(files, documentsFolder)
	if _, err := os.Stat(folder); err != nil {
		return ""
	}
	return folder
}

// describeDocuments returns the part of a brief about the documents of an item's plan. Those that the command's
// directory lacks, or has in another version, are quoted, or written below the directory files.
func describeDocuments(
	ctx context.Context, board engine.Service, artifacts []lease.Artifact, dir, files string,
) (string, error) {
	documents, err := fetchDocuments(ctx, board, artifacts)
	if err != nil || len(documents) == 0 {
		return "", err
	}
	var part strings.Builder
	part.WriteString(
		"\nDocuments of the plan, as they were imported. They are background: the task is only the above\n",
	)
	room := documentsShown
	for i, document := range documents {
		name := text.Line(cmp.Or(document.Path, "The plan, without its tasks"))
		switch {
		case hasDocument(dir, document):
			fmt.Fprintf(&part, "  %s: read it in this directory\n", name)
		case len(document.Text) <= room:
			room -= len(document.Text)
			// Others' words are indented, so that they cannot pass for a heading.
			quoted := strings.ReplaceAll(text.Block(strings.TrimSpace(document.Text)), "\n", "\n    ")
			fmt.Fprintf(&part, "  %s:\n    %s\n", name, quoted)
		default:
			folder := filepath.Join(files, documentsFolder)
			if err := os.MkdirAll(folder, 0o700); err != nil {
				return "", err
			}
			file := filepath.Join(folder, fmt.Sprintf("document-%d-%s.txt", i+1, text.Slug(path.Base(name), 40)))
			if err := os.WriteFile(file, []byte(document.Text), 0o600); err != nil {
				return "", err
			}
			fmt.Fprintf(&part, "  %s: read it in %s\n", name, file)
		}
	}
	return part.String(), nil
}

func fetchDocuments(ctx context.Context, board engine.Service, artifacts []lease.Artifact) ([]lease.Beside, error) {
	var documents []lease.Beside
	texts := map[string]string{}
	for _, artifact := range artifacts {
		holder, isDocument := artifact.Holder()
		if !isDocument {
			continue
		}
		if texts[artifact.ID] == "" {
			notes, err := verbs.Notes.Call(ctx, board, verbs.NotesRequest{ID: holder})
			if err != nil {
				return nil, err
			}
			for _, note := range notes.Entries {
				texts[note.ID] = note.Details
			}
		}
		if texts[artifact.ID] == "" {
			return nil, lease.Errorf(lease.CodeNotActionable, "the notes of %s lack a document of the plan", holder).
				Hint("import the plan again")
		}
		documents = append(documents, lease.Beside{Path: artifact.Path, Text: texts[artifact.ID]})
	}
	return documents, nil
}

func hasDocument(dir string, document lease.Beside) bool {
	if !filepath.IsLocal(document.Path) {
		return false
	}
	file := filepath.Join(dir, document.Path)
	if info, err := os.Lstat(file); err != nil || !info.Mode().IsRegular() || info.Size() != int64(len(document.Text)) {
		return false
	}
	content, err := os.ReadFile(file)
	return err == nil && string(content) == document.Text
}
