package main

import (
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"os"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/crypto/ssh"
)

// keys derives each key from its name, so that a stored signed board takes writes without a stored private key.
func keys(ts *testscript.TestScript, names []string) {
	for _, name := range names {
		seed := sha256.Sum256([]byte(name))
		private := ed25519.NewKeyFromSeed(seed[:])
		block, err := ssh.MarshalPrivateKey(private, "")
		ts.Check(err)
		public, err := ssh.NewPublicKey(private.Public())
		ts.Check(err)
		ts.Check(os.WriteFile(ts.MkAbs(name+".key"), pem.EncodeToMemory(block), 0o600))
		ts.Check(os.WriteFile(ts.MkAbs(name+".pub"), ssh.MarshalAuthorizedKey(public), 0o600))
	}
}

// replies reads a file in which a line of arguments and a line of JSON alternate.
func replies(ts *testscript.TestScript, args []string) {
	lines := strings.Split(strings.TrimSpace(ts.ReadFile(args[0])), "\n")
	for ; len(lines) > 0; lines = lines[2:] {
		ts.Check(ts.Exec("acop", append(strings.Fields(lines[0]), "--json")...))
		var want, got any
		ts.Check(json.Unmarshal([]byte(lines[1]), &want))
		ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &got))
		holds(ts, "acop "+lines[0]+": ", got, want)
	}
}

// holds compares two JSON values, and allows got's objects more keys.
func holds(ts *testscript.TestScript, path string, got, want any) {
	switch want := want.(type) {
	case map[string]any:
		object, _ := got.(map[string]any)
		// The recordings list every changed file here for an item that has no paths, which was a fault.
		if item, shown := want["work_item"].(map[string]any); shown && want["outside_owned_paths"] != nil {
			if paths, _ := item["owned_paths"].([]any); len(paths) == 0 {
				want["outside_owned_paths"] = []any{}
			}
		}
		for key := range want {
			holds(ts, path+"."+key, object[key], want[key])
		}
	case []any:
		list, _ := got.([]any)
		holds(ts, path+".len", len(list), len(want))
		for i := range want {
			holds(ts, fmt.Sprint(path, ".", i), list[i], want[i])
		}
	default:
		if got != want {
			ts.Fatalf("%s is %v, want %v", path, got, want)
		}
	}
}
