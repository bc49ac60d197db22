//go:build !linux

package git

func heldByGit(string, string) (held, known bool) { return false, false }
