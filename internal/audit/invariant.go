package audit

import (
	"errors"
	"fmt"
	"strings"

	"acop/gitstore"
	"acop/internal/board"
)

// Change is one file of a step, decoded. A side that does not exist is nil. Neither may be modified.
type Change[T any] struct {
	*Step
	gitstore.Change
	Was, Is *T
}

// Invariant is one thing that holds for every change of some sort. It may rely on those listed before it.
type Invariant[T any] struct {
	name  string
	since int
	check func(*Change[T]) error
}

// Check returns an invariant. A [lease.Error] from it is a refusal, which the user of a
// verb gets as it is. Any other error is one that no verb should be able to cause.
func Check[T any](name string, check func(*Change[T]) error) Invariant[T] {
	return Invariant[T]{name: name, check: check}
}

// Never returns an invariant that no verb should be able to break.
func Never[T any](name, says string, broken func(*Change[T]) bool) Invariant[T] {
	return Check(name, func(c *Change[T]) error { return ErrorIf(broken(c), "%s", says) })
}

// Needs returns the invariant that only a verb with one of the effects makes such a change.
func Needs[T any](name, says string, effects ...Effect) Invariant[T] {
	return Never(name, says, func(c *Change[T]) bool { return !c.May(effects...) })
}

// Forbidden returns the invariant that there is no such change.
func Forbidden[T any](name, says string) []Invariant[T] { return []Invariant[T]{Needs[T](name, says)} }

// Since spares the history of older formats. The invariant still binds every write.
func (i Invariant[T]) Since(format int) Invariant[T] {
	i.since = format
	return i
}

// ErrorIf returns an error if broken is true.
func ErrorIf(broken bool, format string, args ...any) error {
	if !broken {
		return nil
	}
	return fmt.Errorf(format, args...)
}

// Files is one kind of file with its invariants.
type Files[T any] struct {
	// Path is a file or a directory, and Code that of a finding about it.
	Path, Code string
	// Decode is nil where the invariants read the file for themselves.
	Decode func(v *board.View, path string, data []byte) (*T, error)
	// Present holds for every file that is added or changed, after the others.
	Added, Changed, Removed, Present []Invariant[T]
}

// Kind is a [Files] of any type.
type Kind interface {
	// Names lists the invariants.
	Names() []string
	owns(path string) bool
	judge(*Step, gitstore.Change) *finding
}

// Names lists the invariants.
func (f *Files[T]) Names() []string { return names(f.Added, f.Changed, f.Removed, f.Present) }

func names[T any](lists ...[]Invariant[T]) (all []string) {
	for _, list := range lists {
		for _, invariant := range list {
			all = append(all, invariant.name)
		}
	}
	return all
}

func (f *Files[T]) owns(path string) bool {
	rest, ok := strings.CutPrefix(path, f.Path)
	return ok && (rest == "" || rest[0] == '/')
}

// wellFormed is the invariant that every file is a plain one which decodes.
const wellFormed = "well-formed"

func (f *Files[T]) judge(s *Step, change gitstore.Change) *finding {
	c := &Change[T]{Step: s, Change: change}
	var err error
	if change.Irregular {
		err = board.Damaged(change.Path, errors.New("it is not a plain file"))
	} else {
		c.Is, err = decode(s, f.Decode, change, change.New)
		if err == nil {
			c.Was, err = decode(s, f.Decode, change, change.Old)
		}
	}
	switch {
	case err != nil:
		return &finding{invariant: wellFormed, code: f.Code, path: change.Path, err: err}
	case change.New == "":
		return c.firstBroken(f.Code, f.Removed)
	case change.Old == "":
		return c.firstBroken(f.Code, f.Added, f.Present)
	}
	return c.firstBroken(f.Code, f.Changed, f.Present)
}

// decode reads one side of a change.
func decode[T any](
	s *Step, parse func(*board.View, string, []byte) (*T, error), change gitstore.Change, id gitstore.Hash,
) (*T, error) {
	if id == "" || parse == nil {
		return nil, nil
	}
	if item, ok := any(s.newItems[change.Path]).(*T); ok && item != nil {
		return item, nil
	}
	data, err := s.After.Blob(id)
	if err != nil {
		return nil, board.Damaged(change.Path, err)
	}
	record, err := parse(s.After, change.Path, data)
	if err == nil && id == change.New && !s.mayWriteUnknown() {
		err = s.After.CheckCarried(s.Before, change.Path, record)
	}
	return record, err
}

func (c *Change[T]) firstBroken(code string, lists ...[]Invariant[T]) *finding {
	for _, list := range lists {
		for _, invariant := range list {
			if invariant.since > 0 && !c.writing && c.Before.Format() < invariant.since {
				continue
			}
			err := invariant.check(c)
			if c.unreadable != nil {
				err, c.unreadable = c.unreadable, nil
			}
			if err != nil {
				return &finding{invariant: invariant.name, code: code, path: c.Path, err: err}
			}
		}
	}
	return nil
}
