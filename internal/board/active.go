package board

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"

	"acop/gitstore"
	"acop/lease"
)

// activeShard is one directory of active claims, parsed. Grants[i] is the content of Files[i].
type activeShard struct {
	Hash   gitstore.Hash
	Files  []gitstore.Entry
	Grants []*lease.Grant
}

// A process that had to parse this many claims saves them all for the next one.
const claimsWorthSaving = 8

// ActiveGrants returns every claim that is stored as active, lapsed or not. Exclusion rests on it, so the
// tree says which claims there are, and a claim parsed earlier is used only under the hash that the tree
// has for it. The claims are shared and must not be changed.
func (v *View) ActiveGrants() ([]*lease.Grant, error) {
	shards, err := v.List(ActiveDir)
	if err != nil || len(shards) == 0 {
		return nil, err
	}
	f := v.files
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.active == nil || f.activeFormat != v.Format() {
		f.activeFormat = v.Format()
		f.loadActive()
	}
	var grants []*lease.Grant
	parsed := 0
	for _, shard := range shards {
		known := f.active[shard.Name]
		if !shard.IsDir {
			return nil, Damaged(ActiveDir+"/"+shard.Name, errors.New("no file belongs here"))
		}
		// A changed directory does not have its new hash yet.
		if changed := v.ChangedIn(ActiveDir + "/" + shard.Name); changed || known.Hash != shard.Hash {
			known, err = v.readShard(shard, known, &parsed)
			if err != nil {
				return nil, err
			}
			if !changed {
				f.active[shard.Name] = known
			}
		}
		grants = append(grants, known.Grants...)
	}
	if parsed >= claimsWorthSaving && !v.Changed() {
		f.saveActive()
	}
	return grants, nil
}

// readShard parses the files that the earlier version lacks, and adds their number to parsed.
func (v *View) readShard(shard gitstore.Entry, earlier activeShard, parsed *int) (activeShard, error) {
	dir := ActiveDir + "/" + shard.Name
	files, err := v.List(dir)
	next := activeShard{Hash: shard.Hash, Files: files, Grants: make([]*lease.Grant, len(files))}
	at := 0
	for i, file := range files {
		for at < len(earlier.Files) && earlier.Files[at].Name < file.Name {
			at++
		}
		if at < len(earlier.Files) && earlier.Files[at] == file {
			next.Grants[i] = earlier.Grants[at]
			continue
		}
		data, err := v.Read(dir + "/" + file.Name)
		if err == nil {
			next.Grants[i], err = v.DecodeGrant(dir+"/"+file.Name, data)
		}
		if err != nil {
			return next, err
		}
		*parsed++
	}
	return next, err
}

// activeChecksum also covers the board's format and a claim's fields, so that what was parsed by other
// rules counts as torn.
func (f *Files) activeChecksum(body []byte) []byte {
	rules := fmt.Appendf(nil, "%d %+v %+v", f.activeFormat, lease.Grant{}, lease.Heartbeat{})
	return binary.BigEndian.AppendUint32(nil, crc32.Update(crc32.ChecksumIEEE(rules), crc32.IEEETable, body))
}

// loadActive starts from the claims that another process saved, or from none.
func (f *Files) loadActive() {
	f.active = map[string]activeShard{}
	data, err := os.ReadFile(f.activeFile)
	if err != nil || len(data) < crc32.Size || !bytes.Equal(data[:crc32.Size], f.activeChecksum(data[crc32.Size:])) {
		return
	}
	if gob.NewDecoder(bytes.NewReader(data[crc32.Size:])).Decode(&f.active) != nil {
		clear(f.active)
	}
}

// saveActive writes a cache, without a lock. A torn write fails its checksum, and the claims are parsed again.
func (f *Files) saveActive() {
	var body bytes.Buffer
	if f.activeFile == "" || gob.NewEncoder(&body).Encode(f.active) != nil {
		return
	}
	_ = os.MkdirAll(filepath.Dir(f.activeFile), 0o777)
	// Some file systems flush a file that is truncated or renamed over, but not a new one.
	_ = os.Remove(f.activeFile)
	_ = os.WriteFile(f.activeFile, append(f.activeChecksum(body.Bytes()), body.Bytes()...), 0o666)
}
