package ship

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"acop/internal/lazy"
	"acop/internal/text"
)

// record is what a run keeps in its clone: a log, and a lock that the kernel frees when the run dies.
// Each of the run's leases bears a mark, from which a later run can tell that nobody uses it any more.
type record struct {
	dir, name string
	log       *os.File
	lock      *flock.Flock
}

// A mark is the run's name, which starts with a digest of the place of its lock, and then the number of a turn.
var markPattern = lazy.Regexp(`^(ship-([0-9a-z]+)-[0-9a-z]+)-\d+$`)

func openRecord(dir string) (*record, error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	r := &record{dir: dir}
	random := strings.ToLower(rand.Text()[:10])
	r.name = "ship-" + r.place() + "-" + random
	r.lock = r.lockOf(r.name)
	err := r.lock.Lock()
	if err == nil {
		r.log, err = os.OpenFile(filepath.Join(dir, time.Now().UTC().Format("20060102-150405-")+random+".log"), os.O_CREATE|os.O_WRONLY, 0o600)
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

func (r *record) mark(turn int) string { return r.name + "-" + strconv.Itoa(turn) }

// turnOf returns the turn that a mark names, if it is one of this run.
func (r *record) turnOf(mark string) (number int, ours bool) {
	digits, ours := strings.CutPrefix(mark, r.name+"-")
	number, err := strconv.Atoi(digits)
	return number, ours && err == nil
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
