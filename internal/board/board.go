// Package board lays the protocol's records out as files in a tree, and keeps
// the local index of them. The files are the only truth.
package board

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"reflect"
	"sync"
	"sync/atomic"

	"acop/gitstore"
	"acop/internal/text"
	"acop/lease"
)

type policyFile struct {
	ProtocolVersion string `json:"protocol_version"`
	lease.Policy
}

// Files opens views of a board, and holds what they can share.
type Files struct {
	indexDir string
	// activeFile keeps parsed claims between processes, unless it is empty.
	activeFile string
	progress   func(string)

	// format is the last format file parsed.
	format atomic.Pointer[format]
	// sawUnknown is set once a record had a field that this program does not know. Until then, no write looks for any.
	sawUnknown atomic.Bool

	mu sync.Mutex
	// active holds the parsed claims of each directory of active claims, by the rules of activeFormat.
	active       map[string]activeShard
	activeFormat int
	// roster is the last one parsed, from the file rosterHash.
	roster     *lease.Roster
	rosterHash gitstore.Hash
}

// New returns the board whose index lives in dir.
func New(dir string, progress func(line string)) *Files {
	f := &Files{indexDir: dir + "/index", progress: progress}
	if dir != "" {
		f.activeFile = dir + "/claims-1"
	}
	return f
}

// View is the board's records in one tree. Close it after use.
type View struct {
	*gitstore.Tree
	// Context ends a wait for the index.
	Context context.Context
	// Lenient applies the rules of the first release, by which the history of format 1 is judged.
	Lenient bool
	files   *Files
	index   *index
	// written holds the paths that were put or deleted.
	written []string
	memos   map[reflect.Type]any
	listed  listedEntries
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

// Memo returns the view's one value of a type, in which an extension keeps what it has parsed.
func Memo[T any](v *View) *T {
	if v.memos == nil {
		v.memos = map[reflect.Type]any{}
	}
	kept, ok := v.memos[reflect.TypeFor[T]()].(*T)
	if !ok {
		kept = new(T)
		v.memos[reflect.TypeFor[T]()] = kept
	}
	return kept
}

// Close releases the index, if the view used it.
func (v *View) Close() {
	v.index.close()
	v.index = nil
}

// Start writes the files of an empty board.
func (v *View) Start() error {
	if err := v.Store(FormatFile, format{ProtocolVersion: lease.Version, FormatVersion: NewestFormat}); err != nil {
		return err
	}
	return v.PutPolicy(lease.DefaultPolicy())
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
	return true, v.Decode(path, data, record)
}

// Decode parses a file, and reports one that does not parse as damaged. From format 2 on, unknown fields are allowed.
func (v *View) Decode(path string, data []byte, record Validator) error {
	if len(data) > lease.MaxRecordBytes {
		return Damaged(path, errors.New("it is larger than a record may be"))
	}
	return v.decodeAnySize(path, data, record)
}

func decodeStrictly(data []byte, record any) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(record); err != nil {
		return err
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return errors.New("text follows the record")
	}
	return nil
}

func (v *View) decodeAnySize(path string, data []byte, record Validator) error {
	if err := decodeStrictly(data, record); err != nil {
		if v.Format() < 2 || json.Unmarshal(data, record) != nil {
			return Damaged(path, err)
		}
		v.files.sawUnknown.Store(true)
	}
	if err := record.Validate(); err != nil {
		return Damaged(path, err)
	}
	return nil
}

// Store writes a record as indented JSON, and keeps the unknown fields of the version that was read.
func (v *View) Store(path string, record any) (err error) {
	var stored []byte
	if v.files.sawUnknown.Load() || path == FormatFile {
		stored, err = v.storedVersion(path)
		if err != nil {
			return err
		}
	}
	data, err := encodeOver(record, stored)
	if err != nil {
		return lease.Errorf(lease.CodeSchemaViolation, "%s cannot be stored: %v", path, err)
	}
	if len(data) > plannedBytes {
		data, err = v.fit(path, record, func() ([]byte, error) { return encodeOver(record, stored) })
		if err != nil {
			return err
		}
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

// ErrMisplaced is the damage of a record that is under the path of another.
var ErrMisplaced = errors.New("what it holds belongs in another file")

// Damaged is the error for a file that cannot be believed.
func Damaged(path string, cause error) *lease.Error {
	err := lease.Errorf(lease.CodeDamaged, "the board's file %s is damaged: %v", path, cause).Hint("acop recover")
	err.Details.File = path
	return err
}
