package gitstore

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
)

// Commit is one step of the store's history. A decision fills in Author, Time
// and Message. The message must be unique: git reports a push of a commit that
// the remote already has as a success.
type Commit struct {
	Author  string
	Time    time.Time
	Message string
	// Sign, if set, returns an armored signature of the commit's other bytes.
	Sign func(payload []byte) (signature []byte, err error)
	// Refs are other refs of the owner that change together with this commit. History does not record them.
	Refs []RefUpdate
	// Request, if set, lets another clone decide the write in place of this one.
	Request *Request
	// SkipCI marks the commit as those of a store on a branch are, for one that may be pushed to a branch later.
	SkipCI bool

	Hash, Tree Hash
	// Parent is empty for the first commit, and for the oldest one of a shallow history.
	Parent Hash
	// Merged lists the further parents of a merge, which the store never makes.
	Merged []Hash
	// Signature is empty for an unsigned commit. Payload is the bytes that it signs.
	Signature, Payload string
}

// skipCI in a commit's message keeps hosts from starting CI for the push.
const skipCI = "[skip ci]"

// commitStep makes a commit of the store's own history. On a branch it is marked with skipCI,
// right below the subject: some hosts read only the start of a message, and the trailers must stay last.
func (s *Store) commitStep(t *Tree, c *Commit) (Hash, error) {
	if c.SkipCI || strings.HasPrefix(s.options.Ref, "refs/heads/") {
		subject, rest, _ := strings.Cut(c.Message, "\n")
		marked := *c
		marked.Message = subject + "\n\n" + skipCI + "\n" + rest
		c = &marked
	}
	return s.commitTree(t, c)
}

// commitTree turns a changed tree into a commit, readable at once and on disk after flush.
func (s *Store) commitTree(t *Tree, c *Commit) (Hash, error) {
	ident, err := s.repo.BoardIdent(c.Author)
	if err != nil {
		return "", err
	}
	// git fsck refuses a date before 1970, and a host would then refuse the push.
	who := fmt.Sprintf("%s %d +0000", ident, max(c.Time.Unix(), 1))
	root := t.stageTree(t.root)
	header := "tree " + string(root) + "\n"
	if t.commit != "" {
		header += "parent " + string(t.commit) + "\n"
	}
	header += "author " + who + "\ncommitter " + who + "\n"
	if c.Sign != nil {
		signature, err := c.Sign([]byte(header + "\n" + c.Message))
		if err != nil {
			return "", err
		}
		header += signatureHeader(root) + strings.ReplaceAll(strings.TrimSpace(string(signature)), "\n", "\n ") + "\n"
	}
	commit := object{kind: plumbing.CommitObject, data: []byte(header + "\n" + c.Message)}
	id := s.objects.hashOf(commit)
	t.staged[id] = commit
	s.objects.add(t.staged)
	t.staged = map[Hash]object{}
	return id, nil
}

// commit returns a parsed commit, which is shared and must not be changed.
func (o *objects) commit(id Hash) (*Commit, error) {
	if c, ok := o.commits.get(id); ok {
		return c, nil
	}
	data, err := o.read(id, plumbing.CommitObject)
	if err != nil {
		return nil, err
	}
	c := parseCommit(id, string(data))
	o.commits.put(id, c, 16)
	return c, nil
}

func parseCommit(id Hash, data string) *Commit {
	header, message, _ := strings.Cut(data, "\n\n")
	c := &Commit{Hash: id, Message: message}
	c.Signature, c.Payload = splitSignature(signatureHeader(id), data, len(header))
	for line := range strings.SplitSeq(header, "\n") {
		switch key, value, _ := strings.Cut(line, " "); key {
		case "tree":
			c.Tree = cmp.Or(c.Tree, Hash(value))
		case "parent":
			if c.Parent != "" {
				c.Merged = append(c.Merged, Hash(value))
			}
			c.Parent = cmp.Or(c.Parent, Hash(value))
		case "author":
			name, rest, _ := strings.Cut(value, " <")
			_, date, _ := strings.Cut(rest, "> ")
			seconds, _, _ := strings.Cut(date, " ")
			unix, _ := strconv.ParseInt(seconds, 10, 64)
			c.Author, c.Time = name, time.Unix(unix, 0).UTC()
		}
	}
	return c
}

// signatureHeader depends on the repository's hash, which any of its IDs gives away.
func signatureHeader(id Hash) string {
	if len(id) == 2*sha256.Size {
		return "gpgsig-sha256 "
	}
	return "gpgsig "
}

// splitSignature takes one header, with its continuation lines, out of a commit.
func splitSignature(name, data string, headerLength int) (signature, payload string) {
	start := strings.Index(data[:headerLength], "\n"+name) + 1
	if start == 0 {
		return "", ""
	}
	end := start
	for line := range strings.Lines(data[start:]) {
		if end > start && line[0] != ' ' {
			break
		}
		end += len(line)
	}
	return strings.ReplaceAll(data[start+len(name):end], "\n ", "\n"), data[:start] + data[end:]
}
