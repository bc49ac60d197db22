// Package gitconfig answers from a repository's git configuration: its values, and where its remotes lead.
package gitconfig

import (
	"slices"
	"strings"
)

// Entry is one value. The section and the last part of its key are in lower case.
type Entry struct{ Key, Value string }

// Config is the configuration of one repository, in the order in which git read it.
type Config struct {
	Entries []Entry
	// dir is where a relative address starts, and commonDir is the repository's own address.
	dir, commonDir string
}

// Parse reads the output of git config --list -z, for a repository whose commands run in dir.
func Parse(listing []byte, dir, commonDir string) Config {
	c := Config{dir: dir, commonDir: commonDir}
	for entry := range strings.SplitSeq(strings.TrimSuffix(string(listing), "\x00"), "\x00") {
		key, value, hasValue := strings.Cut(entry, "\n")
		if !hasValue {
			value = "true"
		}
		c.Entries = append(c.Entries, Entry{key, value})
	}
	return c
}

// Last returns the value of a key that counts, or "".
func (c Config) Last(key string) string {
	values := c.All(key)
	if len(values) == 0 {
		return ""
	}
	return values[len(values)-1]
}

// All returns every value of a key.
func (c Config) All(key string) (values []string) {
	for _, s := range c.Entries {
		if s.Key == key {
			values = append(values, s.Value)
		}
	}
	return values
}

// Remotes returns the names of the remotes that have a URL.
func (c Config) Remotes() []string {
	var names []string
	for _, s := range c.Entries {
		rest, isRemote := strings.CutPrefix(s.Key, "remote.")
		if name, isURL := strings.CutSuffix(rest, ".url"); isRemote && isURL && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}
