package lease

import (
	"slices"
	"strings"
)

// BesidePrefix starts the ID of a note that holds a document of a plan, and of the artifact that points to that note.
// The board has each version of a document once, however many items need it.
const BesidePrefix = "acop-document-"

// Beside is a document that goes with a plan, such as its specification.
type Beside struct {
	// Path is from the root of the repository. It is empty for the plan's own text outside its tasks.
	Path string `json:"path,omitempty"`
	Text string `json:"text"`
}

// notesScheme starts the URI of an item's notes.
const notesScheme = "acop:notes/"

// BesideArtifact points to the note with this ID on the item holder.
func BesideArtifact(id, path, holder string) Artifact {
	return Artifact{ID: id, Kind: "document", Role: "input", Path: path, ResourceURI: notesScheme + holder}
}

// Holder returns the item whose notes have the artifact's text, if it is a document of a plan.
func (a Artifact) Holder() (id string, found bool) {
	id, found = strings.CutPrefix(a.ResourceURI, notesScheme)
	return id, found && strings.HasPrefix(a.ID, BesidePrefix)
}

// WithoutDocuments returns the notes that hold no document of a plan, and what then remains of their total.
func WithoutDocuments(entries []Entry, total int) ([]Entry, int) {
	kept := slices.DeleteFunc(
		slices.Clone(entries),
		func(e Entry) bool { return strings.HasPrefix(e.ID, BesidePrefix) },
	)
	return kept, total - len(entries) + len(kept)
}
