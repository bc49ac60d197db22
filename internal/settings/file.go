// Package settings reads .acop.yaml and git's configuration, to say where the
// board is and who the caller is.
package settings

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"gopkg.in/yaml.v3"

	"acop/internal/git"
	"acop/internal/strict"
	"acop/lease"
)

// FileName is the settings file, at the root of the code tree.
const FileName = ".acop.yaml"

// File is the content of .acop.yaml.
//
// The help tags, here and in its sections, are the text of docs/reference.md.
type File struct {
	Remote string `json:"remote,omitempty" help:"The remote that owns the board. Default: origin, or the only one"`
	Ref    string `json:"ref,omitempty" help:"The board's ref. Default: refs/acop/state"`
	// Trust is a commit of a signed board, from which every later one must be proved.
	Trust string `json:"trust,omitempty" help:"The commit from which a signed board is proved"`
	// Checks maps a requirement ID to the check that proves it.
	Checks map[string]Check `json:"checks,omitempty" help:"Requirement IDs, each with its shell command or the keys below"`
	Gate   Gate             `json:"gate,omitzero"`
	// Publish is true, false or "branch". [File.Publishes] reads it.
	Publish json.RawMessage `json:"publish,omitempty" help:"true or branch publishes work. Default: false"`
	Fleet   Fleet           `json:"fleet,omitzero"`
	Land    Land            `json:"land,omitzero"`
}

// Gate is the settings of the merge gate.
type Gate struct {
	// Base is the branch that work merges into, if not the remote's default one.
	Base string `json:"base,omitempty" help:"The main branch. Default: the remote's default branch"`
	// Exempt lists the paths that may change without a work item.
	Exempt []string `json:"exempt,omitempty" help:"Paths that may change without a work item"`
}

// Publish is where work is published. Empty means nowhere.
type Publish string

// Work goes to refs/acop/work/NAME, or to the branch work/NAME.
const (
	PublishRef    Publish = "ref"
	PublishBranch Publish = "branch"
)

// Publishes says where work goes. With push it goes somewhere, whatever the settings say.
func (f *File) Publishes(push bool) Publish {
	switch setting := string(f.Publish); {
	case setting == `"branch"`:
		return PublishBranch
	case setting == "true" || push:
		return PublishRef
	}
	return ""
}

func (f *File) validate() error {
	if f.Publish != nil && string(f.Publish) != "false" && f.Publishes(false) == "" {
		return lease.Invalid("publish", "must be true, false or branch")
	}
	for id, check := range f.Checks {
		if err := check.validate("checks." + id); err != nil {
			return err
		}
	}
	for _, pattern := range f.Gate.Exempt {
		if err := lease.CheckPath("gate.exempt", pattern); err != nil {
			return err
		}
	}
	if err := f.Fleet.validate(); err != nil {
		return err
	}
	return f.Land.validate(f.Checks)
}

// Parse reads a settings file. An empty one is valid.
func Parse(data []byte) (*File, error) {
	file := &File{}
	if len(data) == 0 {
		return file, nil
	}
	if err := strict.YAML(data, file); err != nil {
		return nil, strict.InFile(FileName, err)
	}
	return file, strict.InFile(FileName, file.validate())
}

// Load reads the settings of the working tree, or of HEAD where the working
// tree cannot have the file.
func Load(ctx context.Context, repo *git.Repo) (*File, error) {
	if repo.Root != "" {
		data, err := os.ReadFile(filepath.Join(repo.Root, FileName))
		if err == nil {
			return Parse(data)
		}
		if !errors.Is(err, fs.ErrNotExist) {
			return nil, lease.Errorf(lease.CodeUsage, "cannot read the settings: %v", err)
		}
		if repo.Config("core.sparsecheckout") != "true" {
			return &File{}, nil
		}
	}
	return At(ctx, repo, "HEAD")
}

// At reads the settings as they are in a commit. With none it is Load.
func At(ctx context.Context, repo *git.Repo, commit string) (*File, error) {
	if commit == "" {
		return Load(ctx, repo)
	}
	data, _, failure := repo.ReadFile(ctx, commit, FileName)
	if failure == nil {
		return Parse(data)
	}
	// A revision that names nothing, such as HEAD before the first commit, has no settings.
	tree, err := repo.TreeOf(ctx, commit)
	if err != nil || tree != "" {
		return nil, failure
	}
	return &File{}, nil
}

// Set writes top-level values into the working tree's settings file, keeping
// the rest of it and its comments. It returns the file's path.
func Set(repo *git.Repo, values ...[2]string) (string, error) {
	path := filepath.Join(repo.Root, FileName)
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	var document yaml.Node
	if err := yaml.Unmarshal(data, &document); err != nil {
		return "", err
	}
	var out bytes.Buffer
	if len(document.Content) == 0 || document.Content[0].Kind != yaml.MappingNode {
		// Nothing but comments so far, which the parser does not keep.
		out.Write(data)
		if len(data) > 0 && !bytes.HasSuffix(data, []byte("\n")) {
			out.WriteByte('\n')
		}
		document = yaml.Node{Kind: yaml.DocumentNode, Content: []*yaml.Node{{Kind: yaml.MappingNode}}}
	}
	for _, pair := range values {
		valueNode(document.Content[0], pair[0]).SetString(pair[1])
	}
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := errors.Join(encoder.Encode(&document), encoder.Close()); err != nil {
		return "", err
	}
	return path, os.WriteFile(path, out.Bytes(), 0o666)
}

func valueNode(mapping *yaml.Node, key string) *yaml.Node {
	for i := 0; i+1 < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == key {
			return mapping.Content[i+1]
		}
	}
	value := &yaml.Node{}
	mapping.Content = append(mapping.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: key}, value)
	return value
}
