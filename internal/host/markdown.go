package host

import (
	"strings"

	"acop/internal/lazy"
	"acop/internal/text"
)

// gap is a zero-width space. Unlike a backslash or an entity, it also works where no Markdown is read: in a title, and
// in the message of a merge commit.
const gap = "\u200b"

// longestTitle is the least of the hosts' limits, in bytes.
const longestTitle = 255

// live matches what a host would act on. The gap goes at the end of the group that matched.
var live = lazy.Regexp(`(?m)` + strings.Join([]string{
	// A mention, HTML, and anything in brackets, such as [skip ci] or GitLab's [issue:1].
	`([@<\[])[^\s\x{200b}]`,
	// An image, a link, and a link's definition.
	`(!)\[`, `(\])[(:]`,
	// A reference by number or by name, and an entity, which could spell any of these.
	`([#!$&])\d`, `([%~])[\w"]`, `(&)(?:#|\w+;)`,
	// GH-1, an outside tracker's KEY-1, and the address of an issue or a request.
	`((?i:\bgh)\\?-|\b[A-Z][A-Z\d_]*\\?-)\d`,
	`((?i:issues|pulls?|merge_requests|work_items|epics|discussions|incident)\\?/)\d`,
	// A quick action, and a trailer, such as skip-checks or Co-authored-by.
	`(^[ ]*)/`, `(^[A-Za-z]+-)[A-Za-z-]+[ ]*:`,
	// A fence, which if left open would swallow what acop writes next.
	"(`)``", `(~)~~`, `(\$)\$`, `(>)>>`,
}, "|"))

// draftPrefix matches the titles that make a request a draft, up to their first letter.
var draftPrefix = lazy.Regexp(`(?i)^(\(?[dwfs])(?:raft\s*[-:)]|raft$|ip\b|ixup!|quash!)`)

// Inert returns users' text so that it looks the same, and does nothing, in a request, a comment or a commit message on
// any host. It mentions nobody, refers to and closes nothing, and has no HTML, image, command or word for CI.
// Using it twice changes nothing more.
func Inert(words string) string {
	words = text.Block(words)
	// One match may hide the start of the next, so this goes on until none is left.
	for {
		matches := live().FindAllStringSubmatchIndex(words, -1)
		if matches == nil {
			return words
		}
		var out strings.Builder
		written := 0
		for _, match := range matches {
			at := groupEnd(match)
			out.WriteString(words[written:at] + gap)
			written = at
		}
		words = out.String() + words[written:]
	}
}

func groupEnd(match []int) int {
	end := 0
	for i := 3; i < len(match); i += 2 {
		end = max(end, match[i])
	}
	return end
}

// InertTitle is [Inert] for the title of a request or the subject of a commit. It is one line, which every host has
// room for and none takes for a draft's.
func InertTitle(words string) string {
	title := Inert(strings.TrimSpace(text.Line(words)))
	if match := draftPrefix().FindStringSubmatchIndex(title); match != nil {
		title = title[:match[3]] + gap + title[match[3]:]
	}
	if len(title) > longestTitle {
		title = strings.ToValidUTF8(title[:longestTitle-len(gap+"…")], "")
		title = strings.TrimSuffix(title, gap) + gap + "…"
	}
	return title
}
