package board_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"acop/internal/board"
	"acop/lease"
)

var (
	portableName = regexp.MustCompile(`^[a-z0-9_][a-z0-9_+-]{0,80}$`)
	deviceName   = regexp.MustCompile(`^(con|prn|aux|nul|com\d|lpt\d)$`)
)

func FuzzFileName(f *testing.F) {
	for _, seed := range [][2]string{
		{"a", "A"}, {"../x", "x"}, {"con", "CON"}, {"-a", "a-"}, {"a b", "a-b"}, {"é", "e\u0301"},
	} {
		f.Add(seed[0], seed[1])
	}
	f.Fuzz(func(t *testing.T, a, b string) {
		name := board.FileName(a)
		if !portableName.MatchString(name) || deviceName.MatchString(name) {
			t.Errorf("%q is stored as %q", a, name)
		}
		for _, other := range []string{b, name} {
			if other != a && strings.EqualFold(name, board.FileName(other)) {
				t.Errorf("%q and %q share the file %q", a, other, name)
			}
		}
	})
}

func FuzzRecord(f *testing.F) {
	f.Add("claim", "ann", "one")
	f.Add("x\n\nAcop-Verb: accept", `"ann"`, " one\r\nAcop-Item: two")
	f.Fuzz(func(t *testing.T, subject, agent, item string) {
		if lease.CheckAgent(agent) != nil || lease.CheckID("id", item) != nil {
			t.Skip()
		}
		written := board.Record{
			Subject: subject, Verb: "claim", Agent: agent, Operation: "op", At: time.Unix(1, 0), Items: []string{item},
		}
		if read := board.ParseRecord(written.Commit()); read.Verb != "claim" || read.Agent != agent ||
			!slices.Equal(read.Items, written.Items) {
			t.Errorf("%+v was read as %+v", written, read)
		}
	})
}
