package plan

import (
	"regexp"
	"strings"

	"acop/internal/lazy"
)

const (
	markup    = `(?:[ \t*_>+-]|#+[ \t]|\[ \]|\d+[.)][ \t]|[\pS\x{FE0F}])*`
	leadStart = `(?i)(?:^|[.!?|;][*_]*[ \t]|[\d)],[ \t])` + markup + `(?:this(?: issue| task| one)? (?:is )?)?`
	leadEnd   = `(?:\b|_)([*_]*[ \t]*:)?[*_: \t-]*`
	issueRef  = `(?:https?://[^/\s]+/([\w./-]+?)(?:/-)?/(?:issues|pull|pulls|work_items)/|([\w.-]+/[\w./-]+)?#)(\d+)\b`
)

var (
	// Only the start of a line or clause counts: "no longer blocked by" says the opposite.
	dependencyLead = lazy.Regexp(leadStart +
		`(depends (?:up)?on|dependent on|blocked[ -](?:by|on)|dependenc(?:y|ies)|prerequisites?|blockers?|` +
		`waiting (?:on|for)|depends|requires|needs)` + leadEnd)
	blockingLead = lazy.Regexp(leadStart +
		`(blocks|blocking|unblocks|required by|(?:prerequisite|blocker) for)` + leadEnd)
	anyReference     = lazy.Regexp(issueRef)
	leadingReference = lazy.Regexp(`(?i)^` + markup + `(?:issues? |PR )?\[?` + issueRef + `\]?`)
	bracketedRefs    = lazy.Regexp(`\((?:issue )?(#\d+(?:, *#\d+)*)\)`)
	issueLink        = lazy.Regexp(`\[[^\]]*\]\((https?://[^)\s]+/(?:issues|pull|pulls|work_items)/\d+)\)`)
	remarkInBrackets = lazy.Regexp(`\([^()]*\)`)
	referenceBreak   = lazy.Regexp(`(?i)[,;&+]|\s/\s|\band\b`)
	endOfStatement   = lazy.Regexp(`(?i)[.!?|][*_]*(?:\s|$)|(?:^|[,;—–]| - )[\s*_]*` +
		`(?:but |and )?(?:blocks|blocking|unblocks|enables|required by|related|relates|see|not|parent|part of)\b`)
	deniesDependency = lazy.Regexp(`(?i)^` + markup + `(?:none|nothing|no|n/a)\b`)
	listEntry        = lazy.Regexp(`^\s*(?:[-*+]|\d+[.)])\s`)
	// Templates have examples in comments, and what is struck out no longer holds.
	notStated = lazy.Regexp("(?s)<!--.*?-->|```.*?```|~~[^\n]*?~~")
)

// writtenDependencies returns the issues that a text says it waits for, as "12" or "owner/repository#12".
func writtenDependencies(body string) []string {
	return writtenLinks(body, dependencyLead(), blockingLead())
}

// writtenDependents returns the issues that a text says wait for it.
func writtenDependents(body string) []string {
	return writtenLinks(body, blockingLead(), dependencyLead())
}

// writtenLinks returns the references that follow a lead. A lead of the opposite direction ends a list of them.
func writtenLinks(body string, wanted, opposite *regexp.Regexp) (refs []string) {
	// A lead such as a heading may have its references in the lines below it.
	below, awaitsList := false, false
	for line := range strings.Lines(notStated().ReplaceAllString(body, "")) {
		line = issueLink().ReplaceAllString(strings.TrimSpace(line), "$1")
		leads := wanted.FindAllStringSubmatchIndex(line, -1)
		for _, at := range leads {
			lead, rest := strings.ToLower(line[at[2]:at[3]]), line[at[1]:]
			// These words also start sentences that only mention an issue.
			certain := at[4] >= 0 || strings.HasPrefix(lead, "depends") || strings.HasPrefix(lead, "blocked")
			if end := opposite.FindStringIndex(rest); end != nil && end[0] > 0 {
				rest = rest[:end[0]+1]
			}
			refs = append(refs, statedReferences(rest, certain)...)
			awaitsList = rest == "" || awaitsList && below && listEntry().MatchString(line)
			below = awaitsList || leadingReference().MatchString(rest)
		}
		switch {
		case leads != nil || !below:
		case line == "":
			below = awaitsList
		case leadingReference().MatchString(line):
			refs = append(refs, statedReferences(line, false)...)
		case awaitsList && listEntry().MatchString(line) && !strings.HasSuffix(strings.TrimRight(line, "*_"), ":"):
			if !strings.Contains(strings.ToLower(line), "[x]") && !opposite.MatchString(line) {
				refs = append(refs, statedReferences(line, true)...)
			}
		default:
			below = false
		}
	}
	return refs
}

// statedReferences reads a list such as "#1 (the store, as in #7), #2 the mailer". With anywhere, an entry that does
// not start with a reference may have one further on, as in "the store (#1)".
func statedReferences(list string, anywhere bool) (refs []string) {
	if deniesDependency().MatchString(list) {
		return nil
	}
	list = remarkInBrackets().ReplaceAllString(bracketedRefs().ReplaceAllString(list, " $1"), " ")
	list = listEntry().ReplaceAllString(list, "")
	if end := endOfStatement().FindStringIndex(list); end != nil {
		list = list[:end[0]]
	}
	for _, entry := range referenceBreak().Split(list, -1) {
		match := leadingReference().FindStringSubmatch(entry)
		if match == nil && anywhere {
			if at := anyReference().FindStringIndex(entry); at != nil {
				entry = entry[at[0]:]
				match = leadingReference().FindStringSubmatch(entry)
			}
		}
		for ; match != nil; match = leadingReference().FindStringSubmatch(entry) {
			refs = append(refs, strings.TrimPrefix(match[1]+match[2]+"#"+match[3], "#"))
			entry = entry[len(match[0]):]
		}
	}
	return refs
}
