//go:build unix

package filelock

import (
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"
)

func TestALockIsOpenForWriting(t *testing.T) {
	lock := File(filepath.Join(t.TempDir(), "lock"))
	if err := lock.Lock(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = lock.Close() })
	var want unix.Stat_t
	if err := unix.Stat(lock.Path(), &want); err != nil {
		t.Fatal(err)
	}
	for fd := range 256 {
		var got unix.Stat_t
		if unix.Fstat(fd, &got) != nil || got.Dev != want.Dev || got.Ino != want.Ino {
			continue
		}
		if flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFL, 0); err != nil || flags&os.O_RDWR == 0 {
			t.Errorf("the lock has the flags %#x (%v), which NFS refuses", flags, err)
		}
		return
	}
	t.Error("the lock's file is not open")
}
