package lease

import (
	"slices"
	"strings"
	"time"

	"acop/internal/text"
)

// Change is the code that a completion is about. Its files identify the change
// by content, so that it is known again after a rebase or a squash.
type Change struct {
	Commit string `json:"commit"`
	// Base is the commit that the change is measured from, or "" for an empty tree.
	Base   string       `json:"base,omitempty"`
	Branch string       `json:"branch,omitempty"`
	Files  []FileChange `json:"files,omitempty"`
	// Omitted counts the files that a long list leaves out. At least one is always listed.
	Omitted int `json:"files_omitted,omitempty"`
	// Includes names other items whose commits lie between Base and Commit.
	Includes []string `json:"includes,omitempty"`
	// Patch identifies what the change does to each file, and outlasts a clean rebase.
	Patch string `json:"patch_digest,omitempty"`
}

// FileChange is one file before and after. A side that does not exist is zero.
type FileChange struct {
	Path string `json:"path"`
	// From is the earlier path of a renamed file.
	From string      `json:"from,omitempty"`
	Old  FileVersion `json:"old,omitempty"`
	New  FileVersion `json:"new,omitempty"`
}

// FileVersion is a git file mode and object ID, with a space between them.
type FileVersion string

// Split returns the mode and the object ID.
func (v FileVersion) Split() (mode, id string) {
	mode, id, _ = strings.Cut(string(v), " ")
	return mode, id
}

// HasCode reports whether the change leaves any file other than it found it. A nil change has none.
func (c *Change) HasCode() bool { return c != nil && len(c.Files) > 0 }

// Paths returns every path that the change touches. A nil change touches none.
func (c *Change) Paths() []string {
	if c == nil {
		return nil
	}
	var paths []string
	for _, file := range c.Files {
		paths = append(paths, file.Path)
		if file.From != "" {
			paths = append(paths, file.From)
		}
	}
	return paths
}

// OwnsByName reports whether the item lists a file itself among its paths, and not just a pattern that covers it.
func (w *WorkItem) OwnsByName(path string) bool {
	return slices.Contains(w.Paths, path) || slices.Contains(w.Paths, "./"+path)
}

// Outside returns the changed paths that the item does not own. An item that names no paths has no outside.
func (it *Item) Outside() []string {
	if it.Completion == nil || len(it.WorkItem.Paths) == 0 {
		return nil
	}
	return it.unowned(it.Completion.Change)
}

func (it *Item) unowned(change *Change) []string {
	paths := change.Paths()
	owns, e := owner(it.WorkItem.Paths, len(paths))
	return slices.DeleteFunc(paths, func(path string) bool { return owns(path) && !e.spent() })
}

// CheckTrespass refuses a change to a file that the item does not own, and another worker's live claim does.
// The claims are read only if there is such a file.
func (it *Item) CheckTrespass(
	change *Change, worker string, activeGrants func() ([]*Grant, error), now time.Time,
) error {
	foreign := it.unowned(change)
	if len(foreign) == 0 {
		return nil
	}
	active, err := activeGrants()
	if err != nil {
		return err
	}
	for _, grant := range active {
		if grant.Claim.Worker == worker || !grant.Live(now) {
			continue
		}
		if at := grant.Touched(foreign); at >= 0 {
			conflict := grant.Conflict(it.ID(), foreign[at], now)
			conflict.Message = "the change for " + conflict.Message
			return conflict.Hint("take %s out of your change, or wait for that claim to end; you still hold yours",
				text.ShellWord(foreign[at]))
		}
	}
	return nil
}

// IsObjectID reports whether s is a full SHA-1 or SHA-256 in git's spelling.
func IsObjectID(s string) bool {
	return (len(s) == 40 || len(s) == 64) && strings.Trim(s, "0123456789abcdef") == ""
}

// validate makes sure that object IDs are nothing else, since they become git arguments.
func (c *Change) validate() error {
	if c == nil {
		return nil
	}
	objectID := func(field, id string, optional bool) error {
		if (optional && id == "") || IsObjectID(id) {
			return nil
		}
		return Invalid(field, "%q is not a full git object ID", id)
	}
	if c.Omitted < 0 || (c.Omitted > 0 && len(c.Files) == 0) {
		return Invalid("change.files_omitted", "must count the files beyond those that are listed")
	}
	return firstError(
		objectID("change.commit", c.Commit, false),
		objectID("change.base", c.Base, true),
		checkEach("change.files", c.Files, func(field string, file FileChange) error {
			_, was := file.Old.Split()
			_, is := file.New.Split()
			return firstError(objectID(field+".old", was, file.Old == ""), objectID(field+".new", is, file.New == ""))
		}),
	)
}

// Check is one run of a configured command.
type Check struct {
	Command        string `json:"command"`
	ExitStatus     int    `json:"exit_status"`
	DurationMillis int64  `json:"duration_ms"`
	Commit         string `json:"commit"`
	// Output is the end of what the command printed, without secrets.
	Output string `json:"output_tail,omitempty"`
}

// Checked returns the passing run that answers a requirement for the completed commit, or nil.
func (c *Completion) Checked(requirementID string) *Check {
	for _, e := range c.Evidence {
		if e.RequirementID == requirementID && e.Check != nil && e.Check.ExitStatus == 0 && c.Change != nil &&
			e.Check.Commit == c.Change.Commit {
			return e.Check
		}
	}
	return nil
}
