package agent

import (
	"os"
	"sync"
	"time"
)

const (
	// inputWait is how long the input stays open for a program that has printed no event. A wrapper may read its input
	// to the end before it starts the client. Closing early costs only the telling in mid-turn.
	inputWait    = 3 * time.Second
	queuedInputs = 64
)

// input is a standard input that stays open for further messages. A nil input takes none.
type input struct {
	read, write *os.File
	unanswered  *time.Timer

	mu       sync.Mutex
	queue    chan string
	finished bool
}

func newInput(first string) (*input, error) {
	read, write, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	in := &input{read: read, write: write, queue: make(chan string, queuedInputs)}
	in.queue <- first
	in.unanswered = time.AfterFunc(inputWait, in.finish)
	go func() {
		defer func() { _ = write.Close() }()
		for message := range in.queue {
			if _, err := write.WriteString(message); err != nil {
				in.finish()
				return
			}
		}
	}()
	return in, nil
}

// send never waits for the client.
func (in *input) send(message string) bool {
	if in == nil {
		return false
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.finished {
		return false
	}
	select {
	case in.queue <- message:
		return true
	default:
		return false
	}
}

// keep leaves the input open until finish.
func (in *input) keep() {
	if in != nil {
		in.unanswered.Stop()
	}
}

// finish ends the input after what has been sent.
func (in *input) finish() {
	if in == nil {
		return
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	if !in.finished {
		in.finished = true
		close(in.queue)
	}
}

// close frees the pipe, and with it a write that nobody reads.
func (in *input) close() {
	if in == nil {
		return
	}
	in.unanswered.Stop()
	in.finish()
	_ = in.read.Close()
	_ = in.write.Close()
}
