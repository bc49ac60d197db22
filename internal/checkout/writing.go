package checkout

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"sync"
	"time"
)

// acop may be killed while set-up or a check writes, and somebody may edit the files before it looks again.
// So it notes how they were before, and keeps a file fresh meanwhile. What is newer than that file is somebody's work.
const (
	aliveFile     = "acop-writing"
	aliveInterval = 20 * time.Millisecond
)

// beginWriting is called before set-up or a check starts, and stop when it has ended.
func (d *Dir) beginWriting(before *uncommitted) (stop func(), err error) {
	alive := filepath.Join(d.repo.GitDir, aliveFile)
	touch := func() error { return os.WriteFile(alive, nil, 0o600) }
	if err := touch(); err != nil {
		return nil, err
	}
	d.state.Writing = before
	if err := d.save(); err != nil {
		return nil, err
	}
	ended := make(chan struct{})
	var touching sync.WaitGroup
	touching.Go(func() {
		for tick := time.Tick(aliveInterval); touch() == nil; {
			select {
			case <-tick:
			case <-ended:
				return
			}
		}
	})
	return func() {
		close(ended)
		touching.Wait()
		// The file system's clock moves in steps, so what the command wrote last may look no older than this.
		_ = os.Chtimes(alive, time.Time{}, time.Now().Add(aliveInterval))
	}, nil
}

// recoverWriting accounts for what set-up or a check wrote when acop last ended in the middle of one.
func (d *Dir) recoverWriting(ctx context.Context) error {
	if d.state.Writing == nil || !d.repo.HasFiles() {
		d.state.Writing = nil
		return nil
	}
	alive, err := os.Stat(filepath.Join(d.repo.GitDir, aliveFile))
	if err != nil {
		return err
	}
	after, err := look(ctx, d.repo, d.state.Generated)
	if err != nil {
		return err
	}
	written := after.since(d.state.Writing)
	maps.DeleteFunc(written, func(path string, _ generated) bool {
		info, err := os.Lstat(d.path(path))
		return err != nil || !info.ModTime().Before(alive.ModTime())
	})
	if err := d.recordEdits(ctx, d.state.Writing, written); err != nil {
		return err
	}
	d.state.Writing = nil
	if err := d.recordGenerated(written); err != nil {
		return err
	}
	return d.save()
}
