package run

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// A run's log is two files at most: when one is full, it replaces the older half.
const (
	logHalfBytes = 16 << 20
	logsKeptFor  = 14 * 24 * time.Hour
	mostLogs     = 100
)

// boundedLog is a file that keeps the end of what is written to it. It is for one writer at a time.
type boundedLog struct {
	path    string
	file    *os.File
	written int
	half    int
}

func openLog(path string, half int) (*boundedLog, error) {
	log := &boundedLog{path: path, half: half}
	return log, log.open()
}

func (l *boundedLog) open() (err error) {
	l.written = 0
	l.file, err = os.OpenFile(l.path, os.O_CREATE|os.O_WRONLY|os.O_TRUNC, 0o600)
	return err
}

func (l *boundedLog) Write(p []byte) (int, error) {
	if l.written+len(p) > l.half {
		if err := errors.Join(l.file.Close(), os.Rename(l.path, l.path+".1"), l.open()); err != nil {
			return 0, err
		}
	}
	l.written += len(p)
	return l.file.Write(p)
}

func (l *boundedLog) Close() error { return l.file.Close() }

// pruneLogs removes the old files of a directory, and the oldest logs beyond a number. inUse spares a file.
func pruneLogs(dir string, now time.Time, inUse func(name string) bool) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	logs := 0
	// A log's name starts with its time.
	for _, entry := range slices.Backward(entries) {
		info, err := entry.Info()
		if err != nil {
			continue // Another run has just removed it.
		}
		isLog := strings.Contains(entry.Name(), ".log")
		if isLog {
			logs++
		}
		if (now.Sub(info.ModTime()) < logsKeptFor && (!isLog || logs <= mostLogs)) || inUse(entry.Name()) {
			continue
		}
		if err := os.RemoveAll(filepath.Join(dir, entry.Name())); err != nil {
			return err
		}
	}
	return nil
}
