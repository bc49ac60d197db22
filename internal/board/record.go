package board

import (
	"strconv"
	"strings"
	"time"

	"acop/gitstore"
	"acop/internal/text"
)

// A commit's trailers name at most this many of its items.
const itemsNamed = 20

// Record is what a commit message says about a write.
type Record struct {
	Subject   string
	Verb      string
	Agent     string
	Operation string
	// Relay is the server that signed for the agent, and Token the ID of the agent's token.
	Relay, Token string
	// At is the writer's clock when it decided.
	At time.Time
	// Items are the items written, the verb's own first.
	Items []string
	// unnamed counts further items, in a parsed record.
	unnamed int
}

// MainItem is the item that the verb was about, or "".
func (r *Record) MainItem() string {
	if len(r.Items) == 0 {
		return ""
	}
	return r.Items[0]
}

// NamesAllItems reports whether Items is sure to be complete.
func (r *Record) NamesAllItems() bool { return r.Verb != "" && r.unnamed == 0 }

// Commit returns the commit that carries the record. Users' text stays on its
// line, so it cannot pose as a trailer.
func (r *Record) Commit() *gitstore.Commit {
	var message strings.Builder
	message.WriteString(text.Shorten(text.Line(text.Shorten(r.Subject, 200)), 100) + "\n\n")
	trailer := func(key, value string) { message.WriteString("Acop-" + key + ": " + text.Quote(value) + "\n") }
	trailer("Verb", r.Verb)
	for _, id := range r.Items[:min(len(r.Items), itemsNamed)] {
		trailer("Item", id)
	}
	if len(r.Items) > itemsNamed {
		trailer("More-Items", strconv.Itoa(len(r.Items)-itemsNamed))
	}
	trailer("Agent", r.Agent)
	if r.Relay != "" {
		trailer("Relay", r.Relay)
		trailer("Token", r.Token)
	}
	trailer("Time", r.At.Format(time.RFC3339Nano))
	trailer("Operation", r.Operation)
	return &gitstore.Commit{Author: r.Agent, Time: r.At, Message: message.String()}
}

// ParseRecord reads a commit's message. A commit made by hand has no verb.
func ParseRecord(commit *gitstore.Commit) Record {
	subject, body, _ := strings.Cut(commit.Message, "\n")
	r := Record{Subject: subject, Agent: commit.Author, At: commit.Time}
	for line := range strings.SplitSeq(body, "\n") {
		key, value, _ := strings.Cut(line, ": ")
		value = text.Unquote(value)
		switch key {
		case "Acop-Verb":
			r.Verb = value
		case "Acop-Item":
			r.Items = append(r.Items, value)
		case "Acop-More-Items":
			r.unnamed, _ = strconv.Atoi(value)
		case "Acop-Agent":
			r.Agent = value
		case "Acop-Relay":
			r.Relay = value
		case "Acop-Token":
			r.Token = value
		case "Acop-Operation":
			r.Operation = value
		case "Acop-Time":
			if at, err := time.Parse(time.RFC3339Nano, value); err == nil {
				r.At = at.UTC()
			}
		}
	}
	return r
}
