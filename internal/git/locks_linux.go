package git

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// heldByGit looks for a git process that has the lock open, or that is moving the ref, or committing in the checkout,
// that subject names: git closes a lock before it renames it, and while an editor is open.
func heldByGit(path, subject string) (held, known bool) {
	lock, err := os.Stat(path)
	processes, _ := filepath.Glob("/proc/[0-9]*")
	if err != nil || len(processes) == 0 {
		return false, false
	}
	known = true
	for _, process := range processes {
		if name, _ := os.ReadFile(filepath.Join(process, "comm")); !strings.HasPrefix(string(name), "git") {
			continue
		}
		files, err := os.ReadDir(filepath.Join(process, "fd"))
		// Another user's git cannot be looked into.
		known = known && !os.IsPermission(err)
		for _, file := range files {
			if open, err := os.Stat(filepath.Join(process, "fd", file.Name())); err == nil && os.SameFile(open, lock) {
				return true, true
			}
		}
		if moves(process, path, subject) {
			return true, true
		}
	}
	return false, known
}

func moves(process, lock, subject string) bool {
	command, _ := os.ReadFile(filepath.Join(process, "cmdline"))
	args := strings.Split(strings.TrimPrefix(string(command), "git-"), "\x00")
	writesRefs := slices.ContainsFunc(args, func(arg string) bool {
		return arg == "update-ref" || arg == "receive-pack" || arg == "pack-refs"
	})
	dir, _ := os.Readlink(filepath.Join(process, "cwd"))
	commits := dir == subject && slices.Contains(args, "commit")
	return commits || (writesRefs && (slices.Contains(args, subject) || strings.HasPrefix(lock, dir+"/")))
}
