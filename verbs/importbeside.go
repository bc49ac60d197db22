package verbs

import (
	"cmp"
	"slices"

	"acop/internal/engine"
	"acop/internal/text"
	"acop/lease"
)

// keepDocuments stores the documents that came with a plan, and points its unfinished items to them.
func keepDocuments(tx *engine.Tx, drafts []lease.Draft, result *ImportResult) error {
	at := slices.IndexFunc(drafts, func(d lease.Draft) bool { return d.Beside != nil })
	if at < 0 {
		return nil
	}
	var items []*lease.Item
	stored := map[string]lease.Artifact{}
	for _, id := range result.IDs {
		item, err := tx.Get(id)
		if err != nil {
			return err
		}
		for _, artifact := range item.Artifacts {
			stored[artifact.ID] = artifact
		}
		if !item.Status().Finished() && !item.Status().Terminal() {
			items = append(items, item)
		}
	}
	if len(items) == 0 {
		return nil
	}
	var documents []lease.Artifact
	for _, document := range drafts[at].Beside {
		id := lease.BesidePrefix + text.Digest(document.Path+"\n"+document.Text, 16)
		artifact, found := stored[id]
		if !found {
			artifact = lease.BesideArtifact(id, document.Path, items[0].ID())
			if err := postDocument(tx, items[0].ID(), id, document); err != nil {
				return err
			}
		}
		documents = append(documents, artifact)
	}
	for _, item := range items {
		artifacts := append(slices.DeleteFunc(slices.Clone(item.Artifacts), isDocument), documents...)
		if slices.Equal(artifacts, item.Artifacts) {
			continue
		}
		if !tx.IsSaved(item.ID()) {
			result.Updated, result.Unchanged = result.Updated+1, result.Unchanged-1
		}
		item.Artifacts = artifacts
		tx.Save(item)
	}
	return nil
}

func isDocument(artifact lease.Artifact) bool {
	_, found := artifact.Holder()
	return found
}

func postDocument(tx *engine.Tx, holder, id string, document lease.Beside) error {
	// A document may have gone back to an earlier version.
	if posted, err := tx.Entry(holder, id); err != nil || posted != nil {
		return err
	}
	_, err := appendEntry(tx, &lease.Entry{
		ID: id, WorkItemID: holder, Kind: "finding", Author: tx.Agent, CreatedAt: tx.Now, Status: "active",
		Summary: "Document of the plan: " + cmp.Or(document.Path, "its text outside the tasks"),
		Details: document.Text,
	}, true)
	return err
}
