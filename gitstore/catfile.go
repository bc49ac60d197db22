package gitstore

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os/exec"
	"strconv"
	"strings"
	"sync"

	"github.com/go-git/go-git/v5/plumbing"

	"acop/internal/git"
)

// No object of a board comes near this; a larger one is not held in memory.
const maxObjectBytes = 16 << 20

// catFile is a git cat-file --batch process, started on first use.
type catFile struct {
	git git.Runner

	mu  sync.Mutex
	cmd *exec.Cmd
	in  io.WriteCloser
	out *bufio.Reader
	// stderr may be read once the process has been stopped.
	stderr strings.Builder
}

// A cat-file that dies is started again this many times for one call.
const catFileRestarts = 3

// each reads the named objects in order. A missing one is visited with an empty
// hash. visit must not read objects itself.
func (c *catFile) each(names []string, visit func(i int, id Hash, obj object) error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	answered := false
	defer func() {
		// Answers that nobody has read would be taken for those of the next call.
		if !answered {
			_ = c.stopLocked()
		}
	}()
	for i, restarts, asked := 0, 0, false; i < len(names); {
		if !asked {
			if err := c.ask(names[i:]); err != nil {
				return err
			}
		}
		id, obj, err := c.next()
		if asked = err == nil; !asked {
			ending := c.stopLocked()
			if restarts++; restarts > catFileRestarts {
				return c.failure(names[i], ending)
			}
			continue
		}
		if err := visit(i, id, obj); err != nil {
			return err
		}
		i++
	}
	answered = true
	return nil
}

func (c *catFile) ask(names []string) error {
	if err := c.start(); err != nil {
		return err
	}
	in, request := c.in, strings.Join(names, "\n")+"\n"
	// A failed write shows as a failed read. A long one must not wait for git,
	// which may itself be waiting for its answers to be read.
	if len(names) == 1 {
		_, _ = io.WriteString(in, request)
	} else {
		go func() { _, _ = io.WriteString(in, request) }()
	}
	return nil
}

// failure calls the board damaged only if git says that the object is.
func (c *catFile) failure(name string, ending error) error {
	said := git.Complaint(c.stderr.String())
	if mentions(
		said,
		"corrupt",
		"inflate",
		"unable to unpack",
		"unable to stream",
		"garbage",
		"invalid object",
		"disappeared",
	) {
		return failure(Damaged, "git could not read the board's object %s (%s); git fsck says why", name, said)
	}
	return failure(Local, "git cat-file keeps stopping (%v), as when memory is short. %s", ending, said)
}

func (c *catFile) next() (Hash, object, error) {
	header, err := c.out.ReadString('\n')
	fields := strings.Fields(header)
	if err != nil || len(fields) != 3 {
		return "", object{}, err
	}
	kind, err := plumbing.ParseObjectType(fields[1])
	if err != nil {
		return "", object{}, err
	}
	size, err := strconv.Atoi(fields[2])
	if err != nil {
		return "", object{}, err
	}
	// The cut makes an oversized file unreadable to its parser, which names it.
	data := make([]byte, min(size, maxObjectBytes))
	if _, err := io.ReadFull(c.out, data); err != nil {
		return "", object{}, err
	}
	_, err = c.out.Discard(size - len(data) + 1)
	return Hash(fields[0]), object{kind: kind, data: data}, err
}

// start does nothing if the process is running. The caller holds mu.
func (c *catFile) start() error {
	if c.cmd != nil {
		return nil
	}
	runner := c.git.WithConfig(
		git.Setting{Key: "core.deltaBaseCacheLimit", Value: "16m"},
		git.Setting{Key: "core.warnAmbiguousRefs", Value: "false"},
	)
	cmd := runner.Command(context.Background(), "cat-file", "--batch")
	c.stderr.Reset()
	cmd.Stderr = &c.stderr
	in, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("starting git cat-file: %w", err)
	}
	c.cmd, c.in, c.out = cmd, in, bufio.NewReaderSize(out, 64<<10)
	return nil
}

// warm starts the process early. A failure shows when it is needed.
func (c *catFile) warm() {
	c.mu.Lock()
	defer c.mu.Unlock()
	_ = c.start()
}

func (c *catFile) stop() {
	c.mu.Lock()
	defer c.mu.Unlock()
	_ = c.stopLocked()
}

// stopLocked returns how the process ended.
func (c *catFile) stopLocked() error {
	cmd := c.cmd
	if cmd == nil {
		return nil
	}
	c.cmd = nil
	_ = cmd.Process.Kill()
	return cmd.Wait()
}
