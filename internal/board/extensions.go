package board

import (
	"cmp"
	"errors"
	"time"

	"acop/internal/extension/compliance"
	"acop/internal/extension/flow"
	"acop/lease"
)

// The files of the two extensions. A board that uses neither has none of them.
const (
	FlowsDir    = "flows"
	CatalogFile = "compliance/catalog.json"
	DossiersDir = "compliance/items"
)

func flowPath(id string) string { return FlowsDir + "/" + FileName(id) + ".json" }

func dossierPath(itemID string) string { return sharded(DossiersDir, itemID) + ".json" }

var errMisplaced = errors.New("what it holds belongs in another file")

// DecodeFlow parses the file at path as a flow.
func (v *View) DecodeFlow(path string, data []byte) (*flow.Flow, error) {
	f := &flow.Flow{}
	if err := v.Decode(path, data, f); err != nil {
		return nil, err
	}
	if flowPath(f.ID()) != path {
		return nil, Damaged(path, errMisplaced)
	}
	return f, nil
}

// Flows returns every flow as it is stored.
func (v *View) Flows() ([]*flow.Flow, error) {
	files, err := v.List(FlowsDir)
	flows := make([]*flow.Flow, len(files))
	for i, file := range files {
		data, err := v.Read(FlowsDir + "/" + file.Name)
		if err == nil {
			flows[i], err = v.DecodeFlow(FlowsDir+"/"+file.Name, data)
		}
		if err != nil {
			return nil, err
		}
	}
	return flows, err
}

// PutFlow stores a flow.
func (v *View) PutFlow(f *flow.Flow) error { return v.Store(flowPath(f.ID()), f) }

// Catalog returns the requirements and policy gates, of which there may be none.
func (v *View) Catalog() (*compliance.Catalog, error) {
	id, err := v.Lookup(CatalogFile)
	if v.catalog == nil || id != v.catalogHash {
		catalog := &compliance.Catalog{}
		if _, err := v.Load(CatalogFile, catalog); err != nil {
			return nil, err
		}
		v.catalog, v.catalogHash = catalog, id
	}
	return v.catalog, err
}

// PutCatalog stores the requirements and policy gates.
func (v *View) PutCatalog(catalog *compliance.Catalog) error {
	return cmp.Or(catalog.Validate(), v.Store(CatalogFile, catalog))
}

// DecodeDossier parses the file at path as an item's evidence and exceptions.
func (v *View) DecodeDossier(path string, data []byte) (*compliance.Dossier, error) {
	dossier := &compliance.Dossier{}
	if err := v.Decode(path, data, dossier); err != nil {
		return nil, err
	}
	if dossierPath(dossier.WorkItemID) != path {
		return nil, Damaged(path, errMisplaced)
	}
	return dossier, nil
}

// PutDossier stores an item's evidence and exceptions.
func (v *View) PutDossier(dossier *compliance.Dossier) error {
	return v.Store(dossierPath(dossier.WorkItemID), dossier)
}

// Case gathers what decides whether an item complies.
func (v *View) Case(item *lease.Item, now time.Time) (c *compliance.Case, err error) {
	c = &compliance.Case{Item: item, Now: now}
	if c.Catalog, err = v.Catalog(); err != nil {
		return nil, err
	}
	if holder, err := v.GrantOf(item); err != nil {
		return nil, err
	} else if holder != nil {
		c.Worker = holder.Claim.Worker
	} else if item.Completion != nil {
		c.Worker = item.Completion.Worker
	}
	data, err := v.Read(dossierPath(item.ID()))
	if data == nil {
		c.Dossier = &compliance.Dossier{ProtocolVersion: lease.Version, Profile: compliance.Profile, WorkItemID: item.ID()}
		return c, err
	}
	c.Dossier, err = v.DecodeDossier(dossierPath(item.ID()), data)
	return c, err
}

// CheckPolicyGates refuses the move that the item has just made from a status, if a policy gate does.
func (v *View) CheckPolicyGates(item *lease.Item, from lease.Status, now time.Time) error {
	catalog, err := v.Catalog()
	if err != nil || !catalog.Guards(from, item.Status()) {
		return err
	}
	c, err := v.Case(item, now)
	if err != nil {
		return err
	}
	return c.CheckMove(from)
}

// World is the board as a flow sees it, with its items as find gives them.
func (v *View) World(find func(id string) (*lease.Item, error), now time.Time) flow.World {
	lacking := func(requirements []string) ([]string, error) {
		catalog, err := v.Catalog()
		if err != nil {
			return nil, err
		}
		if len(requirements)+len(catalog.Requirements) == 0 {
			return []string{"any"}, nil
		}
		return catalog.Lacking(requirements), nil
	}
	return flow.World{Item: find, Lacking: lacking, Unmet: func(item *lease.Item, requirements []string) ([]string, time.Time, error) {
		c, err := v.Case(item, now)
		if err != nil {
			return nil, time.Time{}, err
		}
		unmet, until := c.Unmet(requirements)
		return unmet, until, nil
	}}
}
