package board

import (
	"fmt"
	"slices"
	"strings"

	"acop/gitstore"
	"acop/lease"
)

const entriesPerDir = 1000

// EntryFile is a blackboard entry as it is stored.
type EntryFile struct {
	ProtocolVersion string      `json:"protocol_version"`
	Entry           lease.Entry `json:"entry"`
}

// Validate checks the entry against the schema.
func (f *EntryFile) Validate() error {
	if err := lease.CheckVersion(f.ProtocolVersion); err != nil {
		return err
	}
	return f.Entry.Validate()
}

// EntryPath is the file of an item's nth entry, counted from 1. The number
// keeps the order of posting, which no clock can be trusted with.
func EntryPath(entry *lease.Entry, n int) string {
	return fmt.Sprintf("%s/%03d/%06d.%s.json", entriesPath(entry.WorkItemID), n/entriesPerDir, n, FileName(entry.ID))
}

// listedEntries is the last blackboard that a view has listed, which holds until the view's next write. An import of
// many notes would otherwise list it again for each.
type listedEntries struct {
	itemID string
	writes int
	files  []gitstore.Entry
}

// EntryFiles returns the files of an item's blackboard, oldest first, named by their paths. The caller changes none.
func (v *View) EntryFiles(itemID string) ([]gitstore.Entry, error) {
	if v.listed.itemID != itemID || v.listed.writes != len(v.written) {
		files, err := v.listEntries(itemID)
		if err != nil {
			return nil, err
		}
		v.listed = listedEntries{itemID, len(v.written), files}
	}
	return slices.Clip(v.listed.files), nil
}

func (v *View) listEntries(itemID string) ([]gitstore.Entry, error) {
	dir := entriesPath(itemID)
	pages, err := v.List(dir)
	var files []gitstore.Entry
	for _, page := range pages {
		listed, err := v.List(dir + "/" + page.Name)
		if err != nil {
			return nil, err
		}
		for _, file := range listed {
			file.Name = dir + "/" + page.Name + "/" + file.Name
			files = append(files, file)
		}
	}
	return files, err
}

// Entry returns one entry of an item as it is stored, or nil.
func (v *View) Entry(itemID, entryID string) (*lease.Entry, error) {
	files, err := v.EntryFiles(itemID)
	suffix := "." + FileName(entryID) + ".json"
	for _, file := range files {
		if strings.HasSuffix(file.Name, suffix) {
			var stored EntryFile
			_, err := v.Load(file.Name, &stored)
			return &stored.Entry, err
		}
	}
	return nil, err
}

// Append adds an entry to its item's blackboard.
func (v *View) Append(entry *lease.Entry) error {
	files, err := v.EntryFiles(entry.WorkItemID)
	if err != nil {
		return err
	}
	path := EntryPath(entry, len(files)+1)
	if err := v.Store(path, EntryFile{lease.Version, *entry}); err != nil {
		return err
	}
	hash, err := v.Lookup(path)
	if err != nil {
		return err
	}
	v.listed.files = append(v.listed.files, gitstore.Entry{Name: path, Hash: hash})
	v.listed.writes = len(v.written)
	return nil
}

// Entries returns a page of an item's entries, newest first, and how many there
// are. A limit of zero means all. Only a later entry can supersede one, so the
// entries up to the page are all that has to be read.
func (v *View) Entries(itemID string, offset, limit int) ([]lease.Entry, int, error) {
	files, err := v.EntryFiles(itemID)
	total := len(files)
	if err != nil || offset >= total {
		return nil, total, err
	}
	files = slices.Clone(files)
	slices.Reverse(files)
	if limit > 0 && limit < total-offset {
		files = files[:offset+limit]
	}
	ids := make([]gitstore.Hash, len(files))
	for i, file := range files {
		ids[i] = file.Hash
	}
	entries := make([]lease.Entry, len(files))
	err = v.Blobs(ids, func(i int, data []byte) error {
		var stored EntryFile
		err := v.Decode(files[i].Name, data, &stored)
		entries[i] = stored.Entry
		return err
	})
	superseded := map[string]bool{}
	for i := range entries {
		if superseded[entries[i].ID] {
			entries[i].Status = lease.EntrySuperseded
		}
		for _, id := range entries[i].Supersedes {
			superseded[id] = true
		}
	}
	return entries[offset:], total, err
}
