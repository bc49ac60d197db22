// Package machine shares one machine among the jobs of all its acop processes: whose check runs when, and who has
// which ports. All of it rests on locks that the kernel frees when their holder dies.
package machine

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"acop/internal/filelock"
	"acop/internal/text"
)

const (
	// withinVariable gives an acop that a check starts a queue of its own, or it would wait for that very check.
	withinVariable = "ACOP_WITHIN_CHECK"
	aloneSuffix    = "-alone"
	besideSuffix   = "-beside"
	pollInterval   = 25 * time.Millisecond
	// firstPatience is how long others are kept back for a check that waits to be alone. It doubles each time, so a
	// check that hangs does not stop the machine, and a slow one starves nobody.
	firstPatience = 5 * time.Second
)

// home is the directory that this user's processes share.
func home() (string, error) {
	dir := filepath.Join(os.TempDir(), fmt.Sprint("acop-machine-", os.Getuid()))
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", fmt.Errorf("cannot make a directory for the machine's locks; set TMPDIR: %w", err)
	}
	return dir, nil
}

// Turn is a check's place in the machine's queue. Checks start in the order of their tickets.
type Turn struct {
	dir    string
	alone  bool
	ticket int
	place  *filelock.Lock
	// joined says that another check was running when this one began.
	joined bool
}

// TakeTurn waits until a check may start, alone or beside others. It calls waiting if that is not at once.
// The caller calls [Turn.End].
func TakeTurn(ctx context.Context, alone bool, waiting func()) (*Turn, error) {
	dir, err := home()
	if err != nil {
		return nil, err
	}
	t := &Turn{dir: filepath.Join(dir, "checks-"+text.Digest(os.Getenv(withinVariable), 8)), alone: alone}
	for patience := firstPatience; ; patience *= 2 {
		if err := t.queue(ctx); err != nil {
			return nil, err
		}
		ready, err := t.await(ctx, patience, waiting)
		if ready {
			return t, nil
		}
		t.leave()
		if err != nil {
			return nil, err
		}
	}
}

func (t *Turn) name() string {
	if t.alone {
		return strconv.Itoa(t.ticket) + aloneSuffix
	}
	return strconv.Itoa(t.ticket) + besideSuffix
}

// queue takes the next ticket.
func (t *Turn) queue(ctx context.Context) error {
	counter, err := filelock.Acquire(ctx, filepath.Join(t.dir, "counter"), "lock")
	if err != nil {
		return err
	}
	defer counter.Release()
	places, err := filelock.Current(filepath.Join(t.dir, "places"))
	if err != nil {
		return err
	}
	if t.ticket, err = t.read("ticket"); err != nil {
		return err
	}
	for t.place = nil; t.place == nil; {
		t.ticket++
		if t.place, err = places.TryLock(t.name()); err != nil {
			return err
		}
	}
	t.place.ShowLife()
	err = t.write("ticket")
	if err == nil && !t.alone {
		err = t.write("last-beside")
	}
	if err != nil {
		t.leave()
	}
	return err
}

// read returns the ticket in a file. One that a kill has cut short counts as none.
func (t *Turn) read(file string) (int, error) {
	data, err := os.ReadFile(filepath.Join(t.dir, file))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return 0, err
	}
	ticket, _ := strconv.Atoi(string(data))
	return ticket, nil
}

func (t *Turn) write(file string) error {
	return os.WriteFile(filepath.Join(t.dir, file), []byte(strconv.Itoa(t.ticket)), 0o600)
}

// await reports false if a check that is to be alone has run out of patience.
func (t *Turn) await(ctx context.Context, patience time.Duration, waiting func()) (bool, error) {
	began := time.Now()
	for first := true; ; first = false {
		beside, alone, err := t.ahead()
		if err != nil {
			return false, err
		}
		if !alone && (!t.alone || !beside) {
			t.joined = beside
			return true, nil
		}
		if t.alone && beside && time.Since(began) > patience {
			return false, nil
		}
		if first {
			waiting()
		}
		select {
		case <-ctx.Done():
			return false, context.Cause(ctx)
		case <-time.After(pollInterval):
		}
	}
}

// ahead reports which kinds of check hold earlier tickets. It clears away those of processes that were killed.
func (t *Turn) ahead() (beside, alone bool, err error) {
	places := t.place.Generation
	entries, err := os.ReadDir(places.Path(""))
	for _, entry := range entries {
		name := entry.Name()
		number, kind, _ := strings.Cut(name, "-")
		ticket, _ := strconv.Atoi(number)
		isAlone := "-"+kind == aloneSuffix
		switch {
		case ticket >= t.ticket || (!isAlone && "-"+kind != besideSuffix):
		case places.IsFree(name):
			places.Remove(name)
		case !places.IsSilent(name):
			beside, alone = beside || !isAlone, alone || isAlone
		}
	}
	return beside, alone, err
}

func (t *Turn) leave() {
	t.place.Release()
	t.place.Remove(t.name())
}

// Env is what the check's environment needs.
func (t *Turn) Env() string {
	// There is a queue for each depth of nesting.
	return withinVariable + "=" + os.Getenv(withinVariable) + "+"
}

// End lets the next checks start, and reports whether another may have run beside this one.
func (t *Turn) End() (crowded bool) {
	defer t.leave()
	if t.alone {
		return false
	}
	last, err := t.read("last-beside")
	return t.joined || last != t.ticket || err != nil
}
