// Package board lays the protocol's records out as files in a tree, and keeps
// the local index of them. The files are the only truth.
package board

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"sync"

	"acop/gitstore"
	"acop/internal/extension/compliance"
	"acop/internal/text"
	"acop/lease"
)

// formatVersion is the newest layout that this program reads, and the one that it writes.
const formatVersion = 1

type format struct {
	ProtocolVersion string `json:"protocol_version"`
	FormatVersion   int    `json:"format_version"`
	Move            *Move  `json:"move,omitempty"`
}

type policyFile struct {
	ProtocolVersion string `json:"protocol_version"`
	lease.Policy
}

// Files opens views of a board, and holds what they can share.
type Files struct {
	indexDir string
	progress func(string)

	mu sync.Mutex
	// checked is the last format file found to be good.
	checked gitstore.Hash
	// active holds the parsed claims of each directory of active claims.
	active map[string]activeShard
	// roster is the last one parsed, from the file rosterHash.
	roster     *lease.Roster
	rosterHash gitstore.Hash
}

// New returns the board whose index lives in dir.
func New(dir string, progress func(line string)) *Files {
	return &Files{indexDir: dir + "/index", progress: progress, active: map[string]activeShard{}}
}

// View is the board's records in one tree. Close it after use.
type View struct {
	*gitstore.Tree
	// Context ends a wait for the index.
	Context context.Context
	files   *Files
	index   *index
	// catalog is the last one parsed, from the file catalogHash.
	catalog     *compliance.Catalog
	catalogHash gitstore.Hash
}

// At checks the tree's format, before anything else is read, and returns a view of it.
func (f *Files) At(tree *gitstore.Tree) (*View, error) {
	v := f.Unchecked(tree)
	return v, v.CheckFormat()
}

// Unchecked is a view for those who look into damage.
func (f *Files) Unchecked(tree *gitstore.Tree) *View {
	return &View{Tree: tree, Context: context.Background(), files: f}
}

// CheckFormat refuses a tree that is not a board which this program can read.
func (v *View) CheckFormat() error {
	id, err := v.Lookup(FormatFile)
	if err != nil {
		return err
	}
	f := v.files
	f.mu.Lock()
	defer f.mu.Unlock()
	if id != "" && id == f.checked {
		return nil
	}
	data, err := v.Read(FormatFile)
	if err != nil {
		return err
	}
	var stored format
	// A newer format may have fields that this one does not know.
	switch err := json.Unmarshal(data, &stored); {
	case data == nil:
		return Damaged(FormatFile, errors.New("it is missing, so this ref is not an acop board"))
	case err != nil:
		return Damaged(FormatFile, err)
	case stored.FormatVersion == closedVersion && stored.Move != nil:
		return stored.Move.Refusal()
	case stored.FormatVersion > formatVersion:
		return lease.Errorf(lease.CodeNewerFormat, "the board has format version %d, and this acop reads up to %d",
			stored.FormatVersion, formatVersion).Hint("install a newer acop")
	case stored.FormatVersion < 1:
		return Damaged(FormatFile, errors.New("it has no format_version"))
	}
	f.checked = id
	return nil
}

// Format is the version of the board's layout, or 0 if the tree does not tell.
func (v *View) Format() int {
	var stored format
	if data, err := v.Read(FormatFile); err != nil || json.Unmarshal(data, &stored) != nil {
		return 0
	}
	return stored.FormatVersion
}

// Close releases the index, if the view used it.
func (v *View) Close() {
	v.index.close()
	v.index = nil
}

// Start writes the files of an empty board.
func Start(tree *gitstore.Tree) error {
	v := &View{Tree: tree}
	return errors.Join(v.Store(FormatFile, format{lease.Version, formatVersion, nil}), v.PutPolicy(lease.DefaultPolicy()))
}

// Policy returns the board's policy.
func (v *View) Policy() (lease.Policy, error) {
	var stored policyFile
	found, err := v.Load(PolicyFile, &stored)
	if err == nil && !found {
		err = Damaged(PolicyFile, errors.New("it is missing"))
	}
	return stored.Policy, err
}

// PutPolicy stores the board's policy.
func (v *View) PutPolicy(policy lease.Policy) error {
	return v.Store(PolicyFile, policyFile{lease.Version, policy})
}

// Validator is a record that can tell whether it makes sense.
type Validator interface{ Validate() error }

// Load reads a file into a record, and reports whether the file exists.
func (v *View) Load(path string, record Validator) (bool, error) {
	data, err := v.Read(path)
	if data == nil {
		return false, err
	}
	return true, Decode(path, data, record)
}

// Decode parses a file strictly: what is not understood is damage, never absence.
func Decode(path string, data []byte, record Validator) error {
	if len(data) > lease.MaxRecordBytes {
		return Damaged(path, errors.New("it is larger than a record may be"))
	}
	return decodeAnySize(path, data, record)
}

func decodeAnySize(path string, data []byte, record Validator) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(record); err != nil {
		return Damaged(path, err)
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return Damaged(path, errors.New("text follows the record"))
	}
	if err := record.Validate(); err != nil {
		return Damaged(path, err)
	}
	return nil
}

// Store writes a record as indented JSON.
func (v *View) Store(path string, record any) error {
	data, err := Encode(record)
	if err != nil {
		return lease.Errorf(lease.CodeSchemaViolation, "%s cannot be stored: %v", path, err)
	}
	if len(data) > lease.MaxRecordBytes {
		return lease.Errorf(lease.CodeLimit, "%s would be %d bytes, and a record may be 1 MiB at most", path, len(data)).
			Hint("shorten the text, or keep it in a file and name that")
	}
	return v.Put(path, data)
}

// Encode returns a record as the board stores it.
func Encode(record any) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(record)
	return text.InertJSON(out.Bytes()), err
}

// Damaged is the error for a file that cannot be believed.
func Damaged(path string, cause error) *lease.Error {
	err := lease.Errorf(lease.CodeDamaged, "the board's file %s is damaged: %v", path, cause).Hint("acop recover")
	err.Details.File = path
	return err
}
