package gitstore

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"slices"
	"time"

	"acop/internal/filelock"
)

// state is what the processes of one repository share, under the state lock.
//
// Each process adds its commit to Pending, a chain that starts at Confirmed.
// One at a time makes a transfer, a push of the chain or a fetch, for all of them.
type state struct {
	// Epoch changes if the file is lost, and with it the record of what was sent.
	Epoch string
	// Confirmed is the last commit that the owner was seen to have.
	Confirmed Hash
	// Proof is what the inspector returned for Confirmed, if anything. Its key is the one that older versions read.
	Proof   string `json:"Seal"`
	SeenAt  time.Time
	Pending []Hash `json:",omitempty"`
	SavedAt time.Time
	// Updates holds the ref updates of pending commits, and Refused the commits that failed over theirs.
	Updates map[Hash][]RefUpdate  `json:",omitempty"`
	Refused map[Hash]refusedWrite `json:",omitempty"`
	// SuspectedAt is when a push with updates last failed in a way that points to none of its commits.
	SuspectedAt time.Time `json:",omitzero"`

	// Round numbers the transfers. Fresh is the last that learned the owner's tip,
	// and Stalled the last that met a hung connection.
	Round, Fresh, Stalled int64
	Transferring          bool   `json:",omitempty"`
	Sending               []Hash `json:",omitempty"`
	// Doubt holds commits that were sent with no answer. The owner may accept them
	// for as long as it stays at Confirmed.
	Doubt []Hash `json:",omitempty"`
	// Behind says that a push from Confirmed would fail, so a fetch comes first.
	Behind bool `json:",omitempty"`

	// GCSeenAt is the last sign of git gc. Keeping is set while packs are kept from it.
	GCSeenAt time.Time `json:",omitzero"`
	Keeping  bool      `json:",omitempty"`

	// Left holds this repository's requests, by ID.
	Left  map[string]*leftRequest `json:",omitempty"`
	Crowd crowd                   `json:",omitzero"`

	Pace    pace
	Backoff *backoff `json:",omitempty"`
	TidyAt  time.Time

	// generation is where the state is kept. inherited is set if it was read from an older one.
	generation filelock.Generation
	inherited  bool
}

func (st *state) tip() Hash {
	if len(st.Pending) == 0 {
		return st.Confirmed
	}
	return st.Pending[len(st.Pending)-1]
}

// confirm records the owner's tip as learned by the current transfer.
func (st *state) confirm(tip Hash) {
	if tip != st.Confirmed {
		if at := slices.Index(st.Pending, tip); at >= 0 {
			st.Pending = st.Pending[at+1:]
		} else {
			st.Pending = nil
		}
		st.Confirmed, st.Doubt = tip, nil
	}
	st.SeenAt, st.Fresh, st.Behind = time.Now(), st.Round, false
}

// abandon gives up the chain after a push that did not succeed, or is not known to have.
func (st *state) abandon(mayBeAccepted bool) {
	if mayBeAccepted {
		st.Doubt = append(st.Doubt, st.Sending...)
	}
	st.Pending, st.Behind = nil, true
}

// forgetTransfer gives up on a transfer whose process is dead or stopped. Its git push may still succeed.
func (st *state) forgetTransfer() {
	st.abandon(true)
	st.Transferring, st.Sending = false, nil
}

// loadState reads the state without the lock.
func (s *Store) loadState() (*state, error) {
	generation, err := filelock.Current(s.sharedDir())
	if err != nil {
		return nil, lockFailure(err)
	}
	return s.loadStateOf(generation)
}

// readState returns the newest state that was saved, or nil if it is missing or torn.
func readState(generation filelock.Generation) *state {
	st := &state{generation: generation}
	data, err := os.ReadFile(generation.Path("state"))
	if errors.Is(err, fs.ErrNotExist) {
		for _, old := range generation.Older() {
			if data, err = os.ReadFile(old.Path("state")); !errors.Is(err, fs.ErrNotExist) {
				st.inherited = true
				break
			}
		}
	}
	line, _, _ := bytes.Cut(data, []byte("\n"))
	sum, body, _ := bytes.Cut(line, []byte(" "))
	if string(sum) != checksum(body) || json.Unmarshal(body, st) != nil {
		return nil
	}
	if st.inherited {
		st.forgetTransfer()
		st.dropUnsent()
	}
	return st
}

// loadStateOf falls back to the local ref if there is no state, or it names a commit that git has pruned.
func (s *Store) loadStateOf(generation filelock.Generation) (*state, error) {
	if st := readState(generation); st != nil {
		if _, err := s.At(st.Confirmed); !isKind(err, Damaged) {
			return st, err
		}
	}
	tip, err := s.objects.resolve(s.localRef)
	if err != nil {
		return nil, err
	}
	st := &state{Epoch: rand.Text(), Confirmed: tip, generation: generation}
	if tip != "" {
		commit, err := s.objects.commit(tip)
		if err != nil {
			return nil, err
		}
		st.SeenAt = commit.Time
	}
	return st, nil
}

// saveState writes in place: that needs no free disk block, and costs a tenth
// of a rename. The checksum shows a torn write.
func (s *Store) saveState(st *state) error {
	st.SavedAt = time.Now()
	body, err := json.Marshal(st)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(st.generation.Path("state"), os.O_WRONLY|os.O_CREATE, 0o666)
	if err == nil {
		_, err = fmt.Fprintf(file, "%s %s\n", checksum(body), body)
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		return failure(Local, "cannot save acop's local state: %v", err)
	}
	return nil
}

func checksum(body []byte) string { return fmt.Sprintf("%08x", crc32.ChecksumIEEE(body)) }
