// Package filelock provides locks that a stopped process cannot keep.
//
// The kernel frees a lock when its holder dies, but not when it is suspended.
// So locks, and the files that they protect, live in a numbered directory: a
// generation. A waiter that sees no sign of life starts the next generation,
// and leaves the holder with files that nobody reads any more. A holder learns
// of that from [Generation.Retired].
package filelock

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
)

// Generation is one numbered directory of locks and files.
type Generation struct {
	parent string
	Number int
}

// Current returns the newest generation in dir, and makes the first if there is none.
func Current(dir string) (Generation, error) {
	if numbers := list(dir); len(numbers) > 0 {
		return Generation{dir, numbers[0]}, nil
	}
	first := Generation{parent: dir}
	return first, os.MkdirAll(first.Path(""), 0o777)
}

// list returns the generations in dir, newest first.
func list(dir string) []int {
	entries, _ := os.ReadDir(dir)
	var numbers []int
	for _, entry := range entries {
		if number, err := strconv.Atoi(entry.Name()); err == nil {
			numbers = append(numbers, number)
		}
	}
	slices.Sort(numbers)
	slices.Reverse(numbers)
	return numbers
}

// Path names a file of the generation.
func (g Generation) Path(name string) string {
	return filepath.Join(g.parent, strconv.Itoa(g.Number), name)
}

// Retired reports whether others have moved on from this generation. Whatever
// a holder wrote before it got the answer false, later generations can read.
func (g Generation) Retired() bool {
	numbers := list(g.parent)
	return len(numbers) == 0 || numbers[0] != g.Number
}

// Retire starts the next generation, unless somebody else has.
func (g Generation) Retire() error {
	err := os.Mkdir(Generation{g.parent, g.Number + 1}.Path(""), 0o777)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}

// Older returns the generations before this one that still exist, newest first.
func (g Generation) Older() []Generation {
	var older []Generation
	for _, number := range list(g.parent) {
		if number < g.Number {
			older = append(older, Generation{g.parent, number})
		}
	}
	return older
}

// RemoveOlder deletes the generations before this one, as far as the system lets it.
func (g Generation) RemoveOlder() {
	for _, old := range g.Older() {
		_ = os.RemoveAll(old.Path(""))
	}
}
