package machine

import (
	"errors"
	"fmt"
	"hash/crc32"
	"net"
	"path/filepath"

	"acop/internal/filelock"
)

// The blocks of ports lie below those that systems give to outgoing connections.
const (
	firstPort   = 20000
	blocks      = 500
	blockSize   = 20
	portsPerJob = 10
)

// Slot is a job's number and its ports, which no other job has until [Slot.Release].
type Slot struct {
	// Number is the lowest that was free, from 0. Port is the first of ten.
	Number, Port int

	number, block *filelock.Lock
	// guard listens just above the ports, which keeps out those who do not see the locks, such as other users.
	guard net.Listener
}

// TakeSlot gives the same key the same ports, if they are free, since set-up may have written them down.
func TakeSlot(key string) (*Slot, error) {
	dir, err := home()
	if err != nil {
		return nil, err
	}
	locks, err := filelock.Current(filepath.Join(dir, "slots"))
	if err != nil {
		return nil, err
	}
	s := &Slot{Number: -1}
	for s.number == nil {
		s.Number++
		if s.number, err = locks.TryLock(fmt.Sprint("slot-", s.Number)); err != nil {
			return nil, err
		}
	}
	if err := s.takePorts(locks, int(crc32.ChecksumIEEE([]byte(key))%blocks)); err != nil {
		s.Release()
		return nil, err
	}
	return s, nil
}

func (s *Slot) takePorts(locks filelock.Generation, preferred int) (err error) {
	// In a sandbox that lets nobody listen, the locks alone decide.
	canListen := isFree(0)
	for i := range blocks {
		s.Port = firstPort + (preferred+i)%blocks*blockSize
		if s.block, err = locks.TryLock(fmt.Sprint("ports-", s.Port)); err != nil {
			return err
		}
		if s.block != nil && (!canListen || s.guardPorts()) {
			return nil
		}
		s.block.Release()
		s.block = nil
	}
	return errors.New("no ten ports in a row are free from 20000 to 29999; run fewer jobs on this machine")
}

func (s *Slot) guardPorts() bool {
	guard, err := listen(s.Port + portsPerJob)
	if err != nil {
		return false
	}
	for port := s.Port; port < s.Port+portsPerJob; port++ {
		if !isFree(port) {
			_ = guard.Close()
			return false
		}
	}
	s.guard = guard
	return true
}

func listen(port int) (net.Listener, error) {
	return net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: port})
}

func isFree(port int) bool {
	listener, err := listen(port)
	return err == nil && listener.Close() == nil
}

// Release frees the slot. A nil slot is free already.
func (s *Slot) Release() {
	if s == nil {
		return
	}
	if s.guard != nil {
		_ = s.guard.Close()
	}
	s.block.Release()
	s.number.Release()
}
