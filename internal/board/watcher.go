package board

import "acop/lease"

// WatcherFile holds the lease of the run that acts on the host.
const WatcherFile = "watcher.json"

// Watcher returns that lease, which has lapsed if the board has none.
func (v *View) Watcher() (*lease.Watcher, error) {
	watcher := &lease.Watcher{}
	_, err := v.Load(WatcherFile, watcher)
	return watcher, err
}

// DecodeWatcher parses the file at path as that lease.
func (v *View) DecodeWatcher(path string, data []byte) (*lease.Watcher, error) {
	watcher := &lease.Watcher{}
	return watcher, v.Decode(path, data, watcher)
}
