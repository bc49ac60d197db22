//go:build !linux

package gitstore

func heldByGit(string, string) (held, known bool) { return false, false }
