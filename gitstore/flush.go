package gitstore

import (
	"bufio"
	"bytes"
	"compress/zlib"
	"context"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"

	"github.com/go-git/go-git/v5/plumbing"
)

// Past this many objects, one pack is cheaper than a file for each.
const looseLimit = 100

// add makes objects readable at once; flush must follow before git needs them. It takes the map over.
func (o *objects) add(staged map[Hash]object) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(staged) > len(o.unflushed) {
		o.unflushed, staged = staged, o.unflushed
	}
	maps.Copy(o.unflushed, staged)
}

// flush writes the added objects. Only the holder of the state lock calls it.
func (o *objects) flush(write func(map[Hash]object) error) error {
	o.mu.Lock()
	batch := o.unflushed
	o.mu.Unlock()
	if len(batch) == 0 {
		return nil
	}
	err := write(batch)
	o.mu.Lock()
	defer o.mu.Unlock()
	o.unflushed = map[Hash]object{}
	if err != nil {
		return failure(Local, "cannot store the commit in %s: %v", o.home.gitDir, err)
	}
	return nil
}

func (o *objects) write(batch map[Hash]object) error {
	if len(batch) > looseLimit || o.shared {
		_, err := o.writePack(batch)
		return err
	}
	deflate := newDeflaters()
	for id, obj := range batch {
		err := o.writeLoose(id, obj, deflate)
		// git gc removes empty object directories, also one that was just made.
		for try := 0; try < 3 && errors.Is(err, fs.ErrNotExist); try++ {
			_ = os.Mkdir(filepath.Dir(o.loosePath(id)), 0o777)
			err = o.writeLoose(id, obj, deflate)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// deflaters are reused from object to object, since each is large.
type deflaters struct{ stored, compressed *zlib.Writer }

func newDeflaters() (d deflaters) {
	d.stored, _ = zlib.NewWriterLevel(nil, zlib.NoCompression)
	d.compressed, _ = zlib.NewWriterLevel(nil, zlib.BestSpeed)
	return d
}

// A file takes a whole disk block, so compressing an object below this size saves nothing.
const fitsOneBlock = 4000

func (o *objects) writeLoose(id Hash, obj object, deflate deflaters) error {
	data, err := obj.content()
	if err != nil {
		return err
	}
	var packed bytes.Buffer
	writer := deflate.compressed
	if len(data) < fitsOneBlock {
		writer = deflate.stored
	}
	writer.Reset(&packed)
	_, _ = fmt.Fprintf(writer, "%s %d\x00", obj.kind, len(data)) // Close returns its error.
	_, err = writer.Write(data)
	if err := errors.Join(err, writer.Close()); err != nil {
		return err
	}
	path := o.loosePath(id)
	// git prune knows this prefix, and clears up after a killed process.
	file, err := os.CreateTemp(filepath.Dir(path), "tmp_obj_")
	if err != nil {
		return err
	}
	_, err = file.Write(packed.Bytes())
	if err == nil && o.durable {
		err = file.Sync()
	}
	if err = errors.Join(err, file.Chmod(0o444), file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		_ = os.Remove(file.Name())
		// Windows does not replace a read-only file; the same name means the same content.
		if _, absent := os.Stat(path); absent == nil {
			return nil
		}
	}
	return err
}

// writePack has git index one pack, among the repository's or at the path given, and returns its name.
func (o *objects) writePack(batch map[Hash]object, path ...string) (string, error) {
	pack, sink := io.Pipe()
	checksum, encoded := o.newHash(), make(chan error, 1)
	go func() {
		err := encodePack(io.MultiWriter(sink, checksum), batch)
		if err == nil {
			_, err = sink.Write(checksum.Sum(nil))
		}
		_ = sink.Close()
		encoded <- err
	}()
	_, err := o.home.git.Pipe(context.Background(), pack, append([]string{"index-pack", "--stdin"}, path...)...)
	// A git that stopped early has left the encoder waiting.
	_ = pack.Close()
	if cause := <-encoded; cause != nil && !errors.Is(cause, io.ErrClosedPipe) {
		return "", cause
	}
	return hex.EncodeToString(checksum.Sum(nil)), err
}

// encodePack writes no deltas, and leaves the checksum to its caller. go-git's encoder knows SHA-1 only.
func encodePack(w io.Writer, batch map[Hash]object) error {
	// The buffer keeps its first error for every later write.
	pack := bufio.NewWriterSize(w, 64<<10)
	_, _ = pack.Write(binary.BigEndian.AppendUint32([]byte("PACK\x00\x00\x00\x02"), uint32(len(batch))))
	deflaters := newDeflaters()
	for _, obj := range batch {
		data, err := obj.content()
		if err != nil {
			return err
		}
		header := []byte{byte(obj.kind)<<4 | byte(len(data)&0xf)}
		if rest := uint64(len(data)) >> 4; rest > 0 {
			header[0] |= 0x80
			header = binary.AppendUvarint(header, rest)
		}
		_, _ = pack.Write(header)
		deflate := deflaters.compressed
		if obj.kind == plumbing.TreeObject {
			deflate = deflaters.stored // A tree is mostly hashes, which do not compress.
		}
		deflate.Reset(pack)
		_, _ = deflate.Write(data) // Close returns its error.
		if err := deflate.Close(); err != nil {
			return err
		}
	}
	return pack.Flush()
}
