package run

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestALogKeepsItsEnd(t *testing.T) {
	path := filepath.Join(t.TempDir(), "run.log")
	log, err := openLog(path, 10)
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	for n := range 7 {
		fmt.Fprintf(log, "row%d\n", n)
	}
	for file, want := range map[string]string{path + ".1": "row4\nrow5\n", path: "row6\n"} {
		if got, err := os.ReadFile(file); string(got) != want {
			t.Errorf("%s has %q, want %q: %v", file, got, want, err)
		}
	}
}

func TestOldLogsGoAndALiveLockStays(t *testing.T) {
	dir := t.TempDir()
	live, err := openRecord(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer live.close()
	dead, err := openRecord(dir)
	if err != nil {
		t.Fatal(err)
	}
	dead.close()
	if err := pruneLogs(dir, time.Now().Add(logsKeptFor+time.Hour), live.isLiveLock); err != nil {
		t.Fatal(err)
	}
	if left, err := os.ReadDir(dir); len(left) != 1 || left[0].Name() != live.name+".lock" {
		t.Errorf("left %v: %v", left, err)
	}
}
