package run

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"acop/internal/lazy"
	"acop/internal/text"
)

// record is what a run keeps in its clone: a log, and a lock that the kernel frees when the run dies.
// Each of the run's leases bears a mark, from which a later run can tell that nobody uses it any more.
type record struct {
	dir, name string
	log       *boundedLog
	lock      *flock.Flock

	mu sync.Mutex
	// made counts the marks, and inUse has those of the tasks that have not ended.
	made  int
	inUse map[string]bool
}

// A mark is the run's name, which starts with a digest of the place of its lock, and then the number of a task.
var markPattern = lazy.Regexp(`^(ship-([0-9a-z]+)-[0-9a-z]+)-\d+$`)

func openRecord(dir string) (*record, error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	r := &record{dir: dir, inUse: map[string]bool{}}
	if err := pruneLogs(dir, time.Now(), r.isLiveLock); err != nil {
		return nil, err
	}
	random := strings.ToLower(rand.Text()[:10])
	r.name = "ship-" + r.place() + "-" + random
	r.lock = r.lockOf(r.name)
	err := r.lock.Lock()
	if err == nil {
		name := time.Now().UTC().Format("20060102-150405-") + random + ".log"
		r.log, err = openLog(filepath.Join(dir, name), logHalfBytes)
	}
	if err != nil {
		return nil, errors.Join(err, r.lock.Close())
	}
	return r, nil
}

// place differs in a copy of the clone, where the lock of a live run would seem free.
func (r *record) place() string {
	host, _ := os.Hostname()
	return text.Digest(host+"\x00"+r.dir, 8)
}

func (r *record) lockOf(name string, options ...flock.Option) *flock.Flock {
	return flock.New(filepath.Join(r.dir, name+".lock"), options...)
}

func (r *record) isLiveLock(file string) bool {
	name, isLock := strings.CutSuffix(file, ".lock")
	return isLock && !r.died(name+"-0")
}

// newMark returns the mark for a task's lease, and what to call when the task has ended. A nil record marks nothing.
func (r *record) newMark() (mark string, unmark func()) {
	if r == nil {
		return "", func() {}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.made++
	mark = r.name + "-" + strconv.Itoa(r.made)
	r.inUse[mark] = true
	return mark, func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.inUse, mark)
	}
}

// isAbandoned reports whether a mark is that of a task or a run of this clone that has ended.
func (r *record) isAbandoned(mark string) bool {
	if !strings.HasPrefix(mark, r.name+"-") {
		return r.died(mark)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return !r.inUse[mark]
}

// died reports whether a mark is that of a run in this clone whose process has ended. Its commands cannot outlive it.
func (r *record) died(mark string) bool {
	parts := markPattern().FindStringSubmatch(mark)
	if parts == nil || parts[2] != r.place() {
		return false
	}
	// A missing file proves nothing, so it is not created.
	lock := r.lockOf(parts[1], flock.SetFlag(os.O_RDONLY))
	free, err := lock.TryRLock()
	return errors.Join(err, lock.Close()) == nil && free
}

// close leaves the lock's file, in case a lease of this run could not be given back.
func (r *record) close() {
	_ = r.log.Close()
	_ = r.lock.Close()
}
