package compliance

import (
	"time"

	"acop/gitstore"
	"acop/internal/board"
	"acop/lease"
)

// Dir holds the extension's files. A board that does not use it has none.
const Dir = "compliance"

const (
	catalogFile = Dir + "/catalog.json"
	dossiersDir = Dir + "/items"
)

func dossierPath(itemID string) string { return board.Sharded(dossiersDir, itemID) + ".json" }

// parsedCatalog is the last one that a view has read.
type parsedCatalog struct {
	catalog *Catalog
	hash    gitstore.Hash
}

// CatalogOf returns the requirements and policy gates, of which there may be none.
func CatalogOf(v *board.View) (*Catalog, error) {
	id, err := v.Lookup(catalogFile)
	kept := board.Memo[parsedCatalog](v)
	if kept.catalog == nil || id != kept.hash {
		catalog := &Catalog{}
		if _, err := v.Load(catalogFile, catalog); err != nil {
			return nil, err
		}
		kept.catalog, kept.hash = catalog, id
	}
	return kept.catalog, err
}

// putCatalog stores the requirements and policy gates.
func putCatalog(v *board.View, catalog *Catalog) error {
	if err := catalog.Validate(); err != nil {
		return err
	}
	return v.Store(catalogFile, catalog)
}

// decodeDossier parses the file at path as an item's evidence and exceptions.
func decodeDossier(v *board.View, path string, data []byte) (*Dossier, error) {
	dossier := &Dossier{}
	if err := v.Decode(path, data, dossier); err != nil {
		return nil, err
	}
	if dossierPath(dossier.WorkItemID) != path {
		return nil, board.Damaged(path, board.ErrMisplaced)
	}
	return dossier, nil
}

// putDossier stores an item's evidence and exceptions.
func putDossier(v *board.View, dossier *Dossier) error {
	return v.Store(dossierPath(dossier.WorkItemID), dossier)
}

// CaseOf gathers what decides whether an item complies.
func CaseOf(v *board.View, item *lease.Item, now time.Time) (c *Case, err error) {
	c = &Case{Item: item, Now: now, Lenient: v.Lenient, Ordered: v.Format() > 1, Tied: v.ListsAttempts()}
	c.Catalog, err = CatalogOf(v)
	if err != nil {
		return nil, err
	}
	if holder, err := v.GrantOf(item); err != nil {
		return nil, err
	} else if holder != nil {
		c.Worker = holder.Claim.Worker
	} else if item.Completion != nil {
		c.Worker = item.Completion.Worker
	}
	rounds, err := board.Rounds(v.Item, item)
	if err != nil {
		return nil, err
	}
	for _, round := range rounds {
		for _, past := range round.PastClaims {
			c.Former = append(c.Former, past.Worker)
		}
	}
	data, err := v.Read(dossierPath(item.ID()))
	if data == nil {
		c.Dossier = &Dossier{ProtocolVersion: lease.Version, Profile: Profile, WorkItemID: item.ID()}
		return c, err
	}
	c.Dossier, err = decodeDossier(v, dossierPath(item.ID()), data)
	return c, err
}
