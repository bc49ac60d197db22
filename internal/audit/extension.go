package audit

import (
	"errors"
	"slices"

	"acop/gitstore"
	"acop/lease"
)

// Extension is the invariants that an extension adds.
type Extension struct {
	// Verbs are those that its commits name, and that have no row.
	Verbs []Verb
	// Files are its own.
	Files []Kind
	// Item holds for every item that is added or changed.
	Item []Invariant[lease.Item]
	// Outcome holds for the whole board, after a commit whose changes are each legal. OutcomeCode is that of a finding.
	Outcome     []Invariant[gitstore.Commit]
	OutcomeCode string
}

// ErrNoExtensions keeps a program that was put together without its extensions from passing what they forbid.
var ErrNoExtensions = errors.New("the board was opened without its extensions")

// rules is the core's invariants joined with the extensions'.
type rules struct {
	extensions []Extension
	kinds      []Kind
	verbs      map[string]Verb
}

func newRules(verbs []Verb, extensions []Extension) *rules {
	extended := *items
	r := &rules{extensions: extensions, verbs: map[string]Verb{}}
	r.kinds = []Kind{&extended, activeClaims, endedClaims, entries, receipts, tokens, roster, policy, format, watcher}
	r.kinds = append(r.kinds, spending)
	for _, e := range extensions {
		extended.Present = slices.Concat(extended.Present, e.Item)
		r.kinds = append(r.kinds, e.Files...)
		verbs = slices.Concat(verbs, e.Verbs)
	}
	for _, verb := range verbs {
		// Several rows may write under one name.
		verb.May = slices.Concat(verb.May, r.verbs[verb.Name].May)
		r.verbs[verb.Name] = verb
	}
	return r
}
