//go:build unix

package checkout

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

var ownUser = os.Geteuid()

func inspect(path string) (inode, error) {
	var stat unix.Stat_t
	err := unix.Lstat(path, &stat)
	return inode{changed: time.Unix(stat.Ctim.Unix()), isMine: int(stat.Uid) == ownUser}, err
}

// isInUse reports whether a process that this user can see works in a directory, or has anything in it open.
func isInUse(ctx context.Context, dir string) (bool, error) {
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return false, err
	}
	open, err := openPaths(ctx)
	return slices.ContainsFunc(open, func(path string) bool { return strings.HasPrefix(path+"/", dir+"/") }), err
}

func openPaths(ctx context.Context) ([]string, error) {
	if runtime.GOOS != "linux" {
		// Each name is on a line of its own, after an n.
		out, err := exec.CommandContext(ctx, "lsof", "-nPw", "-Fn", "-u", strconv.Itoa(ownUser)).Output()
		return strings.Split(strings.ReplaceAll(string(out), "\nn", "\n"), "\n"), err
	}
	if _, err := os.Readlink("/proc/self/cwd"); err != nil {
		return nil, err
	}
	var paths []string
	for _, pattern := range []string{"/proc/[0-9]*/cwd", "/proc/[0-9]*/fd/*"} {
		links, err := filepath.Glob(pattern)
		if err != nil {
			return nil, err
		}
		for _, link := range links {
			// A link that cannot be read is closed by now, or another user's.
			if path, err := os.Readlink(link); err == nil {
				paths = append(paths, path)
			}
		}
	}
	return paths, nil
}
