package board

import (
	"encoding/json"
	"errors"
	"slices"

	"acop/gitstore"
	"acop/internal/text"
	"acop/lease"
)

// NewestFormat is the last layout that this program reads, and the only one that it writes.
const NewestFormat = 2

// UpgradeVerb is the verb of the commit that raises a board's format.
const UpgradeVerb = "upgrade"

// rolesFeature is listed by some signed boards. It asks nothing of this program, which no longer lists it.
const rolesFeature = "roles"

var knownFeatures = []string{rolesFeature, attemptsFeature, budgetsFeature, aheadFeature, undoFeature}

type format struct {
	ProtocolVersion string   `json:"protocol_version"`
	FormatVersion   int      `json:"format_version"`
	ReaderFeatures  []string `json:"reader_features,omitempty"`
	WriterFeatures  []string `json:"writer_features,omitempty"`
	Move            *Move    `json:"move,omitempty"`
	// OpenVersion keeps a board's version, if above 1, while a move has closed the place.
	OpenVersion int `json:"open_format_version,omitempty"`

	hash gitstore.Hash
}

// format parses the format file leniently, since a newer one may hold anything.
func (v *View) format() (format, error) {
	id, err := v.Lookup(FormatFile)
	if err != nil {
		return format{}, err
	}
	if id == "" {
		return format{}, Damaged(FormatFile, errors.New("it is missing, so this ref is not an acop board"))
	}
	if last := v.files.format.Load(); last != nil && last.hash == id {
		return *last, nil
	}
	data, err := v.Read(FormatFile)
	if err != nil {
		return format{}, err
	}
	stored := format{hash: id}
	if err := json.Unmarshal(data, &stored); err != nil {
		return format{}, Damaged(FormatFile, err)
	}
	v.files.format.Store(&stored)
	return stored, nil
}

// Format is the version of the board's layout, or 0 if the tree does not tell.
func (v *View) Format() int {
	stored, _ := v.format()
	if stored.FormatVersion == closedVersion {
		return max(1, stored.OpenVersion)
	}
	return stored.FormatVersion
}

// CheckFormat refuses a tree that is not a board which this program can read.
func (v *View) CheckFormat() error {
	stored, err := v.format()
	switch {
	case err != nil:
		return err
	case stored.FormatVersion == closedVersion && stored.Move != nil:
		return stored.Move.Refusal()
	case stored.FormatVersion > NewestFormat:
		return lease.Errorf(lease.CodeNewerFormat, "the board has format version %d, and this acop reads up to %d",
			stored.FormatVersion, NewestFormat).Hint("install a newer acop")
	case stored.FormatVersion < 1:
		return Damaged(FormatFile, errors.New("it has no format_version"))
	}
	return checkKnown("reading", stored.ReaderFeatures)
}

// CheckWritable refuses a board that lists a feature which a writer must know, and this program does not.
func (v *View) CheckWritable() error {
	stored, _ := v.format() // A damaged format file lists nothing, and recover must be able to replace it.
	return checkKnown("changing", stored.WriterFeatures)
}

func checkKnown(use string, features []string) error {
	for _, feature := range features {
		if !slices.Contains(knownFeatures, feature) {
			return lease.Errorf(lease.CodeNewerFormat, "%s this board needs the feature %s, which this acop lacks",
				use, text.Line(feature)).
				Hint("install a newer acop")
		}
	}
	return nil
}

// KeepsFormat reports whether the board has at least the version and the features of an earlier one.
func (v *View) KeepsFormat(earlier *View) bool {
	was, _ := earlier.format()
	is, _ := v.format()
	keeps := func(was, is []string) bool {
		return !slices.ContainsFunc(was, func(feature string) bool { return !slices.Contains(is, feature) })
	}
	return v.Format() >= earlier.Format() && keeps(was.ReaderFeatures, is.ReaderFeatures) &&
		keeps(was.WriterFeatures, is.WriterFeatures)
}

func (v *View) changeFormat(change func(*format)) error {
	stored, err := v.format()
	if err != nil {
		return err
	}
	change(&stored)
	return v.Store(FormatFile, stored)
}

// Upgrade gives the board the newest format. No record changes.
func (v *View) Upgrade() error {
	return v.changeFormat(func(f *format) { f.FormatVersion = NewestFormat })
}

// Put writes a file, if this program may change the board. Every record is stored through it.
func (v *View) Put(path string, data []byte) error {
	if err := v.CheckWritable(); err != nil {
		return err
	}
	v.written = append(v.written, path)
	return v.Tree.Put(path, data)
}

// listsFeature reports whether the board asks its writers for a feature.
func (v *View) listsFeature(name string) bool {
	stored, err := v.format()
	return err == nil && slices.Contains(stored.WriterFeatures, name)
}

func (v *View) listFeature(name string) error {
	if v.listsFeature(name) {
		return nil
	}
	return v.changeFormat(func(f *format) { f.WriterFeatures = append(slices.Clip(f.WriterFeatures), name) })
}
