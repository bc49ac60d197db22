package lease

import (
	"encoding/json"
	"net/url"
	"reflect"
	"slices"
	"strings"
)

const (
	carriedID     = "x.acop.facts"
	carriedScheme = "data:application/json,"
)

// Carried is what an export says of an item beyond the schema's fields. The schema allows no further property, so it
// travels as an artifact.
type Carried struct {
	After   []string `json:"after,omitempty"`
	Parent  string   `json:"parent,omitempty"`
	FoundIn string   `json:"found_in,omitempty"`
	Labels  []string `json:"labels,omitempty"`
	Paused  bool     `json:"paused,omitempty"`
	Task    *Task    `json:"task,omitempty"`
}

// Carry adds the facts to the document, if there are any.
func (doc *Document) Carry(facts Carried) error {
	if reflect.ValueOf(facts).IsZero() {
		return nil
	}
	encoded, err := json.Marshal(facts)
	doc.Artifacts = append(slices.Clip(doc.Artifacts), Artifact{
		ID: carriedID, Kind: carriedID, Role: "context", ResourceURI: carriedScheme + url.PathEscape(string(encoded)),
	})
	return err
}

// Unpack moves what [Document.Carry] added into the draft's own fields.
func (d *Draft) Unpack() error {
	at := slices.IndexFunc(d.Artifacts, func(a Artifact) bool { return a.ID == carriedID })
	if at < 0 {
		return nil
	}
	var facts Carried
	encoded, err := url.PathUnescape(strings.TrimPrefix(d.Artifacts[at].ResourceURI, carriedScheme))
	if err != nil || json.Unmarshal([]byte(encoded), &facts) != nil {
		return Invalid("artifacts", "%s is not as acop export wrote it", carriedID).
			Hint("export again, or remove that artifact")
	}
	d.Artifacts = slices.Delete(slices.Clone(d.Artifacts), at, at+1)
	d.After, d.Parent, d.FoundIn, d.Labels = facts.After, facts.Parent, facts.FoundIn, facts.Labels
	d.Paused, d.Task = facts.Paused, facts.Task
	return nil
}
