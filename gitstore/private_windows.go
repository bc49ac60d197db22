package gitstore

import "io/fs"

// The user's temporary directory is already private.
func isPrivate(fs.FileInfo) bool { return true }
